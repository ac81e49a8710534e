/* construct.h - plans and constructors
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A PLAN is what a standard method of the initialization protocol would work out again on each call,
 * for one class and one list of initarg names. The class's second cache holds it. Where users have added
 * only :AFTER methods, the plan for MAKE-INSTANCE has a CONSTRUCTOR, which makes no generic call.
 *
 * Invariants:
 * - A plan never changes, and comes from one reading of the class and the protocols.
 * - After it has run users' code, a plan is used further only if its cache still has it.
 * - Its indices are used only while the instance and its class have the plan's stamp.
 * - A call can always do without one: each method keeps its Lisp version.
 */

#ifndef ECL_GFCACHE_CONSTRUCT_H
#define ECL_GFCACHE_CONSTRUCT_H

#include "clos/site/site.h"

#pragma GCC visibility push(hidden)

#define CONSTRUCT_SYMBOLS(X)                                                   \
  X(after, "AFTER", keyword)                                                   \
  X(allocate_instance, "ALLOCATE-INSTANCE", clos)                              \
  X(check_initargs, "CHECK-INITARGS", clos)                                    \
  X(class_default_initargs, "CLASS-DEFAULT-INITARGS", clos)                    \
  X(class_finalized_p, "CLASS-FINALIZED-P", clos)                              \
  X(class_slots, "CLASS-SLOTS", clos)                                          \
  X(compute_keywords, "COMPUTE-INITARG-KEYWORDS", clos)                        \
  X(initialize_instance, "INITIALIZE-INSTANCE", clos)                          \
  X(local, "INSTANCE", keyword)                                                \
  X(make_instance, "MAKE-INSTANCE", clos)                                      \
  X(move_indirectly, "MOVE-INDIRECTLY", clos)                                  \
  X(reinitialize_instance, "REINITIALIZE-INSTANCE", clos)                      \
  X(shared_initialize, "SHARED-INITIALIZE", clos)                              \
  X(slot_unbinder, "SLOT-MAKUNBOUND-USING-CLASS", clos)                        \
  X(slotd_allocation, "SLOT-DEFINITION-ALLOCATION", clos)                      \
  X(slotd_initargs, "SLOT-DEFINITION-INITARGS", clos)                          \
  X(unsupplied, "+INITFORM-UNSUPPLIED+", clos)                                 \
  X(update_for_class, "UPDATE-INSTANCE-FOR-DIFFERENT-CLASS", clos)
CONSTRUCT_SYMBOLS(DECLARE_SYMBOL)

/* Names and values in turn. Users' code may move the data stack, so they lie elsewhere while that runs. */
struct initargs {
  const cl_object *words;
  cl_index count;
};

/* Declares NAME as room for COUNT words, on the C stack if they are few. */
#define ROOM(name, count)                                                      \
  const cl_index name##_count = (count);                                       \
  cl_object name##_storage[name##_count <= 128 ? name##_count + 1 : 1];        \
  cl_object *const name = name##_count <= 128 ? name##_storage : gfcache_allocate(name##_count * sizeof(cl_object))

/* It copies with LOAD, or the compiler would call memcpy, which costs more than these few words. */
ALWAYS_INLINE struct initargs
gfcache_copy_initargs(cl_object *place, struct initargs initargs)
{
  for (cl_index i = 0; i < initargs.count; i++)
    place[i] = LOAD(initargs.words[i]);
  return (struct initargs){place, initargs.count};
}

/* Those that FRAME holds from START on, until the next call of Lisp. */
ALWAYS_INLINE struct initargs
gfcache_initargs_in(cl_object frame, cl_index start)
{
  return (struct initargs){ECL_STACK_FRAME_PTR(frame) + start, frame->frame.size - start};
}

/* -- plan.c -- */

/* The low bits of the keys in a class's cache of plans. While calls are observed there is no plan of the kind
 * MAKE, so no hit need look whether they are. The same plan is then kept as MAKE_ASIDE. */
enum plan_kind { MAKE = 1, FILL = 2, KEYWORDS = 3, MAKE_ASIDE = 4 };

struct plan {
  const gfc_cache *cache;       /* has it under these two keys, while it is current */
  gfc_word stamp, key;
  const cl_object *names;       /* they follow the rest of it */
  cl_index count;               /* of the names */
  bool is_usable;               /* if not, this is all of it */
};

/* A function of no arguments. If that is CONSTANTLY's, it need not be called. */
struct initform {
  cl_object function;
  cl_object constant;           /* or else OBJNULL */
};

/* For SHARED-INITIALIZE: a step for each slot. */
struct fill_plan {
  struct plan plan;
  bool is_local;                /* each step has an index */
  bool names_slots;             /* each name is an initarg of a slot */
  bool may_reinitialize;        /* each name is valid for REINITIALIZE-INSTANCE of any instance */
  cl_index count;
  struct step {
    uint32_t position;          /* of the initargs' word that fills it, or 0 */
    int32_t index;              /* -1 if it must be found by name */
    const cl_object *shared;    /* the place of a shared slot, or else null */
    cl_object slotd, name;
    struct initform initform;   /* as the slot's definition had it */
  } steps[];
};

struct constructor {
  const struct fill_plan *fill; /* null if the protocol must run */
  struct layout layout;
  cl_object after_filling, after_initializing; /* the direct functions of the :AFTER methods, in order */
};

/* For MAKE-INSTANCE. */
struct make_plan {
  struct plan plan;
  bool is_bare;                 /* the constructor has only local slots to fill, and needs no copy of the initargs */
  bool class_has_defaults;
  cl_object extended_for;       /* what MAKE-INSTANCE has users' methods for: the class, any name as T, or these names */
  struct constructor constructor;
  cl_object keywords;           /* T if the names need no check; else what methods make valid */
  cl_object slotds;
  cl_index count;
  struct { cl_object name; struct initform initform; } defaults[]; /* those that the names leave to be added */
};

const struct plan *gfcache_plan_miss(cl_env_ptr env, cl_object class, struct initargs initargs, enum plan_kind kind,
                                     gfc_word key);

ALWAYS_INLINE const struct plan *
gfcache_cached_plan(const gfc_cache *cache, gfc_word stamp, gfc_word key)
{
  const gfc_word plan = gfc_peek_probe2(cache, stamp, key);
  return (const void *)(ecl_likely(plan != 0) ? plan : gfc_probe2(cache, stamp, key));
}

ALWAYS_INLINE bool
gfcache_is_current(const struct plan *plan)
{
  return ecl_likely(gfcache_cached_plan(plan->cache, plan->stamp, plan->key) == plan);
}

ALWAYS_INLINE bool
gfcache_has_names(const struct plan *plan, struct initargs initargs)
{
  if (ecl_unlikely(2 * plan->count != initargs.count))
    return false;
  for (cl_index i = 0; i < plan->count; i++)
    if (ecl_unlikely(plan->names[i] != initargs.words[2 * i]))
      return false;
  return true;
}

/* The plan of any object CLASS for INITARGS, or null. A miss may call Lisp. */
ALWAYS_INLINE const void *
gfcache_find_plan(cl_env_ptr env, cl_object class, struct initargs initargs, enum plan_kind kind)
{
  struct class_info *info = gfcache_info_if_class(class);
  const struct plan *plan;
  gfc_word stamp, key = 0;
  if (ecl_unlikely(info == NULL || !(stamp = LOAD(class->instance.class_stamp)) || initargs.count % 2
                   || FIELD(class, CLASS_FINALIZED) != ECL_T))
    return NULL;
  for (cl_index i = 0; i < initargs.count; i += 2)
    key = (key ^ (gfc_word)initargs.words[i]) * 0x9E3779B97F4A7C15u;
  key = key << 3 | kind;
  plan = gfcache_cached_plan(LOAD(info->derived.cache), stamp, key);
  if (ecl_unlikely(!plan || !gfcache_has_names(plan, initargs)))
    plan = gfcache_plan_miss(env, class, initargs, kind, key);
  return ecl_likely(plan && plan->is_usable) ? plan : NULL;
}

/* Whether MAKE-INSTANCE of DESIGNATOR, which is or names the class of PLAN, runs only its standard methods. */
ALWAYS_INLINE bool
gfcache_skips_dispatch(const struct make_plan *plan, cl_object designator, cl_object class)
{
  const cl_object extended = plan->extended_for;
  return designator == class ? extended != class
    : !ECL_IMMEDIATE(designator) && designator->symbol.hpack != cl_core.keyword_package
      && (ecl_likely(Null(extended)) || (ECL_CONSP(extended) && !ecl_member_eq(designator, extended)));
}

/* -- extension.c -- */

bool gfcache_is_ordinary(const struct member *member);
cl_object gfcache_after_methods(cl_object name, cl_object cpl);
cl_object gfcache_extended_for(cl_object class);
bool gfcache_is_method_keyword(cl_object keyword, cl_object name, cl_object cpl);
bool gfcache_allocates_plainly(cl_object class);
void gfcache_note_standard_step(cl_object kind, cl_object direct);

/* -- fill.c -- */

/* A frame function, whose data is its Lisp version. */
typedef cl_object standard_method(cl_env_ptr env, cl_object in_lisp, cl_object frame);

void gfcache_fill(cl_env_ptr env, cl_object x, const struct fill_plan *plan, const struct plan *owner,
                  const struct step *first, cl_object slot_names, const cl_object *words);
cl_object gfcache_pass_on(cl_env_ptr env, cl_object x, cl_object slot_names, cl_object frame, cl_index start);

standard_method gfcache_initialize, gfcache_reinitialize, gfcache_shared_initialize;

/* -- make.c -- */

standard_method gfcache_make_by_name, gfcache_make_by_class, gfcache_allocate_instance;

/* -- change.c -- */

standard_method gfcache_update_for_class;

#pragma GCC visibility pop

#endif

/* dispatch.h - generic functions: entry points, misses, applicable methods and changes
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - A hit takes no lock. Each entry point is right for any cache: what it cannot answer is a miss.
 * - A miss takes its keys and its answer from one reading of the function and the arguments' classes.
 * - A function's methods and profile change together, and neither list is changed in place.
 * - The mode says what the cache holds. It changes before the cache is emptied.
 * - Counting calls changes no function's cache. It uses the way of a discriminating function, so no hit looks for it.
 * - While a function is marked, other threads see it as its snapshot says.
 */

#ifndef ECL_GFCACHE_DISPATCH_H
#define ECL_GFCACHE_DISPATCH_H

#include "clos/invoke/invoke.h"

#pragma GCC visibility push(hidden)

/* -- protocol.c -- */

enum protocol { NO_PROTOCOL, SLOT_PROTOCOL, CONSTRUCTION_PROTOCOL, DISPATCH_PROTOCOL, PROTOCOLS };

struct member {
  cl_object symbol;
  bool setf;                    /* its name is (SETF symbol) */
  cl_object *binding;           /* where that name keeps its function */
  cl_object function;
  cl_object system_methods;     /* the methods that it had when it joined */
  cl_object combination, lambda_list; /* likewise */
};

gfc_watch *gfcache_protocol(enum protocol protocol);
const struct member *gfcache_member(cl_object symbol, bool setf);
const struct member *gfcache_member_named(cl_object name);
struct gf_state;
void gfcache_forget_protocol(const struct gf_state *state);
void gfcache_function_defined(cl_object symbol);
bool gfcache_is_rebound(const struct member *member);
bool gfcache_customized(const struct member *member, cl_index count, const cl_object *objects, cl_object class);

/* -- funcallable.c -- */

/* What a function's cache holds: effective methods, or the locations of slots. */
enum mode { METHODS, READERS, WRITERS };

enum slow_reason { NOT_SLOW, METHODS_NOT_BY_CLASS, TOO_MANY_KEYS, INTERPRETED_COMBINATION };

/* A funcallable instance keeps this in class_stamp, which only classes use otherwise. */
struct gf_state {
  struct holder holder;
  cl_object function;           /* NIL, or what all calls go to: the user's discriminating function, or a counter; publishes it */
  cl_objectfn entry;            /* its entry point while it is not marked */
  cl_object memo;               /* ((methods . effective method) ... . ticket), or NIL; publishes them */
  gfc_watch watch;
  cl_env_ptr writer;            /* as for a class */
  uint32_t marks;               /* as gfcache_marks, for this function */
  uint8_t mode, slow_reason;
  uint8_t protocol;             /* is marked with this function */
  bool has_spare_ticket;        /* its cache has given out one for no miss */
};

#define GF_STATE(gf) ((struct gf_state *)LOAD((gf)->instance.class_stamp))
#define GF_CACHE(gf) LOAD(GF_STATE(gf)->holder.cache)

ALWAYS_INLINE bool
gfcache_is_generic(cl_object x)
{
  return ECL_INSTANCEP(x) && (LOAD(FLAGS(x)) & HAS_STATE) && x->instance.length > GF_LAST;
}

struct gf_state *gfcache_state(cl_object x);
void gfcache_install_entry(cl_object x, const struct gf_state *state);
bool gfcache_is_accessor_profile(cl_object profile, bool writers);

/* -- change.c -- */

/* A generic function as one reading sees it, and so its snapshot too. */
struct function_view {
  cl_object class, methods, profile, lambda_list, combination, reorder;
  cl_object unborn;             /* NIL, or its name while the definition that created it is open */
  enum mode mode;
};

void gfcache_read_function(struct miss *miss, cl_object gf, struct function_view *view);
cl_object gfcache_visible_methods(cl_object gf);
bool gfcache_is_plain_function(cl_object x);

/* -- entry.c, accessor.c -- */

extern cl_objectfn gfcache_accessor_entries[2];           /* for readers, and for writers */
cl_object gfcache_place_accessor(struct miss *miss, cl_object direct, bool writer, cl_object x, cl_object class,
                                 const struct layout *layout);
cl_object gfcache_general_entry(PARAMETERS, ...);
cl_object gfcache_dispatch_registers(PARAMETERS);
cl_object gfcache_user_entry(PARAMETERS, ...);
cl_objectfn gfcache_method_entry(cl_object gf);
const char *gfcache_entry_name(cl_object gf);
cl_object gfcache_dispatch(cl_env_ptr env, cl_object gf, cl_object frame);

/* The standard discriminating function, through ENTRY if that is an accessor's. */
ALWAYS_INLINE cl_object
gfcache_dispatch_by(cl_env_ptr env, cl_object gf, cl_objectfn entry, cl_object frame)
{
  const cl_index n = frame->frame.size;
  if ((n == 1 || n == 2) && entry == gfcache_accessor_entries[n - 1]) {
    env->function = gf;
    return entry(n, ECL_STACK_FRAME_REF(frame, 0), ECL_STACK_FRAME_REF(frame, n - 1));
  }
  return gfcache_dispatch(env, gf, frame);
}

/* -- counting.c -- */

/* The calls of a generic function or of a class's constructor, in one profile. Lisp sees it as foreign data. */
struct tally {
  struct ecl_foreign header;
  struct totals totals;
  uint64_t floats;              /* how many of the calls returned one; guards no memory */
  struct tally *next;
  cl_object owner;
  cl_object function;           /* the user's discriminating function, or NIL; publishes it */
};

/* It changes under the lock. */
extern bool gfcache_is_counting;

cl_object *gfcache_own_function(struct gf_state *state);
struct tally *gfcache_count_function(cl_object gf);
struct tally *gfcache_count_class(cl_object class);
cl_object gfcache_count_call(cl_env_ptr env, cl_object tally, cl_object frame);
bool gfcache_start_counting(cl_env_ptr env);
struct tally *gfcache_stop_counting(cl_env_ptr env);

/* -- applicable.c, miss.c -- */

cl_object gfcache_select_methods(cl_object methods, cl_object reorder, cl_index count,
                                 const cl_object *objects, const cl_object *cpls);
bool gfcache_may_apply(cl_object method, cl_index count, const cl_object *objects, cl_object class);
cl_object gfcache_miss(cl_env_ptr env, cl_object gf, cl_object frame);

void gfcache_init_protocols(void);
void gfcache_init_accessors(void);
void gfcache_init_funcallables(void);
void gfcache_init_changes(void);
void gfcache_init_applicable(void);
void gfcache_init_counting(void);
void gfcache_init_statistics(void);

#pragma GCC visibility pop

#endif

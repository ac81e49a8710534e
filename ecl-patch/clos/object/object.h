/* object.h - layouts, instances and their updates, slots by name, class names and types
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - A stamp stands for one layout's positions, and the two are published together, under a mark.
 * - Stamps are ordered, and an instance never moves to an older one of its class.
 * - An instance has a stamp that caches may hold only while its slots fit that stamp. A switch
 *   writes stamp, slots, stamp, so whoever sees the same slots on both sides of a stamp has its slots.
 * - A write that finds other slots afterwards is made again. A switch carries over all the rest,
 *   and waits for the atomic operations under way.
 * - So is a read that finds its slot unbound, and other slots afterwards: those may have been retired.
 * - While a class is marked, other threads see it as its snapshot says.
 * - Only a class's own caches hold its shared slots' cells.
 */

#ifndef ECL_GFCACHE_OBJECT_H
#define ECL_GFCACHE_OBJECT_H

#include "runtime/library/library.h"

#pragma GCC visibility push(hidden)

#define OBJECT_SYMBOLS(X)                                                      \
  X(class, "CLASS", clos)                                                      \
  X(class_names, "*CLASS-NAME-HASH-TABLE*", system)                            \
  X(deftype_definition, "DEFTYPE-DEFINITION", system)                          \
  X(instance, "INSTANCE", ext)                                                 \
  X(instance_ref, "INSTANCE-REF", system)                                      \
  X(instance_set, "INSTANCE-SET", system)                                      \
  X(setf, "SETF", clos)                                                        \
  X(slot_being_initialized, "*SLOT-BEING-INITIALIZED*", clos)                  \
  X(slot_boundp, "SLOT-BOUNDP", clos)                                          \
  X(slot_makunbound, "SLOT-MAKUNBOUND", clos)                                  \
  X(slot_missing, "SLOT-MISSING", clos)                                        \
  X(slot_reader, "SLOT-VALUE-USING-CLASS", clos)                               \
  X(slot_tester, "SLOT-BOUNDP-USING-CLASS", clos)                              \
  X(slot_unbound, "SLOT-UNBOUND", clos)                                        \
  X(slot_value, "SLOT-VALUE", clos)                                            \
  X(slotd_initfunction, "SLOT-DEFINITION-INITFUNCTION", clos)                  \
  X(slotd_location, "SLOT-DEFINITION-LOCATION", clos)                          \
  X(slotd_name, "SLOT-DEFINITION-NAME", clos)                                  \
  X(update_instance, "UPDATE-INSTANCE", clos)
OBJECT_SYMBOLS(DECLARE_SYMBOL)

#define FIELD(x, index) ((x)->instance.slots[index])

/* Bits of an instance header's spare byte. They change under the lock. HAS_STATE publishes the
 * pointer in class_stamp. IS_PUBLISHED marks a slot definition that some layout has had. */
enum { HAS_STATE = 1, IS_MIGRATING = 2, IS_CLASS = 4, HAS_INLINE_SLOTS = 8, IS_PUBLISHED = 16 };
#define FLAGS(x) ((x)->instance.padding)

/* -- system.c -- */

#define GFCACHE_SYSTEM_CLASSES(X)                                              \
  X(CLASS, "CLASS")                                                            \
  X(EFFECTIVE_SLOTD, "STANDARD-EFFECTIVE-SLOT-DEFINITION")                     \
  X(FUNCALLABLE_CLASS, "FUNCALLABLE-STANDARD-CLASS")                           \
  X(FUNCALLABLE_OBJECT, "FUNCALLABLE-STANDARD-OBJECT")                         \
  X(METAOBJECT, "METAOBJECT")                                                  \
  X(METHOD, "METHOD")                                                          \
  X(OPTIMIZED_READER, "STANDARD-OPTIMIZED-READER-METHOD")                      \
  X(OPTIMIZED_WRITER, "STANDARD-OPTIMIZED-WRITER-METHOD")                      \
  X(STANDARD_CLASS, "STANDARD-CLASS")                                          \
  X(STANDARD_GF, "STANDARD-GENERIC-FUNCTION")                                  \
  X(STANDARD_METHOD, "STANDARD-METHOD")                                        \
  X(STANDARD_READER, "STANDARD-READER-METHOD")                                 \
  X(STANDARD_WRITER, "STANDARD-WRITER-METHOD")                                 \
  X(STD_CLASS, "STD-CLASS")                                                    \
  X(STRUCTURE_CLASS, "STRUCTURE-CLASS")

#define DECLARE_SYSTEM_CLASS(constant, name) THE_##constant,
enum system_class { GFCACHE_SYSTEM_CLASSES(DECLARE_SYSTEM_CLASS) SYSTEM_CLASSES };

extern cl_object gfcache_system_classes[SYSTEM_CLASSES];
extern bool gfcache_knows_system_classes;
cl_object gfcache_find_system_class(enum system_class which);

/* OBJNULL early in the boot, before it exists. */
ALWAYS_INLINE cl_object
gfcache_system_class(enum system_class which)
{
  return ecl_likely(gfcache_knows_system_classes) ? gfcache_system_classes[which] : gfcache_find_system_class(which);
}

/* -- slotd.c -- */

ALWAYS_INLINE bool
gfcache_is_standard_slotd(cl_object slotd)
{
  return Null(ECL_CLASS_OF(slotd)) || ECL_CLASS_OF(slotd) == gfcache_system_class(THE_EFFECTIVE_SLOTD);
}

cl_object gfcache_slotd_property(cl_object slotd, cl_index index, cl_object reader);
cl_object gfcache_find_slotd(cl_object slotds, cl_object name);

/* -- class.c, layout.c -- */

/* What one stamp stands for. It never changes. */
struct layout {
  cl_index stamp;
  cl_index size;
  cl_object slotds;
  bool is_funcallable;          /* its instances are functions from birth */
  bool is_apart;                /* its instances have their slots in a block of their own */
};

/* A class as one reading sees it, and so its snapshot too. */
struct class_view {
  cl_object cpl, slotds, default_initargs;
  const struct layout *layout;  /* null until the class has a stamp */
  cl_index stamp;               /* the layout's, or 0 */
};

/* Kept in a class's spare slot, which publishes it. Lisp sees it as foreign data. */
struct class_info {
  struct ecl_foreign header;
  /* A miss of any function reads these four, so they share a cache line with the header. */
  gfc_watch *watch;
  const struct layout *layout;  /* publishes the layout */
  unsigned marks;               /* as gfcache_marks, for this class */
  unsigned readers;             /* roughly, how many misses have keyed an entry by it */
  struct holder slots;          /* (stamp, slot name or definition) to location */
  struct holder derived;        /* (stamp, any key) to what a later layer works out from the class */
  cl_env_ptr marker;            /* the thread of the last mark */
  cl_env_ptr finalizing;        /* the thread of the last of these FINALIZATIONS */
  cl_fixnum finalizations;
  cl_fixnum redefinitions;      /* guards no memory */
  cl_env_ptr writer;            /* the thread that last began to write its initargs; guards no memory */
  cl_object accessors;          /* the methods that its direct slots made; publishes them */
  struct annex *annexes;        /* publishes them */
};

/* For what is known to be a class. */
ALWAYS_INLINE struct class_info *
gfcache_peek_class_info(cl_object class)
{
  cl_object info = LOAD(FIELD(class, CLASS_INFO));
  return !ECL_IMMEDIATE(info) && info->d.t == t_foreign ? (struct class_info *)info : NULL;
}

/* Null unless X is a class, and has been used as one. */
ALWAYS_INLINE struct class_info *
gfcache_info_if_class(cl_object x)
{
  return ECL_INSTANCEP(x) && (LOAD(FLAGS(x)) & IS_CLASS) ? gfcache_peek_class_info(x) : NULL;
}

/* What a change to a class takes from the cache of a miss that read it. */
enum loss { ITS_ENTRIES, ALL_ENTRIES };

struct class_info *gfcache_class_info(cl_object class);
void gfcache_read_class(struct miss *miss, cl_object class, enum loss loss, struct class_view *view);
void gfcache_depend_on_class(struct miss *miss, cl_object class);
void gfcache_view_class(cl_object class, struct class_view *view);
cl_object gfcache_precedence_list(cl_object class);
bool gfcache_inherits(cl_object class, enum system_class ancestor);
void **gfcache_annex(cl_object class, const void *key);
void gfcache_mark_class(cl_env_ptr env, cl_object class);

/* The layout that this thread sees, or null. */
ALWAYS_INLINE const struct layout *
gfcache_layout(cl_object class, const struct class_info *info)
{
  struct class_view view = {.layout = LOAD(info->layout)};
  if (ecl_unlikely(LOAD(info->marks) || LOAD(info->layout) != view.layout))
    gfcache_view_class(class, &view);
  return view.layout;
}

/* -- instance.c -- */

#define INLINE_SLOTS(x) ((cl_object *)(&(x)->instance + 1))

ALWAYS_INLINE struct ecl_instance
gfcache_header(cl_object class, const struct layout *layout, cl_object *slots)
{
  return (struct ecl_instance){
    .t = t_instance, .length = layout->size, .clas = class, .entry = FEnot_funcallable_vararg,
    .slotds = layout->slotds, .slots = slots, .stamp = layout->stamp,
    .isgf = layout->is_funcallable ? AWAITS_FUNCTION : ECL_NOT_FUNCALLABLE};
}

/* Its slots are null. With no slots it still gets a word, so that they point into its own block. */
ALWAYS_INLINE cl_object
gfcache_new_inline(cl_object class, const struct layout *layout)
{
  const cl_object x = gfcache_take_block(sizeof(struct ecl_instance) + (layout->size + !layout->size) * sizeof(cl_object));
  x->instance = gfcache_header(class, layout, INLINE_SLOTS(x));
  FLAGS(x) = HAS_INLINE_SLOTS;
  return x;
}

cl_object gfcache_instantiate_apart(cl_object class, const struct layout *layout);

ALWAYS_INLINE cl_object
gfcache_instantiate(cl_object class, const struct layout *layout)
{
  cl_object x;
  if (ecl_unlikely(layout->is_apart))
    return gfcache_instantiate_apart(class, layout);
  x = gfcache_new_inline(class, layout);
  for (cl_index i = 0, size = layout->size; i < size; i++)
    INLINE_SLOTS(x)[i] = gfcache_unbound;
  return x;
}

struct retirement *gfcache_prepare_retirement(cl_object x);
void gfcache_retire_slots(cl_object x, cl_index count, struct retirement *self); /* under the lock */

/* -- migration.c -- */

/* An instance at one moment. */
struct instance_view {
  struct ecl_instance header;
  cl_index stamp;               /* of its slots, also while the header's is 0 */
  cl_object pending;            /* OBJNULL unless another thread has it in migration; then the slots to wait for */
};

void gfcache_view_instance(cl_env_ptr env, cl_object x, struct instance_view *view);
void gfcache_await_migration(cl_env_ptr env, cl_object x, const cl_object *slots, const cl_object *place);
void gfcache_update_if_obsolete(cl_object x);
cl_index gfcache_stamp_in_migration(const cl_object *slots);
cl_object gfcache_settled_view(cl_env_ptr env, cl_object x);
bool gfcache_switch(cl_object x, cl_object old, cl_object new, cl_object moves, cl_object pending,
                    void (*finish)(void *), void *data);

/* Loads X's slots and the stamp that describes them, unless a switch comes between. The loads pair
 * with that switch's stores. */
ALWAYS_INLINE bool
gfcache_load_slots(cl_object x, cl_object **slots, cl_index *stamp)
{
  *slots = LOAD(x->instance.slots);
  *stamp = LOAD(x->instance.stamp);
  return ecl_likely(LOAD(x->instance.slots) == *slots);
}

/* Whether a VALUE that was read by X's SLOTS says nothing, since those may have been retired. */
ALWAYS_INLINE bool
gfcache_is_void(cl_object x, const cl_object *slots, cl_object value)
{
  return ecl_unlikely(value == ECL_UNBOUND) && LOAD(x->instance.slots) != slots;
}

/* Writes a PLACE that was found by X's SLOTS. Returns false if a switch may have left the value
 * behind. The switch's gfcache_barrier orders the store and the load. The store releases VALUE to a
 * miss that reads a metaobject's slot, and follows the pointer, while a definition writes it. */
ALWAYS_INLINE bool
gfcache_write_slot(cl_object x, const cl_object *slots, cl_object *place, cl_object value)
{
  STORE(*place, value);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return ecl_likely(__atomic_load_n(&x->instance.slots, __ATOMIC_RELAXED) == slots);
}

/* Likewise, where X may be in migration. */
bool gfcache_write_slot_and_wake(cl_object x, const cl_object *slots, cl_object *place, cl_object value);

/* -- protocol.c -- */

enum protocol { NO_PROTOCOL, SLOT_PROTOCOL, CONSTRUCTION_PROTOCOL, DISPATCH_PROTOCOL, PROTOCOLS };

struct member {
  cl_object symbol;
  bool setf;                    /* its name is (SETF symbol) */
  cl_object *binding;           /* where that name keeps its function */
  cl_object function;
  gfc_watch *watch;             /* the function's, whose snapshot begins with its methods */
  cl_object system_methods;     /* the methods that it had when it joined */
  cl_object combination, lambda_list; /* likewise */
};

/* The members that SLOT-VALUE and its kin stand for. They are null until all three exist. */
extern struct slot_protocol { const struct member *reader, *writer, *boundp; } gfcache_slot_protocol;

gfc_watch *gfcache_protocol(enum protocol protocol);
void gfcache_add_member(cl_object name, gfc_watch *watch, enum protocol protocol);
const struct member *gfcache_member(cl_object symbol, bool setf);
const struct member *gfcache_member_named(cl_object name);
cl_object gfcache_member_methods(const struct member *member);
void gfcache_forget_protocol(enum protocol protocol);
bool gfcache_is_rebound(const struct member *member);
bool gfcache_customized(const struct member *member, cl_index count, const cl_object *objects, cl_object class);

/* How far from OBJECT, whose class precedence list is CPL, a specializer is, or -1 if it does not apply. */
ALWAYS_INLINE cl_fixnum
gfcache_distance(cl_object specializer, cl_object object, cl_object cpl)
{
  cl_fixnum steps = 1;
  if (!Null(FIELD(specializer, SPECIALIZER_IS_EQL)))
    return ecl_eql(FIELD(specializer, SPECIALIZER_OBJECT), object) ? 0 : -1;
  DOLIST(tail, cpl) {
    if (ECL_CONS_CAR(tail) == specializer)
      return steps;
    steps++;
  }
  return -1;
}

/* -- locate.c -- */

/* A read waits for a slot that an update in another thread is about to fill. A look updates nothing. */
enum intent { READ, WRITE, LOOK };

/* Use PLACE, which was found by SLOTS. Or else ask the protocol about SLOTD, or else find no slot. */
struct access {
  cl_object *place, *slots;
  cl_object slotd;
};

cl_object gfcache_locate(struct miss *miss, cl_object x, cl_object class, const struct layout *layout,
                         cl_object key, enum intent intent, struct ecl_instance *header);
bool gfcache_is_plain_slot(struct miss *miss, cl_object class, cl_object slotd);
cl_object gfcache_slot_miss(cl_object x, cl_object key, enum intent intent, cl_object **slots);
cl_object gfcache_plain_place(struct miss *miss, cl_object class, const struct class_view *view, cl_object slotd);

/* -- access.c -- */

struct access gfcache_standard_access(cl_object x, cl_object name, enum intent intent);
cl_object gfcache_plain_location(cl_object x, cl_object name);
cl_object gfcache_read_other_slot(cl_object x, cl_object name);
cl_object gfcache_write_other_slot(cl_object value, cl_object x, cl_object name);
void gfcache_initialize_slot(cl_object x, cl_object name, cl_object slotd, cl_object value);

/* -- position.c, swap.c -- */

struct position {
  cl_object *slots, slotds;
  cl_index length;
};

struct position gfcache_position(cl_object x, cl_fixnum index, cl_object function);
cl_object gfcache_swap(cl_object x, const cl_object *slots, cl_object *place, cl_object old, cl_object new);
void gfcache_await_atomics(cl_object x);

/* -- type.c -- */

cl_object gfcache_read_type_class(struct miss *miss, cl_object name);

/* -- key.c -- */

enum { NULL_KEY = t_end, KEYWORD_KEY, STREAM_KEYS, BUILTIN_KEYS = STREAM_KEYS + 32 };
extern gfc_word gfcache_builtin_stamps[BUILTIN_KEYS];

/* Objects with one stamp have one class. An obsolete instance has a stamp that no cache holds. */
ALWAYS_INLINE gfc_word
gfcache_stamp_of(cl_object x)
{
  cl_index kind = ECL_IMMEDIATE(x);
  if (ecl_likely(kind == 0)) {
    kind = x->d.t;
    if (ecl_likely(kind == t_instance))
      return LOAD(x->instance.stamp);
    if (__builtin_expect_with_probability(kind == t_symbol, 1, 0.6))
      return LOAD(gfcache_builtin_stamps[x->symbol.hpack == cl_core.keyword_package ? KEYWORD_KEY : t_symbol]);
    if (ecl_unlikely(kind == t_stream))
      kind = STREAM_KEYS + x->stream.mode;
  } else if (Null(x)) {
    kind = NULL_KEY;
  }
  return gfcache_builtin_stamps[kind];
}

void gfcache_init_slots(void);
void gfcache_init_keys(void);
void gfcache_init_migration(void);
void gfcache_init_swaps(void);
void gfcache_init_types(void);

#pragma GCC visibility pop

#endif

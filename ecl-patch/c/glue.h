/* glue.h - what the files that put libgfcache under CLOS share
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A SITE is a cache with its bookkeeping. A WATCH is something that cached
 * answers depend on: a generic function, a class or a protocol. A miss names
 * each watch before it reads what the watch stands for. A definition marks
 * each watch before it writes, which empties the sites that named it and makes
 * other threads' misses wait for the definition's end.
 */

#ifndef ECL_GFCACHE_GLUE_H
#define ECL_GFCACHE_GLUE_H

#include <ecl/ecl.h>
#include <ecl/ecl-inl.h>
#include <ecl/internal.h>
#include "gfcache.h"

#if defined(ECL_C_COMPATIBLE_VARIADIC_DISPATCH) || !defined(__ELF__) || !defined(__LP64__)
# error "gfcache needs a 64-bit ELF platform that passes variadic arguments in registers"
#endif
#ifndef GBC_BOEHM
# error "gfcache needs the Boehm collector"
#endif

#pragma GCC visibility push(hidden)

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define DOLIST(tail, list) for (cl_object tail = (list); ECL_CONSP(tail); tail = ECL_CONS_CDR(tail))

/* ECL's ecl_return1 sets the count before it evaluates VALUE, so a call there would change it. */
#define RETURN_ONE(env, value) do { cl_object only_ = (value); ecl_return1(env, only_); } while (0)

#ifdef ECL_THREADS
# define THIS_ENV ecl_gfcache_env
# define PER_THREAD __thread
#else
# define THIS_ENV cl_env_p
# define PER_THREAD
#endif

/* Slot positions, as clos/hierarchy.lsp lays them out. */
enum { CLASS_INFO = 2, CLASS_SUBCLASSES = 5, CLASS_SLOTS = 6, CLASS_CPL = 7,
       CLASS_DEFAULT_INITARGS = 10, CLASS_FINALIZED = 11, CLASS_SIZE = 13, CLASS_LENGTH = 20 };
enum { GF_SPEC_LIST = 1, GF_COMBINATION = 2, GF_LAMBDA_LIST = 3, GF_METHODS = 7, GF_REORDER = 8,
       GF_LENGTH = 11 };
enum { METHOD_GF = 0, METHOD_SPECIALIZERS = 2, METHOD_FUNCTION = 4, METHOD_PLIST = 6 };
enum { SPECIALIZER_IS_EQL = 0, SPECIALIZER_OBJECT = 2 };
enum { SLOTD_NAME = 0, SLOTD_INITFUNCTION = 2, SLOTD_LOCATION = 9 };
#define FIELD(x, index) ((x)->instance.slots[index])

/* Bits of an instance header's spare byte. They change under the lock. */
enum { HAS_STATE = 1, IN_FLUX = 2 };
#define FLAGS(x) ((x)->instance.padding)

/* -- init.c -- */

/* Stock FASLs name the symbols of symbols_list.h by position, so ours are interned at start-up. */
#define GFCACHE_SYMBOLS(X)                                                     \
  X(allocate_instance, "ALLOCATE-INSTANCE")                                    \
  X(and, "AND")                                                                \
  X(builtin_classes, "+BUILTIN-CLASSES+")                                      \
  X(cerror, "CERROR")                                                          \
  X(check_initargs, "CHECK-PLANNED-INITARGS")                                  \
  X(check_keywords, "CHECK-KEYWORDS")                                          \
  X(class, "CLASS")                                                            \
  X(combined_method_args, ".COMBINED-METHOD-ARGS.")                            \
  X(compute_keywords, "COMPUTE-INITARG-KEYWORDS")                              \
  X(compute_methods, "COMPUTE-APPLICABLE-METHODS")                             \
  X(compute_methods_by_class, "COMPUTE-APPLICABLE-METHODS-USING-CLASSES")      \
  X(compute_plan, "COMPUTE-PLAN")                                              \
  X(declare, "DECLARE")                                                        \
  X(effective_slotd, "STANDARD-EFFECTIVE-SLOT-DEFINITION")                     \
  X(error, "ERROR")                                                            \
  X(funcallable_standard_class, "FUNCALLABLE-STANDARD-CLASS")                  \
  X(function, "FUNCTION")                                                      \
  X(function_as_method, "FUNCTION-AS-METHOD")                                  \
  X(if_, "IF")                                                                 \
  X(initialize_instance, "INITIALIZE-INSTANCE")                                \
  X(keyword_check, "KEYWORD-CHECK")                                            \
  X(let, "LET")                                                                \
  X(make_instance, "MAKE-INSTANCE")                                            \
  X(metaobject, "METAOBJECT")                                                  \
  X(method, "METHOD")                                                          \
  X(method_function, "METHOD-FUNCTION")                                        \
  X(next_methods, "*NEXT-METHODS*")                                            \
  X(no_applicable_method, "NO-APPLICABLE-METHOD")                              \
  X(no_next_method, "NO-NEXT-METHOD")                                          \
  X(optimize, "OPTIMIZE")                                                      \
  X(optimized_reader, "STANDARD-OPTIMIZED-READER-METHOD")                      \
  X(optimized_writer, "STANDARD-OPTIMIZED-WRITER-METHOD")                      \
  X(or, "OR")                                                                  \
  X(plus, "+")                                                                 \
  X(progn, "PROGN")                                                            \
  X(quote, "QUOTE")                                                            \
  X(safety, "SAFETY")                                                          \
  X(setf, "SETF")                                                              \
  X(setq, "SETQ")                                                              \
  X(shared_initialize, "SHARED-INITIALIZE")                                    \
  X(slot_being_initialized, "*SLOT-BEING-INITIALIZED*")                        \
  X(slot_boundp, "SLOT-BOUNDP")                                                \
  X(slot_makunbound, "SLOT-MAKUNBOUND")                                        \
  X(slot_missing, "SLOT-MISSING")                                              \
  X(slot_reader, "SLOT-VALUE-USING-CLASS")                                     \
  X(slot_tester, "SLOT-BOUNDP-USING-CLASS")                                    \
  X(slot_unbound, "SLOT-UNBOUND")                                              \
  X(slot_value, "SLOT-VALUE")                                                  \
  X(slotd_initfunction, "SLOT-DEFINITION-INITFUNCTION")                        \
  X(slotd_location, "SLOT-DEFINITION-LOCATION")                                \
  X(slotd_name, "SLOT-DEFINITION-NAME")                                        \
  X(standard_class, "STANDARD-CLASS")                                          \
  X(standard_generic_function, "STANDARD-GENERIC-FUNCTION")                    \
  X(standard_method, "STANDARD-METHOD")                                        \
  X(standard_reader, "STANDARD-READER-METHOD")                                 \
  X(standard_writer, "STANDARD-WRITER-METHOD")                                 \
  X(std_class, "STD-CLASS")                                                    \
  X(structure_class, "STRUCTURE-CLASS")                                        \
  X(times, "*")                                                                \
  X(unsupplied, "+INITFORM-UNSUPPLIED+")                                       \
  X(update_instance, "UPDATE-INSTANCE")                                        \
  X(variable, "VARIABLE")

#define DECLARE_SYMBOL(field, name) cl_object field;
extern struct gfcache_symbols { GFCACHE_SYMBOLS(DECLARE_SYMBOL) } gfcache_symbols;
#define SYM(field) (gfcache_symbols.field)

/* ECL_UNBOUND as one operand. In a shared library its address takes two more instructions. */
extern const cl_object gfcache_unbound;

/* Makes a C function of COUNT arguments available to Lisp as CLOS::NAME. */
void gfcache_define(const char *name, cl_objectfn_fixed function, int count);
#define DEFINE(name, function, count) \
  gfcache_define(name, (cl_objectfn_fixed)(void (*)(void))function, count)

/* -- site.c -- */

struct site {
  gfc_cache *cache;             /* a shared empty cache until the first miss */
  struct site **weak;           /* what watches hold; the collector clears it */
  cl_index epoch;               /* counts invalidations */
  cl_object owner;
  cl_object memo;               /* ((methods . effective method) ... . T) of this epoch, or NIL */
};

struct watch {
  struct dependents *dependents;
  struct definition *definition; /* the last one that marked it */
  cl_index changing;            /* how many running definitions have marked it */
};

struct miss {
  cl_env_ptr env;
  struct site *site;
  gfc_ticket ticket;
  cl_index epoch;
  bool cacheable;
};

/* One short lock orders marks, tickets and layouts. Nothing allocates or calls Lisp under it. */
void gfcache_lock(void);
void gfcache_unlock(void);
#define LOCKED_BEGIN(env) ECL_WITHOUT_INTERRUPTS_BEGIN(env) gfcache_lock();
#define LOCKED_END gfcache_unlock(); ECL_WITHOUT_INTERRUPTS_END

void *gfcache_allocate(size_t bytes);
void gfcache_init_site(struct site *site, cl_object owner);
void gfcache_invalidate(struct site *site);               /* under the lock */
void gfcache_invalidate_dependents(struct watch *watch);  /* under the lock */
void gfcache_invalidate_all(cl_env_ptr env);
cl_object gfcache_all_owners(cl_env_ptr env);
void gfcache_begin_miss(struct miss *miss, cl_env_ptr env, struct site *site, void *block);
void gfcache_await_watch(struct miss *miss, struct watch *watch);
void gfcache_depend(struct miss *miss, struct watch *watch);
bool gfcache_overtaken(const struct miss *miss);
void gfcache_insert_pair(struct miss *miss, cl_index stamp, gfc_word key, cl_object value);

/* -- finalizer.c -- */

extern PER_THREAD bool gfcache_holding_finalizers;
void gfcache_release_finalizers(cl_env_ptr env, bool was_holding);

/* -- protocol.c -- */

enum protocol { SLOT_PROTOCOL, CONSTRUCTION_PROTOCOL, DISPATCH_PROTOCOL, PROTOCOLS };

struct member {
  cl_object symbol;
  bool setf;                    /* its name is (SETF symbol) */
  cl_object *binding;           /* where that name keeps its function */
  cl_object function;
  cl_object system_methods;     /* the methods that it had when it joined */
};

struct watch *gfcache_protocol(enum protocol protocol);
const struct member *gfcache_member(cl_object symbol, bool setf);
bool gfcache_customized(const struct member *member, cl_index count, const cl_object *objects, cl_object class);

/* -- definition.c -- */

bool gfcache_pause(cl_index *pauses);
bool gfcache_await_definition(cl_env_ptr env);
void gfcache_ask_for_a_turn(cl_env_ptr env);
cl_object gfcache_call_with_definition(cl_object object, cl_object function);

/* -- class.c -- */

/* What one stamp stands for. It never changes. */
struct layout {
  cl_index stamp;
  cl_index size;
  cl_object slotds;
};

/* Kept in a class's spare slot, where Lisp sees it as foreign data. */
struct class_info {
  struct ecl_foreign header;
  struct site slots;            /* (stamp, slot name or definition) to location */
  struct site plans;            /* (stamp, hash of initarg names) to plan */
  const struct layout *layout;  /* null until the class has a stamp */
  struct watch watch;
  cl_object accessors;
  struct gf_state *state;       /* of a class that is itself funcallable */
};

ALWAYS_INLINE struct class_info *
gfcache_peek_class_info(cl_object class)
{
  cl_object info = LOAD(FIELD(class, CLASS_INFO));
  return !ECL_IMMEDIATE(info) && info->d.t == t_foreign ? (struct class_info *)info : NULL;
}

struct class_info *gfcache_class_info(cl_object class);
bool gfcache_inherits(cl_object class, cl_object name);
void gfcache_depend_on_class(struct miss *miss, cl_object class);
cl_object gfcache_instantiate(cl_object class, const struct layout *layout);

/* -- type.c -- */

void gfcache_forget_types(void);                          /* under the lock */

/* -- flux.c -- */

bool gfcache_await_instance(cl_object x);

/* -- slot.c -- */

cl_object gfcache_locate(struct miss *miss, cl_object x, cl_object class, cl_object key,
                         struct ecl_instance *view);
void gfcache_update_if_obsolete(cl_object x);
cl_object *gfcache_slot_place(cl_object x, cl_object name);
cl_object gfcache_plain_index(struct miss *miss, cl_object class, const struct layout *layout, cl_object slotd);
void gfcache_initialize_slot(cl_object x, cl_object name, cl_object slotd, cl_object value);

/* -- call.c -- */

/* Variadic arguments travel in registers, so a function may name five of them, whether or not
 * they were passed, and hand them on without a frame. */
#define REGISTERS 5
#define PARAMETERS cl_narg n, cl_object a, cl_object b, cl_object c, cl_object d, cl_object e
#define ARGUMENTS n, a, b, c, d, e
#define AS_ENTRY(function) ((cl_objectfn)(void (*)(void))(function))

/* Declares FRAME, and opens it on the arguments of a function of (PARAMETERS, ...). */
#define OPEN_FRAME(env, frame)                                                 \
  struct ecl_stack_frame frame##_storage;                                      \
  const cl_object frame = (cl_object)&frame##_storage;                         \
  do {                                                                         \
    va_list rest;                                                              \
    va_start(rest, e);                                                         \
    gfcache_open_frame(env, frame, n, (cl_object[]){a, b, c, d, e}, rest);     \
    va_end(rest);                                                              \
  } while (0)

/* A Lisp function written in C on a frame of its arguments, which it must not change. */
struct frame_function {
  struct ecl_cclosure header;
  cl_object (*run)(cl_env_ptr env, cl_object data, cl_object frame);
};

void *gfcache_make_closure(size_t bytes, cl_objectfn entry, cl_object data);
cl_object gfcache_make_frame_function(cl_object (*run)(cl_env_ptr, cl_object, cl_object), cl_object data);
cl_object gfcache_frame_function_data(cl_object function, cl_object (*run)(cl_env_ptr, cl_object, cl_object));
void gfcache_open_frame(cl_env_ptr env, cl_object frame, cl_narg n, const cl_object *first, va_list rest);
void gfcache_copy_frame(cl_object copy, cl_object frame, cl_index before, cl_index after);
cl_object gfcache_frame_to_list(cl_object frame, cl_index start);
cl_object gfcache_apply(cl_env_ptr env, cl_object function, cl_object frame);

/* Calls a function object on at most REGISTERS arguments. */
ALWAYS_INLINE cl_object
gfcache_call(cl_env_ptr env, cl_object function, PARAMETERS)
{
  env->function = function;
  return function->cfun.entry(ARGUMENTS);
}

/* -- key.c -- */

enum { NULL_KEY = t_end, KEYWORD_KEY, STREAM_KEYS, BUILTIN_KEYS = STREAM_KEYS + 32 };
extern gfc_word gfcache_builtin_stamps[BUILTIN_KEYS];
bool gfcache_is_boxed(cl_object x);

/* Objects with one stamp have one class. An obsolete instance has a stamp that no cache holds. */
ALWAYS_INLINE gfc_word
gfcache_stamp_of(cl_object x)
{
  cl_index kind = ECL_IMMEDIATE(x);
  if (ecl_likely(kind == 0)) {
    kind = x->d.t;
    if (ecl_likely(kind == t_instance))
      return LOAD(x->instance.stamp);
    if (kind == t_symbol && x->symbol.hpack == cl_core.keyword_package)
      kind = KEYWORD_KEY;
    else if (kind == t_stream)
      kind = STREAM_KEYS + x->stream.mode;
  } else if (Null(x)) {
    kind = NULL_KEY;
  }
  return gfcache_builtin_stamps[kind];
}

/* -- funcallable.c -- */

/* A funcallable instance keeps this in class_stamp, which only classes use otherwise. */
struct gf_state {
  struct site site;
  cl_object function;           /* the user's discriminating function, or NIL */
  struct watch watch;
  struct watch *protocol;       /* marked with this function, if it is part of a protocol */
  cl_object slow_reason;
};

#define GF_STATE(gf) ((struct gf_state *)(gf)->instance.class_stamp)
struct gf_state *gfcache_state(cl_object x);
bool gfcache_is_accessor_profile(cl_object profile, bool writers);

/* -- entry.c -- */

cl_object gfcache_reader_entry(cl_narg n, cl_object x);
cl_object gfcache_writer_entry(cl_narg n, cl_object value, cl_object x);
cl_object gfcache_user_entry(PARAMETERS, ...);
cl_objectfn gfcache_method_entry(cl_object gf);
const char *gfcache_entry_name(cl_object gf);
cl_object gfcache_dispatch(cl_env_ptr env, cl_object gf, cl_object frame);

/* -- applicable.c, miss.c -- */

cl_object gfcache_select_methods(cl_object methods, cl_object reorder, cl_index count,
                                 const cl_object *objects, const cl_object *cpls);
bool gfcache_may_apply(cl_object method, cl_index count, const cl_object *objects, cl_object class);
cl_object gfcache_miss(cl_env_ptr env, cl_object gf, cl_object frame);

/* -- method.c -- */

cl_object gfcache_link(cl_object method_function, cl_object next_methods);
cl_object gfcache_accessed_slot(cl_object direct, bool writer);
cl_object gfcache_plain_function(cl_object method_function);
bool gfcache_is_adapter(cl_object x);

/* -- next.c -- */

cl_object gfcache_function_of(cl_object x);
cl_object gfcache_as_methods(cl_object next_methods);
cl_object gfcache_as_stock_list(cl_object next_methods);

/* -- safety.c -- */

cl_object gfcache_check_keywords(cl_object gf, cl_object methods, cl_object function);

void gfcache_init_intrusions(void);
void gfcache_init_finalizers(void);
void gfcache_init_protocols(void);
void gfcache_init_atomics(void);
void gfcache_init_safety(void);
void gfcache_init_debugger(void);
void gfcache_init_sites(void);
void gfcache_init_keys(void);
void gfcache_init_definitions(void);
void gfcache_init_classes(void);
void gfcache_init_names(void);
void gfcache_init_types(void);
void gfcache_init_flux(void);
void gfcache_init_slots(void);
void gfcache_init_funcallables(void);
void gfcache_init_applicable(void);
void gfcache_init_methods(void);
void gfcache_init_records(void);
void gfcache_init_constructors(void);
void gfcache_init_statistics(void);

#pragma GCC visibility pop

#endif

/* port.h - all that differs between ECL versions and platforms
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - The lock is short. Nothing under it allocates or calls Lisp, and interrupts are masked.
 *   The library's lock and then the collector's may be taken inside it, never the reverse.
 * - Every slot position below is checked against the slot's name at start-up.
 * - An extent is left exactly once, also by a non-local exit, and uses no Lisp frame.
 * - libecl needs no static TLS.
 * - Only its own thread changes a free list, and with interrupts masked.
 * - Lisp that intrudes on a thread leaves that thread's state as it was.
 */

#ifndef ECL_GFCACHE_PORT_H
#define ECL_GFCACHE_PORT_H

#include <time.h>
#include <ecl/ecl.h>
#include <ecl/ecl-inl.h>
#include <ecl/internal.h>
#include "gfcache.h"
#include "hooks.h"

#ifdef ECL_C_COMPATIBLE_VARIADIC_DISPATCH
# error "gfcache needs variadic arguments in registers. Apple's arm64 and WebAssembly pass them on the stack."
#endif
#if !defined(__ELF__) || !defined(__LP64__)
# error "gfcache needs a 64-bit ELF platform"
#endif
#ifndef GBC_BOEHM
# error "gfcache needs the Boehm collector"
#endif
#if GC_VERSION_MAJOR < 8
# error "gfcache needs version 8.0 or later of the Boehm collector. Install one, and configure with --enable-boehm=system."
#endif

#pragma GCC visibility push(hidden)

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define DOLIST(tail, list) for (cl_object tail = (list); ECL_CONSP(tail); tail = ECL_CONS_CDR(tail))

/* A LOAD pairs with each STORE to the same place. The place's declaration says what that publishes. */
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)

/* ECL's ecl_return1 sets the count before it evaluates VALUE, so a call there would change it. */
#define RETURN_ONE(env, value) do { cl_object only_ = (value); ecl_return1(env, only_); } while (0)
#define RETURN_TRUTH(test) RETURN_ONE(THIS_ENV, (test) ? ECL_T : ECL_NIL)

#include "compat/versions.h"
#include "runtime/thread/thread.h"
#include "runtime/heap/spacing.h"

/* -- positions.c -- */

/* As clos/hierarchy.lsp lays them out. */
#define GFCACHE_POSITIONS(X)                                                   \
  X(CLASS_INFO, 2, "CLASS", "SLOT-PADDING")                                    \
  X(CLASS_SUBCLASSES, 5, "CLASS", "DIRECT-SUBCLASSES")                         \
  X(CLASS_SLOTS, 6, "CLASS", "SLOTS")                                          \
  X(CLASS_CPL, 7, "CLASS", "PRECEDENCE-LIST")                                  \
  X(CLASS_DEFAULT_INITARGS, 10, "CLASS", "DEFAULT-INITARGS")                   \
  X(CLASS_FINALIZED, 11, "CLASS", "FINALIZED")                                 \
  X(CLASS_SIZE, 13, "CLASS", "SIZE")                                           \
  X(CLASS_LAST, 19, "CLASS", "LOCATION-TABLE")                                 \
  X(GF_SPEC_LIST, 1, "STANDARD-GENERIC-FUNCTION", "SPEC-LIST")                 \
  X(GF_COMBINATION, 2, "STANDARD-GENERIC-FUNCTION", "METHOD-COMBINATION")      \
  X(GF_LAMBDA_LIST, 3, "STANDARD-GENERIC-FUNCTION", "LAMBDA-LIST")             \
  X(GF_METHODS, 7, "STANDARD-GENERIC-FUNCTION", "METHODS")                     \
  X(GF_REORDER, 8, "STANDARD-GENERIC-FUNCTION", "A-P-O-FUNCTION")              \
  X(GF_LAST, 10, "STANDARD-GENERIC-FUNCTION", "DEPENDENTS")                    \
  X(METHOD_GF, 0, "STANDARD-METHOD", "THE-GENERIC-FUNCTION")                   \
  X(METHOD_SPECIALIZERS, 2, "STANDARD-METHOD", "SPECIALIZERS")                 \
  X(METHOD_QUALIFIERS, 3, "STANDARD-METHOD", "QUALIFIERS")                     \
  X(METHOD_FUNCTION, 4, "STANDARD-METHOD", "THE-FUNCTION")                     \
  X(METHOD_PLIST, 6, "STANDARD-METHOD", "PLIST")                               \
  X(METHOD_KEYWORDS, 7, "STANDARD-METHOD", "KEYWORDS")                         \
  X(SPECIALIZER_IS_EQL, 0, "SPECIALIZER", "FLAG")                              \
  X(SPECIALIZER_OBJECT, 2, "EQL-SPECIALIZER", "OBJECT")                        \
  X(SLOTD_NAME, 0, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "NAME")               \
  X(SLOTD_INITFUNCTION, 2, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "INITFUNCTION") \
  X(SLOTD_ALLOCATION, 4, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "ALLOCATION")   \
  X(SLOTD_INITARGS, 5, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "INITARGS")       \
  X(SLOTD_LOCATION, 9, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "LOCATION")

#define DECLARE_POSITION(constant, index, class, slot) constant = index,
enum { GFCACHE_POSITIONS(DECLARE_POSITION) };
#define FIELD(x, index) ((x)->instance.slots[index])
cl_object gfcache_class_table(void);

/* Bits of an instance header's spare byte. They change under the lock. HAS_STATE publishes the
 * pointer in class_stamp. IS_PUBLISHED marks a slot definition that some layout has had. */
enum { HAS_STATE = 1, IN_FLUX = 2, IS_CLASS = 4, HAS_INLINE_SLOTS = 8, IS_PUBLISHED = 16 };
#define FLAGS(x) ((x)->instance.padding)

/* -- symbols.c -- */

#include "runtime/thread/symbols.h"

/* ECL_UNBOUND as one operand. In a shared library its address takes two more instructions. */
extern const cl_object gfcache_unbound;

cl_object gfcache_symbol(const char *name);

/* Makes a C function of COUNT arguments available to Lisp as CLOS::NAME. */
#define DEFINE(name, function, count) \
  ecl_def_c_function(gfcache_symbol(name), (cl_objectfn_fixed)(void (*)(void))function, count)

/* -- lock.c -- */

#define SECOND INT64_C(1000000000)
/* The longest that anything waits for another thread's Lisp code. */
#define PATIENCE SECOND

#define MASKED_BEGIN(env) ECL_WITHOUT_INTERRUPTS_BEGIN(env)
#define MASKED_END ECL_WITHOUT_INTERRUPTS_END
#define LOCKED_BEGIN(env) MASKED_BEGIN(env) gfcache_lock();
#define LOCKED_END gfcache_unlock(); MASKED_END

void gfcache_lock(void);
void gfcache_unlock(void);
bool gfcache_wait(int64_t *patience);                     /* under the lock */
void gfcache_wake(void);                                  /* under the lock */
void gfcache_forget_waiters(void);

/* -- barrier.c -- */

void gfcache_prepare_barrier(void);
void gfcache_barrier(void);
void gfcache_order_before_entry(void);

/* -- memory.c -- */

void *gfcache_allocate(size_t bytes);

/* Evaluates STATEMENT, which calls the collector. A full heap makes that return null, and signals nothing. */
#define FALLIBLY(env, statement) do {                                          \
    ecl_disable_interrupts_env(env);                                           \
    THIS_THREAD->may_fail = true;                                              \
    statement;                                                                 \
    THIS_THREAD->may_fail = false;                                             \
    ecl_enable_interrupts_env(env);                                            \
  } while (0)

void *gfcache_try_to_allocate(size_t bytes);

/* The collector moves nothing. */
ALWAYS_INLINE cl_index gfcache_hash_address(const void *x) { return (cl_index)x * 0x9E3779B97F4A7C15u >> 32; }

/* -- blocks.c -- */

#define GRANULE 16
#define GRANULES(bytes) (((bytes) + GRANULE - 1) / GRANULE)
#define FREE_LISTS 33

void *gfcache_refill(size_t bytes);
void gfcache_drop_free_lists(void);

/* As gfcache_allocate, but the first word is not cleared. */
ALWAYS_INLINE void *
gfcache_take_block(size_t bytes)
{
  const struct thread *const thread = THIS_THREAD;
  void **const lists = thread->free_lists, **block = NULL;
  if (ecl_likely(lists != NULL && GRANULES(bytes) < FREE_LISTS)) {
    const cl_env_ptr env = ENV_OF(thread);
    /* An interrupt between the load and the store would take the same block. */
    ecl_disable_interrupts_env(env);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (ecl_likely((block = lists[GRANULES(bytes)]) != NULL))
      lists[GRANULES(bytes)] = *block;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    ecl_enable_interrupts_env(env);
  }
  return ecl_likely(block != NULL) ? block : gfcache_refill(bytes);
}

/* -- overflow.c -- */

void gfcache_repay_loans(cl_env_ptr env, ecl_frame_ptr destination);

/* -- extent.c -- */

/* A stretch of a thread's work, with something to do in C when control leaves it. */
struct extent {
  struct extent *outer;
  cl_index frame;               /* the innermost Lisp frame around it */
  cl_object suspension;         /* the value of *SUSPENSION* in its own code */
  void (*leave)(struct extent *); /* runs under the lock */
};

void gfcache_enter(cl_env_ptr env, struct extent *extent, void (*leave)(struct extent *));
void gfcache_leave(cl_env_ptr env, struct extent *extent);
bool gfcache_is_in_extent(cl_env_ptr env);

/* -- timing.c -- */

/* Any thread adds to these. They guard no memory. */
struct totals {
  uint64_t calls, nanoseconds;  /* the time leaves out that of the inner calls */
  uint64_t inner_calls;         /* timed calls that were made directly inside these */
};

/* One call, on the stack of its thread. A jump past it stops it too. */
struct timing {
  struct timing *outer;
  struct totals *totals;
  cl_index frame;               /* the innermost Lisp frame around it */
  int64_t start, inner_time, inner_calls;
};

int64_t gfcache_now(void);
void gfcache_start_timing(cl_env_ptr env, struct timing *timing, struct totals *totals);
void gfcache_stop_timing(struct timing *timing);

/* -- frame.c -- */

/* Variadic arguments travel in registers, so a function may name five of them, whether or not
 * they were passed, and hand them on without a frame. */
#define REGISTERS 5
#define PARAMETERS cl_narg n, cl_object a, cl_object b, cl_object c, cl_object d, cl_object e
#define ARGUMENTS n, a, b, c, d, e
#define AS_ENTRY(function) ((cl_objectfn)(void (*)(void))(function))

/* Declares FRAME, and opens it on the arguments of a function of (PARAMETERS, ...). The va_list goes
 * to no other function, or each call of this one would prepare to save the vector registers. */
#define OPEN_FRAME(env, frame)                                                 \
  struct ecl_stack_frame frame##_storage;                                      \
  const cl_object frame = (cl_object)&frame##_storage;                         \
  do {                                                                         \
    va_list rest;                                                              \
    cl_object *place = gfcache_open_frame(env, frame, n, (cl_object[]){a, b, c, d, e}); \
    va_start(rest, e);                                                         \
    for (cl_narg i = REGISTERS; place && i < n; i++)                           \
      place[i] = va_arg(rest, cl_object);                                      \
    va_end(rest);                                                              \
  } while (0)

cl_object *gfcache_open_frame(cl_env_ptr env, cl_object frame, cl_narg n, const cl_object *first);
void gfcache_copy_frame(cl_object copy, cl_object frame, cl_index before, cl_index after);
cl_object gfcache_frame_to_list(cl_object frame, cl_index start);

/* Calls a function object on at most REGISTERS arguments. */
ALWAYS_INLINE cl_object
gfcache_call(cl_env_ptr env, cl_object function, PARAMETERS)
{
  env->function = function;
  return function->cfun.entry(ARGUMENTS);
}

ALWAYS_INLINE bool
gfcache_stack_is_full(cl_env_ptr env)
{
  char here;
  return &here <= C_STACK(env, limit);
}

void gfcache_init_symbols(void);
void gfcache_init_positions(void);
void gfcache_init_memory(void);
void gfcache_init_files(void);

#pragma GCC visibility pop

#endif

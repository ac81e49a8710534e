/* thread.h - a thread's state and stacks, the lock, barriers, and Lisp that intrudes
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - The lock is short. Nothing under it allocates or calls Lisp, and interrupts are masked.
 *   The library's lock and then the collector's may be taken inside it, never the reverse.
 * - An extent is left exactly once, also by a non-local exit, and uses no Lisp frame.
 * - libecl needs no static TLS.
 * - Lisp that intrudes on a thread leaves that thread's state as it was.
 */

#ifndef ECL_GFCACHE_THREAD_H
#define ECL_GFCACHE_THREAD_H

#include "compat/compat.h"
#include "gfcache.h"
#include "hooks.h"

#ifdef ECL_C_COMPATIBLE_VARIADIC_DISPATCH
# error "gfcache needs variadic arguments in registers. Apple's arm64 and WebAssembly pass them on the stack."
#endif
#if !defined(__ELF__) || !defined(__LP64__)
# error "gfcache needs a 64-bit ELF platform"
#endif

#pragma GCC visibility push(hidden)

#define DOLIST(tail, list) for (cl_object tail = (list); ECL_CONSP(tail); tail = ECL_CONS_CDR(tail))

/* A LOAD pairs with each STORE to the same place. The place's declaration says what that publishes. */
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
/* Adds ITEM to a list that takes no lock, and publishes it. */
#define PUSH(list, item) while (!__atomic_compare_exchange_n(&(list), &(item)->next, item, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {}

/* ECL's ecl_return1 sets the count before it evaluates VALUE, so a call there would change it. */
#define RETURN_ONE(env, value) do { cl_object only_ = (value); ecl_return1(env, only_); } while (0)
#define RETURN_TRUTH(test) RETURN_ONE(THIS_ENV, (test) ? ECL_T : ECL_NIL)

#include "runtime/thread/state.h"

/* A sample shows that a slow path is running, but not for which class or function. */
#define NOTE_SLOW_PATH(subject) (THIS_THREAD->slow_subject = ~(cl_index)(subject))

#define OBJECTS_0 void
#define OBJECTS_1 cl_object
#define OBJECTS_2 cl_object, cl_object
#define OBJECTS_3 OBJECTS_2, cl_object
#define OBJECTS_4 OBJECTS_3, cl_object
#define OBJECTS_6 OBJECTS_4, OBJECTS_2
#define FOR_LISP(name, function, count) cl_object function(OBJECTS_##count);
#include "for-lisp.h"
#undef FOR_LISP

/* Each layer lists the symbols that its C names, and boot/init.c interns them. They cannot go into ECL's own table,
 * since stock FASLs name the symbols there by position. */
#define SYM(field) gfcache_symbol_##field
#define DECLARE_SYMBOL(field, name, package) extern cl_object SYM(field);

#define THREAD_SYMBOLS(X)                                                      \
  X(cerror, "CERROR", clos)                                                    \
  X(error, "ERROR", clos)                                                      \
  X(signal_servicing, "SIGNAL-SERVICING", system)                              \
  X(suspension, "*SUSPENSION*", clos)
THREAD_SYMBOLS(DECLARE_SYMBOL)

ALWAYS_INLINE cl_object gfcache_symbol(const char *name) { return _ecl_intern(name, cl_core.clos_package); }

/* ECL_UNBOUND as one operand. In a shared library its address takes two more instructions. */
extern const cl_object gfcache_unbound;

/* -- lock.c -- */

#define SECOND INT64_C(1000000000)
/* The longest that anything waits for another thread's Lisp code. */
#define PATIENCE SECOND

#define MASKED_BEGIN(env) ECL_WITHOUT_INTERRUPTS_BEGIN(env)
#define MASKED_END ECL_WITHOUT_INTERRUPTS_END
#define LOCKED_BEGIN(env) MASKED_BEGIN(env) gfcache_lock();
#define LOCKED_END gfcache_unlock(); MASKED_END

int64_t gfcache_now(void);
void gfcache_lock(void);
void gfcache_unlock(void);
bool gfcache_wait(int64_t *patience);                     /* under the lock */
void gfcache_wake(void);                                  /* under the lock */
void gfcache_forget_waiters(void);

/* FUNCTION ends what other threads were doing, in the child of a fork. */
#ifdef ECL_THREADS
# define AFTER_FORK(function) pthread_atfork(NULL, NULL, function)
#else
# define AFTER_FORK(function) (void)(function)
#endif

/* -- await.c -- */

void gfcache_empty_queues(void);

/* -- barrier.c -- */

void gfcache_prepare_barrier(void);
bool gfcache_try_barrier(void);

/* -- overflow.c -- */

void gfcache_restore_limits(cl_env_ptr env, ecl_frame_ptr destination);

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

#pragma GCC visibility pop

#endif

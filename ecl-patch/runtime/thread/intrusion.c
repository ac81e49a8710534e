/* intrusion.c - Lisp that runs in the middle of code that does not expect it
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * An interrupt lands anywhere, a finalizer in any allocation, and the handler of an
 * overflow in any push. The code that they interrupt may have set the function, the
 * values or the frame of a call, and may hold pointers into the thread's stacks.
 *
 * So each runs through ecl_call_interrupt_safe, and if it returns, the thread's state
 * is as it was, at the same addresses. No other code needs to guard that state. An
 * intruder is no part of a definition that it interrupts: it sees what other threads see.
 */

#include <errno.h>
#include <string.h>
#include "runtime/thread/thread.h"
#include "compat/stacks.h"
#include <ecl/stack-resize.h>

cl_index gfcache_bindings_shown;

#ifdef STACKS_ARE_STRUCTS
/* Like ecl_realloc, for the data stack and the table of bindings. Signals are blocked. A pinned block
 * stays allocated, and is the thread's again after the intrusion. A jump out leaks it. */
void *
gfcache_move_stack(void *old, cl_index old_bytes, cl_index new_bytes)
{
  const struct pinned pinned = THIS_THREAD->pinned;
  void *block = ecl_malloc(new_bytes);
  ecl_copy(block, old, old_bytes < new_bytes ? old_bytes : new_bytes);
  if (old != pinned.data && old != pinned.bindings)
    release(old);
  return block;
}
#endif

static void
move_data_back(cl_env_ptr env, const data_stack *old)
{
  ECL_STACK_RESIZE_DISABLE_INTERRUPTS(env);
  cl_object *grown = data_stack_of(env).org;
  set_data_stack(env, *old);
  release(grown);
  ECL_STACK_RESIZE_ENABLE_INTERRUPTS(env);
}

#ifdef ECL_THREADS
/* The intruder's own bindings are undone, but it may have assigned to the others. */
static void
move_bindings_back(cl_env_ptr env, const struct bindings *old)
{
  ECL_STACK_RESIZE_DISABLE_INTERRUPTS(env);
  cl_object *grown = LOCAL_VALUES(env);
  memcpy(old->values, grown, old->size * sizeof *grown);
  set_bindings(env, old);
  release(grown);
  ECL_STACK_RESIZE_ENABLE_INTERRUPTS(env);
}
#endif

/* The inner half of ecl_call_interrupt_safe, for the state that ECL does not save. */
void
gfcache_intrude(cl_env_ptr env, void (*run)(cl_env_ptr, void *), void *data)
{
  struct thread *const thread = THIS_THREAD;
  const struct pinned outer = thread->pinned;
  const ecl_frame_ptr destination = DESTINATION(env);
  const int error = errno;
  const bool suspends = thread->extent != NULL;
  const cl_object spare = GFCACHE_SPARE_BINDINGS(env);
  GFCACHE_SPARE_BINDINGS(env) = OBJNULL;
  thread->pinned.data = data_stack_of(env).org;
  const data_stack stack = data_stack_of(env);
#ifdef ECL_THREADS
  thread->pinned.bindings = LOCAL_VALUES(env);
  const struct bindings bindings = bindings_of(env);
#endif
  /* Its address tells this intrusion from the others on the stack. */
  if (suspends)
    ecl_bds_bind(env, SYM(suspension), ecl_make_fixnum((cl_fixnum)&outer));
  run(env, data);
  if (suspends)
    ecl_bds_unwind1(env);
  if (data_stack_of(env).org != stack.org)
    move_data_back(env, &stack);
#ifdef ECL_THREADS
  if (LOCAL_VALUES(env) != bindings.values)
    move_bindings_back(env, &bindings);
#endif
  thread->pinned = outer;
  GFCACHE_SPARE_BINDINGS(env) = spare;
  DESTINATION(env) = destination;
  errno = error;
}

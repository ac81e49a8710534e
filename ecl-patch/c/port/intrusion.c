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
#include "port/port.h"
#include <ecl/stack-resize.h>

/* The blocks that interrupted code may point into. One that an intruder outgrows stays
 * allocated, and is the thread's again afterwards. A jump out leaks it. */
static PER_THREAD struct pinned { void *data, *bindings; } pinned;

/* Like ecl_realloc, for the data stack and the table of bindings. Signals are blocked. */
void *
gfcache_move_stack(void *old, cl_index old_bytes, cl_index new_bytes)
{
  void *block = ecl_malloc(new_bytes);
  ecl_copy(block, old, old_bytes < new_bytes ? old_bytes : new_bytes);
  if (old != pinned.data && old != pinned.bindings)
    ecl_free(old);
  return block;
}

static void
move_data_back(cl_env_ptr env, const struct ecl_runtime_stack *old)
{
  ECL_STACK_RESIZE_DISABLE_INTERRUPTS(env);
  cl_object *grown = env->run_stack.org;
  env->run_stack = *old;
  ecl_free(grown);
  ECL_STACK_RESIZE_ENABLE_INTERRUPTS(env);
}

#ifdef ECL_THREADS
/* The intruder's own bindings are undone, but it may have assigned to the others. */
static void
move_bindings_back(cl_env_ptr env, cl_object *old, cl_index size)
{
  ECL_STACK_RESIZE_DISABLE_INTERRUPTS(env);
  cl_object *grown = env->bds_stack.tl_bindings;
  ecl_copy(old, grown, size * sizeof *old);
  env->bds_stack.tl_bindings = old;
  env->bds_stack.tl_bindings_size = size;
  ecl_free(grown);
  ECL_STACK_RESIZE_ENABLE_INTERRUPTS(env);
}
#endif

/* The inner half of ecl_call_interrupt_safe, for the state that ECL does not save. */
void
gfcache_intrude(cl_env_ptr env, void (*run)(cl_env_ptr, void *), void *data)
{
  const struct pinned outer = pinned;
  const ecl_frame_ptr destination = env->frs_stack.nlj_fr;
  const int error = errno;
  const bool suspends = gfcache_extent != NULL;
  pinned.data = env->run_stack.org;
  const struct ecl_runtime_stack stack = env->run_stack;
#ifdef ECL_THREADS
  cl_object *const bindings = pinned.bindings = env->bds_stack.tl_bindings;
  const cl_index size = env->bds_stack.tl_bindings_size;
#endif
  /* Its address tells this intrusion from the others on the stack. */
  if (suspends)
    ecl_bds_bind(env, SYM(suspension), ecl_make_fixnum((cl_fixnum)&outer));
  run(env, data);
  if (suspends)
    ecl_bds_unwind1(env);
  if (env->run_stack.org != stack.org)
    move_data_back(env, &stack);
#ifdef ECL_THREADS
  if (env->bds_stack.tl_bindings != bindings)
    move_bindings_back(env, bindings, size);
#endif
  pinned = outer;
  env->frs_stack.nlj_fr = destination;
  errno = error;
}

void
gfcache_init_intrusions(void)
{
#ifdef ECL_THREADS
  /* A binding is pushed under this name, and then filled in. An interrupt that jumps out between
   * the two unwinds it, also in code that stock compiled. No variable gets the index 0. */
  ECL_DUMMY_TAG->symbol.binding = 0;
#endif
}

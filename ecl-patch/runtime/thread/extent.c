/* extent.c - cleaning up after a non-local exit, without a Lisp frame
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * ECL's frame stack has 2,048 entries, and a chain of instances whose updates read each other may be
 * longer. So ecl_unwind itself leaves the extents that a jump passes.
 */

#include "runtime/thread/thread.h"

void
gfcache_enter(cl_env_ptr env, struct extent *extent, void (*leave)(struct extent *))
{
  struct thread *const thread = THIS_THREAD;
  *extent = (struct extent){thread->extent, FRAME_DEPTH(env), ECL_SYM_VAL(env, SYM(suspension)), leave};
  /* Publishes it to this thread's interrupts. */
  STORE(thread->extent, extent);
}

/* It keeps the thread's values. */
void
gfcache_leave(cl_env_ptr env, struct extent *extent)
{
  LOCKED_BEGIN(env) {
    extent->leave(extent);
    THIS_THREAD->extent = extent->outer;
  } LOCKED_END;
}

/* Control is about to go to the top frame, on its way to DESTINATION. */
void
gfcache_unwinding(cl_env_ptr env, ecl_frame_ptr destination)
{
  struct thread *const thread = THIS_THREAD;
  if (ecl_unlikely(thread->has_overflows))
    gfcache_restore_limits(env, destination);
  while (thread->extent && thread->extent->frame >= (cl_index)FRAME_DEPTH(env))
    gfcache_leave(env, thread->extent);
}

/* Whether this is an extent's own code, and not a debugger or an intruder inside it. */
bool
gfcache_is_in_extent(cl_env_ptr env)
{
  const struct extent *extent = THIS_THREAD->extent;
  return extent && extent->suspension == ECL_SYM_VAL(env, SYM(suspension));
}

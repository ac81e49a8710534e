/* barrier.c - a memory barrier in every thread, paid for by one
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A thread that stores and then loads needs a fence between the two, or another thread may miss the
 * store while this one misses that thread's. With this barrier on the rare side, the common side
 * needs none. Where the kernel has no such call, or refuses it, the collector stops each thread for a moment.
 */

#include "runtime/thread/port.h"

#ifdef ECL_THREADS
# ifdef __linux__
#  include <linux/membarrier.h>
#  include <sys/syscall.h>
#  include <unistd.h>
#  define MEMBARRIER(command) (syscall(SYS_membarrier, MEMBARRIER_CMD_##command, 0, 0) == 0)
# else
#  define MEMBARRIER(command) false
# endif

/* The thread that only waits for signals does not count. The list changes without a lock, so doubt is a yes. */
static bool
has_other_threads(void)
{
  const cl_object processes = LOAD(CORE.processes), self = THIS_ENV->own_process;
  const cl_index count = LOAD(processes->vector.fillp);
  cl_object other;
  if (count != 2)
    return count > 1;
  other = LOAD(processes->vector.self.t[LOAD(processes->vector.self.t[0]) == self]);
  return ECL_IMMEDIATE(other) || other->process.name != SYM(signal_servicing) || LOAD(processes->vector.fillp) != 2;
}

/* Registering takes milliseconds, once, so it is not done under the lock or at start-up. */
void
gfcache_prepare_barrier(void)
{
  static bool has_tried;
  if (!LOAD(has_tried) && has_other_threads()) {
    (void)MEMBARRIER(REGISTER_PRIVATE_EXPEDITED);
    STORE(has_tried, true);
  }
}

void
gfcache_barrier(void)
{
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (has_other_threads() && !MEMBARRIER(PRIVATE_EXPEDITED)
      && !(MEMBARRIER(REGISTER_PRIVATE_EXPEDITED) && MEMBARRIER(PRIVATE_EXPEDITED)))
    MASKED_BEGIN(THIS_ENV) {
      GC_stop_world_external();
      GC_start_world_external();
    } MASKED_END;
}

#else

void gfcache_prepare_barrier(void) {}
void gfcache_barrier(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

#endif

/* Between a write and the store of an entry point that relies on it. ECL's callers load an entry point
 * plainly, and only x86 keeps the loads after an indirect call behind that one. */
void
gfcache_order_before_entry(void)
{
#ifndef __x86_64__
  gfcache_prepare_barrier();
  gfcache_barrier();
#endif
}

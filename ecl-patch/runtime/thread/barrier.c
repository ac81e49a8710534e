/* barrier.c - a memory barrier in every thread, paid for by one
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A thread that stores and then loads needs a fence between the two, or another thread may miss the
 * store while this one misses that thread's. With this barrier on the rare side, the common side
 * needs none.
 */

#include "runtime/thread/thread.h"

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

/* False where the kernel has no such call, or refuses it. */
bool
gfcache_try_barrier(void)
{
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  return !has_other_threads() || MEMBARRIER(PRIVATE_EXPEDITED)
    || (MEMBARRIER(REGISTER_PRIVATE_EXPEDITED) && MEMBARRIER(PRIVATE_EXPEDITED));
}

#else

void gfcache_prepare_barrier(void) {}
bool gfcache_try_barrier(void) { return __atomic_thread_fence(__ATOMIC_SEQ_CST), true; }

#endif

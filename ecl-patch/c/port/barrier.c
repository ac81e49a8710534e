/* barrier.c - a memory barrier in every thread, paid for by one
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A thread that stores and then loads needs a fence between the two, or another thread may miss the
 * store while this one misses that thread's. With this barrier on the rare side, the common side
 * needs none. Where the kernel has no such call, it is this thread's fence alone.
 */

#include "port/port.h"

#if defined(ECL_THREADS) && defined(__linux__)
# include <linux/membarrier.h>
# include <sys/syscall.h>
# include <unistd.h>

/* The thread that only waits for signals does not count. */
static bool
has_other_threads(void)
{
  return LOAD(CORE.processes->vector.fillp) > 1u + !!ecl_option_values[ECL_OPT_SIGNAL_HANDLING_THREAD];
}

/* Registering takes milliseconds, once, so it is not done under the lock or at start-up. */
void
gfcache_prepare_barrier(void)
{
  static bool registered;
  if (!LOAD(registered) && has_other_threads()) {
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    STORE(registered, true);
  }
}

void
gfcache_barrier(void)
{
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (has_other_threads())
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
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

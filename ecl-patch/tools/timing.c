/* timing.c - the clock, and the time of a call without that of the calls inside it
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/thread/port.h"

#define ADD(place, amount) __atomic_fetch_add(&(place), amount, __ATOMIC_RELAXED)

int64_t
gfcache_now(void)
{
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

void
gfcache_start_timing(cl_env_ptr env, struct timing *timing, struct totals *totals)
{
  struct thread *const thread = THIS_THREAD;
  ADD(totals->calls, 1);
  *timing = (struct timing){thread->timing, totals, FRAME_DEPTH(env), gfcache_now(), 0, 0};
  /* Publishes it to this thread's interrupts. */
  STORE(thread->timing, timing);
}

/* It keeps the thread's values. */
void
gfcache_stop_timing(struct timing *timing)
{
  struct timing *const outer = timing->outer;
  int64_t elapsed;
  /* This comes first, so that the time of each inner call lies within this one's. */
  STORE(THIS_THREAD->timing, outer);
  elapsed = gfcache_now() - timing->start;
  ADD(timing->totals->nanoseconds, elapsed - timing->inner_time);
  if (timing->inner_calls)
    ADD(timing->totals->inner_calls, timing->inner_calls);
  if (outer) {
    outer->inner_time += elapsed;
    outer->inner_calls++;
  }
}

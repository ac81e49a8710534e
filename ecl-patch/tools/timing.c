/* timing.c - the time of a call, without that of the calls inside it
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tools/tools.h"

#define ADD(place, amount) __atomic_fetch_add(&(place), amount, __ATOMIC_RELAXED)

static __thread struct timing *innermost;
bool gfcache_has_timed;

void
gfcache_start_timing(cl_env_ptr env, struct timing *timing, struct totals *totals)
{
  if (!LOAD(gfcache_has_timed))
    STORE(gfcache_has_timed, true);
  ADD(totals->calls, 1);
  *timing = (struct timing){innermost, totals, FRAME_DEPTH(env), gfcache_now(), 0, 0};
  /* Publishes it to this thread's interrupts. */
  STORE(innermost, timing);
}

/* It keeps the thread's values. */
void
gfcache_stop_timing(struct timing *timing)
{
  struct timing *const outer = timing->outer;
  int64_t elapsed;
  /* This comes first, so that the time of each inner call lies within this one's. */
  STORE(innermost, outer);
  elapsed = gfcache_now() - timing->start;
  ADD(timing->totals->nanoseconds, elapsed - timing->inner_time);
  if (timing->inner_calls)
    ADD(timing->totals->inner_calls, timing->inner_calls);
  if (outer) {
    outer->inner_time += elapsed;
    outer->inner_calls++;
  }
}

/* Control is about to go to the top frame. */
void
gfcache_unwind_timings(cl_env_ptr env)
{
  while (innermost && innermost->frame >= (cl_index)FRAME_DEPTH(env))
    gfcache_stop_timing(innermost);
}

/* tools.h - what the GFCACHE package asks of the other layers
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - No call's answer depends on anything here.
 * - Whether something is on its fast path is asked of the code that decides it. Lisp only finds who is to blame.
 */

#ifndef ECL_GFCACHE_TOOLS_H
#define ECL_GFCACHE_TOOLS_H

#include "clos/construct/construct.h"

#pragma GCC visibility push(hidden)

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

void gfcache_start_timing(cl_env_ptr env, struct timing *timing, struct totals *totals);
void gfcache_stop_timing(struct timing *timing);

#pragma GCC visibility pop

#endif

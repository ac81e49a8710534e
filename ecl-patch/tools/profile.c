/* profile.c - beginning and ending a profile
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tools/tools.h"

/* False if there is one already. */
static cl_object
start_counting(void)
{
  RETURN_TRUTH(gfcache_start_counting(THIS_ENV));
}

/* Then no function or constructor that is warm goes uncounted. */
static cl_object
count_warm_calls(void)
{
  const cl_env_ptr env = THIS_ENV;
  cl_index count;
  const struct held *all = gfcache_all_holders(env, gfcache_allocate, &count);
  while (count > 0)
    gfcache_count_function(all[--count].owner);
  gfcache_forget_protocol(GF_STATE(gfcache_member(SYM(make_instance), false)->function));
  ecl_return0(env);
}

#define TOTAL(field) ecl_make_uint64_t(__atomic_load_n(&tally->field, __ATOMIC_RELAXED))

/* For each function or class that was called, a list of it and its totals. */
static cl_object
stop_counting(void)
{
  cl_object rows = ECL_NIL;
  for (struct tally *tally = gfcache_stop_counting(THIS_ENV), *next; tally; tally = next) {
    const cl_object calls = TOTAL(totals.calls);
    /* A call that is still running keeps its own tally alive, and no other. */
    next = tally->next;
    tally->next = NULL;
    if (calls != ecl_make_fixnum(0))
      rows = CONS(cl_list(5, tally->owner, calls, TOTAL(totals.nanoseconds), TOTAL(totals.inner_calls), TOTAL(floats)), rows);
  }
  RETURN_ONE(THIS_ENV, rows);
}

/* By the clock that times the calls. */
static cl_object
nanoseconds(void)
{
  RETURN_ONE(THIS_ENV, ecl_make_int64_t(gfcache_now()));
}

void
gfcache_init_profile(void)
{
  DEFINE("START-COUNTING", start_counting, 0);
  DEFINE("COUNT-WARM-CALLS", count_warm_calls, 0);
  DEFINE("STOP-COUNTING", stop_counting, 0);
  DEFINE("NANOSECONDS", nanoseconds, 0);
}

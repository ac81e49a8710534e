/* profile.c - counting and timing the calls of all generic functions and constructors, for a while
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tools/tools.h"

/* The calls of one of them, in one profile. */
struct tally {
  struct totals totals;
  uint64_t floats;              /* how many of the calls returned one; guards no memory */
  struct tally *next;
  cl_object subject;
  void **note;                  /* has this tally, and publishes it */
};

/* The lock guards both. */
static bool is_counting;
ROOT static struct tally *tallies;

/* If counting has just stopped, nobody reads it. */
static __attribute__((noinline)) struct tally *
make_tally(cl_env_ptr env, cl_object subject, void **note)
{
  struct tally *tally = gfcache_allocate(sizeof *tally);
  LOCKED_BEGIN(env) {
    if (*note) {
      tally = *note;
    } else if (gfcache_observer) {
      *tally = (struct tally){.next = tallies, .subject = subject, .note = note};
      STORE(*note, tallies = tally);
    }
  } LOCKED_END;
  return tally;
}

static cl_object
count_call(cl_env_ptr env, cl_object subject, void **note, observed_call *call, void *data)
{
  struct tally *tally = LOAD(*note);
  struct timing timing;
  cl_object value;
  if (tally == NULL)
    tally = make_tally(env, subject, note);
  gfcache_start_timing(env, &timing, &tally->totals);
  value = call(env, data);
  gfcache_stop_timing(&timing);
  if (value == OBJNULL)
    __atomic_fetch_sub(&tally->totals.calls, 1, __ATOMIC_RELAXED);
  else if (env->nvalues > 0 && (ECL_DOUBLE_FLOAT_P(value) || ECL_SINGLE_FLOAT_P(value)))
    __atomic_fetch_add(&tally->floats, 1, __ATOMIC_RELAXED);
  return value;
}

/* False if there is a profile already. */
cl_object
gfcache_lisp_start_counting(void)
{
  bool was_counting;
  LOCKED_BEGIN(THIS_ENV) {
    was_counting = is_counting;
    is_counting = true;
  } LOCKED_END;
  RETURN_TRUTH(!was_counting);
}

/* It may signal, so it is apart from the start. */
cl_object
gfcache_lisp_observe_calls(void)
{
  gfcache_start_observing(THIS_ENV, count_call);
  ecl_return0(THIS_ENV);
}

#define TOTAL(field) ecl_make_uint64_t(__atomic_load_n(&tally->field, __ATOMIC_RELAXED))

/* For each function or class that was called, a list of it and its totals. */
cl_object
gfcache_lisp_stop_counting(void)
{
  cl_object rows = ECL_NIL;
  struct tally *tally, *next;
  LOCKED_BEGIN(THIS_ENV) {
    /* The notes go first, while the wrappers that hold them are alive. */
    for (tally = tallies; tally; tally = tally->next)
      STORE(*tally->note, NULL);
    tally = tallies;
    tallies = NULL;
    is_counting = false;
    gfcache_stop_observing();
  } LOCKED_END;
  for (; tally; tally = next) {
    const cl_object calls = TOTAL(totals.calls);
    /* A call that is still running keeps its own tally alive, and no other. */
    next = tally->next;
    tally->next = NULL;
    if (calls != ecl_make_fixnum(0))
      rows = CONS(cl_list(5, tally->subject, calls, TOTAL(totals.nanoseconds), TOTAL(totals.inner_calls), TOTAL(floats)), rows);
  }
  RETURN_ONE(THIS_ENV, rows);
}

/* By the clock that times the calls. */
cl_object
gfcache_lisp_nanoseconds(void)
{
  RETURN_ONE(THIS_ENV, ecl_make_int64_t(gfcache_now()));
}

/* counting.c - counting the calls of all generic functions and constructors, for a while
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tools/tools.h"

/* The calls of one of them, in one profile. */
struct tally {
  uint64_t calls;               /* any thread adds to it; it guards no memory */
  struct tally *next;
  cl_object subject;
  void **note;                  /* has this tally, and publishes it */
};

/* The lock guards it. */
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
  cl_object value;
  if (tally == NULL)
    tally = make_tally(env, subject, note);
  __atomic_fetch_add(&tally->calls, 1, __ATOMIC_RELAXED);
  if ((value = call(env, data)) == OBJNULL)
    __atomic_fetch_sub(&tally->calls, 1, __ATOMIC_RELAXED);
  return value;
}

cl_object
gfcache_lisp_start_counting(void)
{
  gfcache_start_observing(THIS_ENV, count_call);
  ecl_return0(THIS_ENV);
}

/* An alist of each function or class that was called, and how often. */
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
    gfcache_stop_observing();
  } LOCKED_END;
  for (; tally; tally = next) {
    const uint64_t calls = __atomic_load_n(&tally->calls, __ATOMIC_RELAXED);
    /* A call that is still running keeps its own tally alive, and no other. */
    next = tally->next;
    tally->next = NULL;
    if (calls > 0)
      rows = CONS(CONS(tally->subject, ecl_make_uint64_t(calls)), rows);
  }
  RETURN_ONE(THIS_ENV, rows);
}

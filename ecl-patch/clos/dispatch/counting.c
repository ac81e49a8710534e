/* counting.c - counting and timing the calls of all generic functions, for a while
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A COUNTER takes the place of each function's discriminating function. Entry points, sites and raw calls
 * all give way to such a function as it is. The counter then uses the cache, which stays warm.
 */

#include "clos/dispatch/dispatch.h"

bool gfcache_is_counting;

/* Those of this profile. The lock guards the list. */
static struct tally **tallies;

/* A counter's code. */
cl_object
gfcache_count_call(cl_env_ptr env, cl_object data, cl_object frame)
{
  struct tally *tally = (struct tally *)data;
  const struct gf_state *state = GF_STATE(tally->owner);
  const cl_object function = LOAD(tally->function);
  const cl_objectfn entry = LOAD(state->entry);
  struct timing timing;
  cl_object value;
  gfcache_start_timing(env, &timing, &tally->totals);
  value = Null(function) ? gfcache_dispatch_by(env, tally->owner, LOAD(state->marks) ? NULL : entry, frame)
    : gfcache_apply(env, function, frame);
  gfcache_stop_timing(&timing);
  if (env->nvalues > 0 && (ECL_DOUBLE_FLOAT_P(value) || ECL_SINGLE_FLOAT_P(value)))
    __atomic_fetch_add(&tally->floats, 1, __ATOMIC_RELAXED);
  return value;
}

static struct tally *
tally_of(const struct gf_state *state)
{
  const cl_object function = LOAD(state->function);
  return Null(function) ? NULL : (struct tally *)gfcache_frame_function_data(function, gfcache_count_call);
}

/* Where STATE has the user's discriminating function, or NIL. The place changes only under the lock. */
cl_object *
gfcache_own_function(struct gf_state *state)
{
  struct tally *tally = tally_of(state);
  return tally ? &tally->function : &state->function;
}

static struct tally *
make_tally(cl_object owner)
{
  struct tally *tally = gfcache_allocate(sizeof *tally);
  *tally = (struct tally){.header = {.t = t_foreign, .tag = ECL_NIL}, .owner = owner, .function = ECL_NIL};
  return tally;
}

/* Under the lock. */
static bool
enter(struct tally *tally)
{
  if (gfcache_is_counting) {
    tally->next = *tallies;
    *tallies = tally;
  }
  return gfcache_is_counting;
}

/* Gives GF a counter, and returns its tally. Null if it had one, or no calls are counted. */
struct tally *
gfcache_count_function(cl_object gf)
{
  struct gf_state *state;
  struct tally *tally;
  cl_object counter;
  if (!LOAD(gfcache_is_counting) || !gfcache_is_generic(gf) || tally_of(state = GF_STATE(gf)))
    return NULL;
  counter = gfcache_make_frame_function(gfcache_count_call, (cl_object)(tally = make_tally(gf)));
  LOCKED_BEGIN(THIS_ENV) {
    if (!tally_of(state) && enter(tally)) {
      tally->function = state->function;
      STORE(state->function, counter);
      gfcache_install_entry(gf, state);
      /* A site that attaches after this sees the counter. */
      if (state->holder.dependent)
        gfc_site_detach(state->holder.cache);
    } else {
      tally = NULL;
    }
  } LOCKED_END;
  return tally;
}

/* The tally of the constructor of CLASS. If counting has just stopped, nobody reads it. */
struct tally *
gfcache_count_class(cl_object class)
{
  struct class_info *info = gfcache_class_info(class);
  struct tally *tally = LOAD(info->tally);
  if (tally)
    return tally;
  tally = make_tally(class);
  LOCKED_BEGIN(THIS_ENV) {
    if (info->tally)
      tally = info->tally;
    else if (enter(tally))
      STORE(info->tally, tally);
  } LOCKED_END;
  return tally;
}

/* False if calls are counted already. From now on a miss gives its function a counter. */
bool
gfcache_start_counting(cl_env_ptr env)
{
  bool was_counting;
  LOCKED_BEGIN(env) {
    was_counting = gfcache_is_counting;
    STORE(gfcache_is_counting, true);
  } LOCKED_END;
  return !was_counting;
}

/* Takes out all counters, and returns the tallies. */
struct tally *
gfcache_stop_counting(cl_env_ptr env)
{
  struct tally *all;
  LOCKED_BEGIN(env) {
    STORE(gfcache_is_counting, false);
    all = *tallies;
    *tallies = NULL;
    for (const struct tally *tally = all; tally; tally = tally->next) {
      const cl_object owner = tally->owner;
      if (FLAGS(owner) & HAS_STATE) {
        STORE(GF_STATE(owner)->function, tally->function);
        gfcache_install_entry(owner, GF_STATE(owner));
      } else {
        STORE(gfcache_peek_class_info(owner)->tally, NULL);
      }
    }
  } LOCKED_END;
  return all;
}

void
gfcache_init_counting(void)
{
  tallies = ecl_alloc_uncollectable(sizeof *tallies);
}

/* observer.c - showing an observer each call, for a while
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A WRAPPER takes the place of each function's discriminating function. Entry points, sites and calls on pairs
 * all give way to such a function as it is. The wrapper then uses the cache, which stays warm.
 */

#include "clos/dispatch/dispatch.h"

observer *gfcache_observer;

/* The lock guards the list. */
ROOT static struct wrapper *wrappers;

struct wrapped_call { const struct wrapper *wrapper; cl_object frame; };

static cl_object
call_wrapped(cl_env_ptr env, void *data)
{
  const struct wrapped_call *call = data;
  const struct gf_state *state = GF_STATE(call->wrapper->gf);
  const cl_object function = LOAD(call->wrapper->function);
  const cl_objectfn entry = LOAD(state->entry);
  return Null(function) ? gfcache_dispatch_by(env, call->wrapper->gf, LOAD(state->marks) ? NULL : entry, call->frame)
    : gfcache_apply(env, function, call->frame);
}

cl_object
gfcache_run_wrapper(cl_env_ptr env, cl_object data, cl_object frame)
{
  struct wrapper *wrapper = (struct wrapper *)data;
  struct wrapped_call call = {wrapper, frame};
  observer *const around = LOAD(gfcache_observer);
  return around ? around(env, wrapper->gf, &wrapper->note, call_wrapped, &call) : call_wrapped(env, &call);
}

/* CALL makes an instance of CLASS. */
cl_object
gfcache_observe_class(cl_env_ptr env, cl_object class, observed_call *call, void *data)
{
  observer *const around = LOAD(gfcache_observer);
  return around ? around(env, class, gfcache_annex(class, &gfcache_observer), call, data) : call(env, data);
}

static struct wrapper *
wrapper_of(const struct gf_state *state)
{
  const cl_object function = LOAD(state->function);
  return Null(function) ? NULL : (struct wrapper *)gfcache_frame_function_data(function, gfcache_run_wrapper);
}

/* Where STATE has the user's discriminating function, or NIL. The place changes only under the lock. */
cl_object *
gfcache_own_function(struct gf_state *state)
{
  struct wrapper *wrapper = wrapper_of(state);
  return wrapper ? &wrapper->function : &state->function;
}

/* Gives GF a wrapper. Null if it had one, or there is no observer. */
struct wrapper *
gfcache_wrap(cl_object gf)
{
  struct gf_state *state;
  struct wrapper *wrapper;
  cl_object function;
  if (!LOAD(gfcache_observer) || !gfcache_is_generic(gf) || wrapper_of(state = GF_STATE(gf)))
    return NULL;
  wrapper = gfcache_allocate(sizeof *wrapper);
  function = gfcache_make_frame_function(gfcache_run_wrapper, (cl_object)wrapper);
  LOCKED_BEGIN(THIS_ENV) {
    if (gfcache_observer && !wrapper_of(state)) {
      *wrapper = (struct wrapper){{.t = t_foreign, .tag = ECL_NIL}, wrappers, gf, state->function, NULL};
      wrappers = wrapper;
      STORE(state->function, function);
      gfcache_install_entry(gf, state);
      /* A site that attaches after this sees the wrapper. */
      if (state->holder.dependent)
        gfc_site_detach(state->holder.cache);
    } else {
      wrapper = NULL;
    }
  } LOCKED_END;
  return wrapper;
}

/* Warm functions get their wrappers now, and others at their first miss. Warm constructors lose their plans. */
void
gfcache_start_observing(cl_env_ptr env, observer *new)
{
  const struct held *all;
  cl_index count;
  LOCKED_BEGIN(env) {
    STORE(gfcache_observer, new);
  } LOCKED_END;
  for (all = gfcache_all_holders(env, gfcache_allocate, &count); count > 0;)
    gfcache_wrap(all[--count].owner);
  gfcache_forget_protocol(CONSTRUCTION_PROTOCOL);
}

void
gfcache_stop_observing(void)
{
  STORE(gfcache_observer, NULL);
  for (struct wrapper *wrapper; (wrapper = wrappers);) {
    STORE(GF_STATE(wrapper->gf)->function, wrapper->function);
    gfcache_install_entry(wrapper->gf, GF_STATE(wrapper->gf));
    /* A call that is still running keeps its own wrapper alive, and no other. */
    wrappers = wrapper->next;
    wrapper->next = NULL;
  }
}

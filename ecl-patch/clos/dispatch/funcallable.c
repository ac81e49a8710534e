/* funcallable.c - choosing what a funcallable instance runs
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/dispatch/dispatch.h"

cl_object
si_generic_function_p(cl_object x)
{
  RETURN_TRUTH(ECL_INSTANCEP(x) && x->instance.isgf);
}

/* Whether GF has methods, and each is a slot's reader, or each its writer, on a class. */
static bool
has_only_accessors(cl_object gf, bool writers)
{
  if (!gfcache_is_accessor_spec_list(FIELD(gf, GF_SPEC_LIST), writers))
    return false;
  DOLIST(tail, FIELD(gf, GF_METHODS)) {
    cl_object direct = gfcache_plain_function(FIELD(ECL_CONS_CAR(tail), METHOD_FUNCTION));
    if (direct == OBJNULL || gfcache_accessed_slot(direct, writers) == NULL)
      return false;
  }
  return true;
}

static enum mode
standard_mode(cl_object gf)
{
  if (!(FLAGS(gf) & HAS_STATE) || gf->instance.length <= GF_LAST)
    FEwrong_type_argument(SYM(standard_generic_function), gf);
  return has_only_accessors(gf, false) ? READERS : has_only_accessors(gf, true) ? WRITERS : METHODS;
}

/* What COMPUTE-DISCRIMINATING-FUNCTION returns. It is always up to date. */
cl_object
gfcache_lisp_standard_discriminator(cl_object gf)
{
  gfcache_state(gf);
  RETURN_ONE(THIS_ENV, gfcache_make_frame_function(gfcache_dispatch, gf));
}

cl_object
clos_set_funcallable_instance_function(cl_object x, cl_object function)
{
  const cl_env_ptr env = THIS_ENV;
  struct gf_state *state;
  cl_objectfn entry;
  enum mode mode = METHODS;
  bool functionp = !Null(cl_functionp(function)), is_funcallable, stays_standard;
  if (!ECL_INSTANCEP(x))
    FEwrong_type_argument(SYM(instance), x);
  /* The class decides, since SI:COPY-INSTANCE does not copy the flag. */
  is_funcallable = gfcache_inherits(ECL_CLASS_OF(x), THE_FUNCALLABLE_OBJECT);
  if (ONLY_FUNCALLABLES && !x->instance.isgf && !is_funcallable)
    FEwrong_type_argument(gfcache_symbol("FUNCALLABLE-STANDARD-OBJECT"), x);
  state = gfcache_state(x);
  if (Null(function)) {
    entry = FEnot_funcallable_vararg;
  } else if (function == ECL_T || function == SYM(standard_generic_function)
             || function == SYM(optimized_reader) || function == SYM(optimized_writer)
             || (functionp && gfcache_frame_function_data(function, gfcache_dispatch) == x)) {
    mode = standard_mode(x);
    entry = mode == METHODS ? gfcache_method_entry(x) : gfcache_accessor_entries[mode == WRITERS];
    function = ECL_NIL;
  } else if (functionp) {
    entry = AS_ENTRY(gfcache_user_entry);
  } else {
    FEwrong_type_argument(SYM(function), function);
  }
#ifndef __x86_64__
  /* The entry points take the state for granted. ECL's callers load an entry point plainly, and only x86
   * keeps the loads after an indirect call behind that one. */
  if (LOAD(state->entry) == FEnot_funcallable_vararg) {
    gfcache_prepare_barrier();
    gfcache_barrier();
  }
#endif
  LOCKED_BEGIN(env) {
    cl_object *const own = gfcache_own_function(state);
    /* Each new method installs the standard one again, and its definition tells the protocol's users. */
    stays_standard = Null(*own) && Null(function) && entry != FEnot_funcallable_vararg;
    state->slow_reason = NOT_SLOW;
    STORE(state->mode, mode);
    STORE(*own, function);
    STORE(state->entry, entry);
    gfcache_install_entry(x, state);
    /* A miss that has read the old mode loses its ticket. */
    gfcache_invalidate(&state->holder);
    x->instance.isgf = entry != FEnot_funcallable_vararg ? ECL_STANDARD_DISPATCH : is_funcallable ? AWAITS_FUNCTION : ECL_NOT_FUNCALLABLE;
  } LOCKED_END;
  if (!stays_standard)
    gfcache_forget_protocol(state->protocol);
  /* It may never miss, which is how other functions get listed and wrapped. */
  if (!Null(function) && gfcache_is_generic(x)) {
    gfcache_enlist(env, &state->holder, state);
    gfcache_wrap(x);
  }
  RETURN_ONE(env, x);
}

/* Empties the cache of one generic function, or for T every cache. */
cl_object
si_clear_gfun_hash(cl_object what)
{
  const cl_env_ptr env = THIS_ENV;
  if (what == ECL_T) {
    gfcache_invalidate_all(env);
  } else if (ECL_INSTANCEP(what) && (FLAGS(what) & HAS_STATE)) {
    MASKED_BEGIN(env) {
      gfcache_invalidate(&GF_STATE(what)->holder);
    } MASKED_END;
  }
  ecl_return0(env);
}

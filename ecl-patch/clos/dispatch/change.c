/* change.c - marking a generic function for a change, and naming a new one
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/dispatch/dispatch.h"

struct function_claim {
  struct claim claim;
  cl_object gf;
  struct function_view snapshot;
};

static void
finish(struct claim *claim)
{
  struct gf_state *state = claim->block;
  STORE(state->marks, state->marks - 1);
  gfcache_install_entry(((struct function_claim *)claim)->gf, state);
}

static void
take_snapshot(struct claim *claim)
{
  struct function_claim *self = (struct function_claim *)claim;
  struct gf_state *state = claim->block;
  if (gfcache_is_generic(self->gf)) {
    self->snapshot = gfcache_live_view(self->gf, state);
    claim->library.snapshot = (gfc_word)&self->snapshot;
  }
  claim->finish = finish;
  STORE(state->marks, state->marks + 1);
  STORE(state->memo, ECL_NIL);
  gfcache_install_entry(self->gf, state);
}

/* Many definitions may mark a protocol at once, and none owns it. */
static void
mark_protocol(cl_env_ptr env, enum protocol protocol)
{
  struct claim *claim = gfcache_claim(env, gfcache_protocol(protocol), NULL, false, sizeof *claim);
  if (!claim->is_marked)
    gfcache_mark(env, &claim, 1, NULL);
}

static struct function_claim *
mark_function(cl_env_ptr env, cl_object gf)
{
  struct gf_state *state = GF_STATE(gf);
  struct function_claim *claim = gfcache_claim(env, &state->watch, state, true, sizeof *claim);
  claim->gf = gf;
  if (!claim->claim.is_marked)
    gfcache_mark(env, &(struct claim *){&claim->claim}, 1, take_snapshot);
  if (state->protocol != NO_PROTOCOL)
    mark_protocol(env, state->protocol);
  return claim;
}

/* Any other X is left alone. */
cl_object
gfcache_lisp_mark_function(cl_object x)
{
  if (ECL_INSTANCEP(x) && (LOAD(FLAGS(x)) & HAS_STATE))
    mark_function(THIS_ENV, x);
  RETURN_ONE(THIS_ENV, x);
}

/* If GF has the methods OLD, gives it NEW with their SPEC_LIST, and returns true. T keeps the spec list. */
cl_object
gfcache_lisp_swap_methods(cl_object gf, cl_object old, cl_object new, cl_object spec_list)
{
  bool is_same;
  LOCKED_BEGIN(THIS_ENV) {
    if ((is_same = FIELD(gf, GF_METHODS) == old)) {
      STORE(FIELD(gf, GF_METHODS), new);
      if (spec_list != ECL_T)
        STORE(FIELD(gf, GF_SPEC_LIST), spec_list);
      if (FLAGS(gf) & HAS_STATE)
        STORE(GF_STATE(gf)->memo, ECL_NIL);
    }
  } LOCKED_END;
  RETURN_TRUTH(is_same);
}

/* Whether a definition that this thread is in may have marked GF. */
cl_object
gfcache_lisp_being_defined_p(cl_object gf)
{
  RETURN_TRUTH(gfcache_visible_definition(THIS_ENV) && gfcache_is_generic(gf) && LOAD(GF_STATE(gf)->marks));
}

/* Records that this thread is writing the initargs of X, a class or a generic function. Returns whether it was
 * also the last to do so. */
cl_object
gfcache_lisp_note_writer(cl_object x)
{
  cl_env_ptr *const writer = gfcache_is_generic(x) ? &GF_STATE(x)->writer
    : gfcache_inherits(cl_class_of(x), THE_CLASS) ? &gfcache_class_info(x)->writer : NULL;
  const cl_env_ptr last = writer ? __atomic_exchange_n(writer, THIS_ENV, __ATOMIC_ACQ_REL) : NULL;
  RETURN_TRUTH(last == NULL || last == THIS_ENV);
}

/* Whether X is a plain generic function, whose discriminating function is the standard one. */
bool
gfcache_is_plain_function(cl_object x)
{
  return gfcache_is_generic(x) && ECL_CLASS_OF(x) == gfcache_system_class(THE_STANDARD_GF)
    && Null(LOAD(*gfcache_own_function(GF_STATE(x)))) && x->instance.isgf == ECL_STANDARD_DISPATCH;
}

cl_object
gfcache_lisp_plain_function_p(cl_object x)
{
  RETURN_TRUTH(gfcache_is_plain_function(x));
}

/* -- Naming a new function, inside a definition -- */

static struct claim *
claim_name(cl_object name)
{
  return gfcache_claim_name(THIS_ENV, ECL_CONSP(name) ? SETF_NAMES : FUNCTION_NAMES, si_function_block_name(name));
}

/* The instance that NAME is bound to, uncommitted or not, or else NIL. */
static cl_object
bound_instance(cl_object name)
{
  cl_object function = ECL_CONSP(name) ? ecl_car(ecl_setf_definition(si_function_block_name(name), ECL_NIL))
    : Null(name) ? ECL_NIL : ECL_SYM_FUN(name);
  return function && ECL_INSTANCEP(function) ? function : ECL_NIL;
}

/* Claims NAME, and returns the generic function that it has got meanwhile, or NIL. */
cl_object
gfcache_lisp_claim_function_name(cl_object name)
{
  claim_name(name);
  RETURN_ONE(THIS_ENV, bound_instance(name));
}

/* The function that another definition has made for NAME meanwhile, or else NEW, which is then uncommitted. */
cl_object
gfcache_lisp_first_function(cl_object name, cl_object new)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object first = gfcache_offer(env, claim_name(name), new), bound = bound_instance(name);
  if (!Null(bound))
    first = bound;
  if (first == new && gfcache_is_generic(new) && Null(FIELD(new, GF_METHODS)))
    STORE(mark_function(env, new)->snapshot.uncommitted, name);
  /* ECL binds the name with a plain store. Pairs with the load in gfcache_fboundp, and a call's. */
  __atomic_thread_fence(__ATOMIC_RELEASE);
  RETURN_ONE(env, first);
}

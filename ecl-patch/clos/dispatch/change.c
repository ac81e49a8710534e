/* change.c - reading a generic function, and marking it for a change
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/dispatch/dispatch.h"

/* -- Reading -- */

static struct function_view
live_view(cl_object gf, const struct gf_state *state)
{
  return (struct function_view){
    ECL_CLASS_OF(gf), LOAD(FIELD(gf, GF_METHODS)), FIELD(gf, GF_SPEC_LIST), FIELD(gf, GF_LAMBDA_LIST),
    FIELD(gf, GF_COMBINATION), FIELD(gf, GF_REORDER), ECL_NIL, LOAD(state->mode)};
}

void
gfcache_read_function(struct miss *miss, cl_object gf, struct function_view *view)
{
  struct gf_state *state = gfcache_state(gf);
  const struct function_view *snapshot = gfcache_read(miss, &state->watch, 0);
  if (snapshot) {
    *view = *snapshot;
  } else if (LOAD(state->marks)) {
    /* An overlapping definition may be writing, and the profile must fit the methods. */
    LOCKED_BEGIN(miss->env) {
      *view = live_view(gf, state);
    } LOCKED_END;
  } else {
    *view = live_view(gf, state);
  }
  gfcache_confirm(miss, &state->watch);
}

/* GF as a call in this thread sees it now. */
static void
view_function(cl_object gf, struct function_view *view)
{
  struct miss miss;
  do {
    gfcache_begin_miss(&miss, THIS_ENV, NULL, NULL);
    gfcache_read_function(&miss, gf, view);
  } while (gfcache_is_overtaken(&miss));
}

cl_object
gfcache_visible_methods(cl_object gf)
{
  struct function_view view = {.methods = LOAD(FIELD(gf, GF_METHODS))};
  if (LOAD(GF_STATE(gf)->marks) || LOAD(FIELD(gf, GF_METHODS)) != view.methods)
    view_function(gf, &view);
  return view.methods;
}

/* Whether FUNCTION is a new one that another definition has named and not committed. */
static bool
is_unborn(cl_object function)
{
  struct function_view view;
  if (!gfcache_is_generic(function) || !LOAD(GF_STATE(function)->marks))
    return false;
  view_function(function, &view);
  return !Null(view.unborn);
}

/* Whether a call in this thread would find a function by NAME. Null leaves macros, and what is no
 * name, to ECL's FBOUNDP. */
cl_object
gfcache_fboundp(cl_object name)
{
  cl_object function;
  if (ECL_CONSP(name) && !Null(si_valid_function_name_p(name))) {
    const cl_object pair = ecl_setf_definition(ECL_CONS_CAR(ECL_CONS_CDR(name)), ECL_NIL);
    const cl_object bound = Null(pair) ? ECL_NIL : LOAD(ECL_CONS_CDR(pair));
    return Null(bound) || is_unborn(LOAD(ECL_CONS_CAR(pair))) ? ECL_NIL : bound;
  }
  if (ECL_IMMEDIATE(name) || name->d.t != t_symbol || (name->symbol.stype & (ecl_stp_macro | ecl_stp_special_form)))
    return OBJNULL;
  return ecl_make_bool(gfcache_is_function_of(name, function = LOAD(ECL_SYM_FUN(name))) && !is_unborn(function));
}

/* -- Marking -- */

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
    self->snapshot = live_view(self->gf, state);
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

static cl_object
mark_and_call(cl_object x, cl_object function)
{
  if (ECL_INSTANCEP(x) && (LOAD(FLAGS(x)) & HAS_STATE))
    mark_function(THIS_ENV, x);
  else if (ECL_INSTANCEP(x) && gfcache_inherits(ECL_CLASS_OF(x), THE_CLASS))
    gfcache_mark_class(THIS_ENV, x);
  return _ecl_funcall1(function);
}

/* Calls FUNCTION, which changes OBJECT: a generic function, a class with its subclasses, or NIL. */
static cl_object
call_with_definition(cl_object object, cl_object function)
{
  return gfcache_define(THIS_ENV, mark_and_call, object, function);
}

/* If GF has the methods OLD, gives it NEW with their PROFILE, and returns true. T keeps the profile. */
static cl_object
swap_methods(cl_object gf, cl_object old, cl_object new, cl_object profile)
{
  bool is_same;
  LOCKED_BEGIN(THIS_ENV) {
    if ((is_same = FIELD(gf, GF_METHODS) == old)) {
      STORE(FIELD(gf, GF_METHODS), new);
      if (profile != ECL_T)
        STORE(FIELD(gf, GF_SPEC_LIST), profile);
      if (FLAGS(gf) & HAS_STATE)
        STORE(GF_STATE(gf)->memo, ECL_NIL);
    }
  } LOCKED_END;
  RETURN_TRUTH(is_same);
}

/* Whether a definition that this thread is in may have marked GF. */
static cl_object
being_defined_p(cl_object gf)
{
  RETURN_TRUTH(gfcache_visible_definition(THIS_ENV) && gfcache_is_generic(gf) && LOAD(GF_STATE(gf)->marks));
}

/* Records that this thread is writing the initargs of X, a class or a generic function. Returns whether it was
 * also the last to do so. */
static cl_object
note_writer(cl_object x)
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

static cl_object
plain_function_p(cl_object x)
{
  RETURN_TRUTH(gfcache_is_plain_function(x));
}

/* -- Naming a new function, inside a definition -- */

static struct claim *
claim_name(cl_object name)
{
  return gfcache_claim_name(THIS_ENV, ECL_CONSP(name) ? SETF_NAMES : FUNCTION_NAMES, si_function_block_name(name));
}

/* The instance that NAME is bound to, unborn or not, or else NIL. */
static cl_object
bound_instance(cl_object name)
{
  cl_object function = ECL_CONSP(name) ? ecl_car(ecl_setf_definition(si_function_block_name(name), ECL_NIL))
    : Null(name) ? ECL_NIL : ECL_SYM_FUN(name);
  return function && ECL_INSTANCEP(function) ? function : ECL_NIL;
}

/* Claims NAME, and returns the generic function that it has got meanwhile, or NIL. */
static cl_object
claim_function_name(cl_object name)
{
  claim_name(name);
  RETURN_ONE(THIS_ENV, bound_instance(name));
}

/* The function that another definition has made for NAME meanwhile, or else NEW, which is then unborn. */
static cl_object
first_function(cl_object name, cl_object new)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object first = gfcache_offer(env, claim_name(name), new), bound = bound_instance(name);
  if (!Null(bound))
    first = bound;
  if (first == new && gfcache_is_generic(new) && Null(FIELD(new, GF_METHODS)))
    STORE(mark_function(env, new)->snapshot.unborn, name);
  /* ECL binds the name with a plain store. Pairs with the load in gfcache_fboundp, and a call's. */
  __atomic_thread_fence(__ATOMIC_RELEASE);
  RETURN_ONE(env, first);
}

void
gfcache_init_changes(void)
{
  DEFINE("GFCACHE-CALL-WITH-DEFINITION", call_with_definition, 2);
  DEFINE("BEING-DEFINED-P", being_defined_p, 1);
  DEFINE("NOTE-WRITER", note_writer, 1);
  DEFINE("SWAP-METHODS", swap_methods, 4);
  DEFINE("PLAIN-FUNCTION-P", plain_function_p, 1);
  DEFINE("CLAIM-FUNCTION-NAME", claim_function_name, 1);
  DEFINE("FIRST-FUNCTION", first_function, 2);
}

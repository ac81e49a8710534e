/* state.c - a generic function's cache and watch, and reading the function through them
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/dispatch/dispatch.h"

/* Only what may be a generic function has a cache to own. Any other instance stays out of a cycle, in which an
 * ordered finalizer would never run. */
static struct gf_state *
owned(cl_object x, struct gf_state *state)
{
  if (ecl_unlikely(Null(LOAD(state->holder.owner))) && x->instance.length > GF_LAST)
    STORE(state->holder.owner, x);
  return state;
}

struct gf_state *
gfcache_state(cl_object x)
{
  static const char key = 0;
  struct gf_state *state, **annex;
  if (LOAD(FLAGS(x)) & HAS_STATE)
    return owned(x, GF_STATE(x));
  /* A class that is itself funcallable has a stamp in that word. */
  annex = gfcache_inherits(ECL_CLASS_OF(x), THE_CLASS) ? (void *)gfcache_annex(x, &key) : NULL;
  if (annex && (state = LOAD(*annex)))
    return state;
  state = gfcache_allocate(sizeof *state);
  gfcache_init_holder(&state->holder, ECL_NIL, &state->watch);
  state->holder.is_watch_inside = true;
  state->function = state->memo = ECL_NIL;
  state->entry = FEnot_funcallable_vararg;
  LOCKED_BEGIN(THIS_ENV) {
    if (annex && !*annex) {
      STORE(*annex, state);
    } else if (!annex && !(FLAGS(x) & HAS_STATE)) {
      STORE(x->instance.class_stamp, (cl_index)state);
      STORE(FLAGS(x), FLAGS(x) | HAS_STATE);
    }
  } LOCKED_END;
  return owned(x, annex ? *annex : GF_STATE(x));
}

/* Whether the class of a reader's or writer's instance alone decides which methods apply. */
bool
gfcache_is_accessor_spec_list(cl_object spec_list, bool writers)
{
  if (ecl_length(spec_list) != 1 + writers || (writers && !Null(ECL_CONS_CAR(ECL_CONS_CAR(spec_list)))))
    return false;
  DOLIST(tail, spec_list)
    if (!Null(ECL_CONS_CDR(ECL_CONS_CAR(tail))))
      return false;
  return true;
}

/* From now on, a change to the function NAME empties the caches that rely on the protocol
 * whose LEADER is given. With a LEADER of NIL, none does. */
cl_object
gfcache_lisp_join_protocol(cl_object name, cl_object leader)
{
  struct gf_state *state = gfcache_state(cl_fdefinition(name));
  state->protocol = Null(leader) ? NO_PROTOCOL : leader == SYM(slot_value) ? SLOT_PROTOCOL
    : leader == SYM(compute_methods) ? DISPATCH_PROTOCOL : CONSTRUCTION_PROTOCOL;
  gfcache_add_member(name, &state->watch, state->protocol);
  RETURN_ONE(THIS_ENV, name);
}

/* -- Reading -- */

struct function_view
gfcache_live_view(cl_object gf, const struct gf_state *state)
{
  return (struct function_view){
    LOAD(FIELD(gf, GF_METHODS)), ECL_CLASS_OF(gf), FIELD(gf, GF_SPEC_LIST), FIELD(gf, GF_LAMBDA_LIST),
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
    /* An overlapping definition may be writing, and the spec list must fit the methods. */
    LOCKED_BEGIN(miss->env) {
      *view = gfcache_live_view(gf, state);
    } LOCKED_END;
  } else {
    *view = gfcache_live_view(gf, state);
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

/* Whether FUNCTION is a new one that another definition has named and not committed. */
static bool
is_uncommitted(cl_object function)
{
  struct function_view view;
  if (!gfcache_is_generic(function) || !LOAD(GF_STATE(function)->marks))
    return false;
  view_function(function, &view);
  return !Null(view.uncommitted);
}

/* Whether a call in this thread would find a function by NAME. Null leaves macros, and what is no
 * name, to ECL's FBOUNDP. */
cl_object
gfcache_fboundp(cl_object name)
{
  cl_object function;
  if (ECL_CONSP(name) && !Null(si_valid_function_name_p(name))) {
    const cl_object cell = ecl_setf_definition(ECL_CONS_CAR(ECL_CONS_CDR(name)), ECL_NIL);
    const cl_object bound = Null(cell) ? ECL_NIL : LOAD(ECL_CONS_CDR(cell));
    return Null(bound) || is_uncommitted(LOAD(ECL_CONS_CAR(cell))) ? ECL_NIL : bound;
  }
  if (ECL_IMMEDIATE(name) || name->d.t != t_symbol || (name->symbol.stype & (ecl_stp_macro | ecl_stp_special_form)))
    return OBJNULL;
  return ecl_make_bool(gfcache_is_function_of(name, function = LOAD(ECL_SYM_FUN(name))) && !is_uncommitted(function));
}

/* ask.c - what a site of a slot, a type or a class does when compiled code finds no answer
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It asks its question's cache in full. If that has nothing, the general function answers.
 */

#include "clos/site/site.h"

#define KINDS (ECL_SITE_FIND_CLASS + 1)

/* For each kind, the general function as it was at the end of the boot. */
ROOT static cl_object functions[KINDS];

/* The function that the site stands for now. */
ALWAYS_INLINE cl_object
general_function(const struct site_state *state)
{
  return state->symbol ? gfcache_callee(state) : functions[state->kind];
}

/* The cached value for X, or 0. There is none while FUNCTION is not ECL's own. */
static gfc_word
ask(struct ecl_gfcache_site *site, cl_object x, cl_object function)
{
  struct site_state *state = STATE(site);
  struct question *question = function == functions[state->kind] ? gfcache_question(&state->question) : NULL;
  const gfc_word value = question ? gfcache_answer(question, state->kind, state->name, x) : 0;
  const gfc_site *attached;
  if (question && !gfcache_is_attached(state) && (attached = gfcache_attach(&question->holder)))
    gfcache_fill_site(site, attached, gfc_site_holds_keys(attached), &question->holder, state->symbol ? function : OBJNULL);
  return value;
}

/* What the site's table has for X. An even value is NOT_LOCAL, or an accessor's address of the slot's name. */
ALWAYS_INLINE gfc_word
peek(const struct ecl_gfcache_site *site, cl_object x)
{
  return ECL_INSTANCEP(x) ? _ecl_site_peek(site, LOAD(x->instance.stamp)) : NOT_LOCAL;
}

/* The general function, once the site has asked about X, unless its table had FOUND that. */
ALWAYS_INLINE cl_object
learn_slot(struct ecl_gfcache_site *site, cl_object x, gfc_word found)
{
  const cl_object function = general_function(STATE(site));
  if (!found)
    ask(site, x, function);
  return THIS_ENV->function = function;
}

static __attribute__((noinline)) cl_object
read_by_name(struct ecl_gfcache_site *site, cl_object x, gfc_word found)
{
  const cl_object function = learn_slot(site, x, found), name = STATE(site)->name;
  return function != functions[ECL_SITE_SLOT_VALUE] ? function->cfun.entry(2, x, name)
    : found == NOT_LOCAL && ECL_INSTANCEP(x) ? gfcache_read_other_slot(x, name) : cl_slot_value(x, name);
}

static __attribute__((noinline)) cl_object
write_by_name(struct ecl_gfcache_site *site, cl_object value, cl_object x, gfc_word found)
{
  const cl_object function = learn_slot(site, x, found), name = STATE(site)->name;
  return function != functions[ECL_SITE_SET_SLOT_VALUE] ? function->cfun.entry(3, value, x, name)
    : found == NOT_LOCAL ? gfcache_write_other_slot(value, x, name) : clos_slot_value_set(value, x, name);
}

#define IS_NAME(found) (!((found) & 1) && (found) > NOT_LOCAL)

cl_object
ecl_gfcache_site_read(struct ecl_gfcache_site *site, cl_object x)
{
  const gfc_word found = peek(site, x);
  return STATE(site)->kind != ECL_SITE_READER ? read_by_name(site, x, found)
    : IS_NAME(found) ? gfcache_read_other_slot(x, *(cl_object *)found) : gfcache_call_accessor(site, x, OBJNULL, x);
}

static __attribute__((noinline)) cl_object
write_elsewhere(struct ecl_gfcache_site *site, cl_object value, cl_object x)
{
  const gfc_word found = peek(site, x);
  if (!found && LOAD(site->with.usual) != NONE_USUAL)
    STORE(site->with.usual, NONE_USUAL);
  return STATE(site)->kind != ECL_SITE_WRITER ? write_by_name(site, value, x, found)
    : IS_NAME(found) ? gfcache_write_other_slot(value, x, *(cl_object *)found) : gfcache_call_accessor(site, value, x, x);
}

cl_object
ecl_gfcache_site_write(struct ecl_gfcache_site *site, cl_object value, cl_object x)
{
  cl_object *slots, *place;
  if (!_ecl_site_slot(site, x, &slots, &place) || !gfcache_write_slot(x, slots, place, value))
    return write_elsewhere(site, value, x);
  if (ecl_unlikely(LOAD(site->with.usual) == NONE_USUAL))
    STORE(site->with.usual, 2 * (place - slots) + 1);
  RETURN_ONE(THIS_ENV, value);
}

/* For FIND-CLASS, X says whether a missing class is an error. */
cl_object
ecl_gfcache_site_ask(struct ecl_gfcache_site *site, cl_object x)
{
  const struct site_state *state = STATE(site);
  cl_object function, value;
  if (state->kind == ECL_SITE_STRUCTURE_P)
    return ecl_gfcache_site_call(site, x);
  function = general_function(state);
  value = state->kind == ECL_SITE_FIND_CLASS && Null(x) && _ecl_site_peek(site, ABSENT_KEY) ? ECL_NIL
    : (cl_object)ask(site, x, function);
  if (value)
    RETURN_ONE(THIS_ENV, value);
  if (state->kind == ECL_SITE_FIND_CLASS)
    return cl_find_class(2, state->name, x);
  value = (THIS_ENV->function = function)->cfun.entry(2, x, state->name);
  /* ECL's own may give any true value, and a hit gives T. */
  return function == functions[state->kind] && !Null(value) ? ECL_T : value;
}

cl_object
ecl_gfcache_site_set_structure(struct ecl_gfcache_site *site, cl_index index, cl_object x, cl_object value)
{
  ask(site, x, functions[ECL_SITE_OF_CLASS_P]);
  return si_structure_set(x, STATE(site)->name, ecl_make_fixnum(index), value);
}

cl_object
gfcache_lisp_start_questions(void)
{
  for (int kind = ECL_SITE_SLOT_VALUE; kind < KINDS; kind++)
    functions[kind] = kind == ECL_SITE_SET_SLOT_VALUE ? ECL_CONS_CAR(ecl_setf_definition(SYM(slot_value), ECL_T))
      : ECL_SYM_FUN(gfcache_symbol_of_question(kind));
  RETURN_ONE(THIS_ENV, ECL_T);
}

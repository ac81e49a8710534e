/* extension.c - what users have added to the initialization protocol, for one class
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each is asked inside a miss that has read the protocol's watch, and the class's.
 */

#include "clos/construct/construct.h"

/* It stands for an instance that is yet to be made, and so is no EQL specializer's object. */
#define NEW_INSTANCE ECL_UNBOUND

/* For each KIND of step, the direct function of its standard method. It is filled at start-up. */
ROOT static cl_object standard_steps = ECL_NIL;

void
gfcache_note_standard_step(cl_object kind, cl_object direct)
{
  standard_steps = cl_acons(kind, direct, standard_steps);
}

static bool
is_standard_step(cl_object kind, cl_object method)
{
  return Null(FIELD(method, METHOD_QUALIFIERS))
    && gfcache_plain_function(FIELD(method, METHOD_FUNCTION)) == ecl_cdr(ecl_assq(kind, standard_steps));
}

/* The methods of NAME that apply to X, whose class has CPL, and to T if there is a second argument. */
static cl_object
applicable(cl_object name, cl_object x, cl_object cpl)
{
  return gfcache_select_methods(gfcache_member_methods(gfcache_member(name, false)), ECL_NIL, name == SYM(shared_initialize) ? 2 : 1,
                                (cl_object[]){x, ECL_T}, (cl_object[]){cpl, gfcache_precedence_list(cl_class_of(ECL_T))});
}

/* Whether a call of MEMBER runs just what the standard combination makes of the applicable methods. */
bool
gfcache_is_ordinary(const struct member *member)
{
  const cl_object gf = member->function;
  return !gfcache_is_rebound(member) && gfcache_is_plain_function(gf)
    && FIELD(gf, GF_COMBINATION) == member->combination && FIELD(gf, GF_LAMBDA_LIST) == member->lambda_list
    && Null(FIELD(gf, GF_REORDER));
}

static bool
is_after_method(cl_object method)
{
  const cl_object qualifiers = FIELD(method, METHOD_QUALIFIERS);
  return ECL_CONSP(qualifiers) && ECL_CONS_CAR(qualifiers) == SYM(after) && Null(ECL_CONS_CDR(qualifiers));
}

/* If a call of NAME on a new instance runs its standard method and then only :AFTER methods, the direct
 * functions of those in the order that they run. Or else OBJNULL. */
cl_object
gfcache_after_methods(cl_object name, cl_object cpl)
{
  cl_object functions = ECL_NIL;
  cl_index standard = 0;
  if (!gfcache_is_ordinary(gfcache_member(name, false)))
    return OBJNULL;
  const cl_object methods = applicable(name, NEW_INSTANCE, cpl);
  DOLIST(tail, methods) {
    const cl_object method = ECL_CONS_CAR(tail);
    if (ECL_CLASS_OF(method) != gfcache_system_class(THE_STANDARD_METHOD))
      return OBJNULL;
    if (!is_after_method(method) && (!is_standard_step(name, method) || standard++))
      return OBJNULL;
  }
  DOLIST(tail, methods)
    if (is_after_method(ECL_CONS_CAR(tail)))
      functions = CONS(gfcache_link(ECL_CONS_CAR(tail), ECL_NIL), functions);
  return standard ? functions : OBJNULL;
}

/* Whether a call of NAME on X, whose class has CPL, runs the standard method for KIND and nothing else. */
static bool
runs_only(cl_object kind, cl_object name, cl_object x, cl_object cpl)
{
  const cl_object methods = gfcache_is_ordinary(gfcache_member(name, false)) ? applicable(name, x, cpl) : ECL_NIL;
  return ECL_CONSP(methods) && Null(ECL_CONS_CDR(methods)) && is_standard_step(kind, ECL_CONS_CAR(methods));
}

bool
gfcache_allocates_plainly(cl_object class)
{
  return runs_only(SYM(allocate_instance), SYM(allocate_instance), class, gfcache_precedence_list(ECL_CLASS_OF(class)));
}

/* See struct make_plan. */
cl_object
gfcache_extended_for(cl_object class)
{
  const cl_object name = SYM(make_instance);
  cl_object names = ECL_NIL;
  if (!runs_only(name, name, class, gfcache_precedence_list(ECL_CLASS_OF(class))))
    return class;
  /* Keywords have a class of their own, and no caller asks about those. */
  if (!runs_only(ECL_NIL, name, NEW_INSTANCE, gfcache_precedence_list(cl_class_of(name))))
    return ECL_T;
  DOLIST(tail, gfcache_member_methods(gfcache_member(name, false))) {
    const cl_object specializer = ecl_car(FIELD(ECL_CONS_CAR(tail), METHOD_SPECIALIZERS));
    if (!Null(FIELD(specializer, SPECIALIZER_IS_EQL)) && ECL_SYMBOLP(FIELD(specializer, SPECIALIZER_OBJECT)))
      names = CONS(FIELD(specializer, SPECIALIZER_OBJECT), names);
  }
  return names;
}

/* Whether a method of NAME makes KEYWORD valid for all instances of a class with CPL. */
bool
gfcache_is_method_keyword(cl_object keyword, cl_object name, cl_object cpl)
{
  DOLIST(tail, applicable(name, NEW_INSTANCE, cpl)) {
    const cl_object keywords = FIELD(ECL_CONS_CAR(tail), METHOD_KEYWORDS);
    if (keywords == ECL_T || (ECL_LISTP(keywords) && ecl_member_eq(keyword, keywords)))
      return true;
  }
  return false;
}

/* protocol.c - the system's generic functions, whose calls a cache may skip
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A MEMBER is such a function as it was at start-up. Its name may since have been bound to
 * something else, as by TRACE. Its methods are then still the member's, but calls go by the
 * name, and none is skipped.
 */

#include "clos/object/object.h"

#define MAX_MEMBERS 32

struct slot_protocol gfcache_slot_protocol;

ROOT static gfc_watch watches[PROTOCOLS];
ROOT static struct member members[MAX_MEMBERS];
static cl_index joined;

gfc_watch *
gfcache_protocol(enum protocol protocol)
{
  return &watches[protocol];
}

/* Null until the function has joined. */
const struct member *
gfcache_member(cl_object symbol, bool setf)
{
  for (const struct member *member = members; member < members + joined; member++)
    if (member->symbol == symbol && member->setf == setf)
      return member;
  return NULL;
}

const struct member *
gfcache_member_named(cl_object name)
{
  return gfcache_member(si_function_block_name(name), ECL_CONSP(name));
}

bool
gfcache_is_rebound(const struct member *member)
{
  return LOAD(*member->binding) != member->function;
}

/* As a call in this thread sees them now. */
cl_object
gfcache_member_methods(const struct member *member)
{
  cl_object methods = LOAD(FIELD(member->function, GF_METHODS));
  struct miss miss;
  if (LOAD(gfcache_marks) || LOAD(FIELD(member->function, GF_METHODS)) != methods)
    do {
      const cl_object *snapshot;
      gfcache_begin_miss(&miss, THIS_ENV, NULL, NULL);
      snapshot = gfcache_read(&miss, member->watch, 0);
      methods = snapshot ? *snapshot : LOAD(FIELD(member->function, GF_METHODS));
    } while (!gfcache_confirm(&miss, member->watch));
  return methods;
}

/* Whether METHOD may apply to OBJECTS. OBJNULL stands for any object: as the last but one
 * of three or more, any direct instance of CLASS. */
static bool
may_apply(cl_object method, cl_index count, const cl_object *objects, cl_object class)
{
  cl_object specializers = FIELD(method, METHOD_SPECIALIZERS);
  bool applies = true;
  for (cl_index i = 0; applies && i < count && ECL_CONSP(specializers); i++) {
    cl_object specializer = ECL_CONS_CAR(specializers);
    if (objects[i] != OBJNULL)
      applies = gfcache_distance(specializer, objects[i], gfcache_precedence_list(cl_class_of(objects[i]))) >= 0;
    else if (i + 2 == count && Null(FIELD(specializer, SPECIALIZER_IS_EQL)))
      applies = gfcache_distance(specializer, OBJNULL, gfcache_precedence_list(class)) >= 0;
    specializers = ECL_CONS_CDR(specializers);
  }
  return applies;
}

/* Whether a call on OBJECTS may run anything but the system's methods. See may_apply. */
bool
gfcache_customized(const struct member *member, cl_index count, const cl_object *objects, cl_object class)
{
  cl_object methods;
  if (member == NULL)
    return false;
  if (gfcache_is_rebound(member))
    return true;
  if ((methods = gfcache_member_methods(member)) == member->system_methods)
    return false;
  DOLIST(tail, methods)
    if (!ecl_member_eq(ECL_CONS_CAR(tail), member->system_methods)
        && may_apply(ECL_CONS_CAR(tail), count, objects, class))
      return true;
  return false;
}

/* A call of one of its members may now run something else. A miss names the protocol before it reads
 * what that is, so it has either seen the change or loses its ticket here. */
void
gfcache_forget_protocol(enum protocol protocol)
{
  if (protocol != NO_PROTOCOL)
    MASKED_BEGIN(THIS_ENV) {
      gfc_watch_empty(gfcache_domain, &(gfc_watch *){gfcache_protocol(protocol)}, 1);
    } MASKED_END;
}

void
gfcache_add_member(cl_object name, gfc_watch *watch, enum protocol protocol)
{
  const cl_object gf = cl_fdefinition(name), symbol = si_function_block_name(name);
  if (joined == MAX_MEMBERS)
    ecl_internal_error("gfcache has too many protocol functions.");
  members[joined++] = (struct member){
    .symbol = symbol, .setf = ECL_CONSP(name), .function = gf, .watch = watch, .system_methods = FIELD(gf, GF_METHODS),
    .combination = FIELD(gf, GF_COMBINATION), .lambda_list = FIELD(gf, GF_LAMBDA_LIST),
    .binding = ECL_CONSP(name) ? &ECL_CONS_CAR(ecl_setf_definition(symbol, ECL_T)) : &ECL_SYM_FUN(symbol)};
  if (protocol != NO_PROTOCOL)
    gfcache_tie_name(symbol, gfcache_protocol(protocol));
}

/* The generic function that NAME had at start-up. */
cl_object
gfcache_lisp_system_function(cl_object name)
{
  const struct member *member = gfcache_member_named(name);
  RETURN_ONE(THIS_ENV, member ? member->function : cl_fdefinition(name));
}

/* Whether a call of the symbol NAME may run anything but the system's methods, with OBJECT as its first argument. */
cl_object
gfcache_customized_for(cl_object name, cl_object object)
{
  RETURN_TRUTH(gfcache_customized(gfcache_member(name, false), 1, &object, OBJNULL));
}

cl_object
gfcache_lisp_start_slot_protocol(void)
{
  gfcache_slot_protocol = (struct slot_protocol){gfcache_member(SYM(slot_reader), false), gfcache_member(SYM(slot_reader), true),
                                                 gfcache_member(SYM(slot_tester), false)};
  gfcache_invalidate_all(THIS_ENV);
  ecl_return0(THIS_ENV);
}

/* protocol.c - the system's generic functions, whose calls a cache may skip
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A MEMBER is such a function as it was at start-up. Its name may since have been bound to
 * something else, as by TRACE. Its methods are then still the member's, but calls go by the
 * name, and none is skipped.
 */

#include "glue.h"

#define MAX_MEMBERS 24

static struct {
  struct watch watches[PROTOCOLS];
  cl_index count;
  struct member members[MAX_MEMBERS];
} *all;

struct watch *
gfcache_protocol(enum protocol protocol)
{
  return &all->watches[protocol];
}

/* Null until the function has joined. */
const struct member *
gfcache_member(cl_object symbol, bool setf)
{
  for (const struct member *member = all->members; member < all->members + all->count; member++)
    if (member->symbol == symbol && member->setf == setf)
      return member;
  return NULL;
}

static const struct member *
member_named(cl_object name)
{
  return gfcache_member(si_function_block_name(name), ECL_CONSP(name));
}

static bool
is_rebound(const struct member *member)
{
  return LOAD(*member->binding) != member->function;
}

/* Whether a call on OBJECTS may run anything but the system's methods. See gfcache_may_apply. */
bool
gfcache_customized(const struct member *member, cl_index count, const cl_object *objects, cl_object class)
{
  if (member == NULL)
    return false;
  if (is_rebound(member))
    return true;
  DOLIST(tail, FIELD(member->function, GF_METHODS))
    if (!ecl_member_eq(ECL_CONS_CAR(tail), member->system_methods)
        && gfcache_may_apply(ECL_CONS_CAR(tail), count, objects, class))
      return true;
  return false;
}

/* SYMBOL or its SETF function has a new definition. A miss names the protocol before it
 * reads the binding, so it has either seen that definition or loses its ticket here. */
void
gfcache_function_defined(cl_object symbol)
{
  const struct member *member = all ? gfcache_member(symbol, false) : NULL;
  if (member && GF_STATE(member->function)->protocol)
    LOCKED_BEGIN(THIS_ENV) {
      gfcache_invalidate_dependents(GF_STATE(member->function)->protocol);
    } LOCKED_END;
}

/* From now on, a change to the function NAME empties the caches that rely on the protocol
 * whose LEADER is given. With a LEADER of NIL, none does. */
static cl_object
join_protocol(cl_object name, cl_object leader)
{
  const cl_object gf = cl_fdefinition(name), symbol = si_function_block_name(name);
  if (all->count == MAX_MEMBERS)
    ecl_internal_error("gfcache has too many protocol functions.");
  all->members[all->count++] = (struct member){
    .symbol = symbol, .setf = ECL_CONSP(name), .function = gf, .system_methods = FIELD(gf, GF_METHODS),
    .binding = ECL_CONSP(name) ? &ECL_CONS_CAR(ecl_setf_definition(symbol, ECL_T)) : &ECL_SYM_FUN(symbol)};
  gfcache_state(gf)->protocol = Null(leader) ? NULL
    : gfcache_protocol(leader == SYM(slot_value) ? SLOT_PROTOCOL
                       : leader == SYM(make_instance) ? CONSTRUCTION_PROTOCOL : DISPATCH_PROTOCOL);
  RETURN_ONE(THIS_ENV, name);
}

/* The generic function that NAME had at start-up. */
static cl_object
system_function(cl_object name)
{
  const struct member *member = member_named(name);
  RETURN_ONE(THIS_ENV, member ? member->function : cl_fdefinition(name));
}

static cl_object
rebound_p(cl_object name)
{
  const struct member *member = member_named(name);
  RETURN_ONE(THIS_ENV, member && is_rebound(member) ? ECL_T : ECL_NIL);
}

static cl_object
customized_p(cl_object name, cl_object object)
{
  RETURN_ONE(THIS_ENV, gfcache_customized(member_named(name), 1, &object, OBJNULL) ? ECL_T : ECL_NIL);
}

void
gfcache_init_protocols(void)
{
  all = ecl_alloc_uncollectable(sizeof *all);
  DEFINE("JOIN-PROTOCOL", join_protocol, 2);
  DEFINE("SYSTEM-FUNCTION", system_function, 1);
  DEFINE("REBOUND-P", rebound_p, 1);
  DEFINE("CUSTOMIZED-P", customized_p, 2);
}

/* protocol.c - the system's generic functions, whose calls a cache may skip
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A MEMBER is such a function as it was at start-up. Its name may since have been bound to
 * something else, as by TRACE. Its methods are then still the member's, but calls go by the
 * name, and none is skipped.
 */

#include "clos/dispatch/dispatch.h"

#define MAX_MEMBERS 32

static struct {
  gfc_watch watches[PROTOCOLS];
  cl_index count;
  struct member members[MAX_MEMBERS];
} *all;

gfc_watch *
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

/* Whether a call on OBJECTS may run anything but the system's methods. See gfcache_may_apply. */
bool
gfcache_customized(const struct member *member, cl_index count, const cl_object *objects, cl_object class)
{
  cl_object methods;
  if (member == NULL)
    return false;
  if (gfcache_is_rebound(member))
    return true;
  if ((methods = gfcache_visible_methods(member->function)) == member->system_methods)
    return false;
  DOLIST(tail, methods)
    if (!ecl_member_eq(ECL_CONS_CAR(tail), member->system_methods)
        && gfcache_may_apply(ECL_CONS_CAR(tail), count, objects, class))
      return true;
  return false;
}

/* A call of the function with STATE may now run something else. A miss names the protocol before it reads
 * what that is, so it has either seen the change or loses its ticket here. */
void
gfcache_forget_protocol(const struct gf_state *state)
{
  if (state->protocol != NO_PROTOCOL)
    MASKED_BEGIN(THIS_ENV) {
      gfc_watch_empty(gfcache_domain, &(gfc_watch *){gfcache_protocol(state->protocol)}, 1);
    } MASKED_END;
}

/* SYMBOL or its SETF function has a new definition. */
void
gfcache_function_defined(cl_object symbol)
{
  const struct member *member = all ? gfcache_member(symbol, false) : NULL;
  if (member)
    gfcache_forget_protocol(GF_STATE(member->function));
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
    .combination = FIELD(gf, GF_COMBINATION), .lambda_list = FIELD(gf, GF_LAMBDA_LIST),
    .binding = ECL_CONSP(name) ? &ECL_CONS_CAR(ecl_setf_definition(symbol, ECL_T)) : &ECL_SYM_FUN(symbol)};
  gfcache_state(gf)->protocol = Null(leader) ? NO_PROTOCOL : leader == SYM(slot_value) ? SLOT_PROTOCOL
    : leader == SYM(make_instance) ? CONSTRUCTION_PROTOCOL : DISPATCH_PROTOCOL;
  RETURN_ONE(THIS_ENV, name);
}

/* The generic function that NAME had at start-up. */
static cl_object
system_function(cl_object name)
{
  const struct member *member = gfcache_member_named(name);
  RETURN_ONE(THIS_ENV, member ? member->function : cl_fdefinition(name));
}

/* Whether a call of NAME may run anything but the system's methods, with OBJECT as its first argument. */
static cl_object
customized_p(cl_object name, cl_object object)
{
  RETURN_ONE(THIS_ENV, gfcache_customized(gfcache_member_named(name), 1, &object, OBJNULL) ? ECL_T : ECL_NIL);
}

static const struct member *slot_reader, *slot_writer, *slot_tester;

static bool
is_slot_protocol_extended(cl_object class, cl_object slotd)
{
  const cl_object objects[] = {OBJNULL, class, OBJNULL, slotd};
  return gfcache_customized(slot_reader, 3, objects + 1, class) || gfcache_customized(slot_tester, 3, objects + 1, class)
    || gfcache_customized(slot_writer, 4, objects, class);
}

static cl_object
start_slot_protocol(void)
{
  slot_reader = gfcache_member(SYM(slot_reader), false);
  slot_writer = gfcache_member(SYM(slot_reader), true);
  slot_tester = gfcache_member(SYM(slot_tester), false);
  gfcache_slot_protocol = (struct slot_protocol){gfcache_protocol(SLOT_PROTOCOL), slot_reader->binding,
                                                 slot_writer->binding, slot_tester->binding, is_slot_protocol_extended};
  return si_clear_gfun_hash(ECL_T);
}

void
gfcache_init_protocols(void)
{
  all = ecl_alloc_uncollectable(sizeof *all);
  DEFINE("JOIN-PROTOCOL", join_protocol, 2);
  DEFINE("SYSTEM-FUNCTION", system_function, 1);
  DEFINE("CUSTOMIZED-P", customized_p, 2);
  DEFINE("START-SLOT-PROTOCOL", start_slot_protocol, 0);
}

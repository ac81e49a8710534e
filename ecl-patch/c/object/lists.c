/* lists.c - the lists that unrelated definitions share
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Two classes with one superclass change its list of subclasses, and two functions with one
 * specializer its list of methods. Neither waits for the other, so each change is one step.
 */

#include "object/object.h"

/* Replaces the value of the slot NAME of X by what FUNCTION makes of it, and may call that again. */
static cl_object
change_slot(cl_object x, cl_object name, cl_object function)
{
  const cl_env_ptr env = THIS_ENV;
  for (;;) {
    const struct access access = gfcache_standard_access(x, name, READ);
    cl_object old = access.place ? LOAD(*access.place) : ECL_UNBOUND, new;
    bool is_same;
    if (old == ECL_UNBOUND)
      FEerror("The slot ~S of ~S is missing or unbound.", 2, name, x);
    new = _ecl_funcall2(function, old);
    LOCKED_BEGIN(env) {
      if ((is_same = x->instance.slots == access.slots && *access.place == old))
        STORE(*access.place, new);
    } LOCKED_END;
    if (is_same)
      RETURN_ONE(env, new);
  }
}

/* A specializer's CELL holds its methods, and what was worked out from them. The list of T's is long,
 * so these two change it in place, as stock does. */
static cl_object
link_direct_method(cl_object cell, cl_object method)
{
  const cl_object link = ecl_list1(method);
  for (bool is_done = false; !is_done;) {
    const cl_object methods = LOAD(ECL_CONS_CAR(cell));
    if (ecl_member_eq(method, methods))
      break;
    ECL_RPLACD(link, methods);
    LOCKED_BEGIN(THIS_ENV) {
      if ((is_done = ECL_CONS_CAR(cell) == methods))
        STORE(ECL_CONS_CAR(cell), link);
    } LOCKED_END;
  }
  RETURN_ONE(THIS_ENV, ECL_CONS_CDR(cell) = ECL_NIL);
}

static cl_object
unlink_direct_method(cl_object cell, cl_object method)
{
  LOCKED_BEGIN(THIS_ENV) {
    cl_object *place = &ECL_CONS_CAR(cell);
    while (ECL_CONSP(*place) && ECL_CONS_CAR(*place) != method)
      place = &ECL_CONS_CDR(*place);
    if (ECL_CONSP(*place))
      STORE(*place, ECL_CONS_CDR(*place));
  } LOCKED_END;
  RETURN_ONE(THIS_ENV, ECL_CONS_CDR(cell) = ECL_NIL);
}

void
gfcache_init_lists(void)
{
  DEFINE("CHANGE-SLOT", change_slot, 3);
  DEFINE("LINK-DIRECT-METHOD", link_direct_method, 2);
  DEFINE("UNLINK-DIRECT-METHOD", unlink_direct_method, 2);
}

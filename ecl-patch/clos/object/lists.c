/* lists.c - the lists that unrelated definitions share
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Two classes with one superclass change its list of subclasses, and two functions with one
 * specializer its list of methods. Neither waits for the other, so each change is one step.
 */

#include "clos/object/object.h"

/* A list that grew one definition at a time lies all over the heap, and a search of it waits for
 * memory at each step. So now and then a long one is copied into one stretch. */
enum { LONG_LIST = 128, ADDITIONS_PER_COPY = 61 };

/* LIST, with ITEM in front unless it has it. */
static cl_object
with_item(cl_object item, cl_object list)
{
  static unsigned additions;
  cl_index length = 0;
  DOLIST(tail, list) {
    if (ECL_CONS_CAR(tail) == item)
      return list;
    length++;
  }
  if (length >= LONG_LIST && __atomic_fetch_add(&additions, 1, __ATOMIC_RELAXED) % ADDITIONS_PER_COPY == 0)
    list = cl_copy_list(list);
  return CONS(item, list);
}

/* Replaces the value of the slot NAME of X by what CHANGE makes of DATA and it. It may call that again. */
static cl_object
replace_value(cl_object x, cl_object name, cl_object (*change)(cl_object, cl_object), cl_object data)
{
  const cl_env_ptr env = THIS_ENV;
  for (;;) {
    const struct access access = gfcache_standard_access(x, name, READ);
    cl_object old = access.place ? LOAD(*access.place) : ECL_UNBOUND, new;
    bool is_same;
    if (old == ECL_UNBOUND)
      FEerror("The slot ~S of ~S is missing or unbound.", 2, name, x);
    new = change(data, old);
    LOCKED_BEGIN(env) {
      if ((is_same = x->instance.slots == access.slots && *access.place == old))
        STORE(*access.place, new);
    } LOCKED_END;
    if (is_same)
      RETURN_ONE(env, new);
  }
}

static cl_object
call(cl_object function, cl_object value)
{
  return _ecl_funcall2(function, value);
}

cl_object
gfcache_lisp_change_slot(cl_object x, cl_object name, cl_object function)
{
  return replace_value(x, name, call, function);
}

cl_object
gfcache_lisp_adjoin_to_slot(cl_object x, cl_object name, cl_object item)
{
  return replace_value(x, name, with_item, item);
}

/* Counts removals in place, which leave a list's head the same. */
static cl_index unlinks;

/* A specializer's CELL holds its methods, and what was worked out from them. The list of T's is long,
 * so a method is taken out in place, as on stock. */
cl_object
gfcache_lisp_link_direct_method(cl_object cell, cl_object method)
{
  for (bool is_done = false; !is_done;) {
    const cl_index before = LOAD(unlinks);
    const cl_object old = LOAD(ECL_CONS_CAR(cell)), new = with_item(method, old);
    LOCKED_BEGIN(THIS_ENV) {
      /* Only a copy can bring back what was taken out. */
      if ((is_done = ECL_CONS_CAR(cell) == old && (unlinks == before || new == old || ECL_CONS_CDR(new) == old)))
        STORE(ECL_CONS_CAR(cell), new);
    } LOCKED_END;
  }
  RETURN_ONE(THIS_ENV, ECL_CONS_CDR(cell) = ECL_NIL);
}

cl_object
gfcache_lisp_unlink_direct_method(cl_object cell, cl_object method)
{
  LOCKED_BEGIN(THIS_ENV) {
    cl_object *place = &ECL_CONS_CAR(cell);
    while (ECL_CONSP(*place) && ECL_CONS_CAR(*place) != method)
      place = &ECL_CONS_CDR(*place);
    if (ECL_CONSP(*place))
      STORE(*place, ECL_CONS_CDR(*place));
    STORE(unlinks, unlinks + 1);
  } LOCKED_END;
  RETURN_ONE(THIS_ENV, ECL_CONS_CDR(cell) = ECL_NIL);
}

/* atomic.c - MP:COMPARE-AND-SWAP and MP:ATOMIC-INCF on a slot
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * As ECL documents, these pass over the methods of SLOT-VALUE-USING-CLASS.
 */

#include "clos/object/object.h"

#ifdef ECL_THREADS
/* As gfcache_swap, and OBJNULL also if another thread was first. It leaves the unbound marker as it is. The sum wraps round. */
static cl_object
add(cl_object x, const cl_object *slots, cl_object *place, cl_object amount)
{
  const cl_object found = LOAD(*place);
  if (!ECL_FIXNUMP(amount))
    FEtype_error_fixnum(amount);
  if (ECL_FIXNUMP(found))
    return gfcache_swap(x, slots, place, found, ecl_make_fixnum((cl_index)ecl_fixnum(found) + ecl_fixnum(amount))) == found ? found : OBJNULL;
  if (LOAD(x->instance.slots) != slots)
    return OBJNULL;
  if (found != ECL_UNBOUND)
    FEtype_error_fixnum(found);
  return found;
}

/* -- By name -- */

/* Swaps OLD for NEW, or adds NEW if OLD is null. Returns what the slot held. */
ALWAYS_INLINE cl_object
change(cl_object x, cl_object name, cl_object old, cl_object new, const char *operation)
{
  struct access access;
  cl_object found;
  do
    if ((access = gfcache_standard_access(x, name, READ)).place == NULL)
      return _ecl_funcall5(SYM(slot_missing), cl_class_of(x), x, name, _ecl_intern(operation, cl_core.mp_package));
  while (!(found = old ? gfcache_swap(x, access.slots, access.place, old, new) : add(x, access.slots, access.place, new)));
  return found == ECL_UNBOUND && old != ECL_UNBOUND ? _ecl_funcall4(SYM(slot_unbound), ECL_CLASS_OF(x), x, name) : found;
}

cl_object
gfcache_lisp_slot_compare_and_swap(cl_object x, cl_object name, cl_object old, cl_object new)
{
  RETURN_ONE(THIS_ENV, change(x, name, old, new, "COMPARE-AND-SWAP"));
}

cl_object
gfcache_lisp_slot_atomic_incf(cl_object x, cl_object name, cl_object amount)
{
  RETURN_ONE(THIS_ENV, change(x, name, OBJNULL, amount, "ATOMIC-INCF"));
}

/* -- By position -- */

cl_object
ecl_compare_and_swap_instance(cl_object x, cl_fixnum index, cl_object old, cl_object new)
{
  cl_object *slots, found;
  do
    slots = gfcache_position(x, index, SYM(instance_set)).slots;
  while ((found = gfcache_swap(x, slots, slots + index, old, new)) == OBJNULL);
  return found;
}

cl_object
ecl_atomic_incf_instance(cl_object x, cl_fixnum index, cl_object amount)
{
  cl_object *slots, found;
  do
    slots = gfcache_position(x, index, SYM(instance_set)).slots;
  while ((found = add(x, slots, slots + index, amount)) == OBJNULL);
  if (found == ECL_UNBOUND)
    FEerror("The slot at position ~D of ~S is unbound.", 2, ecl_make_fixnum(index), x);
  return found;
}
#endif

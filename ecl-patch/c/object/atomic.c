/* atomic.c - MP:COMPARE-AND-SWAP and MP:ATOMIC-INCF on a slot
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * As ECL documents, these pass over the methods of SLOT-VALUE-USING-CLASS.
 */

#include "object/object.h"

#ifdef ECL_THREADS
static cl_object
missing(cl_object x, cl_object name, const char *operation)
{
  RETURN_ONE(THIS_ENV, _ecl_funcall5(SYM(slot_missing), cl_class_of(x), x, name,
                                     _ecl_intern(operation, cl_core.mp_package)));
}

static cl_object
unbound(cl_object x, cl_object name)
{
  RETURN_ONE(THIS_ENV, _ecl_funcall4(SYM(slot_unbound), ECL_CLASS_OF(x), x, name));
}

static cl_object
compare_and_swap(cl_object x, cl_object name, cl_object old, cl_object new)
{
  struct access access;
  cl_object found;
  do
    if ((access = gfcache_standard_access(x, name, READ)).place == NULL)
      return missing(x, name, "COMPARE-AND-SWAP");
  while (gfcache_is_void(x, access.slots, found = ecl_compare_and_swap(access.place, old, new)));
  if (found == ECL_UNBOUND && old != ECL_UNBOUND)
    return unbound(x, name);
  RETURN_ONE(THIS_ENV, found);
}

static cl_object
increment(cl_object x, cl_object name, cl_object amount)
{
  struct access access;
  cl_object found;
  do
    if ((access = gfcache_standard_access(x, name, READ)).place == NULL)
      return missing(x, name, "ATOMIC-INCF");
  while (gfcache_is_void(x, access.slots, found = LOAD(*access.place)));
  /* Adding to anything else would leave a wild pointer. An update can add such a slot. */
  if (found == ECL_UNBOUND)
    return unbound(x, name);
  if (!ECL_FIXNUMP(found))
    FEtype_error_fixnum(found);
  RETURN_ONE(THIS_ENV, ecl_atomic_incf(access.place, amount));
}
#endif

void
gfcache_init_atomics(void)
{
#ifdef ECL_THREADS
  DEFINE("SLOT-COMPARE-AND-SWAP", compare_and_swap, 4);
  DEFINE("SLOT-ATOMIC-INCF", increment, 3);
#endif
}

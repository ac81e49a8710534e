/* slotd.c - reading slot definitions
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/object/object.h"

/* READER is asked unless SLOTD is a standard one, which has the answer at INDEX. */
cl_object
gfcache_slotd_property(cl_object slotd, cl_index index, cl_object reader)
{
  return gfcache_is_standard_slotd(slotd) ? FIELD(slotd, index) : _ecl_funcall2(reader, slotd);
}

cl_object
gfcache_find_slotd(cl_object slotds, cl_object name)
{
  DOLIST(tail, slotds)
    if (gfcache_slotd_property(ECL_CONS_CAR(tail), SLOTD_NAME, SYM(slotd_name)) == name)
      return ECL_CONS_CAR(tail);
  return ECL_NIL;
}

/* key.c - keys for the objects that are not instances: their stamps, and which are boxed
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/object/object.h"

_Static_assert(STREAM_KEYS + ecl_smm_sequence_output < BUILTIN_KEYS, "a stamp for each stream mode");

gfc_word gfcache_builtin_stamps[BUILTIN_KEYS];

/* Whether X can be EQL to an object at another address. */
bool
gfcache_is_boxed(cl_object x)
{
  if (ECL_IMMEDIATE(x))
    return false;
#ifdef ECL_SSE2
  if (x->d.t == t_sse_pack)
    return true;
#endif
  return ECL_NUMBER_TYPE_P(x->d.t);
}

void
gfcache_init_keys(void)
{
  for (int kind = 0; kind < BUILTIN_KEYS; kind++)
    gfcache_builtin_stamps[kind] = gfc_stamp_next();
}

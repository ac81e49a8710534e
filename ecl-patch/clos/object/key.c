/* key.c - the stamps of the objects that are not instances
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/object/object.h"

_Static_assert(STREAM_KEYS + ecl_smm_sequence_output < BUILTIN_KEYS, "a stamp for each stream mode");

gfc_word gfcache_builtin_stamps[BUILTIN_KEYS];

void
gfcache_init_keys(void)
{
  for (int kind = 0; kind < BUILTIN_KEYS; kind++)
    gfcache_builtin_stamps[kind] = gfc_stamp_next();
}

/* statistics.c - the figures behind the GFCACHE package
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "glue.h"

/* Returns a list: the entry point, the slow reason, and then the figures in the order of gfc_stats. */
static cl_object
cache_figures(cl_object gf)
{
  struct gf_state *state = gfcache_state(gf);
  gfc_stats s = {.size = sizeof s};
  cl_object list = ECL_NIL;
  gfc_cache_stats(state->site.cache, &s);
  if (state->site.weak == NULL)
    s.bytes = s.misses = 0;
  const uint64_t figures[] = {s.keys, s.entries, s.capacity, s.max_capacity, s.bytes, s.max_probe_depth,
                              s.total_probe_depth, s.misses, s.invalidations, s.evictions};
  for (size_t i = sizeof figures / sizeof figures[0]; i > 0; i--)
    list = CONS(ecl_make_unsigned_integer(figures[i - 1]), list);
  RETURN_ONE(THIS_ENV, CONS(ecl_make_keyword(gfcache_entry_name(gf)), CONS(state->slow_reason, list)));
}

static cl_object
cache_owners(void)
{
  RETURN_ONE(THIS_ENV, gfcache_all_owners(THIS_ENV));
}

void
gfcache_init_statistics(void)
{
  DEFINE("CACHE-FIGURES", cache_figures, 1);
  DEFINE("CACHE-OWNERS", cache_owners, 0);
}

/* statistics.c - the figures behind the GFCACHE package
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/dispatch/dispatch.h"

/* Returns a list: the entry point, the slow reason, and then the figures in the order of gfc_stats. */
cl_object
gfcache_lisp_cache_figures(cl_object gf)
{
  struct gf_state *state = gfcache_state(gf);
  gfc_stats s = {.size = sizeof s};
  static const char *const reasons[] = {
    [METHODS_NOT_BY_CLASS] = "METHODS-NOT-BY-CLASS", [TOO_MANY_KEYS] = "TOO-MANY-KEYS",
    [INTERPRETED_COMBINATION] = "INTERPRETED-COMBINATION"};
  const char *const slow = reasons[state->slow_reason];
  cl_object list = ECL_NIL, reason = slow ? ecl_make_keyword(slow) : ECL_NIL;
  gfc_cache_stats(LOAD(state->holder.cache), &s);
  if (LOAD(state->holder.dependent) == NULL)
    s.bytes = s.misses = 0;
  const uint64_t figures[] = {s.keys, s.entries, s.capacity, s.max_capacity, s.bytes, s.max_probe_depth,
                              s.total_probe_depth, s.misses, s.invalidations, s.evictions};
  for (size_t i = sizeof figures / sizeof figures[0]; i > 0; i--)
    list = CONS(ecl_make_unsigned_integer(figures[i - 1]), list);
  RETURN_ONE(THIS_ENV, CONS(ecl_make_keyword(gfcache_entry_name(gf)), CONS(reason, list)));
}

cl_object
gfcache_lisp_cache_owners(void)
{
  cl_object owners = ECL_NIL;
  cl_index count;
  const struct held *all = gfcache_all_holders(THIS_ENV, gfcache_allocate, &count);
  while (count > 0)
    owners = CONS(all[--count].owner, owners);
  RETURN_ONE(THIS_ENV, owners);
}

/* reading.c - a miss, from its ticket to its insert
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/fresh/fresh.h"

/* Takes the ticket for HOLDER, which lies in the collector's BLOCK. Without a HOLDER, the miss only
 * sees the objects as a call would. */
void
gfcache_begin_miss(struct miss *miss, cl_env_ptr env, struct holder *holder, void *block)
{
  miss->env = env;
  miss->holder = holder;
  if (holder)
    gfcache_keep_budget(env);
  gfc_reading_begin(&miss->reading, gfcache_domain, holder && gfcache_enlist(env, holder, block) ? holder->dependent : NULL,
                    gfcache_visible_definition(env));
}

/* Returns the snapshot that another definition has left in WATCH. For null, read the object itself
 * and then confirm. A change will take the entries that mention STAMP, or for 0 all. */
const void *
gfcache_read(struct miss *miss, gfc_watch *watch, gfc_word stamp)
{
  gfc_word snapshot = 0;
  if (gfcache_is_cacheable(miss) || LOAD(gfcache_marks))
    MASKED_BEGIN(miss->env) {
      snapshot = gfc_read(&miss->reading, watch, stamp);
    } MASKED_END;
  return (const void *)snapshot;
}

void
gfcache_insert(struct miss *miss, const gfc_word *keys, size_t count, gfc_word value)
{
  if (gfcache_is_cacheable(miss))
    MASKED_BEGIN(miss->env) {
      gfc_cache_insert(miss->holder->cache, miss->reading.ticket, keys, count, value);
      gfcache_after_insert(miss);
    } MASKED_END;
}

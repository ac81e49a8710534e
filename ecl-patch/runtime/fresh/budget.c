/* budget.c - keeping all caches within their share of the heap limit
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The collector does not say when a table goes. So each allocation is charged, and when the charges
 * come near the share, the living caches are measured, and the largest emptied if need be.
 */

#include "runtime/fresh/fresh.h"

/* A table that may not grow would keep its first entries for ever, so it starts again. */
void
gfcache_after_insert(struct miss *miss)
{
  if (gfcache_has_outgrown)
    gfcache_invalidate(miss->holder);
  gfcache_has_outgrown = false;
}

static size_t
payload_of(const struct holder *holder)
{
  return gfcache_is_empty(holder) ? 0 : __atomic_load_n(&holder->payload, __ATOMIC_RELAXED);
}

/* The value that MISS is about to insert has BYTES. A cache whose values pass their cap starts again. */
void
gfcache_charge_value(struct miss *miss, size_t bytes)
{
  const size_t cap = gfcache_share() / 4 < 8 << 20 ? gfcache_share() / 4 : 8 << 20;
  size_t payload;
  if (!gfcache_is_cacheable(miss))
    return;
  if ((payload = payload_of(miss->holder) + bytes) > cap) {
    MASKED_BEGIN(miss->env) {
      gfcache_invalidate(miss->holder);
    } MASKED_END;
    gfcache_give_up_ticket(miss);
    return;
  }
  __atomic_store_n(&miss->holder->payload, payload, __ATOMIC_RELAXED);
  __atomic_fetch_add(&gfcache_charged, bytes, __ATOMIC_RELAXED);
}

/* What emptying HOLDER would free. */
static size_t
bytes_of(const struct holder *holder)
{
  gfc_stats stats = {.size = sizeof stats};
  size_t dependents = 0;
  if (!gfcache_is_empty(holder))
    gfc_cache_stats(holder->cache, &stats);
  if (holder->watch && !holder->is_watch_inside)
    gfc_watch_bytes(gfcache_domain, holder->watch, &dependents);
  return stats.bytes + payload_of(holder) + dependents;
}

/* Empties those of at least the mean size, again and again, until GOAL is met. Returns what is left. */
static size_t
trim(const struct held *all, cl_index count, size_t goal)
{
  for (;;) {
    size_t total = 0, holders = 0, mean;
    for (cl_index i = 0; i < count; i++) {
      const size_t bytes = bytes_of(all[i].holder);
      total += bytes;
      holders += bytes > 0;
    }
    if (total <= goal)
      return total;
    mean = total / holders;
    for (cl_index i = 0; i < count && total > goal; i++) {
      struct holder *holder = all[i].holder;
      const size_t bytes = bytes_of(holder);
      if (bytes < mean)
        continue;
      gfcache_invalidate(holder);
      if (holder->watch)
        gfc_watch_empty(gfcache_domain, &(gfc_watch *){holder->watch}, 1);
      total -= bytes < total ? bytes : total;
    }
  }
}

/* Each miss for a cache begins with this. One block adds at most a quarter of the share. */
void
gfcache_keep_budget(cl_env_ptr env)
{
  size_t seen = __atomic_load_n(&gfcache_charged, __ATOMIC_RELAXED);
  struct held *all;
  cl_index count;
  gfcache_bury_the_dead(env);
  if (seen <= gfcache_share() / 4 * 3 || !__atomic_compare_exchange_n(&gfcache_charged, &seen, 0, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return;
  MASKED_BEGIN(env) {
    if ((all = gfcache_all_holders(env, gfcache_try_to_allocate, &count)))
      __atomic_fetch_add(&gfcache_charged, trim(all, count, gfcache_share() / 2), __ATOMIC_RELAXED);
    else
      gfcache_invalidate_all(env);
  } MASKED_END;
}

/* The program's own allocation has found the heap full. */
void
gfcache_release_memory(cl_env_ptr env)
{
  if (gfcache_domain) {
    gfcache_end_growth();
    gfcache_bury_the_dead(env);
    gfcache_invalidate_all(env);
  }
}

/* Returns the bytes that the caches have now, and their share. */
cl_object
gfcache_lisp_cache_bytes(void)
{
  const cl_env_ptr env = THIS_ENV;
  cl_index count;
  const struct held *all = gfcache_all_holders(env, gfcache_allocate, &count);
  size_t bytes;
  MASKED_BEGIN(env) {
    bytes = trim(all, count, SIZE_MAX);
  } MASKED_END;
  ecl_return2(env, ecl_make_fixnum(bytes), ecl_make_fixnum(gfcache_share()));
}

/* holder.c - giving a holder its cache, and finding all holders again
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/fresh/fresh.h"

ROOT static gfc_cache *empty_cache;
/* It is never claimed, so its dependents are all the caches. */
ROOT static gfc_watch every_holder;

void
gfcache_init_holder(struct holder *holder, cl_object owner, gfc_watch *watch)
{
  *holder = (struct holder){.cache = empty_cache, .owner = owner, .watch = watch};
}

/* Null if the heap is full. */
static gfc_dependent *
make_dependent(struct holder *holder, void *block)
{
  gfc_cache *cache = gfcache_make_cache();
  gfc_dependent *dependent;
  if (gfc_dependent_create(gfcache_domain, cache, (gfc_word)holder, &dependent) != GFC_OK
      || !gfcache_link_weakly((void **)&dependent->cache, block))
    return NULL;
  gfcache_lock();
  if (holder->dependent == NULL) {
    if (holder->is_watch_inside)
      holder->watch->cache = cache;
    STORE(holder->cache, cache);
    STORE(holder->dependent, dependent);
  }
  gfcache_unlock();
  return holder->dependent;
}

/* Lists HOLDER, which gets a cache of its own. BLOCK is the collector's block that holds it. False if the heap is full. */
bool
gfcache_enlist(cl_env_ptr env, struct holder *holder, void *block)
{
  if (ecl_unlikely(!LOAD(holder->is_listed)))
    MASKED_BEGIN(env) {
      const gfc_dependent *dependent = LOAD(holder->dependent);
      if ((dependent || (dependent = make_dependent(holder, block)))
          && gfc_watch_add(gfcache_domain, &every_holder, dependent) == GFC_OK)
        STORE(holder->is_listed, true);
    } MASKED_END;
  return LOAD(holder->is_listed);
}

/* VISIT gets each listed cache, whose owner is its holder. It runs under the library's lock and the collector's. */
void
gfcache_visit_caches(void (*visit)(void *, const gfc_dependent *), void *context)
{
  gfc_watch_visit(gfcache_domain, &every_holder, visit, context);
}

bool
gfcache_is_empty(const struct holder *holder)
{
  return gfc_cache_generation(LOAD(holder->cache)) == gfc_cache_generation(empty_cache);
}

void
gfcache_invalidate(struct holder *holder)
{
  gfc_cache *cache = LOAD(holder->cache);
  if (cache != empty_cache)
    gfc_cache_invalidate(cache);
}

static void
invalidate(void *context, const gfc_dependent *dependent)
{
  (void)context;
  gfc_cache_invalidate(dependent->cache);
}

void
gfcache_invalidate_all(cl_env_ptr env)
{
  MASKED_BEGIN(env) {
    gfcache_visit_caches(invalidate, NULL);
  } MASKED_END;
}

struct census { struct held *all; cl_index room, count; };

static void
record(void *context, const gfc_dependent *dependent)
{
  struct holder *holder = (struct holder *)dependent->owner;
  struct census *census = context;
  if (census->count < census->room)
    census->all[census->count] = (struct held){holder, holder->owner};
  census->count++;
}

/* The listed holders, or null if ALLOCATE gives null. Some that are listed meanwhile may be left out. */
struct held *
gfcache_all_holders(cl_env_ptr env, void *(*allocate)(size_t), cl_index *count)
{
  struct census census = {NULL, 0, 0};
  MASKED_BEGIN(env) {
    gfcache_visit_caches(record, &census);
  } MASKED_END;
  census = (struct census){allocate((census.count + 1) * sizeof(struct held)), census.count, 0};
  if (census.all == NULL)
    return NULL;
  MASKED_BEGIN(env) {
    gfcache_visit_caches(record, &census);
  } MASKED_END;
  *count = census.count < census.room ? census.count : census.room;
  return census.all;
}

void
gfcache_init_holders(void)
{
  empty_cache = gfcache_make_cache();
}

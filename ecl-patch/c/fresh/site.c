/* site.c - caches, and the record of what they depend on
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "glue.h"

/* An open-addressed set of weak references to sites, at most half full. */
struct dependents {
  cl_index count, capacity;
  struct site **weak[];
};

/* The collector scans no static memory, so these two are uncollectable blocks. */
static gfc_cache **empty_cache;
static struct watch *every_site;

#ifdef ECL_THREADS
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
void gfcache_lock(void) { pthread_mutex_lock(&lock); }
void gfcache_unlock(void) { pthread_mutex_unlock(&lock); }
#else
void gfcache_lock(void) {}
void gfcache_unlock(void) {}
#endif

/* -- The library's host -- */

/* Unlike ecl_alloc, this uses the thread's own free lists, and a pointer on a
 * stack to any part of the block keeps it alive. */
void *
gfcache_allocate(size_t bytes)
{
  const cl_env_ptr env = THIS_ENV;
  void *block;
  ecl_disable_interrupts_env(env);
  block = GC_MALLOC(bytes);
  ecl_enable_interrupts_env(env);
  return block;
}

/* A large block starts a page, and so does a thread's environment. A hit would load the table's mask
 * just after a store to env->nvalues at the same offset, and x86 delays such a load. */
enum { LARGE_BLOCK = 2048, DISPLACEMENT = 64 };

static void *
host_allocate(void *context, size_t bytes)
{
  const size_t skipped = bytes > LARGE_BLOCK ? DISPLACEMENT : 0;
  char *block = gfcache_allocate(skipped + bytes);
  (void)context;
  return block ? block + skipped : NULL;
}

static bool
host_boxed_hash(void *context, gfc_word word, uint64_t *hash)
{
  (void)context;
  if (!gfcache_is_boxed((cl_object)word))
    return false;
  *hash = ecl_hash_eql((cl_object)word);
  return true;
}

static bool
host_boxed_equal(void *context, gfc_word a, gfc_word b)
{
  (void)context;
  return ecl_eql((cl_object)a, (cl_object)b);
}

static gfc_cache *
make_cache(void)
{
  static const gfc_host host = {sizeof host, NULL, host_allocate, NULL, host_boxed_hash, host_boxed_equal};
  const gfc_config config = {sizeof config, &host, 0};
  gfc_cache *cache = NULL;
  gfc_cache_create(&config, &cache);
  return cache;
}

/* -- Sets of dependents -- */

static struct site ***
place_for(struct dependents *set, struct site **weak)
{
  cl_index i = ((cl_index)weak * 0x9E3779B97F4A7C15u) >> 32;
  for (;; i++) {
    struct site ***place = &set->weak[i & (set->capacity - 1)];
    if (*place == NULL || *place == weak)
      return place;
  }
}

static bool
add_if_room(struct dependents *set, struct site **weak)
{
  struct site ***place;
  if (set == NULL)
    return false;
  place = place_for(set, weak);
  if (*place == NULL) {
    if (2 * set->count >= set->capacity)
      return false;
    *place = weak;
    set->count++;
  }
  return true;
}

static cl_index
count_living(const struct dependents *set)
{
  cl_index count = 0;
  for (cl_index i = 0; set && i < set->capacity; i++)
    count += set->weak[i] && LOAD(*set->weak[i]);
  return count;
}

/* Adds WEAK to the dependents. A set that fills up is replaced by one without the dead. */
static void
add_dependent(cl_env_ptr env, struct watch *watch, struct site **weak)
{
  struct dependents *spare = NULL;
  for (;;) {
    cl_index needed = 0, capacity = 4;
    LOCKED_BEGIN(env) {
      struct dependents *old = watch->dependents;
      if (!add_if_room(old, weak))
        needed = 3 * count_living(old) + 3;
      if (needed && spare && needed <= spare->capacity) {
        for (cl_index i = 0; old && i < old->capacity; i++)
          if (old->weak[i] && LOAD(*old->weak[i]))
            add_if_room(spare, old->weak[i]);
        add_if_room(spare, weak);
        watch->dependents = spare;
        needed = 0;
      }
    } LOCKED_END;
    if (!needed)
      return;
    while (capacity < needed)
      capacity *= 2;
    spare = gfcache_allocate(sizeof *spare + capacity * sizeof spare->weak[0]);
    spare->capacity = capacity;
  }
}

/* A weak reference may be followed only under the collector's lock: the
 * collector restarts the world before it clears the dead ones. */
static void *
invalidate_living(void *dependents)
{
  struct dependents *set = dependents;
  for (cl_index i = 0; i < set->capacity; i++)
    if (set->weak[i] && *set->weak[i])
      gfcache_invalidate(*set->weak[i]);
  return NULL;
}

static void *
follow(void *weak)
{
  struct site *site = *(struct site **)weak;
  return site ? site->owner : NULL;
}

/* -- Invalidation -- */

void
gfcache_invalidate(struct site *site)
{
  if (site->cache == *empty_cache)
    return;
  gfc_cache_invalidate(site->cache);
  site->memo = ECL_NIL;
  __atomic_fetch_add(&site->epoch, 1, __ATOMIC_SEQ_CST);
}

void
gfcache_invalidate_dependents(struct watch *watch)
{
  if (watch->dependents)
    GC_call_with_alloc_lock(invalidate_living, watch->dependents);
  watch->dependents = NULL;
}

void
gfcache_invalidate_all(cl_env_ptr env)
{
  LOCKED_BEGIN(env) {
    if (every_site->dependents)
      GC_call_with_alloc_lock(invalidate_living, every_site->dependents);
  } LOCKED_END;
}

/* The owner of each site that has had a miss. */
cl_object
gfcache_all_owners(cl_env_ptr env)
{
  struct dependents *set = LOAD(every_site->dependents);
  cl_object owners = ECL_NIL;
  for (cl_index i = 0; set && i < set->capacity; i++) {
    cl_object owner = NULL;
    LOCKED_BEGIN(env) {
      if (set->weak[i])
        owner = GC_call_with_alloc_lock(follow, set->weak[i]);
    } LOCKED_END;
    if (owner)
      owners = CONS(owner, owners);
  }
  return owners;
}

/* -- Misses -- */

void
gfcache_init_site(struct site *site, cl_object owner)
{
  *site = (struct site){*empty_cache, NULL, 0, owner, ECL_NIL};
}

static void
give_own_cache(cl_env_ptr env, struct site *site, void *block)
{
  ECL_WITHOUT_INTERRUPTS_BEGIN(env) {
    gfc_cache *cache = make_cache();
    struct site **weak = ecl_alloc_atomic(sizeof *weak);
    *weak = site;
    /* A long link outlasts finalization, which may bring the owner back. */
    if (cache && GC_register_long_link((void **)weak, block) == GC_SUCCESS) {
      add_dependent(env, every_site, weak);
      gfcache_lock();
      if (site->weak == NULL) {
        STORE(site->cache, cache);
        STORE(site->weak, weak);
      }
      gfcache_unlock();
    }
  } ECL_WITHOUT_INTERRUPTS_END;
}

/* Takes the ticket. BLOCK is the collector's block that holds SITE. */
void
gfcache_begin_miss(struct miss *miss, cl_env_ptr env, struct site *site, void *block)
{
  if (LOAD(site->weak) == NULL)
    give_own_cache(env, site, block);
  miss->env = env;
  miss->site = site;
  miss->cacheable = LOAD(site->weak) != NULL;
  /* The epoch is raised after the ticket goes stale, so it is read first. */
  miss->epoch = LOAD(site->epoch);
  gfc_cache_ticket(site->cache, &miss->ticket);
}

/* Waits out a definition that has marked WATCH. The defining thread cannot
 * wait for itself: it sees its change so far, and caches none of it. */
void
gfcache_await_watch(struct miss *miss, struct watch *watch)
{
  while (__atomic_load_n(&watch->changing, __ATOMIC_SEQ_CST))
    if (!gfcache_await_definition(miss->env) && LOAD(watch->changing)) {
      miss->cacheable = false;
      return;
    }
}

/* From here on, a change to what WATCH stands for voids the miss's ticket. */
void
gfcache_depend(struct miss *miss, struct watch *watch)
{
  if (miss->site->weak)
    add_dependent(miss->env, watch, miss->site->weak);
  gfcache_await_watch(miss, watch);
}

/* Whether a definition began during the miss, so that what it read may be half of each. */
bool
gfcache_overtaken(const struct miss *miss)
{
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  if (LOAD(miss->site->epoch) == miss->epoch)
    return false;
  gfcache_ask_for_a_turn(miss->env);
  return true;
}

void
gfcache_insert_pair(struct miss *miss, cl_index stamp, gfc_word key, cl_object value)
{
  const gfc_word keys[] = {stamp, key};
  if (!miss->cacheable)
    return;
  ECL_WITHOUT_INTERRUPTS_BEGIN(miss->env) {
    gfc_cache_insert(miss->site->cache, miss->ticket, keys, 2, (gfc_word)value);
  } ECL_WITHOUT_INTERRUPTS_END;
}

void
gfcache_init_sites(void)
{
  GC_register_displacement(DISPLACEMENT);
  every_site = ecl_alloc_uncollectable(sizeof *every_site);
  empty_cache = ecl_alloc_uncollectable(sizeof *empty_cache);
  *empty_cache = make_cache();
}

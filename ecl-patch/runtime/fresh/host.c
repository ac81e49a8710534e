/* host.c - what the library gets from ECL: memory, weak references and EQL
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/fresh/fresh.h"

ROOT gfc_domain *gfcache_domain;
size_t gfcache_charged;
__thread bool gfcache_has_outgrown;

/* Returns false if no block may be so large. */
static bool
charge(size_t bytes)
{
  if (bytes > gfcache_share() / 4) {
    gfcache_has_outgrown = true;
    return false;
  }
  __atomic_fetch_add(&gfcache_charged, bytes, __ATOMIC_RELAXED);
  return true;
}

/* A large block starts a page, and so does a thread's environment. A hit would load the table's mask
 * just after a store to env->nvalues at the same offset, and x86 delays such a load. */
enum { LARGE_BLOCK = 2048, DISPLACEMENT = 128 };
_Static_assert(DISPLACEMENT != sizeof(struct ecl_instance), "an instance's pointer to its own slots must not count");

static void *
allocate(void *context, size_t bytes)
{
  const size_t skipped = bytes > LARGE_BLOCK ? DISPLACEMENT : 0;
  char *block = charge(skipped + bytes) ? gfcache_try_to_allocate(skipped + bytes) : NULL;
  (void)context;
  return block ? block + skipped : NULL;
}

static void *
allocate_weak(void *context, size_t bytes)
{
  (void)context;
  return gfcache_try_to_allocate_atomic(bytes);
}

static void
hold_weak(void *context, void (*run)(void *), void *data)
{
  (void)context;
  gfcache_hold_weak_links(run, data);
}

static bool
boxed_hash(void *context, gfc_word word, uint64_t *hash)
{
  (void)context;
  if (!gfcache_is_boxed((cl_object)word))
    return false;
  *hash = ecl_hash_eql((cl_object)word);
  return true;
}

static bool
boxed_equal(void *context, gfc_word a, gfc_word b)
{
  (void)context;
  return ecl_eql((cl_object)a, (cl_object)b);
}

static const gfc_host host = {sizeof host, NULL, allocate, NULL, boxed_hash, boxed_equal};

/* Null if the heap is full. */
gfc_cache *
gfcache_make_cache(void)
{
  const gfc_config config = {sizeof config, &host, 0};
  gfc_cache *cache = NULL;
  gfc_cache_create(&config, &cache);
  return cache;
}

void
gfcache_init_host(void)
{
  const gfc_domain_config config = {sizeof config, &host, allocate_weak, hold_weak};
  gfcache_allow_displacement(DISPLACEMENT);
  if (gfc_domain_create(&config, &gfcache_domain) != GFC_OK)
    ecl_internal_error("gfcache has no memory to start in.");
}

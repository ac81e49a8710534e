/* host.c - what the library gets from ECL: memory, weak references and EQL
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/fresh/fresh.h"

gfc_domain *gfcache_domain;
static bool (*is_boxed)(cl_object);

/* A large block starts a page, and so does a thread's environment. A hit would load the table's mask
 * just after a store to env->nvalues at the same offset, and x86 delays such a load. */
enum { LARGE_BLOCK = 2048, DISPLACEMENT = 128 };
_Static_assert(DISPLACEMENT != sizeof(struct ecl_instance), "an instance's pointer to its own slots must not count");

static void *
allocate(void *context, size_t bytes)
{
  const size_t skipped = bytes > LARGE_BLOCK ? DISPLACEMENT : 0;
  char *block = gfcache_charge_block(skipped + bytes) ? gfcache_try_to_allocate(skipped + bytes) : NULL;
  (void)context;
  return block ? block + skipped : NULL;
}

static void *
allocate_weak(void *context, size_t bytes)
{
  const cl_env_ptr env = THIS_ENV;
  void *block;
  (void)context;
  FALLIBLY(env, block = GC_MALLOC_ATOMIC(bytes));
  return block;
}

struct action { void (*run)(void *); void *data; };

static void *
run_action(void *data)
{
  const struct action *action = data;
  action->run(action->data);
  return NULL;
}

/* A weak reference may be followed only under the collector's lock: the
 * collector restarts the world before it clears the dead ones. */
static void
hold_weak(void *context, void (*run)(void *), void *data)
{
  (void)context;
  GC_call_with_alloc_lock(run_action, &(struct action){run, data});
}

static bool
boxed_hash(void *context, gfc_word word, uint64_t *hash)
{
  (void)context;
  if (!is_boxed((cl_object)word))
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
gfcache_init_host(bool (*test)(cl_object))
{
  const gfc_domain_config config = {sizeof config, &host, allocate_weak, hold_weak};
  /* The collector scans no static memory. */
  gfc_domain **root = ecl_alloc_uncollectable(sizeof *root);
  is_boxed = test;
  GC_register_displacement(DISPLACEMENT);
  if (gfc_domain_create(&config, root) != GFC_OK)
    ecl_internal_error("gfcache has no memory to start in.");
  gfcache_domain = *root;
}

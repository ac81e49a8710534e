/* mortal.c - taking a dead object's entries out of the caches
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A MORTAL watch has a block of its own, which only its object points to. When the collector finds it
 * dead, it is queued, and the next miss empties its dependents before any table grows.
 */

#include "runtime/fresh/fresh.h"

/* One search of a table serves this many. */
#define BATCH 512

struct mortal {
  gfc_watch watch;
  struct mortal *next;
};

static struct mortal **dead;

gfc_watch *
gfcache_make_mortal_watch(void)
{
  return gfcache_allocate(sizeof(struct mortal));
}

/* The collector calls this in any allocation of any thread, so it takes no lock. */
static void
queue(void *block, void *unused)
{
  struct mortal *mortal = block;
  (void)unused;
  gfcache_claim_finalizer();
  /* Release: pairs with the exchange in gfcache_bury_the_dead. */
  while (!__atomic_compare_exchange_n(dead, &mortal->next, mortal, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
    continue;
}

/* Once for each mortal watch that gets dependents. If the heap is full, only eviction takes its entries. */
void
gfcache_notice_death(cl_env_ptr env, gfc_watch *watch)
{
  FALLIBLY(env, GC_register_finalizer_no_order(watch, queue, NULL, NULL, NULL));
}

static __attribute__((noinline)) void
bury(struct mortal *mortal)
{
  gfc_watch *batch[BATCH];
  while (mortal) {
    size_t count = 0;
    while (mortal && count < BATCH) {
      struct mortal *next = mortal->next;
      batch[count++] = &mortal->watch;
      /* Or one stray pointer would keep the whole queue. */
      mortal->next = NULL;
      mortal = next;
    }
    gfc_watch_empty(gfcache_domain, batch, count);
  }
}

void
gfcache_bury_the_dead(cl_env_ptr env)
{
  if (__atomic_load_n(dead, __ATOMIC_RELAXED))
    MASKED_BEGIN(env) {
      bury(__atomic_exchange_n(dead, NULL, __ATOMIC_ACQUIRE));
    } MASKED_END;
}

void
gfcache_init_mortals(void)
{
  dead = ecl_alloc_uncollectable(sizeof *dead);
}

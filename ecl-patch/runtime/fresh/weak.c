/* weak.c - taking a dead object's entries out of the caches
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A WEAK watch has a block of its own, which only its object points to. When the collector finds it
 * dead, it is queued, and the next miss empties its dependents before any table grows.
 */

#include "runtime/fresh/fresh.h"

/* One search of a table serves this many. */
#define BATCH 512

struct weak_watch {
  gfc_watch watch;
  struct weak_watch *next;
};

ROOT static struct weak_watch *dead;

gfc_watch *
gfcache_make_weak_watch(void)
{
  return gfcache_allocate(sizeof(struct weak_watch));
}

/* The collector calls this in any allocation of any thread, so it takes no lock. */
static void
queue(void *block)
{
  struct weak_watch *self = block;
  PUSH(dead, self);
}

/* Once for each weak watch that gets dependents. If the heap is full, only eviction takes its entries. */
void
gfcache_notice_death(gfc_watch *watch)
{
  gfcache_at_death(watch, queue);
}

static __attribute__((noinline)) void
bury(struct weak_watch *self)
{
  gfc_watch *batch[BATCH];
  while (self) {
    size_t count = 0;
    while (self && count < BATCH) {
      struct weak_watch *next = self->next;
      batch[count++] = &self->watch;
      /* Or one stray pointer would keep the whole queue. */
      self->next = NULL;
      self = next;
    }
    gfc_watch_empty(gfcache_domain, batch, count);
  }
}

void
gfcache_bury_the_dead(cl_env_ptr env)
{
  if (__atomic_load_n(&dead, __ATOMIC_RELAXED))
    MASKED_BEGIN(env) {
      bury(__atomic_exchange_n(&dead, NULL, __ATOMIC_ACQUIRE));
    } MASKED_END;
}

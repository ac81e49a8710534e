/* roots.c - what a collection starts from: our static roots, the free lists, and no retired word
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/heap/heap.h"
#include <gc/gc_mark.h>

/* The linker defines these two. */
extern char __start_gfcache_roots[] __attribute__((visibility("hidden"))), __stop_gfcache_roots[] __attribute__((visibility("hidden")));

cl_index gfcache_heap_epoch = 1;
ROOT static struct retirement *retired;
static GC_start_callback_proc ecls_callback;
static GC_push_other_roots_proc ecls_roots;

/* It allocates nothing. */
void
gfcache_retire(struct retirement *self)
{
  PUSH(retired, self);
}

/* Other threads may still run. */
static void
clear_retired(void)
{
  for (struct retirement *first = __atomic_exchange_n(&retired, NULL, __ATOMIC_ACQUIRE), *next; first; first = next) {
    for (cl_index i = 0; i < first->count; i++)
      STORE(first->words[i], ECL_UNBOUND);
    next = first->next;
    *first = (struct retirement){NULL, NULL, NULL, 0};
  }
}

static void GC_CALLBACK
start_collection(void)
{
  clear_retired();
  ecls_callback();
}

/* A host may put its own callback in place of the first, but ECL needs this one. By now some of the values
 * may have been reached, and then they last for one more collection. */
static void GC_CALLBACK
push_roots(void)
{
  clear_retired();
  gfcache_narrow_bounds();
  STORE(gfcache_heap_epoch, gfcache_heap_epoch + 1);
  GC_push_all(__start_gfcache_roots, __stop_gfcache_roots);
  gfcache_mark_free_lists();
  ecls_roots();
}

void
gfcache_init_roots(void)
{
  ecls_callback = GC_get_start_callback();
  GC_set_start_callback(start_collection);
  ecls_roots = GC_get_push_other_roots();
  GC_set_push_other_roots(push_roots);
}

/* blocks.c - each thread's own lists of free blocks, for instances and conses
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The collector has such lists too, but reaching them takes three calls. Ours lie in an uncollectable
 * block, so it finds the free blocks through their links, and hands none of them out again.
 */

#include "runtime/heap/heap.h"

/* A block of BYTES, and more of its size for the thread's list if there is memory. */
void *
gfcache_refill(size_t bytes)
{
  const cl_env_ptr env = ecl_process_env();
  struct thread *const thread = THIS_THREAD;
  const size_t granules = GRANULES(bytes);
  void **block = NULL, **lists;
  /* Any allocation may run a finalizer that comes here too. */
  if (thread->heap == NULL) {
    FALLIBLY(env, lists = GC_MALLOC_UNCOLLECTABLE(FREE_LISTS * sizeof *lists);
             if (thread->heap) GC_FREE(lists); else thread->heap = lists);
  }
  if ((lists = thread->heap) && granules < FREE_LISTS) {
    ecl_disable_interrupts_env(env);
    gfcache_keep_spacing();
    if ((block = GC_malloc_many(granules * GRANULE)))
      lists[granules] = GC_NEXT(block);
    ecl_enable_interrupts_env(env);
  }
  /* Only this one tells ECL of a full heap. */
  return block ? block : gfcache_allocate(bytes);
}

/* The thread is leaving Lisp, with its signals blocked. */
void
gfcache_drop_free_lists(void)
{
  void **lists = THIS_THREAD->heap;
  THIS_THREAD->heap = NULL;
  GC_FREE(lists);
}

cl_object
ecl_cons(cl_object car, cl_object cdr)
{
  struct ecl_cons *cons = gfcache_take_block(sizeof *cons);
  *cons = (struct ecl_cons){.car = car, .cdr = cdr};
  return ECL_PTR_CONS(cons);
}

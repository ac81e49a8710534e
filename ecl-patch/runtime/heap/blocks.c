/* blocks.c - each thread's own lists of free blocks, from which all small objects come
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The collector has such lists too, but reaching them takes three calls. Ours lie in an uncollectable block, so it
 * finds the free blocks through their links, and hands none of them out again. It reads no link in an atomic block,
 * so each collection is told of those.
 */

#include "runtime/heap/heap.h"
#include <gc/gc_mark.h>
#include <gc/gc_inline.h>

/* A list has at most the blocks of two of the collector's pages, which have at most 64 KB. */
#define LONGEST_LIST (2 * 65536 / GRANULE)

__thread bool gfcache_is_fallible;
static struct free_lists *all_lists;

static void *
enter(void *data)
{
  struct free_lists *self = data;
  if ((self->next = all_lists))
    self->next->link = &self->next;
  return *(self->link = &all_lists) = self;
}

static void *
leave(void *data)
{
  struct free_lists *self = data;
  if ((*self->link = self->next))
    self->next->link = self->link;
  return NULL;
}

/* The collector holds its lock. Only in its incremental mode can a thread run meanwhile, and then a link may be any word. */
void
gfcache_mark_free_lists(void)
{
  for (const struct free_lists *lists = all_lists; lists; lists = lists->next)
    for (size_t granules = 1; granules < FREE_LISTS; granules++) {
      void *block = lists->atomic[granules];
      for (int count = 0; block && GC_base(block) == block && count < LONGEST_LIST; block = *(void **)block, count++)
        GC_push_all_eager(&block, &block + 1);
    }
}

/* Null if the heap is full, or if this is no thread of Lisp's. */
static struct free_lists *
own_lists(struct thread *thread)
{
  if (thread->heap == NULL && ENV_OF(thread) != NULL) {
    struct free_lists *lists;
    gfcache_is_fallible = true;
    lists = GC_MALLOC_UNCOLLECTABLE(sizeof *lists);
    gfcache_is_fallible = false;
    /* Any allocation may run a finalizer that comes here too. */
    if (thread->heap)
      GC_FREE(lists);
    else if (lists)
      thread->heap = GC_call_with_alloc_lock(enter, lists);
  }
  return thread->heap;
}

/* A block of BYTES, and more of its size for the thread's list if there is memory. Interrupts are masked. */
void *
gfcache_refill(size_t bytes, bool is_atomic)
{
  const cl_env_ptr env = THIS_ENV;
  const bool masked = env && env->disable_interrupts;
  struct free_lists *lists;
  void **block;
  if (bytes - 1 < (FREE_LISTS - 1) * GRANULE && (lists = own_lists(THIS_THREAD))) {
    void **const list = (is_atomic ? lists->atomic : lists->scanned) + GRANULES(bytes);
    gfcache_keep_spacing();
    GC_generic_malloc_many(GRANULES(bytes) * GRANULE, is_atomic ? GC_I_PTRFREE : GC_I_NORMAL, list);
    if ((block = *list)) {
      *list = *block;
      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      return block;
    }
  }
  /* Only these tell ECL of a full heap, which ends the mask. */
  block = is_atomic ? GC_MALLOC_ATOMIC(bytes) : GC_MALLOC(bytes);
  if (masked && !env->disable_interrupts)
    ecl_disable_interrupts_env(env);
  return block;
}

/* The thread is leaving Lisp, with its signals blocked. */
void
gfcache_drop_free_lists(void)
{
  struct free_lists *lists = THIS_THREAD->heap;
  THIS_THREAD->heap = NULL;
  if (lists) {
    GC_call_with_alloc_lock(leave, lists);
    GC_FREE(lists);
  }
}

void *
gfcache_malloc(size_t bytes)
{
  void **const block = gfcache_pop_block(THIS_THREAD, bytes, false);
  if (ecl_likely(block != NULL))
    *block = NULL;
  return block;
}

void *
gfcache_malloc_atomic(size_t bytes)
{
  return gfcache_pop_block(THIS_THREAD, bytes, true);
}

cl_object
ecl_cons(cl_object car, cl_object cdr)
{
  struct ecl_cons *cons = gfcache_take_block(sizeof *cons);
  *cons = (struct ecl_cons){.car = car, .cdr = cdr};
  return ECL_PTR_CONS(cons);
}

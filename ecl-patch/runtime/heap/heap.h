/* heap.h - every call of the collector: roots, free lists, spacing, weak links and finalizers
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - Only its own thread changes a free list, and with interrupts masked.
 * - What the program can do without is allocated FALLIBLY, so a full heap signals nothing for it.
 * - No finalizer runs Lisp inside an extent's own code.
 */

#ifndef ECL_GFCACHE_HEAP_H
#define ECL_GFCACHE_HEAP_H

#include <signal.h>
#include "runtime/thread/thread.h"

#ifndef GBC_BOEHM
# error "gfcache needs the Boehm collector"
#endif
#if GC_VERSION_MAJOR < 8
# error "gfcache needs version 8.0 or later of the Boehm collector. Install one, and configure with --enable-boehm=system."
#endif

#pragma GCC visibility push(hidden)

#include "runtime/heap/spacing.h"

/* -- memory.c -- */

void *gfcache_allocate(size_t bytes);

/* Evaluates STATEMENT, which calls the collector. A full heap makes that return null, and signals nothing. */
#define FALLIBLY(env, statement) do {                                          \
    ecl_disable_interrupts_env(env);                                           \
    gfcache_is_fallible = true;                                                \
    statement;                                                                 \
    gfcache_is_fallible = false;                                               \
    ecl_enable_interrupts_env(env);                                            \
  } while (0)

void *gfcache_try_to_allocate(size_t bytes);
void *gfcache_try_to_allocate_atomic(size_t bytes);
void gfcache_allow_displacement(size_t bytes);

/* The collector moves nothing. */
ALWAYS_INLINE cl_index gfcache_hash_address(const void *x) { return (cl_index)x * 0x9E3779B97F4A7C15u >> 32; }

/* -- blocks.c -- */

#define GRANULE 16
#define GRANULES(bytes) (((bytes) + GRANULE - 1) / GRANULE)
#define FREE_LISTS 33

/* By their count of granules. The collector does not look into an ATOMIC block. */
struct free_lists {
  void *scanned[FREE_LISTS], *atomic[FREE_LISTS];
  struct free_lists *next, **link; /* among all threads'; the collector's lock guards them */
};

void *gfcache_refill(size_t bytes, bool is_atomic);
void gfcache_mark_free_lists(void);

/* Interrupts are masked: one between the load and the store would take the same block. The first word is not cleared. */
ALWAYS_INLINE void *
gfcache_pop_block(const struct thread *thread, size_t bytes, bool is_atomic)
{
  struct free_lists *const lists = thread->heap;
  void **list, **block;
  if (ecl_unlikely(lists == NULL || bytes - 1 >= (FREE_LISTS - 1) * GRANULE))
    return gfcache_refill(bytes, is_atomic);
  list = (is_atomic ? lists->atomic : lists->scanned) + GRANULES(bytes);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (ecl_unlikely((block = *list) == NULL))
    return gfcache_refill(bytes, is_atomic);
  *list = *block;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return block;
}

ALWAYS_INLINE void *
gfcache_take(size_t bytes, bool is_atomic)
{
  const struct thread *const thread = THIS_THREAD;
  const cl_env_ptr env = ENV_OF(thread);
  void *block;
  ecl_disable_interrupts_env(env);
  block = gfcache_pop_block(thread, bytes, is_atomic);
  ecl_enable_interrupts_env(env);
  return block;
}

/* As gfcache_allocate, but the first word is not cleared. */
ALWAYS_INLINE void *gfcache_take_block(size_t bytes) { return gfcache_take(bytes, false); }

/* -- bounds.c -- */

void gfcache_narrow_bounds(void);

/* -- collector.c -- */

bool gfcache_link_weakly(void **link, void *block);
cl_object gfcache_make_weak_pointer(cl_object x);
void gfcache_hold_weak_links(void (*run)(void *), void *data);
void gfcache_at_death(void *block, void (*notice)(void *block));
cl_index gfcache_collections(void);
bool gfcache_is_in_heap(const void *address);
void *gfcache_open_library(const char *name);
void gfcache_spare_collector(sigset_t *blocked);
void gfcache_barrier(void);

/* -- roots.c -- */

/* The collector scans no static variable but those that have this. */
#define ROOT __attribute__((used, section("gfcache_roots")))

/* It grows in each collection, before anything is freed and while the world is stopped. It guards no other memory. */
extern cl_index gfcache_heap_epoch;

/* COUNT WORDS of the block of OWNER, which the next collection first makes unbound. */
struct retirement {
  struct retirement *next;
  cl_object owner, *words;
  cl_index count;
};

void gfcache_retire(struct retirement *self);

/* -- finalizer.c -- */

void gfcache_run_extent(cl_env_ptr env, struct extent *extent, void (*body)(cl_env_ptr, struct extent *),
                        void (*leave)(struct extent *));

#pragma GCC visibility pop

#endif

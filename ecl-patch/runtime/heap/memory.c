/* memory.c - allocating from the collector
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/heap/heap.h"

static void
offer_more_heap(cl_env_ptr env, void *unused)
{
  (void)env, (void)unused;
  cl_cerror(2, ecl_make_constant_base_string("Extend heap size", -1), _ecl_intern("STORAGE-EXHAUSTED", cl_core.ext_package));
}

void
gfcache_offer_more_heap(cl_env_ptr env)
{
  ecl_call_interrupt_safe(env, offer_more_heap, NULL);
}

/* Unlike ecl_alloc's, a large block is kept alive by a pointer on a stack to any part of it. */
void *
gfcache_allocate(size_t bytes)
{
  const cl_env_ptr env = THIS_ENV;
  void *block;
  ecl_disable_interrupts_env(env);
  block = gfcache_malloc(bytes);
  ecl_enable_interrupts_env(env);
  return block;
}

/* For what the program can do without. Returns null if the heap is full. */
void *
gfcache_try_to_allocate(size_t bytes)
{
  const cl_env_ptr env = THIS_ENV;
  void *block;
  FALLIBLY(env, block = GC_MALLOC(bytes));
  return block;
}

/* Likewise, for a block that the collector does not look into. */
void *
gfcache_try_to_allocate_atomic(size_t bytes)
{
  const cl_env_ptr env = THIS_ENV;
  void *block;
  FALLIBLY(env, block = GC_MALLOC_ATOMIC(bytes));
  return block;
}

/* From now on, a pointer so many BYTES into a block keeps that alive from the heap too. */
void
gfcache_allow_displacement(size_t bytes)
{
  GC_register_displacement(bytes);
}

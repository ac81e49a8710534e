/* memory.c - allocating from the collector
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "port/port.h"

/* ECL's handler for a full heap tests it, and a finalizer clears it while it runs. */
__thread bool gfcache_may_fail;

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

/* For what the program can do without. Returns null if the heap is full. */
void *
gfcache_try_to_allocate(size_t bytes)
{
  const cl_env_ptr env = THIS_ENV;
  void *block;
  FALLIBLY(env, block = GC_MALLOC(bytes));
  return block;
}

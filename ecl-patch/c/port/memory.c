/* memory.c - allocating from the collector
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "port/port.h"

/* ECL's handler for a full heap asks first. */
bool
gfcache_may_fail(void)
{
  return THIS_THREAD->may_fail;
}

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

/* -- The switch for the spacing of collections -- */

int
ecl_gfcache_set_collection_spacing(int on)
{
  return __atomic_exchange_n(&gfcache_spacing_is_on, on != 0, __ATOMIC_RELAXED);
}

static cl_object
spacing_p(void)
{
  RETURN_TRUTH(__atomic_load_n(&gfcache_spacing_is_on, __ATOMIC_RELAXED));
}

static cl_object
set_spacing(cl_object on)
{
  ecl_gfcache_set_collection_spacing(!Null(on));
  RETURN_ONE(THIS_ENV, on);
}

/* Start-up is collected often, and that must earn no spacing. */
void
gfcache_booted(void)
{
  gfcache_start_spacing(&CORE.max_heap_size);
}

void
gfcache_init_memory(void)
{
  DEFINE("SPACING-P", spacing_p, 0);
  DEFINE("SET-SPACING", set_spacing, 1);
}

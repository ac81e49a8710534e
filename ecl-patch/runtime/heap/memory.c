/* memory.c - allocating from the collector
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/thread/port.h"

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

/* -- The spacing of collections -- */

/* So many more descriptors than the fewest since the last collection mean that streams are left open. */
#define FEW_DESCRIPTORS 8

/* A new descriptor is the least that is free. The variables are relaxed: a race only moves a collection. */
static bool
leaves_streams_open(cl_object stream)
{
  static GC_word collection;
  static int fewest;
  /* ECL's null stream has no file. */
  const int descriptor = IO_STREAM_FILE(stream) == NULL ? -1 : ecl_stream_to_handle(stream, ecl_stream_to_handle(stream, false) < 0);
  if (descriptor < 0)
    return false;
  if (__atomic_exchange_n(&collection, GC_get_gc_no(), __ATOMIC_RELAXED) != GC_get_gc_no()
      || descriptor < __atomic_load_n(&fewest, __ATOMIC_RELAXED))
    __atomic_store_n(&fewest, descriptor, __ATOMIC_RELAXED);
  return descriptor >= __atomic_load_n(&fewest, __ATOMIC_RELAXED) + FEW_DESCRIPTORS;
}

/* Interrupts are masked. T is ECL's own finalizer. */
void
gfcache_setting_finalizer(cl_object x, cl_object finalizer)
{
  if (finalizer == ECL_T ? ECL_ANSI_STREAM_P(x) && leaves_streams_open(x) : !Null(finalizer)) {
    gfcache_lean();
    gfcache_keep_spacing();
  }
}

static cl_object
give_times(cl_object collecting, cl_object running)
{
  gfcache_given_times[0] = ecl_to_fix(collecting);
  gfcache_given_times[1] = ecl_to_fix(running);
  RETURN_ONE(THIS_ENV, ECL_T);
}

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
  DEFINE("GIVE-SPACING-TIMES", give_times, 2);
  DEFINE("SPACING-P", spacing_p, 0);
  DEFINE("SET-SPACING", set_spacing, 1);
}

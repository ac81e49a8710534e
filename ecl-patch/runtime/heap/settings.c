/* settings.c - what ECL, its programs and its hosts tell the spacing of collections
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/heap/heap.h"

/* So many more descriptors than the fewest since the last collection mean that streams are left open. */
#define FEW_DESCRIPTORS 8
/* The bytes of stock's heap after start-up. */
#define FIRST_HEAP (6 << 20)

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

cl_object
gfcache_lisp_give_spacing_times(cl_object collecting, cl_object running)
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

cl_object
gfcache_lisp_spacing_p(void)
{
  RETURN_TRUTH(__atomic_load_n(&gfcache_spacing_is_on, __ATOMIC_RELAXED));
}

cl_object
gfcache_lisp_set_spacing(cl_object on)
{
  ecl_gfcache_set_collection_spacing(!Null(on));
  RETURN_ONE(THIS_ENV, on);
}

/* Left alone, the heap would get there by a collection at each of many steps, and the last may overshoot by a third. */
void
gfcache_start_heap(void)
{
  if (GC_get_heap_size() < FIRST_HEAP)
    GC_expand_hp(FIRST_HEAP - GC_get_heap_size());
}

/* The collections of start-up must earn no spacing. */
void
gfcache_booted(void)
{
  gfcache_start_spacing(&CORE.max_heap_size);
}

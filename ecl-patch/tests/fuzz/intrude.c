/* intrude.c - runs a finalizer, or raises a signal, inside a chosen allocation
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The fuzzer preloads this before the collector, which may do the first in any allocation.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>

static __thread int countdown;
static __thread void *doomed;

/* In this thread's COUNT-th allocation from now, finalizes OBJECT. A COUNT of 0 cancels that. */
void
finalize_in_allocation(int count, void *object)
{
  doomed = object;
  countdown = count;
}

/* Likewise, raises SIGUSR2. */
void
signal_in_allocation(int count)
{
  finalize_in_allocation(count, NULL);
}

static void
count_allocation(void)
{
  GC_finalization_proc finalizer;
  void *data;
  if (countdown == 0 || --countdown > 0)
    return;
  if (doomed == NULL) {
    raise(SIGUSR2);
  } else {
    GC_register_finalizer_no_order(doomed, NULL, NULL, &finalizer, &data);
    finalizer(doomed, data);
  }
}

#define INTERPOSE(name)                                                        \
  void *name(size_t bytes)                                                     \
  {                                                                            \
    static void *(*real)(size_t);                                              \
    if (real == NULL)                                                          \
      real = (void *(*)(size_t))dlsym(RTLD_NEXT, #name);                       \
    count_allocation();                                                        \
    return real(bytes);                                                        \
  }

INTERPOSE(GC_malloc)
INTERPOSE(GC_malloc_atomic)

/* A list of one, so that each small object is an allocation too. The collector's own calls stay as they are. */
void
GC_generic_malloc_many(size_t bytes, int kind, void **list)
{
  static void (*real)(size_t, int, void **);
  static __thread void *last;
  static __thread int is_collector;
  Dl_info caller;
  if (real == NULL)
    real = (void (*)(size_t, int, void **))dlsym(RTLD_NEXT, "GC_generic_malloc_many");
  if (last != __builtin_return_address(0))
    is_collector = dladdr(last = __builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libgc.");
  if (is_collector) {
    real(bytes, kind, list);
  } else {
    void **const block = kind == GC_I_PTRFREE ? GC_malloc_atomic(bytes) : GC_malloc(bytes);
    if ((*list = block))
      *block = NULL;
  }
}

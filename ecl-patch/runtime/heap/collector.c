/* collector.c - weak links, deaths, and stopping all threads
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <dlfcn.h>
#include "runtime/heap/heap.h"

/* The collector clears *LINK when BLOCK has died. A long link outlasts finalization, which may bring the block back.
 * False if the heap is full. */
bool
gfcache_link_weakly(void **link, void *block)
{
  const cl_env_ptr env = THIS_ENV;
  int status;
  FALLIBLY(env, status = GC_register_long_link(link, block));
  return status == GC_SUCCESS;
}

/* As si_make_weak_pointer, without its finalizer. That only drops the link, which the collector does by itself. */
cl_object
gfcache_make_weak_pointer(cl_object x)
{
  const cl_env_ptr env = THIS_ENV;
  struct ecl_weak_pointer *const pointer = gfcache_take(sizeof *pointer, true);
  void *const block = ECL_FIXNUMP(x) || ECL_CHARACTERP(x) ? NULL : GC_base(x);
  *pointer = (struct ecl_weak_pointer){.t = t_weak_pointer, .value = x};
  if (block != NULL) {
    ecl_disable_interrupts_env(env);
    GC_general_register_disappearing_link((void **)&pointer->value, block);
    ecl_enable_interrupts_env(env);
  }
  GC_reachable_here(x);
  return (cl_object)pointer;
}

struct action { void (*run)(void *); void *data; };

static void *
run_action(void *data)
{
  const struct action *action = data;
  action->run(action->data);
  return NULL;
}

/* A weak link may be followed only inside RUN: the collector restarts the world before it clears the dead ones. */
void
gfcache_hold_weak_links(void (*run)(void *), void *data)
{
  GC_call_with_alloc_lock(run_action, &(struct action){run, data});
}

static void
tell_of_death(void *block, void *notice)
{
  gfcache_claim_finalizer();
  ((void (*)(void *))notice)(block);
}

/* NOTICE runs in any allocation of any thread. If the heap is full now, it never does. */
void
gfcache_at_death(void *block, void (*notice)(void *))
{
  const cl_env_ptr env = THIS_ENV;
  FALLIBLY(env, GC_register_finalizer_no_order(block, tell_of_death, (void *)notice, NULL, NULL));
}

cl_index
gfcache_collections(void)
{
  return GC_get_gc_no();
}

/* ADDRESS may be any word. */
bool
gfcache_is_in_heap(const void *address)
{
  return GC_base((void *)address) != NULL;
}

/* The collector's header wraps dlopen, so that no collection meets the loader's lock. Interrupts are masked. */
void *
gfcache_open_library(const char *name)
{
  return dlopen(name, RTLD_NOW);
}

#ifdef ECL_THREADS
/* Takes out the signals by which the collector stops a thread. */
void
gfcache_spare_collector(sigset_t *blocked)
{
  sigdelset(blocked, GC_get_suspend_signal());
  sigdelset(blocked, GC_get_thr_restart_signal());
}
#endif

/* A memory barrier in every thread. If the kernel makes none, the collector stops each for a moment. */
void
gfcache_barrier(void)
{
  if (gfcache_try_barrier())
    return;
#ifdef ECL_THREADS
  MASKED_BEGIN(THIS_ENV) {
    GC_stop_world_external();
    GC_start_world_external();
  } MASKED_END;
#endif
}

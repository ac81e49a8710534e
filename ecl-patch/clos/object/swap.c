/* swap.c - an atomic write to a slot, beside a switch of the slots
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A plain write that a switch has overtaken is made again, and an atomic one cannot be. So it counts itself as UNDER WAY
 * before it checks the instance's slots, and a switch that has replaced those waits for it before it reads them.
 */

#include <sched.h>
#include <string.h>
#include "clos/object/object.h"

#ifdef ECL_THREADS
/* Instances share them, by their addresses. */
#define COUNTERS 64
static struct { unsigned count __attribute__((aligned(64))); } under_way[COUNTERS];
#define UNDER_WAY(x) under_way[gfcache_hash_address(x) % COUNTERS].count

/* After the store of X's new slots, and a fence. */
void
gfcache_await_atomics(cl_object x)
{
  while (LOAD(UNDER_WAY(x)))
    sched_yield();
}

/* What PLACE held, or OBJNULL if X has other SLOTS by now. */
cl_object
gfcache_swap(cl_object x, const cl_object *slots, cl_object *place, cl_object old, cl_object new)
{
  const cl_env_ptr env = THIS_ENV;
  ecl_disable_interrupts_env(env);
  __atomic_fetch_add(&UNDER_WAY(x), 1, __ATOMIC_SEQ_CST);
  if (__atomic_load_n(&x->instance.slots, __ATOMIC_SEQ_CST) == slots)
    __atomic_compare_exchange_n(place, &old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  else
    old = OBJNULL;
  __atomic_fetch_sub(&UNDER_WAY(x), 1, __ATOMIC_RELEASE);
  ecl_enable_interrupts_env(env);
  return old;
}

static void
forget_other_threads(void)
{
  memset(under_way, 0, sizeof under_way);
}

void gfcache_init_swaps(void) { AFTER_FORK(forget_other_threads); }
#else
void gfcache_await_atomics(cl_object x) { (void)x; }
void gfcache_init_swaps(void) {}
#endif

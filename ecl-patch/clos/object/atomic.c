/* atomic.c - MP:COMPARE-AND-SWAP and MP:ATOMIC-INCF on a slot
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * As ECL documents, these pass over the methods of SLOT-VALUE-USING-CLASS.
 *
 * A plain write that a switch has overtaken is made again, and these cannot be. So each counts itself as UNDER WAY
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
static cl_object
swap(cl_object x, const cl_object *slots, cl_object *place, cl_object old, cl_object new)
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

/* Likewise, also if another thread was first. It leaves the unbound marker as it is. The sum wraps round. */
static cl_object
add(cl_object x, const cl_object *slots, cl_object *place, cl_object amount)
{
  const cl_object found = LOAD(*place);
  if (!ECL_FIXNUMP(amount))
    FEtype_error_fixnum(amount);
  if (ECL_FIXNUMP(found))
    return swap(x, slots, place, found, ecl_make_fixnum((cl_index)ecl_fixnum(found) + ecl_fixnum(amount))) == found ? found : OBJNULL;
  if (LOAD(x->instance.slots) != slots)
    return OBJNULL;
  if (found != ECL_UNBOUND)
    FEtype_error_fixnum(found);
  return found;
}

/* -- By name -- */

static cl_object
missing(cl_object x, cl_object name, const char *operation)
{
  RETURN_ONE(THIS_ENV, _ecl_funcall5(SYM(slot_missing), cl_class_of(x), x, name,
                                     _ecl_intern(operation, cl_core.mp_package)));
}

static cl_object
unbound(cl_object x, cl_object name)
{
  RETURN_ONE(THIS_ENV, _ecl_funcall4(SYM(slot_unbound), ECL_CLASS_OF(x), x, name));
}

static cl_object
compare_and_swap(cl_object x, cl_object name, cl_object old, cl_object new)
{
  struct access access;
  cl_object found;
  do
    if ((access = gfcache_standard_access(x, name, READ)).place == NULL)
      return missing(x, name, "COMPARE-AND-SWAP");
  while ((found = swap(x, access.slots, access.place, old, new)) == OBJNULL);
  if (found == ECL_UNBOUND && old != ECL_UNBOUND)
    return unbound(x, name);
  RETURN_ONE(THIS_ENV, found);
}

static cl_object
increment(cl_object x, cl_object name, cl_object amount)
{
  struct access access;
  cl_object found;
  do
    if ((access = gfcache_standard_access(x, name, READ)).place == NULL)
      return missing(x, name, "ATOMIC-INCF");
  while ((found = add(x, access.slots, access.place, amount)) == OBJNULL);
  if (found == ECL_UNBOUND)
    return unbound(x, name);
  RETURN_ONE(THIS_ENV, found);
}

/* -- By position -- */

cl_object
ecl_compare_and_swap_instance(cl_object x, cl_fixnum index, cl_object old, cl_object new)
{
  cl_object *slots, found;
  do
    slots = gfcache_position(x, index, SYM(instance_set)).slots;
  while ((found = swap(x, slots, slots + index, old, new)) == OBJNULL);
  return found;
}

cl_object
ecl_atomic_incf_instance(cl_object x, cl_fixnum index, cl_object amount)
{
  cl_object *slots, found;
  do
    slots = gfcache_position(x, index, SYM(instance_set)).slots;
  while ((found = add(x, slots, slots + index, amount)) == OBJNULL);
  if (found == ECL_UNBOUND)
    FEerror("The slot at position ~D of ~S is unbound.", 2, ecl_make_fixnum(index), x);
  return found;
}

static void
forget_other_threads(void)
{
  memset(under_way, 0, sizeof under_way);
}
#else
void gfcache_await_atomics(cl_object x) { (void)x; }
#endif

void
gfcache_init_atomics(void)
{
#ifdef ECL_THREADS
  pthread_atfork(NULL, NULL, forget_other_threads);
  DEFINE("SLOT-COMPARE-AND-SWAP", compare_and_swap, 4);
  DEFINE("SLOT-ATOMIC-INCF", increment, 3);
#endif
}

/* accessor.c - the entry points of functions that have only readers, or only writers
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The caches of those functions hold a local slot's index. For any other slot they hold the address of its name, and
 * leave it to the class's own cache: a shared slot's value may lead to the class, which would then never die.
 */

#include "clos/dispatch/dispatch.h"

static cl_object
fall_back(cl_object gf, cl_narg n, cl_narg expected, cl_object a, cl_object b)
{
  if (n != expected)
    FEwrong_num_arguments(gf);
  THIS_ENV->function = gf;
  return gfcache_dispatch_registers(n, a, b, 0, 0, 0);
}

/* The local slot at an odd LOCATION, in one addressing mode. */
#define LOCAL_SLOT(slots, location) (*(cl_object *)((char *)(slots) + ((location) - 1) * (sizeof(cl_object) / 2)))

/* What the cache of GF has for X and its SLOTS, or 0. */
ALWAYS_INLINE gfc_location
location_in(cl_object gf, cl_object x, cl_object **slots)
{
  cl_index stamp;
  return ECL_INSTANCEP(x) && gfcache_load_slots(x, slots, &stamp) ? gfc_slot_location(GF_CACHE(gf), stamp) : 0;
}

static __attribute__((noinline)) cl_object
probing_reader_entry(cl_narg n, cl_object x)
{
  cl_object gf = THIS_ENV->function, value, *slots;
  const gfc_location at = n == 1 ? location_in(gf, x, &slots) : 0;
  if (at & 1 && (value = LOCAL_SLOT(slots, at)) != ECL_UNBOUND)
    RETURN_ONE(THIS_ENV, value);
  return at && !(at & 1) ? gfcache_read_other_slot(x, *(cl_object *)at) : fall_back(gf, n, 1, x, 0);
}

static __attribute__((noinline)) cl_object
probing_writer_entry(cl_narg n, cl_object value, cl_object x)
{
  cl_object gf = THIS_ENV->function, *slots;
  const gfc_location at = n == 2 ? location_in(gf, x, &slots) : 0;
  if (at & 1 && gfcache_write_slot(x, slots, &LOCAL_SLOT(slots, at), value))
    RETURN_ONE(THIS_ENV, value);
  return at && !(at & 1) ? gfcache_write_other_slot(value, x, *(cl_object *)at) : fall_back(gf, n, 2, value, x);
}

/* Gives a path an ending of its own. GCC would share one, at the cost of a taken jump. */
#define UNSHARED() __asm__ volatile("# %=" : :)

/* Puts a branch first without making the other one cold. */
#define OFTEN(test) __builtin_expect_with_probability(test, 1, 0.6)

static cl_object
gfcache_reader_entry(cl_narg n, cl_object x)
{
  const cl_env_ptr env = QUICK_ENV;
  cl_object gf = env->function, value, *slots;
  cl_index stamp;
  size_t at;
  if (ecl_likely(n == 1 && ECL_INSTANCEP(x) && gfcache_load_slots(x, &slots, &stamp))) {
    const gfc_cache *cache = GF_CACHE(gf);
    if (OFTEN(gfc_peek_only_slot(cache, stamp, &at))) {
      if (ecl_likely((value = slots[at]) != gfcache_unbound))
        RETURN_ONE(env, value);
    } else {
      /* So the waits for the slots and for the table overlap. */
      __builtin_prefetch(slots);
      if (ecl_likely((at = gfc_peek_slot(cache, stamp)) & 1)
          && ecl_likely((value = LOCAL_SLOT(slots, at)) != gfcache_unbound)) {
        env->nvalues = 1;
        UNSHARED();
        return value;
      }
    }
  }
  return probing_reader_entry(n, x);
}

static cl_object
gfcache_writer_entry(cl_narg n, cl_object value, cl_object x)
{
  const cl_env_ptr env = QUICK_ENV;
  cl_object gf = env->function, *slots;
  cl_index stamp;
  size_t at;
  if (ecl_likely(n == 2 && ECL_INSTANCEP(x) && gfcache_load_slots(x, &slots, &stamp))) {
    const gfc_cache *cache = GF_CACHE(gf);
    if (OFTEN(gfc_peek_only_slot(cache, stamp, &at))) {
      if (gfcache_write_slot(x, slots, slots + at, value))
        RETURN_ONE(env, value);
    } else if (ecl_likely((at = gfc_peek_slot(cache, stamp)) & 1)
               && gfcache_write_slot(x, slots, &LOCAL_SLOT(slots, at), value)) {
      env->nvalues = 1;
      UNSHARED();
      return value;
    }
  }
  return probing_writer_entry(n, value, x);
}

void
gfcache_init_accessors(void)
{
  gfcache_accessor_entries[0] = HAS_QUICK_ENV ? AS_ENTRY(gfcache_reader_entry) : AS_ENTRY(probing_reader_entry);
  gfcache_accessor_entries[1] = HAS_QUICK_ENV ? AS_ENTRY(gfcache_writer_entry) : AS_ENTRY(probing_writer_entry);
}

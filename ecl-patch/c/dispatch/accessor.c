/* accessor.c - the entry points of functions that have only readers, or only writers
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Their caches hold a local slot's index. For a shared slot they hold the address of its name, and the
 * cell comes from the class's own cache: its value may lead to the class, which would then never die.
 */

#include "dispatch/dispatch.h"

static cl_object
fall_back(cl_object gf, cl_narg n, cl_narg expected, cl_object a, cl_object b)
{
  if (n != expected)
    FEwrong_num_arguments(gf);
  THIS_ENV->function = gf;
  return gfcache_dispatch_registers(n, a, b, 0, 0, 0);
}

/* The address of the slot that GF accesses in X, or null. */
ALWAYS_INLINE cl_object *
slot_address(cl_object gf, cl_object x, cl_object **slots)
{
  gfc_location location;
  cl_index stamp;
  if (!ECL_INSTANCEP(x) || !gfcache_load_slots(x, slots, &stamp) || !(location = gfc_slot_location(GF_CACHE(gf), stamp)))
    return NULL;
  return location & 1 ? *slots + location / 2 : gfcache_cached_cell(x, stamp, *(cl_object *)location);
}

static __attribute__((noinline)) cl_object
probing_reader_entry(cl_narg n, cl_object x)
{
  cl_object gf = THIS_ENV->function, value, *slots, *place;
  if (n == 1 && (place = slot_address(gf, x, &slots)) && (value = *place) != ECL_UNBOUND)
    RETURN_ONE(THIS_ENV, value);
  return fall_back(gf, n, 1, x, 0);
}

static __attribute__((noinline)) cl_object
probing_writer_entry(cl_narg n, cl_object value, cl_object x)
{
  cl_object gf = THIS_ENV->function, *slots, *place;
  if (n == 2 && (place = slot_address(gf, x, &slots)) && gfcache_write_slot(x, slots, place, value))
    RETURN_ONE(THIS_ENV, value);
  return fall_back(gf, n, 2, value, x);
}

/* The local slot at an odd LOCATION, in one addressing mode. */
#define LOCAL_SLOT(slots, location) (*(cl_object *)((char *)(slots) + ((location) - 1) * (sizeof(cl_object) / 2)))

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

cl_objectfn gfcache_accessor_entries[2];

void
gfcache_init_accessors(void)
{
  gfcache_accessor_entries[0] = HAS_QUICK_ENV ? AS_ENTRY(gfcache_reader_entry) : AS_ENTRY(probing_reader_entry);
  gfcache_accessor_entries[1] = HAS_QUICK_ENV ? AS_ENTRY(gfcache_writer_entry) : AS_ENTRY(probing_writer_entry);
}

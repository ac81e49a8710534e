/* placed.c - accessors among other methods
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/dispatch/dispatch.h"

/* A direct function that knows where instances with one stamp have its slot. */
struct placed_accessor {
  struct ecl_cclosure header;   /* its env is the slot's name */
  cl_index stamp, index;
};

static cl_object
placed_reader_entry(cl_narg n, cl_object x)
{
  const cl_env_ptr env = THIS_ENV;
  const struct placed_accessor *self = (void *)env->function;
  cl_object value, *slots;
  cl_index stamp;
  if (ecl_unlikely(n != 1))
    FEwrong_num_arguments(env->function);
  if (ecl_likely(gfcache_load_slots(x, &slots, &stamp) && stamp == self->stamp && (value = slots[self->index]) != gfcache_unbound))
    RETURN_ONE(env, value);
  return cl_slot_value(x, self->header.env);
}

static cl_object
placed_writer_entry(cl_narg n, cl_object value, cl_object x)
{
  const cl_env_ptr env = THIS_ENV;
  const struct placed_accessor *self = (void *)env->function;
  const cl_object name = self->header.env;
  cl_object *slots;
  cl_index stamp;
  if (ecl_unlikely(n != 2))
    FEwrong_num_arguments(env->function);
  if (ecl_likely(gfcache_load_slots(x, &slots, &stamp) && stamp == self->stamp
                 && gfcache_write_slot(x, slots, slots + self->index, value)))
    RETURN_ONE(env, value);
  return clos_slot_value_set(value, x, name);
}

/* What MISS should cache for DIRECT, whose last argument X is of CLASS. That is DIRECT itself, unless it
 * only accesses a local slot. Then the cache depends on the slot protocol, as an accessor's does. */
cl_object
gfcache_place_accessor(struct miss *miss, cl_object direct, bool writer, cl_object x, cl_object class,
                       const struct layout *layout)
{
  const cl_object *name = gfcache_accessed_slot(direct, writer);
  struct placed_accessor *placed;
  struct ecl_instance header;
  cl_object location;
  if (!name || !layout || !gfcache_is_cacheable(miss) || LOAD(x->instance.stamp) != layout->stamp
      || !ECL_FIXNUMP(location = gfcache_locate(miss, x, class, layout, *name, LOOK, &header)))
    return direct;
  placed = gfcache_make_closure(sizeof *placed, writer ? AS_ENTRY(placed_writer_entry) : AS_ENTRY(placed_reader_entry), *name);
  placed->stamp = layout->stamp;
  placed->index = ecl_fixnum(location);
  gfcache_charge_value(miss, sizeof *placed);
  return (cl_object)placed;
}

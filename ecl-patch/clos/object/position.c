/* position.c - reading and writing a slot by its position, as STANDARD-INSTANCE-ACCESS does
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/object/object.h"

static __attribute__((noinline)) struct position
position_in_migration(cl_object x)
{
  struct instance_view view;
  gfcache_view_instance(THIS_ENV, x, &view);
  return (struct position){view.header.slots, view.header.slotds, view.header.length};
}

/* X's slots at one moment, of which INDEX must be one. FUNCTION is for the error. */
ALWAYS_INLINE struct position
position_of(cl_object x, cl_fixnum index, cl_object function)
{
  struct position found;
  cl_index stamp;
  if (ecl_unlikely(!ECL_INSTANCEP(x)))
    FEwrong_type_nth_arg(function, 1, x, SYM(instance));
  found.slots = LOAD(x->instance.slots);
  stamp = LOAD(x->instance.stamp);
  found.slotds = LOAD(x->instance.slotds);
  found.length = LOAD(x->instance.length);
  if (ecl_unlikely(LOAD(x->instance.stamp) != stamp || LOAD(x->instance.slots) != found.slots
                   || (stamp == 0 && (LOAD(FLAGS(x)) & IS_MIGRATING))))
    found = position_in_migration(x);
  if (ecl_unlikely((cl_index)index >= found.length))
    FEtype_error_index(x, index);
  return found;
}

struct position
gfcache_position(cl_object x, cl_fixnum index, cl_object function)
{
  return position_of(x, index, function);
}

cl_object
ecl_instance_ref(cl_object x, cl_fixnum index)
{
  for (;;) {
    cl_object *const slots = position_of(x, index, SYM(instance_ref)).slots, value = LOAD(slots[index]);
    if (!gfcache_is_void(x, slots, value))
      return value;
  }
}

/* A switch has overtaken a write to the slot that had INDEX among SLOTDS. That may lie elsewhere now, or be gone. */
static __attribute__((noinline)) void
write_again(cl_object x, cl_object slotds, cl_fixnum index, cl_object value)
{
  DOLIST(tail, slotds)
    if (FIELD(ECL_CONS_CAR(tail), SLOTD_LOCATION) == ecl_make_fixnum(index)) {
      struct access access;
      do
        access = gfcache_standard_access(x, FIELD(ECL_CONS_CAR(tail), SLOTD_NAME), WRITE);
      while (access.place && !gfcache_write_slot_and_wake(x, access.slots, access.place, value));
    }
}

cl_object
ecl_instance_set(cl_object x, cl_fixnum index, cl_object value)
{
  const struct position found = position_of(x, index, SYM(instance_set));
  if (ecl_unlikely(!gfcache_write_slot(x, found.slots, found.slots + index, value)))
    write_again(x, found.slotds, index, value);
  return value;
}

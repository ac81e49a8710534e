/* instance.c - new instances and structures, and the end of their inline slots
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * INLINE SLOTS follow the header in its block. A pointer to them keeps that alive only from a stack, so the
 * collector sees no cycle in the header's own, and runs ordered finalizers. After a switch they
 * would keep their old values alive, so they are RETIRED: the next collection first makes them unbound.
 * Metaobjects have none, since misses read their slots with no check.
 */

#include "clos/object/object.h"

cl_object
gfcache_instantiate_apart(cl_object class, const struct layout *layout)
{
  const cl_index size = layout->size + !layout->size;
  cl_object *slots = gfcache_take_block(size * sizeof *slots), x;
  for (cl_index i = 0; i < size; i++)
    slots[i] = ECL_UNBOUND;
  x = gfcache_take_block(sizeof(struct ecl_instance));
  x->instance = gfcache_header(class, layout, slots);
  return x;
}

/* -- Structures -- */

ALWAYS_INLINE cl_object
new_structure(cl_object class, cl_index size)
{
  return gfcache_new_inline(class, &(struct layout){LOAD(class->instance.class_stamp), size, ECL_UNBOUND, false, false});
}

static __attribute__((noinline)) cl_object
make_large_structure(cl_object class, cl_index size)
{
  const cl_object frame = THIS_ENV->stack_frame;
  cl_object x;
  if (size >= ECL_SLOTS_LIMIT)
    FEerror("A structure cannot have ~D slots.", 1, ecl_make_fixnum(size));
  x = new_structure(class, size);
  for (cl_index i = 0; i < size; i++)
    FIELD(x, i) = ECL_STACK_FRAME_REF(frame, i + 1);
  RETURN_ONE(THIS_ENV, x);
}

cl_object
si_make_structure(cl_narg n, cl_object class, ...)
{
  va_list values;
  cl_object x;
  if (ecl_unlikely(n < 1))
    FEwrong_num_arguments(_ecl_intern("MAKE-STRUCTURE", cl_core.system_package));
  if (ecl_unlikely(n > ECL_C_ARGUMENTS_LIMIT))
    return make_large_structure(class, n - 1);
  x = new_structure(class, n - 1);
  va_start(values, class);
  for (cl_narg i = 0; i < n - 1; i++)
    INLINE_SLOTS(x)[i] = va_arg(values, cl_object);
  va_end(values);
  RETURN_ONE(THIS_ENV, x);
}

cl_object
gfcache_copy_structure(cl_object x)
{
  cl_object copy;
  if (!(LOAD(FLAGS(x)) & HAS_INLINE_SLOTS) || x->instance.slotds != ECL_UNBOUND)
    return si_copy_instance(x);
  copy = gfcache_new_inline(ECL_CLASS_OF(x), &(struct layout){x->instance.stamp, x->instance.length, ECL_UNBOUND, false, false});
  for (cl_index i = 0; i < copy->instance.length; i++)
    INLINE_SLOTS(copy)[i] = LOAD(FIELD(x, i));
  return copy;
}

/* -- Retiring -- */

/* Null if X has no inline slots. */
struct retirement *
gfcache_prepare_retirement(cl_object x)
{
  return LOAD(FLAGS(x)) & HAS_INLINE_SLOTS ? gfcache_allocate(sizeof(struct retirement)) : NULL;
}

/* X has just left its COUNT inline slots. */
void
gfcache_retire_slots(cl_object x, cl_index count, struct retirement *self)
{
  STORE(FLAGS(x), FLAGS(x) & ~HAS_INLINE_SLOTS);
  *self = (struct retirement){NULL, x, INLINE_SLOTS(x), count};
  gfcache_retire(self);
}

/* SI:ALLOCATE-RAW-INSTANCE is about to give X unbound slots. */
void
gfcache_discard_slots(cl_object x)
{
  struct retirement *retirement = gfcache_prepare_retirement(x);
  if (retirement)
    LOCKED_BEGIN(THIS_ENV) {
      gfcache_retire_slots(x, x->instance.length, retirement);
    } LOCKED_END;
}

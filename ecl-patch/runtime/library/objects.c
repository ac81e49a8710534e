/* objects.c - making closures, and the objects that compiled code keeps on the stack
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>
#include "runtime/library/library.h"
#include "gfcache-objects.h"

cl_object
ecl_make_cclosure_va(cl_objectfn entry, cl_object env, cl_object block, int narg)
{
  struct ecl_cclosure *closure;
  if (ecl_unlikely(narg < 0 || narg > ECL_C_ARGUMENTS_LIMIT))
    FEprogram_error("A closure cannot have ~D fixed arguments in C.", 1, ecl_make_fixnum(narg));
  closure = gfcache_take_block(sizeof *closure);
  *closure = (struct ecl_cclosure){.t = t_cclosure, .narg = narg, .env = env, .block = block, .entry = entry,
                                   .file = ECL_NIL, .file_position = ecl_make_fixnum(-1)};
  return (cl_object)closure;
}

/* The compiler has left room for the null character that ends a base string. */
cl_object
ecl_gfcache_stack_array(void *place, size_t bytes, cl_object element_type, cl_object length, cl_object fill_pointer)
{
  const cl_object x = gfcache_begin_vector(memset(place, 0, bytes), ecl_symbol_to_elttype(element_type), ecl_fixnum(length));
  for (cl_index i = 0; x->vector.elttype == ecl_aet_object && i < x->vector.dim; i++)
    x->vector.self.t[i] = ECL_NIL;
  if (!Null(fill_pointer))
    x->vector.flags = ECL_FLAG_HAS_FILL_POINTER;
  if (ECL_FIXNUMP(fill_pointer))
    x->vector.fillp = ecl_fixnum(fill_pointer);
  return x;
}

cl_object
ecl_gfcache_stack_vector(void *place, int count, ...)
{
  const cl_object x = gfcache_begin_vector(place, ecl_aet_object, count);
  va_list elements;
  va_start(elements, count);
  for (int i = 0; i < count; i++)
    x->vector.self.t[i] = va_arg(elements, cl_object);
  va_end(elements);
  return x;
}

cl_object
ecl_gfcache_exit(cl_narg count, ...)
{
  const cl_env_ptr env = THIS_ENV;
  const cl_object exit = env->function->cclosure.env;
  cl_object value;
  ecl_va_list args;
  ecl_va_start(args, count, count, 0);
  value = CONS(ECL_CONS_CDR(exit), cl_grab_rest_args(args));
  ecl_va_end(args);
  env->values[0] = value;
  env->nvalues = 1;
  cl_throw(ECL_CONS_CAR(exit));
  __builtin_unreachable();
}

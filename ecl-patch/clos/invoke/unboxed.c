/* unboxed.c - what the compiler and the tools ask about a method's unboxed entry point
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/invoke/invoke.h"
#include "gfcache-floats.h"

/* If METHOD has one, the kind of float that it is likely to return or T, and the bits of its pairs. */
cl_object
gfcache_lisp_unboxed_signature(cl_object method)
{
  const cl_env_ptr env = THIS_ENV;
  const struct ecl_gfcache_unboxed_function *self = (void *)gfcache_own_direct_function(method);
  if (self == NULL || self->header.any.m == 0)
    ecl_return2(env, ECL_NIL, ECL_NIL);
  ecl_return2(env, Null(self->result) ? ECL_T : ecl_make_keyword(self->result == _ECL_TAG_double ? "DOUBLE" : "FLOAT"),
              ecl_make_fixnum((unsigned char)self->header.any.padding));
}

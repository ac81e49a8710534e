/* floats.c - boxes, and arithmetic on pairs of any types
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/library/library.h"
#include "gfcache-floats.h"

_Static_assert(t_character == 2 && t_fixnum == 3, "the tags of floats and the arithmetic on fixnums know these");

cl_object
ecl_gfcache_box(cl_object object, double carried)
{
  return object == _ECL_TAG_double ? ecl_make_double_float(carried)
    : object == _ECL_TAG_float ? ecl_make_single_float(_ecl_float_of(object, carried)) : object;
}

/* Which of two NaNs wins is up to the C compiler that built ECL, so those go to its own function. */
#define IN(type, name, x, y)                                                                       \
  do {                                                                                             \
    const type first = x, second = y;                                                              \
    if (!__builtin_isunordered(first, second))                                                     \
      return (struct ecl_gfcache_pair){_ECL_TAG_##type, _ecl_carry_##type(_ecl_##name##_##type(first, second, 0))}; \
  } while (0)

#define OPERATION(name)                                                                            \
  struct ecl_gfcache_pair                                                                          \
  ecl_gfcache_##name(cl_object a, double a_carried, cl_object b, double b_carried)                 \
  {                                                                                                \
    if (_ecl_is_double(a) ? _ecl_fits_double(b) : ECL_FIXNUMP(a) && _ecl_is_double(b))             \
      IN(double, name, _ecl_as_double(a, a_carried), _ecl_as_double(b, b_carried));                \
    else if (_ecl_is_float(a) ? _ecl_fits_float(b) : ECL_FIXNUMP(a) && _ecl_is_float(b))           \
      IN(float, name, _ecl_as_float(a, a_carried), _ecl_as_float(b, b_carried));                   \
    return (struct ecl_gfcache_pair){ecl_##name(ecl_gfcache_box(a, a_carried), ecl_gfcache_box(b, b_carried)), 0}; \
  }

OPERATION(plus)
OPERATION(minus)
OPERATION(times)
OPERATION(divide)

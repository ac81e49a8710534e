/* key.c - keys for the objects that are not instances: their stamps, and the hashes of numbers
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <string.h>
#include "object/object.h"

_Static_assert(STREAM_KEYS + ecl_smm_sequence_output < BUILTIN_KEYS, "a stamp for each stream mode");

gfc_word gfcache_builtin_stamps[BUILTIN_KEYS];

/* By their bits, as a comparison traps on a signalling NaN. */
static bool
single_is_nan(float x)
{
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits << 1 > UINT32_C(0xFF) << 24;
}

static bool
double_is_nan(double x)
{
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits << 1 > UINT64_C(0x7FF) << 53;
}

/* For a boxed number. ECL hashes the parts of a generic complex one by one. */
bool
gfcache_has_nan(cl_object x)
{
  switch (x->d.t) {
  case t_singlefloat:
    return single_is_nan(ecl_single_float(x));
  case t_doublefloat:
    return double_is_nan(ecl_double_float(x));
  case t_longfloat:
    return isnan(ecl_long_float(x));
#ifdef ECL_COMPLEX_FLOAT
  case t_csfloat:
    return single_is_nan(__real__ ecl_csfloat(x)) || single_is_nan(__imag__ ecl_csfloat(x));
  case t_cdfloat:
    return double_is_nan(__real__ ecl_cdfloat(x)) || double_is_nan(__imag__ ecl_cdfloat(x));
  case t_clfloat:
    return isnan(__real__ ecl_clfloat(x)) || isnan(__imag__ ecl_clfloat(x));
#endif
  default:
    return false;
  }
}

/* Whether X can be EQL to an object at another address. */
bool
gfcache_is_boxed(cl_object x)
{
  if (ECL_IMMEDIATE(x))
    return false;
#ifdef ECL_SSE2
  if (x->d.t == t_sse_pack)
    return true;
#endif
  return ECL_NUMBER_TYPE_P(x->d.t);
}

void
gfcache_init_keys(void)
{
  for (int kind = 0; kind < BUILTIN_KEYS; kind++)
    gfcache_builtin_stamps[kind] = gfc_stamp_next();
}

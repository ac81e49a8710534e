/* words.c - what compiled code leaves to libecl of its integers and arrays
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/library/library.h"
#include "gfcache-words.h"

_Static_assert(sizeof(mp_limb_t) == 8 && MOST_POSITIVE_FIXNUM == INT64_MAX >> 2, "a wide integer is two limbs, and a fixnum has a tag of two bits");

#define MOST_WIDE ((_ecl_wide)(~(_ecl_unsigned_wide)0 >> 1))

static cl_object
box(_ecl_unsigned_wide magnitude, bool negative)
{
  const cl_object big = _ecl_big_register0();
  const mp_limb_t limbs[2] = {magnitude, magnitude >> 64};
  mpz_import(ecl_bignum(big), 2, -1, sizeof *limbs, 0, 0, limbs);
  if (negative)
    mpz_neg(ecl_bignum(big), ecl_bignum(big));
  return _ecl_big_register_normalize(big);
}

cl_object
ecl_gfcache_box_wide(_ecl_wide n)
{
  return _ECL_IS_SMALL(n) ? _ECL_FIXNUM(n) : box(n < 0 ? -(_ecl_unsigned_wide)n : (_ecl_unsigned_wide)n, n < 0);
}

cl_object
ecl_gfcache_box_unsigned_wide(_ecl_unsigned_wide n)
{
  return n <= MOST_POSITIVE_FIXNUM ? _ECL_FIXNUM(n) : box(n, false);
}

_ecl_unsigned_wide
ecl_gfcache_low_bits(cl_object bignum)
{
  const _ecl_unsigned_wide low = _ECL_WIDE(mpz_getlimbn(ecl_bignum(bignum), 1), mpz_getlimbn(ecl_bignum(bignum), 0));
  return mpz_sgn(ecl_bignum(bignum)) < 0 ? -low : low;
}

int
ecl_gfcache_is_bignum_in(cl_object x, _ecl_wide low, _ecl_wide high)
{
  _ecl_wide n;
  if (!ECL_BIGNUMP(x))
    return false;
  n = mpz_size(ecl_bignum(x)) <= 2 && mpz_getlimbn(ecl_bignum(x), 1) >> 63 == 0 ? (_ecl_wide)ecl_gfcache_low_bits(x)
    : mpz_sgn(ecl_bignum(x)) < 0 ? ~MOST_WIDE : MOST_WIDE;
  return low <= n && n <= high;
}

int
ecl_gfcache_order(cl_object x, cl_object y)
{
  if (gfcache_are_fixnums(x, y))
    return ecl_fixnum_greater(x, y) - ecl_fixnum_lower(x, y);
#ifdef ECL_IEEE_FP
  if (ecl_float_nan_p(x) || ecl_float_nan_p(y))
    return 2;
#endif
  {
    const int order = ecl_number_compare(x, y);
    return (order > 0) - (order < 0);
  }
}

cl_object
gfcache_round_fixnums(cl_fixnum x, cl_fixnum positive)
{
  const cl_env_ptr env = THIS_ENV;
  cl_fixnum quotient = x / positive - (x % positive < 0);
  const cl_fixnum twice = 2 * (x - quotient * positive);
  quotient += twice > positive || (twice == positive && quotient & 1);
  ecl_return2(env, _ECL_FIXNUM(quotient), _ECL_FIXNUM(x - quotient * positive));
}

int
ecl_gfcache_is_array(cl_object x, int element, int rank, int simple)
{
  return ECL_ARRAYP(x) && (element == _ecl_aet_string ? ECL_STRINGP(x) : element == _ecl_aet_any || x->array.elttype == element)
    && (rank < 0 || _ECL_HAS_RANK(x, rank)) && (!simple || _ECL_IS_SIMPLE(x));
}

static void
check_array(enum ecl_gfcache_access kind, cl_object array, int rank)
{
  cl_object dimensions = ECL_NIL;
  if (kind == _ecl_in_array && !ECL_ARRAYP(array))
    FEtype_error_array(array);
  if (kind == _ecl_in_string && !ECL_STRINGP(array))
    FEwrong_type_argument(ecl_make_symbol("STRING", "CL"), array);
  if (kind == _ecl_in_simple_vector && !ecl_gfcache_is_array(array, ecl_aet_object, 1, true))
    FEwrong_type_argument(ecl_make_symbol("SIMPLE-VECTOR", "CL"), array);
  if (kind != _ecl_in_dimensions || ecl_gfcache_is_array(array, _ecl_aet_any, rank, false))
    return;
  if (rank == 1)
    FEtype_error_vector(array);
  while (rank--)
    dimensions = CONS(ecl_make_symbol("*", "CL"), dimensions);
  FEwrong_type_argument(cl_list(3, ecl_make_symbol("ARRAY", "CL"), ecl_make_symbol("*", "CL"), dimensions), array);
}

void
ecl_gfcache_bad_access(enum ecl_gfcache_access kind, cl_object array, int count, ...)
{
  cl_object indices[ECL_ARRAY_RANK_LIMIT];
  va_list args;
  va_start(args, count);
  for (int i = 0; i < count; i++)
    indices[i] = va_arg(args, cl_object);
  va_end(args);
  for (int i = 0; i < count; i++)
    if (!ECL_FIXNUMP(indices[i]))
      FEwrong_type_argument(ecl_make_symbol("FIXNUM", "CL"), indices[i]);
  check_array(kind, array, count);
  for (int i = 0; i < count; i++) {
    const cl_index limit = count == 1 ? array->array.dim : array->array.dims[i];
    if ((cl_index)ecl_fixnum(indices[i]) >= limit)
      FEwrong_index(ECL_NIL, array, -1, indices[i], limit);
  }
  FEerror("Another thread adjusted the array ~S while this one was indexing it.", 1, array);
}

/* gfcache-words.h - integers, characters and data that compiled code handles without a call
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It is installed, and part of the format that gfcache-sites.h names. Each compiled file includes it.
 *
 * Invariants:
 * - It reads only ECL's own layouts of objects.
 * - Nothing here checks a type or an index unless it says so. The compiler has done that.
 * - What another thread may write is read anew each time, so a loop that waits for it ends.
 */

#ifndef GFCACHE_WORDS_H
#define GFCACHE_WORDS_H

#include "gfcache-sites.h"

#ifdef __cplusplus
extern "C" {
#endif

#define _ECL_SHARED(type, place) (*(type volatile *)&(place))

/* The address of a special variable's value. */
#ifdef ECL_THREADS
# define _ECL_BINDING(s) ecl_bds_ref_inl(cl_env_copy, s)
#else
# define _ECL_BINDING(s) (&(s)->symbol.value)
#endif

/* -- Integers -- */

__extension__ typedef __int128 _ecl_wide;
__extension__ typedef unsigned __int128 _ecl_unsigned_wide;

#define _ECL_WIDE(high, low) ((_ecl_unsigned_wide)(high) << 64 | (low))
#define _ECL_FIXNUM(n) ((cl_object)((cl_index)(n) << 2 | t_fixnum))
#define _ECL_CHARACTER(code) ((cl_object)((cl_index)(code) << 2 | t_character))

_ECL_SITE_API cl_object ecl_gfcache_box_wide(_ecl_wide n);
_ECL_SITE_API cl_object ecl_gfcache_box_unsigned_wide(_ecl_unsigned_wide n);
/* In two's complement. */
_ECL_SITE_API _ecl_unsigned_wide ecl_gfcache_low_bits(cl_object bignum) __attribute__((__pure__));
/* Whether any object X is a bignum from LOW to HIGH. The least and the greatest wide integer are no bounds. */
_ECL_SITE_API int ecl_gfcache_is_bignum_in(cl_object x, _ecl_wide low, _ecl_wide high) __attribute__((__pure__));

_ECL_SITE_INLINE _ecl_unsigned_wide
_ecl_low_bits(cl_object integer)
{
  return ecl_likely(ECL_FIXNUMP(integer)) ? (_ecl_unsigned_wide)ecl_fixnum(integer) : ecl_gfcache_low_bits(integer);
}

#define _ECL_IS_SMALL(n) ((cl_fixnum)((cl_index)(n) << 2) >> 2 == (n))

/* -- Characters, by their codes -- */

#define _ECL_IS_AMONG(c, first, count) ((cl_index)(c) - (first) < (count))
#define _ECL_OF_CHARACTER(name, ascii, other)                                  \
  _ECL_SITE_INLINE cl_fixnum _##name(cl_fixnum c) { return ecl_likely(c < 128) ? (ascii) : other; }

_ECL_OF_CHARACTER(ecl_char_upcase, c - 32 * _ECL_IS_AMONG(c, 'a', 26), ecl_char_upcase(c))
_ECL_OF_CHARACTER(ecl_char_downcase, c + 32 * _ECL_IS_AMONG(c, 'A', 26), ecl_char_downcase(c))
_ECL_OF_CHARACTER(ecl_upper_case_p, _ECL_IS_AMONG(c, 'A', 26), ecl_upper_case_p(c))
_ECL_OF_CHARACTER(ecl_lower_case_p, _ECL_IS_AMONG(c, 'a', 26), ecl_lower_case_p(c))
_ECL_OF_CHARACTER(ecl_both_case_p, _ECL_IS_AMONG(c | 32, 'a', 26), ecl_both_case_p(c))
_ECL_OF_CHARACTER(ecl_alpha_char_p, _ECL_IS_AMONG(c | 32, 'a', 26), ecl_alpha_char_p(c))
_ECL_OF_CHARACTER(ecl_alphanumericp, _ECL_IS_AMONG(c | 32, 'a', 26) || _ECL_IS_AMONG(c, '0', 10), ecl_alphanumericp(c))
_ECL_OF_CHARACTER(ecl_digit_weight, _ECL_IS_AMONG(c, '0', 10) ? c - '0' : -1, ecl_digitp(c, 10))

/* -- Functions -- */

#define _ECL_IS_FUNCTION(x) (!ECL_IMMEDIATE(x) && (((x)->d.t >= t_bytecodes && (x)->d.t <= t_cclosure) || ((x)->d.t == t_instance && (x)->instance.isgf)))

/* -- Arrays -- */

/* In place of an element's type: any, and either of a string's. */
#define _ecl_aet_any (-1)
#define _ecl_aet_string (-2)

#define _ECL_IS_SIMPLE(a) (!(a)->array.flags && Null(_ecl_car((a)->array.displaced)))
#define _ECL_HAS_RANK(a, n) ((n) == 1 ? (a)->d.t != t_array : (a)->d.t == t_array && (a)->array.rank == (n))

/* Whether any object X is such an array. A RANK of -1 is any. */
_ECL_SITE_API int ecl_gfcache_is_array(cl_object x, int element, int rank, int simple) __attribute__((__pure__));

/* Signals why the COUNT indices name no element of ARRAY, or why that is not the KIND which the access needs. */
enum ecl_gfcache_access { _ecl_in_dimensions, _ecl_in_array, _ecl_in_string, _ecl_in_simple_vector };
_ECL_SITE_API void ecl_gfcache_bad_access(enum ecl_gfcache_access kind, cl_object array, int count, ...) __attribute__((__noreturn__));

#define _ECL_BIT_PLACE(a, i) _ECL_SHARED(unsigned char, (a)->array.self.bit[((i) + (a)->array.offset) >> 3])
#define _ECL_BIT_SHIFT(a, i) (~((i) + (a)->array.offset) & 7)

_ECL_SITE_INLINE cl_fixnum
_ecl_bit(cl_object a, cl_index i)
{
  return _ECL_BIT_PLACE(a, i) >> _ECL_BIT_SHIFT(a, i) & 1;
}

_ECL_SITE_INLINE void
_ecl_set_bit(cl_object a, cl_index i, unsigned bit)
{
  const unsigned shift = _ECL_BIT_SHIFT(a, i);
  _ECL_BIT_PLACE(a, i) = (_ECL_BIT_PLACE(a, i) & ~(1u << shift)) | bit << shift;
}

_ECL_SITE_INLINE cl_fixnum
_ecl_string_code(cl_object a, cl_index i)
{
  return a->d.t == t_base_string ? _ECL_SHARED(ecl_base_char, a->base_string.self[i])
    : _ECL_SHARED(ecl_character, ((ecl_character *)a->array.self.t)[i]);
}

/* These two check the new element. */
_ECL_SITE_INLINE void
_ecl_set_string_code(cl_object a, cl_index i, cl_fixnum code)
{
  if (a->d.t != t_base_string)
    _ECL_SHARED(ecl_character, ((ecl_character *)a->array.self.t)[i]) = code;
  else if (ecl_likely(code < 256))
    _ECL_SHARED(ecl_base_char, a->base_string.self[i]) = code;
  else
    ecl_aset_unsafe(a, i, _ECL_CHARACTER(code));
}

_ECL_SITE_INLINE void
_ecl_set_element(cl_object a, cl_index i, cl_object value)
{
  if (a->array.elttype == ecl_aet_object)
    _ECL_SHARED(cl_object, a->array.self.t[i]) = value;
  else
    ecl_aset_unsafe(a, i, value);
}

_ECL_SITE_INLINE cl_object
_ecl_element(cl_object a, cl_index i)
{
  return a->array.elttype == ecl_aet_object ? _ECL_SHARED(cl_object, a->array.self.t[i]) : ecl_aref_unsafe(a, i);
}

#ifdef __cplusplus
}
#endif

#endif

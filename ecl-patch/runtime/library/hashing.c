/* hashing.c - the hashes of keys in EQL, EQUAL and EQUALP tables
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * SXHASH keeps ECL's own hash, since compiled files may hold its values.
 *
 * That stops at the second element of a list, and gives all structures one value. These look into PARTS conses, arrays
 * and structures, which also ends them on a circular key.
 */

#include <string.h>
#include "runtime/library/library.h"

#define PARTS 48

ALWAYS_INLINE uint64_t mix_in(uint64_t hash, uint64_t word) { return gfcache_mix(hash ^ word); }

/* Up to eight characters as one word, which is the same for both kinds of string. */
ALWAYS_INLINE uint64_t
pack_narrow(const ecl_base_char *characters, cl_index count)
{
  uint64_t word = 0;
#pragma GCC unroll 8
  for (cl_index i = 0; i < count; i++)
    word |= (uint64_t)characters[i] << 8 * i;
  return word;
}

ALWAYS_INLINE uint64_t
pack_wide(const ecl_character *characters, cl_index count)
{
  uint64_t word = 0;
  ecl_character all = 0;
#pragma GCC unroll 8
  for (cl_index i = 0; i < count; i++) {
    word |= (uint64_t)characters[i] << 8 * i;
    all |= characters[i];
  }
  for (cl_index i = 0; ecl_unlikely(all > 255) && i < count; i++)
    word = mix_in(word, characters[i]);
  return word;
}

/* The last eight may overlap those before. */
#define HASH_CHARACTERS(pack, characters) do {                                 \
    if (length < 8)                                                            \
      return mix_in(hash, pack(characters, length));                           \
    for (cl_index i = 0; i + 8 < length; i += 8)                               \
      hash = mix_in(hash, pack(characters + i, 8));                            \
    return mix_in(hash, pack(characters + length - 8, 8));                     \
  } while (0)

uint64_t
gfcache_hash_string(cl_object string)
{
  const cl_index length = string->vector.fillp;
  uint64_t hash = length * GOLDEN;
  if (IS_WIDE(string))
    HASH_CHARACTERS(pack_wide, WIDE(string));
  HASH_CHARACTERS(pack_narrow, NARROW(string));
}

static uint64_t
hash_bits(cl_object x)
{
  uint64_t hash = x->vector.fillp * GOLDEN;
  for (cl_index i = 0; i < x->vector.fillp; i += MOST_BITS)
    hash = mix_in(hash, gfcache_bits(x, i, LESSER(MOST_BITS, x->vector.fillp - i)));
  return hash;
}

uint64_t
gfcache_hash_boxed(cl_object x)
{
  uint64_t bits;
  if (x->d.t != t_doublefloat)
    return ecl_hash_eql(x);
  memcpy(&bits, &ecl_double_float(x), sizeof bits);
  /* All NaNs are EQL. */
  return bits << 1 > (uint64_t)0x7FF << 53 ? 0 : gfcache_mix(bits);
}

static uint64_t
hash_equal(cl_object x, int *parts)
{
  uint64_t hash = 0;
  for (; ECL_CONSP(x); x = ECL_CONS_CDR(x)) {
    const cl_object first = ECL_CONS_CAR(x);
    if (--*parts < 0)
      return hash;
    hash = mix_in(hash + 1, ECL_FIXNUMP(first) || ECL_SYMBOLP(first) ? (uint64_t)first : hash_equal(first, parts));
  }
  if (ECL_IMMEDIATE(x))
    return mix_in(hash, (uint64_t)x);
  switch (x->d.t) {
  case t_bitvector: return hash + hash_bits(x);
  case t_pathname: return hash + ecl_hash_equal(x);
  case t_foreign: return mix_in(hash, (uint64_t)x->foreign.data);
  default: return hash + (ECL_STRINGP(x) ? gfcache_hash_string(x) : gfcache_hash_eql(x));
  }
}

uint64_t
gfcache_hash_equal(cl_object x)
{
  return ECL_FIXNUMP(x) || ECL_SYMBOLP(x) || ECL_INSTANCEP(x) ? gfcache_hash_in_order(x) : hash_equal(x, &(int){PARTS});
}

/* Numbers that are = hash alike. X is no fixnum. */
static uint64_t
hash_by_value(cl_object x)
{
  const cl_object real = ECL_COMPLEXP(x) && !ecl_float_nan_p(cl_imagpart(x)) && ecl_zerop(cl_imagpart(x)) ? cl_realpart(x) : x;
  const long double value = floatp(real) && !ecl_float_nan_p(real) ? ecl_to_long_double(real) : 0.5;
  return value >= MOST_NEGATIVE_FIXNUM && value <= MOST_POSITIVE_FIXNUM && value == (cl_fixnum)value
    ? (uint64_t)ecl_make_fixnum((cl_fixnum)value) : ecl_hash_equalp(x);
}

static uint64_t hash_parts(cl_object x, int *parts, bool is_whole);

/* Like a fixnum's word, it is still to be mixed, and its lowest two bits may be dropped. */
ALWAYS_INLINE uint64_t
hash_equalp(cl_object x, int *parts, bool is_whole)
{
  return ECL_FIXNUMP(x) || Null(x) || x == OBJNULL ? (uint64_t)x : ECL_CHARACTERP(x) ? (uint64_t)gfcache_upcase(ECL_CHAR_CODE(x)) << 2
    : hash_parts(x, parts, is_whole);
}

/* A string hashes as any other vector of its characters does. Each element of a key that IS_WHOLE counts. */
static uint64_t
hash_elements(cl_object x, int *parts, bool is_whole)
{
  const cl_elttype type = gfcache_element_type(x);
  const cl_index length = x->d.t == t_array ? x->array.dim : x->vector.fillp;
  uint64_t hash = length;
  for (cl_index i = 0; i < length && (is_whole || i < 16 * PARTS); i++)
    hash = (hash << 23 | hash >> 41) * GOLDEN + hash_equalp(gfcache_element(x, type, i), is_whole ? &(int){PARTS / 4} : parts, false);
  return hash;
}

static uint64_t
hash_parts(cl_object x, int *parts, bool is_whole)
{
  uint64_t hash = 0;
  if (gfcache_is_number(x))
    return hash_by_value(x);
  if (--*parts < 0 || ECL_HASH_TABLE_P(x))
    return 0;
  if (ECL_CONSP(x)) {
    hash = hash_equalp(ECL_CONS_CAR(x), parts, false);
    return gfcache_mix(hash) + 3 * hash_equalp(ECL_CONS_CDR(x), parts, false);
  }
  if (ECL_ARRAYP(x))
    return hash_elements(x, parts, is_whole);
  if (!ECL_INSTANCEP(x) || Null(si_structurep(x)))
    return x->d.t == t_pathname || x->d.t == t_random ? ecl_hash_equal(x) : gfcache_is_boxed(x) ? gfcache_hash_boxed(x) : (uint64_t)x;
  for (cl_index i = 0; i < x->instance.length && i < PARTS; i++)
    hash = gfcache_mix(hash) + hash_equalp(x->instance.slots[i], parts, false);
  return hash;
}

uint64_t
gfcache_hash_equalp(cl_object x)
{
  return gfcache_hash_in_order((cl_object)(hash_equalp(x, &(int){PARTS}, true) | t_fixnum));
}

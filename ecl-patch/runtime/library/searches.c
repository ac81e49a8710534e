/* searches.c - finding and counting an element of a string, of octets or of bits
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each function has the arguments of the Lisp function that tries it first. It gives OBJNULL for whatever would call a
 * function of the user's, or signal.
 */

#include <string.h>
#include "runtime/library/library.h"

/* ITEM as it would lie in VECTOR, from START to END. */
struct search { cl_elttype type; cl_fixnum code; cl_index start, end; };

ALWAYS_INLINE bool
plan(struct search *self, cl_object item, cl_object vector, cl_object test, cl_object test_not, cl_object start, cl_object end, cl_object key)
{
  const enum test known = Null(test) ? TEST_EQL : gfcache_standard_test(test);
  if (!ECL_VECTORP(vector) || !Null(test_not) || !Null(key) || !ECL_FIXNUMP(start) || !(Null(end) || ECL_FIXNUMP(end)))
    return false;
  self->type = gfcache_element_type(vector);
  self->start = ecl_fixnum(start);
  self->end = Null(end) ? vector->vector.fillp : (cl_index)ecl_fixnum(end);
  self->code = ECL_CHARACTERP(item) ? ECL_CHAR_CODE(item) : ecl_fixnum(item);
  return self->end <= vector->vector.fillp && self->start <= self->end
    && (ECL_STRINGP(vector) ? ECL_CHARACTERP(item) && (known <= TEST_EQUAL || known == TEST_CHAR)
        : (self->type == ecl_aet_b8 || self->type == ecl_aet_bit) && ECL_FIXNUMP(item) && known <= TEST_EQUALP);
}

ALWAYS_INLINE cl_fixnum
code_at(cl_object vector, cl_elttype type, cl_index i)
{
  return type == ecl_aet_bit ? ecl_fixnum(gfcache_element(vector, type, i)) : IS_WIDE(vector) ? WIDE(vector)[i] : NARROW(vector)[i];
}

ALWAYS_INLINE cl_object
position_in(cl_object vector, struct search search, bool from_end)
{
  cl_index i = search.start;
  if (search.type == ecl_aet_bit && !from_end) {
    /* Over the words that have only the other bit. */
    const uint64_t other = search.code == 1 ? 0 : ((uint64_t)1 << MOST_BITS) - 1;
    for (; i + MOST_BITS <= search.end && gfcache_bits(vector, i, MOST_BITS) == other; i += MOST_BITS) {}
  }
  if (from_end) {
    for (i = search.end; i-- > search.start;)
      if (code_at(vector, search.type, i) == search.code)
        return ecl_make_fixnum(i);
  } else if (IS_WIDE(vector)) {
    for (const ecl_character *const wide = WIDE(vector); i < search.end; i++)
      if (wide[i] == search.code)
        return ecl_make_fixnum(i);
  } else if (search.type == ecl_aet_bit) {
    for (; i < search.end; i++)
      if (code_at(vector, ecl_aet_bit, i) == search.code)
        return ecl_make_fixnum(i);
  } else if ((cl_index)search.code < 256) {
    const ecl_base_char *const found = memchr(NARROW(vector) + i, search.code, search.end - i);
    return found ? ecl_make_fixnum(found - NARROW(vector)) : ECL_NIL;
  }
  return ECL_NIL;
}

cl_object
gfcache_position_of(cl_object item, cl_object vector, cl_object test, cl_object test_not, cl_object from_end, cl_object start, cl_object end,
                    cl_object key)
{
  struct search search;
  return plan(&search, item, vector, test, test_not, start, end, key) ? position_in(vector, search, !Null(from_end)) : OBJNULL;
}

cl_object
gfcache_find_item(cl_object item, cl_object vector, cl_object test, cl_object test_not, cl_object start, cl_object end, cl_object key)
{
  struct search search;
  return !plan(&search, item, vector, test, test_not, start, end, key) ? OBJNULL : Null(position_in(vector, search, false)) ? ECL_NIL : item;
}

cl_object
gfcache_count_items(cl_object item, cl_object vector, cl_object test, cl_object test_not, cl_object start, cl_object end, cl_object key)
{
  struct search search;
  cl_index count = 0;
  if (!plan(&search, item, vector, test, test_not, start, end, key))
    return OBJNULL;
  if (search.type == ecl_aet_bit) {
    count = gfcache_count_ones(vector, search.start, search.end);
    return ecl_make_fixnum(search.code == 1 ? count : search.code == 0 ? search.end - search.start - count : 0);
  }
  for (cl_index i = search.start; i < search.end; i++)
    count += code_at(vector, ecl_aet_b8, i) == search.code;
  return ecl_make_fixnum(count);
}

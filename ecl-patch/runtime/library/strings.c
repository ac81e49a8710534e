/* strings.c - comparing strings, changing their case, and reading and writing small integers
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>
#include "runtime/library/library.h"

ALWAYS_INLINE cl_index
count_same(cl_object x, bool is_x_wide, cl_index i, cl_object y, bool is_y_wide, cl_index j, cl_index count, bool by_case)
{
  cl_index n = 0;
  for (; n < count; n++) {
    const ecl_character a = is_x_wide ? WIDE(x)[i + n] : NARROW(x)[i + n], b = is_y_wide ? WIDE(y)[j + n] : NARROW(y)[j + n];
    if (a != b && (by_case || gfcache_upcase(a) != gfcache_upcase(b)))
      break;
  }
  return n;
}

/* How many of COUNT characters, from I in X and from J in Y, are the same before one differs. */
cl_index
gfcache_count_same(cl_object x, cl_index i, cl_object y, cl_index j, cl_index count, _Bool by_case)
{
  return IS_WIDE(x) ? (IS_WIDE(y) ? count_same(x, true, i, y, true, j, count, by_case) : count_same(x, true, i, y, false, j, count, by_case))
    : IS_WIDE(y) ? count_same(x, false, i, y, true, j, count, by_case) : count_same(x, false, i, y, false, j, count, by_case);
}

/* STRING= or STRING-EQUAL with no keyword, and EQUALP, for two strings. Keys that differ mostly do so at their ends. */
cl_object
gfcache_same_strings(cl_object x, cl_object y, _Bool by_case)
{
  const cl_index length = x->vector.fillp;
  if (length != y->vector.fillp || length == 0)
    return length == y->vector.fillp ? ECL_T : ECL_NIL;
  if (by_case && gfcache_character(x, length - 1) != gfcache_character(y, length - 1))
    return ECL_NIL;
  if (by_case && x->d.t == y->d.t)
    return memcmp(NARROW(x), NARROW(y), length * (IS_WIDE(x) ? sizeof(ecl_character) : 1)) == 0 ? ECL_T : ECL_NIL;
  return gfcache_count_same(x, 0, y, 0, length, by_case) == length ? ECL_T : ECL_NIL;
}

/* Changes the case of STRING from START on, as far as that is ASCII. Returns where it has stopped. */
cl_index
gfcache_change_case(cl_object string, cl_index start, cl_index end, _Bool is_upward)
{
  const unsigned first = is_upward ? 'a' : 'A';
  ecl_character *const wide = WIDE(string);
  ecl_base_char *const narrow = NARROW(string);
  if (IS_WIDE(string))
    for (; start < end && wide[start] < 128; start++)
      wide[start] ^= (wide[start] - first < 26) << 5;
  else
    for (; start < end && narrow[start] < 128; start++)
      narrow[start] ^= (narrow[start] - first < 26) << 5;
  return start;
}

/* A simple copy, or OBJNULL if the heap is full. */
cl_object
gfcache_try_to_copy_string(cl_object string)
{
  const size_t bytes = string->vector.fillp * (IS_WIDE(string) ? sizeof(ecl_character) : 1);
  struct ecl_vector *const copy = gfcache_try_to_allocate_atomic(sizeof *copy + bytes + 1);
  if (copy == NULL)
    return OBJNULL;
  gfcache_begin_vector(copy, gfcache_element_type(string), string->vector.fillp);
  memcpy(copy->self.bc, NARROW(string), bytes);
  copy->self.bc[bytes] = 0;
  return (cl_object)copy;
}

/* As ecl_parse_integer. OBJNULL also for what may be no fixnum, or has a digit beyond ASCII. */
cl_object
gfcache_parse_fixnum(cl_object string, cl_index start, cl_index end, cl_index *stop, unsigned radix)
{
  const ecl_character sign = ECL_STRINGP(string) && end <= string->vector.dim ? gfcache_character(string, start) : EOF;
  cl_index i = start += sign == '+' || sign == '-';
  cl_fixnum value = 0;
  if (sign == EOF)
    return OBJNULL;
  for (; i < end; i++) {
    const unsigned c = gfcache_character(string, i), digit = c - '0' < 10 ? c - '0' : (c | 32) - 'a' < 26 ? (c | 32) - 'a' + 10 : radix;
    if (c >= 128 || value >= MOST_POSITIVE_FIXNUM / 64)
      return OBJNULL;
    if (digit >= radix)
      break;
    value = value * radix + digit;
  }
  *stop = i;
  return i == start ? OBJNULL : ecl_make_fixnum(sign == '-' ? -value : value);
}

/* Writes N so that it ends at END, which has GFCACHE_MOST_DIGITS before it. Returns where it begins. */
char *
gfcache_digits(cl_fixnum n, unsigned base, char *end)
{
  cl_index left = n < 0 ? -(cl_index)n : (cl_index)n;
  do {
    /* The C compiler divides by a constant without a division. */
    const cl_index next = base == 10 ? left / 10 : left / base;
    *--end = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[left - next * base];
    left = next;
  } while (left > 0);
  if (n < 0)
    *--end = '-';
  return end;
}

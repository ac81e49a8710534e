/* bits.c - copying, filling, comparing and counting bits, many at a time
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * An array's first bit is the highest of its byte, less its offset. A displaced array can begin at any bit.
 */

#include <string.h>
#include "runtime/library/library.h"

uint64_t
gfcache_bits(cl_object x, cl_index start, unsigned count)
{
  const cl_index first = start + x->vector.offset, end = first + count;
  uint64_t word = 0;
  for (cl_index i = first / 8; i < (end + 7) / 8; i++)
    word = word << 8 | x->vector.self.bit[i];
  return word >> -end % 8 & (((uint64_t)1 << count) - 1);
}

/* COUNT bits from START on, which lie in one byte, become the lowest of BITS. */
static void
set_some(cl_object x, cl_index start, unsigned count, unsigned bits)
{
  const cl_index first = start + x->vector.offset;
  const unsigned shift = 8 - first % 8 - count, mask = ((1u << count) - 1) << shift;
  if (count > 0)
    x->vector.self.bit[first / 8] = (x->vector.self.bit[first / 8] & ~mask) | (bits << shift & mask);
}

/* How many of COUNT bits from START on come before the next whole byte. */
static unsigned
head_of(cl_object x, cl_index start, cl_index count)
{
  return LESSER(count, -(start + x->vector.offset) % 8);
}

ALWAYS_INLINE unsigned char *byte_at(cl_object x, cl_index i) { return x->vector.self.bit + (i + x->vector.offset) / 8; }

/* False, and nothing is done, if the two ranges share a byte. */
bool
gfcache_copy_bits(cl_object to, cl_index i, cl_object from, cl_index j, cl_index count)
{
  const unsigned head = head_of(to, i, count), tail = (count - head) % 8, shift = (j + head + from->vector.offset) % 8;
  const cl_index bytes = (count - head) / 8;
  unsigned char *const target = byte_at(to, i + head);
  const unsigned char *const source = byte_at(from, j + head);
  if (byte_at(to, i) <= byte_at(from, j + count) && byte_at(from, j) <= byte_at(to, i + count))
    return false;
  if (head > 0)
    set_some(to, i, head, gfcache_bits(from, j, head));
  if (shift == 0)
    memcpy(target, source, bytes);
  else
    for (cl_index k = 0; k < bytes; k++)
      target[k] = source[k] << shift | source[k + 1] >> (8 - shift);
  if (tail > 0)
    set_some(to, i + count - tail, tail, gfcache_bits(from, j + count - tail, tail));
  return true;
}

void
gfcache_fill_bits(cl_object x, cl_index start, cl_index end, int bit)
{
  const unsigned head = head_of(x, start, end - start), tail = (end - start - head) % 8;
  set_some(x, start, head, -bit);
  memset(byte_at(x, start + head), -bit, (end - start - head) / 8);
  set_some(x, end - tail, tail, -bit);
}

/* For two bit vectors of one length. */
_Bool
gfcache_same_bits(cl_object x, cl_object y)
{
  const cl_index length = x->vector.fillp, bytes = x->vector.offset == 0 && y->vector.offset == 0 ? length / 8 : 0;
  if (memcmp(x->vector.self.bit, y->vector.self.bit, bytes) != 0)
    return false;
  for (cl_index i = 8 * bytes; i < length; i += MOST_BITS)
    if (gfcache_bits(x, i, LESSER(MOST_BITS, length - i)) != gfcache_bits(y, i, LESSER(MOST_BITS, length - i)))
      return false;
  return true;
}

cl_index
gfcache_count_ones(cl_object x, cl_index start, cl_index end)
{
  cl_index count = 0;
  for (; start < end; start += MOST_BITS)
    count += __builtin_popcountll(gfcache_bits(x, start, LESSER(MOST_BITS, end - start)));
  return count;
}

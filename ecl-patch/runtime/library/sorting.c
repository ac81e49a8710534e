/* sorting.c - SORT, and STABLE-SORT of lists
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Programs see where elements of equal keys end up, also under a predicate such as <=. So these put each element where
 * ECL's own merge sort and quicksort do.
 */

#include "runtime/library/library.h"

/* In a longer range, the quicksort spares the scans that cannot find a lesser key. Otherwise n equal keys take n * n steps. */
#define SHORT 64

struct order { cl_env_ptr env; cl_object predicate, key; };

ALWAYS_INLINE cl_object
key_of(const struct order *order, cl_object x)
{
  return Null(order->key) ? x : gfcache_call_on_one(order->env, order->key, x);
}

ALWAYS_INLINE bool
precedes(const struct order *order, cl_object a, cl_object b)
{
  return !Null(gfcache_call(order->env, order->predicate, 2, a, b, 0, 0, 0));
}

/* Sorts the first COUNT conses of *LIST, and leaves the rest there. The user's functions may have cut it short. */
static cl_object
merge_sort(const struct order *order, cl_object *list, cl_index count)
{
  cl_object left = *list, right, merged, *end = &merged, left_key, right_key;
  if (count == 0 || !ECL_CONSP(left))
    return ECL_NIL;
  if (count == 1) {
    *list = ECL_CONS_CDR(left);
    ECL_RPLACD(left, ECL_NIL);
    return left;
  }
  left = merge_sort(order, list, count / 2);
  if (Null(right = merge_sort(order, list, count - count / 2)))
    return left;
  left_key = key_of(order, ECL_CONS_CAR(left));
  right_key = key_of(order, ECL_CONS_CAR(right));
  for (;;)
    if (precedes(order, left_key, right_key) || !precedes(order, right_key, left_key)) {
      end = &ECL_CONS_CDR(*end = left);
      if (!ECL_CONSP(left = *end))
        return *end = right, merged;
      left_key = key_of(order, ECL_CONS_CAR(left));
    } else {
      end = &ECL_CONS_CDR(*end = right);
      if (!ECL_CONSP(right = *end))
        return *end = left, merged;
      right_key = key_of(order, ECL_CONS_CAR(right));
    }
}

ALWAYS_INLINE void
swap(cl_object vector, cl_elttype type, cl_index i, cl_index j)
{
  const cl_object a = gfcache_element(vector, type, i), b = gfcache_element(vector, type, j);
  gfcache_set_element(vector, type, i, b);
  gfcache_set_element(vector, type, j, a);
}

/* Moves the keys that precede PIVOT before the others, but for the one at START. Returns the place of the last of them. */
static cl_fixnum
partition(const struct order *order, cl_object vector, cl_fixnum start, cl_fixnum last, cl_object pivot)
{
  const cl_elttype type = gfcache_element_type(vector);
  for (cl_fixnum i = start, j = last + 1;; swap(vector, type, i, j)) {
    do {
      if (--j <= i)
        return j;
    } while (!precedes(order, key_of(order, gfcache_element(vector, type, j)), pivot));
    do {
      if (++i >= j)
        return j;
    } while (precedes(order, key_of(order, gfcache_element(vector, type, i)), pivot));
  }
}

/* No key from START to LAST precedes FLOOR, which may be OBJNULL. */
static void
quicksort(const struct order *order, cl_object vector, cl_fixnum start, cl_fixnum last, cl_object floor)
{
  const cl_elttype type = gfcache_element_type(vector);
  while (start < last) {
    const cl_fixnum middle = start + (last - start) / 2;
    const cl_object pivot = key_of(order, gfcache_element(vector, type, middle));
    cl_fixnum place;
    swap(vector, type, middle, start);
    place = last - start > SHORT && floor != OBJNULL && !precedes(order, floor, pivot) ? start : partition(order, vector, start, last, pivot);
    swap(vector, type, start, place);
    if (place - start < last - place) {
      quicksort(order, vector, start, place - 1, floor);
      start = place + 1;
      floor = pivot;
    } else {
      quicksort(order, vector, place + 1, last, pivot);
      last = place - 1;
    }
  }
}

/* PREDICATE and KEY are functions. */
cl_object
gfcache_sort(cl_object sequence, cl_object predicate, cl_object key)
{
  const struct order order = {THIS_ENV, predicate, gfcache_standard_test(key) == TEST_IDENTITY ? ECL_NIL : key};
  if (ECL_LISTP(sequence))
    return merge_sort(&order, &sequence, ecl_length(sequence));
  if (!ECL_VECTORP(sequence))
    return OBJNULL;
  quicksort(&order, sequence, 0, (cl_fixnum)sequence->vector.fillp - 1, OBJNULL);
  return sequence;
}

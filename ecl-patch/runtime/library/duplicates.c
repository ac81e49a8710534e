/* duplicates.c - taking the duplicates out of a long list by a hash table, and not pair by pair
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/library/library.h"

/* Up to this length the pairs are quicker. */
#define SHORT 24

/* For a whole list and a test that tables have, and otherwise OBJNULL. If IN_PLACE, the result is made of its conses. */
cl_object
gfcache_without_duplicates(cl_object list, cl_object start, cl_object end, cl_object from_end, cl_object test, cl_object test_not,
                           cl_object key, cl_object in_place)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object table, keys = ECL_NIL, result = ECL_NIL, *next = &keys;
  if (start != ecl_make_fixnum(0) || !Null(end) || !Null(test_not) || ecl_length(list) <= SHORT
      || (table = gfcache_make_default_table(Null(test) ? SYM(eql) : test)) == OBJNULL)
    return OBJNULL;
  key = Null(key) ? key : si_coerce_to_function(key);
  /* The table maps each key to the cons that stays. */
  DOLIST(tail, list) {
    const cl_object x = Null(key) ? ECL_CONS_CAR(tail) : gfcache_call_on_one(env, key, ECL_CONS_CAR(tail));
    next = &ECL_CONS_CDR(*next = CONS(x, ECL_NIL));
    if (Null(from_end) || table->hash.get(x, table, OBJNULL) == OBJNULL)
      table->hash.set(x, table, tail);
  }
  next = &result;
  for (; ECL_CONSP(list) && ECL_CONSP(keys); list = ECL_CONS_CDR(list), keys = ECL_CONS_CDR(keys))
    /* A NaN may not be EQUALP to itself. */
    if (table->hash.get(ECL_CONS_CAR(keys), table, list) == list)
      next = &ECL_CONS_CDR(*next = Null(in_place) ? CONS(ECL_CONS_CAR(list), ECL_NIL) : list);
  *next = ECL_NIL;
  return result;
}

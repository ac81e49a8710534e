/* keywords.c - parsing keyword arguments
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * For COUNT KEYS, VALUES has each one's value, and then for each whether it was given.
 */

#include "runtime/library/library.h"
#include "gfcache-objects.h"

/* What is known of the keywords that the function does not take. */
struct others {
  cl_object first;              /* or OBJNULL */
  cl_object allowance;          /* the first value of :ALLOW-OTHER-KEYS, or OBJNULL */
};

/* With STORE, or the compiler would prepare for a long loop. */
ALWAYS_INLINE struct others
begin(int count, cl_object *values)
{
  for (int i = 0; i < count; i++)
    STORE(values[i], values[count + i] = ECL_NIL);
  return (struct others){OBJNULL, OBJNULL};
}

ALWAYS_INLINE void
take(struct others *others, cl_object key, cl_object value, int count, const cl_object *keys, cl_object *values)
{
  for (int i = 0; i < count; i++)
    if (keys[i] == key) {
      if (ecl_likely(Null(values[count + i]))) {
        values[i] = value;
        values[count + i] = ECL_T;
      }
      return;
    }
  if (ecl_unlikely(!ECL_SYMBOLP(key)))
    FEprogram_error("LAMBDA: Keyword expected, got ~S.", 1, key);
  if (key != SYM(allow_other_keys))
    others->first = others->first ? others->first : key;
  else if (others->allowance == OBJNULL)
    others->allowance = value;
}

static __attribute__((noinline)) void
check_allowance(struct others others, int count, const cl_object *keys, const cl_object *values)
{
  for (int i = 0; i < count && others.allowance == OBJNULL; i++)
    if (keys[i] == SYM(allow_other_keys))
      others.allowance = values[i];
  if (others.allowance == OBJNULL || Null(others.allowance))
    FEprogram_error("Unknown keyword ~S", 1, others.first);
}

ALWAYS_INLINE void
end(struct others others, bool is_odd, bool allows_others, int count, const cl_object *keys, const cl_object *values)
{
  if (ecl_unlikely(is_odd))
    FEprogram_error("Odd number of keys", 0);
  if (ecl_unlikely(others.first != OBJNULL) && !allows_others)
    check_allowance(others, count, keys, values);
}

static __attribute__((noinline)) void
parse_list(cl_object list, int count, const cl_object *keys, cl_object *values, bool allows_others)
{
  struct others others = begin(count, values);
  for (; !Null(list) && !Null(ECL_CONS_CDR(list)); list = ECL_CONS_CDR(ECL_CONS_CDR(list)))
    take(&others, ECL_CONS_CAR(list), ECL_CONS_CAR(ECL_CONS_CDR(list)), count, keys, values);
  end(others, !Null(list), allows_others, count, keys, values);
}

void
ecl_gfcache_find_keys(cl_object list, int count, const cl_object *keys, cl_object *values)
{
  parse_list(list, count, keys, values, true);
}

void
ecl_gfcache_parse_keys(cl_object list, int count, const cl_object *keys, cl_object *values)
{
  parse_list(list, count, keys, values, false);
}

static __attribute__((noinline)) void
parse_any(ecl_va_list args, int count, const cl_object *keys, cl_object *values, cl_object *rest, bool allows_others)
{
  cl_narg left = args[0].narg;
  struct others others;
  if (rest) {
    parse_list(*rest = cl_grab_rest_args(args), count, keys, values, allows_others);
    return;
  }
  OPEN_ARGUMENTS(arguments, args);
  for (others = begin(count, values); left > 1; left -= 2) {
    const cl_object key = gfcache_next_argument(&arguments);
    take(&others, key, gfcache_next_argument(&arguments), count, keys, values);
  }
  CLOSE_ARGUMENTS(arguments);
  end(others, left > 0, allows_others, count, keys, values);
}

/* With no call, and for a constant COUNT with no inner loop. False unless each keyword is the function's, and comes once. */
ALWAYS_INLINE bool
parse_plain(struct arguments *arguments, cl_narg left, int count, const cl_object *keys, cl_object *values)
{
#pragma GCC unroll 16
  for (int i = 0; i < 2 * count; i++)
    values[i] = ECL_NIL;
  for (; left > 1; left -= 2) {
    const cl_object key = gfcache_next_argument(arguments);
    cl_object *place = NULL;
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
      if (keys[i] == key) {
        place = values + i;
        break;
      }
    if (ecl_unlikely(place == NULL || !Null(place[count])))
      break;
    place[0] = gfcache_next_argument(arguments);
    place[count] = ECL_T;
  }
  return left == 0;
}

#define PARSER(known)                                                                                                    \
  static void                                                                                                            \
  parse_##known(ecl_va_list args, int count, const cl_object *keys, cl_object *values, cl_object *rest, bool allows_others) \
  {                                                                                                                      \
    OPEN_ARGUMENTS(arguments, args);                                                                                     \
    const bool is_plain = parse_plain(&arguments, args[0].narg, known, keys, values);                                    \
    CLOSE_ARGUMENTS(arguments);                                                                                          \
    (void)count, (void)rest;                                                                                             \
    if (ecl_unlikely(!is_plain))                                                                                         \
      parse_any(args, known, keys, values, NULL, allows_others);                                                         \
  }
PARSER(1) PARSER(2) PARSER(3) PARSER(4) PARSER(5) PARSER(6) PARSER(7) PARSER(8)

void
cl_parse_key(ecl_va_list args, int count, cl_object *keys, cl_object *values, cl_object *rest, ecls_bool allows_others)
{
  static __typeof__(parse_any) *const parsers[] = {parse_any, parse_1, parse_2, parse_3, parse_4, parse_5, parse_6, parse_7, parse_8};
  parsers[rest == NULL && (unsigned)count <= 8 ? count : 0](args, count, keys, values, rest, allows_others);
}

/* gfcache-library.h - what ECL's own Lisp uses of the library's fast paths
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It needs ECL's public headers alone, and is not installed. A function that takes and gives only objects gives OBJNULL
 * where it leaves the work to its caller.
 */

#ifndef GFCACHE_LIBRARY_H
#define GFCACHE_LIBRARY_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

cl_object gfcache_position_of(cl_object item, cl_object vector, cl_object test, cl_object test_not, cl_object from_end, cl_object start,
                              cl_object end, cl_object key);
cl_object gfcache_find_item(cl_object item, cl_object vector, cl_object test, cl_object test_not, cl_object start, cl_object end, cl_object key);
cl_object gfcache_count_items(cl_object item, cl_object vector, cl_object test, cl_object test_not, cl_object start, cl_object end, cl_object key);
cl_object gfcache_map(cl_object type, cl_object function, cl_object first, cl_object more);
cl_object gfcache_coerce_to_list(cl_object vector);
cl_object gfcache_fill_from(cl_object vector, cl_object sequence);
cl_object gfcache_sort(cl_object sequence, cl_object predicate, cl_object key);
cl_object gfcache_without_duplicates(cl_object list, cl_object start, cl_object end, cl_object from_end, cl_object test,
                                     cl_object test_not, cl_object key, cl_object in_place);
/* Does the first of FORMAT's DIRECTIVES, as far as they are plain, and returns the others. It moves *ARGUMENTS on. */
cl_object gfcache_obey_directives(cl_object directives, cl_object stream, cl_object all, cl_object *arguments);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#define GFCACHE_INLINE static inline __attribute__((always_inline))

/* -- Elements -- */

GFCACHE_INLINE cl_elttype
gfcache_element_type(cl_object array)
{
  return array->d.t == t_base_string ? ecl_aet_bc : array->d.t == t_bitvector ? ecl_aet_bit
#ifdef ECL_UNICODE
    : array->d.t == t_string ? ecl_aet_ch
#endif
    : (cl_elttype)array->vector.elttype;
}

/* These two check I, since a function of the user's may have adjusted the array. */
GFCACHE_INLINE cl_object
gfcache_element(cl_object array, cl_elttype type, cl_index i)
{
  if (ecl_unlikely(i >= array->vector.dim))
    return ecl_aref(array, i);
  return type == ecl_aet_object ? array->vector.self.t[i]
#ifdef ECL_UNICODE
    : type == ecl_aet_ch ? ECL_CODE_CHAR(array->vector.self.c[i])
#endif
    : type == ecl_aet_bc ? ECL_CODE_CHAR(array->vector.self.bc[i])
    : type == ecl_aet_b8 ? ecl_make_fixnum(array->vector.self.b8[i]) : ecl_aref_unsafe(array, i);
}

GFCACHE_INLINE void
gfcache_set_element(cl_object array, cl_elttype type, cl_index i, cl_object x)
{
  if (ecl_unlikely(i >= array->vector.dim))
    ecl_aset(array, i, x);
  else if (type == ecl_aet_object)
    array->vector.self.t[i] = x;
#ifdef ECL_UNICODE
  else if (type == ecl_aet_ch && ECL_CHARACTERP(x))
    array->vector.self.c[i] = ECL_CHAR_CODE(x);
#endif
  else if (type == ecl_aet_bc && ECL_CHARACTERP(x) && ECL_CHAR_CODE(x) < 256)
    array->vector.self.bc[i] = ECL_CHAR_CODE(x);
  else if (type == ecl_aet_b8 && ECL_FIXNUMP(x) && (cl_index)ecl_fixnum(x) < 256)
    array->vector.self.b8[i] = ecl_fixnum(x);
  else
    ecl_aset_unsafe(array, i, x);
}

/* The length of SEQUENCE. Unless START and END bound it, the function NAME signals. */
GFCACHE_INLINE cl_fixnum
gfcache_checked_length(cl_object name, cl_object sequence, cl_object start, cl_object end)
{
  const cl_index length = ECL_VECTORP(sequence) ? sequence->vector.fillp : (cl_index)ecl_length(sequence);
  const cl_index last = Null(end) ? length : (cl_index)ecl_fixnum(end);
  if (ecl_unlikely(!ECL_FIXNUMP(start) || !(Null(end) || ECL_FIXNUMP(end)) || last > length || (cl_index)ecl_fixnum(start) > last))
    si_sequence_start_end(name, sequence, start, end);
  return length;
}

/* -- Tests -- */

/* Most keys and predicates take just one argument, and need no entry point to count it. */
GFCACHE_INLINE cl_object
gfcache_call_on_one(cl_env_ptr env, cl_object function, cl_object x)
{
  env->function = function;
  return function->d.t == t_cfunfixed && function->cfunfixed.narg == 1
    ? ((cl_object (*)(cl_object))(void (*)(void))function->cfunfixed.entry_fixed)(x) : function->cfun.entry(1, x);
}

enum test { TEST_EQ, TEST_EQL, TEST_EQUAL, TEST_EQUALP, TEST_CHAR, TEST_IDENTITY, TEST_OTHER, TEST_BY_ITEM };

/* It goes by the C function, so whatever the name is bound to does not matter. */
GFCACHE_INLINE enum test
gfcache_standard_test(cl_object x)
{
  void (*function)(void);
  if (x == OBJNULL || ECL_IMMEDIATE(x) || x->d.t != t_cfunfixed)
    return x != OBJNULL && !ECL_IMMEDIATE(x) && x->d.t == t_cfun && x->cfun.entry == (cl_objectfn)cl_charE ? TEST_CHAR : TEST_OTHER;
  function = (void (*)(void))x->cfunfixed.entry_fixed;
  return function == (void (*)(void))cl_eq ? TEST_EQ : function == (void (*)(void))cl_eql ? TEST_EQL
    : function == (void (*)(void))cl_equal ? TEST_EQUAL : function == (void (*)(void))cl_equalp ? TEST_EQUALP
    : function == (void (*)(void))cl_identity ? TEST_IDENTITY : TEST_OTHER;
}

/* TEST is a function or NIL. For FIND-IF and its kin it is BY_ITEM, which calls the item on the element. */
GFCACHE_INLINE enum test
gfcache_kind_of_test(cl_object test, cl_object by_item)
{
  return Null(test) ? TEST_EQL : test == by_item ? TEST_BY_ITEM : gfcache_standard_test(test);
}

GFCACHE_INLINE int
gfcache_passes(cl_env_ptr env, cl_fixnum kind, cl_object test, cl_object a, cl_object b)
{
  if (kind == TEST_EQL)
    return a == b || (!ECL_IMMEDIATE(a) && !ECL_IMMEDIATE(b) && ecl_eql(a, b));
  if (kind == TEST_BY_ITEM)
    return gfcache_call_on_one(env, a, b) != ECL_NIL;
  if (kind == TEST_EQ || (kind == TEST_CHAR && ECL_CHARACTERP(a) && ECL_CHARACTERP(b)))
    return a == b;
  return kind == TEST_EQUAL ? ecl_equal(a, b) : (env->function = test)->cfun.entry(2, a, b) != ECL_NIL;
}

#endif

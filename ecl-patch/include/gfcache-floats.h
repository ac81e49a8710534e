/* gfcache-floats.h - floats that compiled code keeps without a box
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It is installed, and part of the format that gfcache-sites.h names. Each compiled file includes it.
 *
 * A PAIR is an object and a C double. If the object is one of the two TAGS, the value is the float that the
 * double carries. Otherwise it is the object, and the double means nothing.
 *
 * Invariants:
 * - A tag is never stored in the heap, and reaches no code but an unboxed entry point and its caller.
 * - An operation here gives the bits and the trap that ECL's own gives on boxes. No C compiler can fuse it,
 *   fold it, drop it or move it past a call.
 */

#ifndef GFCACHE_FLOATS_H
#define GFCACHE_FLOATS_H

#include "gfcache-sites.h"

#ifdef __cplusplus
extern "C" {
#endif

/* No call keeps a float in a register. If a slow path's call counted as likely as ECL's own hints make it,
 * a loop's floats would lie in memory. */
#if defined(__has_builtin)
# if __has_builtin(__builtin_expect_with_probability)
#  define _ECL_SURELY(test) __builtin_expect_with_probability(!!(test), 1, 0.999)
# endif
#endif
#ifndef _ECL_SURELY
# define _ECL_SURELY(test) ecl_likely(test)
#endif

/* They look like characters, so a test of the type reads no memory. */
#define _ECL_TAG_double ((cl_object)-2)
#define _ECL_TAG_float ((cl_object)-6)
#define _ECL_IS_TAG(x) (((cl_fixnum)(x) | 4) == -2)

/* Compiled code names the members, where the user's macros are in force. */
struct ecl_gfcache_pair {
  cl_object _ecl_object;
  double _ecl_carried;
};

/* The value of a pair, in a new box if need be. */
_ECL_SITE_API cl_object ecl_gfcache_box(cl_object object, double carried);

/* -- Arithmetic -- */

/* Elsewhere the processor may have no traps, and ECL tests its flags after each operation. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(ECL_GFCACHE_PORTABLE_FLOATS)
# define _ECL_PROCESSOR_TRAPS 1
# define _ECL_SETTLE(x) __asm__ __volatile__("" : "+x"(x))
# define _ECL_OPERATE(type, lisp, size, instruction, op, function, is_exact_zero)                  \
  type first = swap ? b : a;                                                                       \
  __asm__ __volatile__(instruction size " {%1, %0|%0, %1}" : "+x"(first) : "x"(swap ? a : b));              \
  return first;
#else
# define _ECL_PROCESSOR_TRAPS 0
# define _ECL_SETTLE(x) __asm__ __volatile__("" : "+r"(x))
# define _ECL_OPERATE(type, lisp, size, instruction, op, function, is_exact_zero)                  \
  const type result = _ecl_settle_##type(_ecl_settle_##type(a) op _ecl_settle_##type(b));          \
  return _ECL_SURELY(__builtin_isnormal(result) || (result == 0 && (is_exact_zero))) ? result      \
    : ecl_##lisp(function(ecl_make_##lisp(swap ? b : a), ecl_make_##lisp(swap ? a : b)));
#endif

/* An operation's SWAP. Of two NaNs, the processor takes the first. In ECL's C the second may win: OWN says so for
 * the operands' own types, and WIDENED for two of the operation's type. */
#define _ECL_SWAP(own, widened) (_ECL_PROCESSOR_TRAPS ? (own) : (own) != (widened))

#define _ECL_OPERATION(type, lisp, size, name, instruction, op, is_exact_zero)                     \
  _ECL_SITE_INLINE type _ecl_##name##_##type(type a, type b, int swap)                             \
  { _ECL_OPERATE(type, lisp, size, instruction, op, ecl_##name, is_exact_zero) }

/* For each C type of float:
 *   carry    the double for a pair. It only copies bits.
 *   settle   its argument, which is computed here and now
 *   is, of   whether a pair has such a float, and then that
 *   fits, as likewise, but a fixnum is converted */
#define _ECL_FLOATS(type, lisp, size, test)                                                        \
  union _ecl_carrier_##type { double carried; type number; };                                         \
  _ECL_SITE_INLINE double _ecl_carry_##type(type number)                                              \
  { union _ecl_carrier_##type both = {0}; both.number = number; return both.carried; }                   \
  _ECL_SITE_INLINE type _ecl_settle_##type(type number) { _ECL_SETTLE(number); return number; }             \
  _ECL_SITE_INLINE int _ecl_is_##type(cl_object x)                                                 \
  { return _ECL_SURELY(x == _ECL_TAG_##type || test(x)); }                                        \
  _ECL_SITE_INLINE type _ecl_##type##_of(cl_object x, double carried)                              \
  { union _ecl_carrier_##type both = {carried}; return ecl_likely(x == _ECL_TAG_##type) ? both.number : ecl_##lisp(x); } \
  _ECL_SITE_INLINE int _ecl_fits_##type(cl_object x) { return ECL_FIXNUMP(x) || _ecl_is_##type(x); } \
  _ECL_SITE_INLINE type _ecl_as_##type(cl_object x, double carried)                                \
  { return ECL_FIXNUMP(x) ? (type)ecl_fixnum(x) : _ecl_##type##_of(x, carried); }                  \
  _ECL_OPERATION(type, lisp, size, plus, "add", +, 1)                                              \
  _ECL_OPERATION(type, lisp, size, minus, "sub", -, 1)                                             \
  _ECL_OPERATION(type, lisp, size, times, "mul", *, a == 0 || b == 0)                              \
  _ECL_OPERATION(type, lisp, size, divide, "div", /, a == 0)

_ECL_FLOATS(double, double_float, "sd", ECL_DOUBLE_FLOAT_P)
_ECL_FLOATS(float, single_float, "ss", ECL_SINGLE_FLOAT_P)

/* On any two pairs. They box only for ECL's own function, if that has to compute. */
#define _ECL_PAIR_OPERATION(name) \
  _ECL_SITE_API struct ecl_gfcache_pair ecl_gfcache_##name(cl_object a, double a_carried, cl_object b, double b_carried);

_ECL_PAIR_OPERATION(plus)
_ECL_PAIR_OPERATION(minus)
_ECL_PAIR_OPERATION(times)
_ECL_PAIR_OPERATION(divide)

/* The same, but inline for fixnums. A fixnum is four times its value, plus 3. */
#define _ECL_FIXNUM_OPERATION(name, overflows, second)                                             \
  _ECL_SITE_INLINE int _ecl_##name##_fits(cl_object a, cl_object b, cl_fixnum *result)             \
  { return _ECL_SURELY(ECL_FIXNUMP(a)) && _ECL_SURELY(ECL_FIXNUMP(b)) && _ECL_SURELY(!overflows((cl_fixnum)a - 3, second, result)); } \
  _ECL_SITE_INLINE struct ecl_gfcache_pair _ecl_##name##_pairs(cl_object a, double a_carried, cl_object b, double b_carried) \
  {                                                                                                \
    cl_fixnum result;                                                                              \
    if (_ecl_##name##_fits(a, b, &result)) {                                                       \
      const struct ecl_gfcache_pair pair = {(cl_object)(result | 3), 0};                           \
      return pair;                                                                                 \
    }                                                                                              \
    return ecl_gfcache_##name(a, a_carried, b, b_carried);                                         \
  }

_ECL_FIXNUM_OPERATION(plus, __builtin_add_overflow, (cl_fixnum)b - 3)
_ECL_FIXNUM_OPERATION(minus, __builtin_sub_overflow, (cl_fixnum)b - 3)
_ECL_FIXNUM_OPERATION(times, __builtin_mul_overflow, ecl_fixnum(b))
#define _ecl_divide_pairs ecl_gfcache_divide

/* -- Unboxed entry points -- */

/* A method's direct function may have a second C entry point. That takes the thread's environment, the object of
 * each argument, and then the doubles up to the last argument that may be a pair. It returns a pair. With a tag,
 * it leaves the count of values unset.
 *
 * Two bytes of the header, which are 0 in any other function, have the count of its arguments and,
 * as bits, those that may be pairs. */
struct ecl_gfcache_unboxed_function {
  union {
    struct ecl_cfun any;
    struct ecl_cfunfixed fixed;
    struct ecl_cclosure closure;
  } header;
  void (*entry)(void);
  cl_object result;             /* the tag that it is likely to return, or else NIL */
};

#define ECL_MOST_UNBOXED_ARGUMENTS 8
#define _ECL_UNBOXED_ENTRY_POINT(function) (((const struct ecl_gfcache_unboxed_function *)(const void *)(function))->entry)

_ECL_SITE_INLINE int
_ecl_takes_pairs(cl_object function, int count, unsigned pairs)
{
  return ecl_likely(function->d.m == count && ((unsigned char)function->d.padding2 & pairs) == pairs);
}

/* A small method is inlined where its own file calls it, and finds that FUNCTION is the one which it keeps in PLACE. */
#define _ECL_SMALL_METHOD __inline__ __attribute__((__always_inline__))
#define _ECL_IS_METHOD(function, place) _ECL_SURELY((function) == (place))

/* A copy of the new compiled FUNCTION, with that ENTRY point. */
_ECL_SITE_API cl_object ecl_gfcache_with_raw_entry(cl_object function, void (*entry)(void), int count, unsigned pairs,
                                                   cl_object result);

/* Calls any FUNCTION on COUNT arguments, of which those among the bits PAIRS are pairs. */
_ECL_SITE_API struct ecl_gfcache_pair ecl_gfcache_call_on_pairs(cl_object function, int count, unsigned pairs,
                                                                const cl_object *objects, const double *carried);

/* What a call returns for a pair. */
_ECL_SITE_INLINE cl_object
_ecl_return_pair(cl_env_ptr env, struct ecl_gfcache_pair pair)
{
  if (!_ECL_IS_TAG(pair._ecl_object))
    return pair._ecl_object;
  pair._ecl_object = pair._ecl_object == _ECL_TAG_double ? ecl_make_double_float(pair._ecl_carried)
    : ecl_make_single_float(_ecl_float_of(_ECL_TAG_float, pair._ecl_carried));
  env->nvalues = 1;
  return pair._ecl_object;
}

/* A box on the stack, for a probe. That keeps no key. */
union ecl_gfcache_key {
  struct ecl_doublefloat wide;
  struct ecl_singlefloat narrow;
};

_ECL_SITE_INLINE cl_object
_ecl_key(union ecl_gfcache_key *place, cl_object x, double carried)
{
  if (x == _ECL_TAG_double) {
    place->wide.t = t_doublefloat;
    place->wide.DFVAL = carried;
  } else if (x == _ECL_TAG_float) {
    place->narrow.t = t_singlefloat;
    place->narrow.SFVAL = _ecl_float_of(x, carried);
  } else {
    return x;
  }
  /* It is read as another type. */
  __asm__ __volatile__("" : "=r"(x) : "0"(place) : "memory");
  return x;
}

#ifdef __cplusplus
}
#endif

#endif

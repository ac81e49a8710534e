/* pairs.c - what compiled code leaves to the runtime: boxes, arithmetic on unknown types, raw entries and their calls
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/site/raw.h"
#include <string.h>

_Static_assert(ECL_MOST_RAW_ARGUMENTS == 8, "their bits are one byte, and their doubles go in registers");
_Static_assert(t_character == 2 && t_fixnum == 3, "the marks and the arithmetic on fixnums know these tags");

cl_object
ecl_gfcache_box(cl_object object, double carried)
{
  return object == _ECL_MARK_double ? ecl_make_double_float(carried)
    : object == _ECL_MARK_float ? ecl_make_single_float(_ecl_float_of(object, carried)) : object;
}

/* Which of two NaNs wins is up to the C compiler that built ECL, so those go to its own function. */
#define IN(type, name, x, y)                                                                       \
  do {                                                                                             \
    const type first = x, second = y;                                                              \
    if (!__builtin_isunordered(first, second))                                                     \
      return (struct ecl_gfcache_pair){_ECL_MARK_##type, _ecl_carry_##type(_ecl_##name##_##type(first, second, 0))}; \
  } while (0)

#define OPERATION(name)                                                                            \
  struct ecl_gfcache_pair                                                                          \
  ecl_gfcache_##name(cl_object a, double a_carried, cl_object b, double b_carried)                 \
  {                                                                                                \
    if (_ecl_is_double(a) ? _ecl_fits_double(b) : ECL_FIXNUMP(a) && _ecl_is_double(b))             \
      IN(double, name, _ecl_as_double(a, a_carried), _ecl_as_double(b, b_carried));                \
    else if (_ecl_is_float(a) ? _ecl_fits_float(b) : ECL_FIXNUMP(a) && _ecl_is_float(b))           \
      IN(float, name, _ecl_as_float(a, a_carried), _ecl_as_float(b, b_carried));                   \
    return (struct ecl_gfcache_pair){ecl_##name(ecl_gfcache_box(a, a_carried), ecl_gfcache_box(b, b_carried)), 0}; \
  }

OPERATION(plus)
OPERATION(minus)
OPERATION(times)
OPERATION(divide)

cl_object
ecl_gfcache_with_raw_entry(cl_object function, void (*entry)(void), int count, unsigned pairs, cl_object result)
{
  struct ecl_gfcache_raw_function *self = gfcache_allocate(sizeof *self);
  memcpy(self, function, function->d.t == t_cfun ? sizeof self->header.any
         : function->d.t == t_cfunfixed ? sizeof self->header.fixed : sizeof self->header.closure);
  self->header.any.m = count;
  self->header.any.padding = pairs;
  self->entry = entry;
  self->result = result;
  return (cl_object)self;
}

/* What the cache of GF has for these arguments, or else GF. A site whose keys were guessed wrongly needs this.
 * The cache answers only if they are just its required ones. */
static __attribute__((noinline)) cl_object
direct_function(cl_object gf, int count, const cl_object *objects, const double *carried)
{
  union ecl_gfcache_key places[ECL_MOST_RAW_ARGUMENTS];
  gfc_word keys[ECL_MOST_RAW_ARGUMENTS], stamps[ECL_MOST_RAW_ARGUMENTS], function;
  if (!gfcache_is_generic(gf) || !Null(LOAD(GF_STATE(gf)->function)) || LOAD(GF_STATE(gf)->entry) == FEnot_funcallable_vararg)
    return gf;
  for (int i = 0; i < count; i++) {
    const cl_object key = _ecl_key(&places[i], objects[i], _ECL_IS_MARK(objects[i]) ? carried[i] : 0);
    keys[i] = (gfc_word)key;
    stamps[i] = gfcache_stamp_of(key);
  }
  function = gfc_dispatch(GF_CACHE(gf), keys, stamps, count);
  return function ? (cl_object)function : gf;
}

#define EIGHT(x) x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
#define EIGHT_OF(type) type, type, type, type, type, type, type, type

/* An entry reads no more of these than it has. */
static __attribute__((noinline)) struct ecl_gfcache_pair
call_raw_entry(cl_object function, int count, const cl_object *objects, const double *carried)
{
  typedef struct ecl_gfcache_pair widest(cl_env_ptr, EIGHT_OF(cl_object), EIGHT_OF(double));
  const cl_env_ptr env = THIS_ENV;
  cl_object x[ECL_MOST_RAW_ARGUMENTS] = {0};
  double raw[ECL_MOST_RAW_ARGUMENTS] = {0};
  for (int i = 0; i < count; i++)
    if (_ECL_IS_MARK(x[i] = objects[i])) {
      if (function->d.padding2 & 1 << i)
        raw[i] = carried[i];
      else
        x[i] = ecl_gfcache_box(x[i], carried[i]);
    }
  env->function = function;
  return ((widest *)_ECL_RAW_ENTRY(function))(env, EIGHT(x), EIGHT(raw));
}

struct ecl_gfcache_pair
ecl_gfcache_call_on_pairs(cl_object function, int count, unsigned pairs, const cl_object *objects, const double *carried)
{
  cl_object boxed[ECL_MOST_RAW_ARGUMENTS];
  if (ECL_INSTANCEP(function))
    function = direct_function(function, count, objects, carried);
  if (function->d.m == count)
    return call_raw_entry(function, count, objects, carried);
  for (int i = 0; pairs && i < count; i++)
    boxed[i] = pairs & 1 << i ? ecl_gfcache_box(objects[i], carried[i]) : objects[i];
  return (struct ecl_gfcache_pair){gfcache_call_on(THIS_ENV, function, count, pairs ? boxed : objects), 0};
}

/* If a direct function has a raw entry, the type that it is likely to return or T, and the bits of its pairs. */
static cl_object
raw_signature(cl_object function)
{
  const cl_env_ptr env = THIS_ENV;
  const struct ecl_gfcache_raw_function *self = (void *)function;
  if (ECL_IMMEDIATE(function) || self->header.any.m == 0)
    ecl_return2(env, ECL_NIL, ECL_NIL);
  ecl_return2(env, Null(self->result) ? ECL_T : ecl_make_keyword(self->result == _ECL_MARK_double ? "DOUBLE" : "FLOAT"),
              ecl_make_fixnum((unsigned char)self->header.any.padding));
}

void
gfcache_init_raw_entries(void)
{
  DEFINE("RAW-SIGNATURE", raw_signature, 1);
}

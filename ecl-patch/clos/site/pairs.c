/* pairs.c - unboxed entry points, and the calls of them that compiled code leaves to the runtime
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * An unboxed entry point belongs to a direct function, which never changes. So a caller that has the right function
 * has the right entry point, and nothing here can go stale.
 */

#include "clos/site/site.h"
#include "gfcache-floats.h"
#include <string.h>

_Static_assert(ECL_MOST_UNBOXED_ARGUMENTS == 8, "their bits are one byte, and their doubles go in registers");

cl_object
ecl_gfcache_with_raw_entry(cl_object function, void (*entry)(void), int count, unsigned pairs, cl_object result)
{
  struct ecl_gfcache_unboxed_function *self = gfcache_allocate(sizeof *self);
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
  union ecl_gfcache_key places[ECL_MOST_UNBOXED_ARGUMENTS];
  gfc_word keys[ECL_MOST_UNBOXED_ARGUMENTS], stamps[ECL_MOST_UNBOXED_ARGUMENTS], function;
  if (!gfcache_is_generic(gf) || !Null(LOAD(GF_STATE(gf)->function)) || LOAD(GF_STATE(gf)->entry) == FEnot_funcallable_vararg)
    return gf;
  for (int i = 0; i < count; i++) {
    const cl_object key = _ecl_key(&places[i], objects[i], _ECL_IS_TAG(objects[i]) ? carried[i] : 0);
    keys[i] = (gfc_word)key;
    stamps[i] = gfcache_stamp_of(key);
  }
  function = gfc_dispatch(GF_CACHE(gf), keys, stamps, count);
  return function ? (cl_object)function : gf;
}

#define EIGHT(x) x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
#define EIGHT_OF(type) type, type, type, type, type, type, type, type

/* An entry point reads no more of these than it has. */
static __attribute__((noinline)) struct ecl_gfcache_pair
call_unboxed(cl_object function, int count, const cl_object *objects, const double *carried)
{
  typedef struct ecl_gfcache_pair widest(cl_env_ptr, EIGHT_OF(cl_object), EIGHT_OF(double));
  const cl_env_ptr env = THIS_ENV;
  cl_object x[ECL_MOST_UNBOXED_ARGUMENTS] = {0};
  double numbers[ECL_MOST_UNBOXED_ARGUMENTS] = {0};
  for (int i = 0; i < count; i++)
    if (_ECL_IS_TAG(x[i] = objects[i])) {
      if (function->d.padding2 & 1 << i)
        numbers[i] = carried[i];
      else
        x[i] = ecl_gfcache_box(x[i], carried[i]);
    }
  env->function = function;
  return ((widest *)_ECL_UNBOXED_ENTRY_POINT(function))(env, EIGHT(x), EIGHT(numbers));
}

struct ecl_gfcache_pair
ecl_gfcache_call_on_pairs(cl_object function, int count, unsigned pairs, const cl_object *objects, const double *carried)
{
  cl_object boxed[ECL_MOST_UNBOXED_ARGUMENTS];
  ecl_cs_check(THIS_ENV, boxed);
  if (ECL_INSTANCEP(function))
    function = direct_function(function, count, objects, carried);
  if (function->d.m == count)
    return call_unboxed(function, count, objects, carried);
  for (int i = 0; pairs && i < count; i++)
    boxed[i] = pairs & 1 << i ? ecl_gfcache_box(objects[i], carried[i]) : objects[i];
  return (struct ecl_gfcache_pair){gfcache_call_on(THIS_ENV, function, count, pairs ? boxed : objects), 0};
}

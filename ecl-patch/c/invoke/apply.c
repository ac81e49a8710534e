/* apply.c - passing arguments on without the heap or the data stack
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Methods that wrap others mostly end in (APPLY #'CALL-NEXT-METHOD ... rest).
 */

#include "invoke/invoke.h"
#include "gfcache-sites.h"

#ifndef ECL_PTR_CONS
/* Such a cons has a header. */
# define ECL_PTR_CONS(cons) ((cons)->t = t_list, (cl_object)(cons))
#endif

#define MOST_SPREAD 11

cl_object
ecl_gfcache_list_arguments(ecl_va_list args, struct ecl_cons *place)
{
  const cl_narg count = args[0].narg;
  cl_object list = ECL_NIL, *end = &list;
  ecl_va_list copy;
  ecl_va_copy(copy, args);
  if (count > ECL_MOST_FLEETING_CONSES)
    list = cl_grab_rest_args(copy);
  else
    for (cl_narg i = 0; i < count; end = &place[i++].cdr) {
      place[i] = (struct ecl_cons){.car = ecl_va_arg(copy), .cdr = ECL_NIL};
      *end = ECL_PTR_CONS(place + i);
    }
  ecl_va_end(copy);
  return list;
}

/* APPLY, for a compiled FUNCTION and a few arguments: FIRST and then the REST, of which the last is a
 * list. Otherwise it returns false, and has read none. */
_Bool
gfcache_apply_directly(cl_env_ptr env, cl_object function, cl_object first, ecl_va_list rest, cl_object *value)
{
  cl_object x[MOST_SPREAD], last = first;
  cl_index n = 0;
  ecl_va_list copy;
  if (ECL_IMMEDIATE(function) || rest[0].narg > MOST_SPREAD
      || !(function->d.t == t_cclosure || function->d.t == t_cfun || function->d.t == t_cfunfixed
           || (function->d.t == t_instance && function->instance.isgf == ECL_STANDARD_DISPATCH)))
    return false;
  if (rest[0].narg > 0) {
    ecl_va_copy(copy, rest);
    for (; copy[0].narg > 0; last = ecl_va_arg(copy))
      x[n++] = last;
    ecl_va_end(copy);
  }
  for (; ECL_CONSP(last) && n < MOST_SPREAD; last = ECL_CONS_CDR(last))
    x[n++] = ECL_CONS_CAR(last);
  if (!Null(last))
    return false;
  env->function = function;
  /* The places beyond N are passed as they are, and never read. */
  __asm__("" : "+m"(x));
  *value = n <= REGISTERS ? function->cfun.entry(n, x[0], x[1], x[2], x[3], x[4])
    : function->cfun.entry(n, x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10]);
  return true;
}

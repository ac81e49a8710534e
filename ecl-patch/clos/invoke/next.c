/* next.c - method objects, as the next methods of a user's method function
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The MOP gives a method function a list of methods, and stock ECL a list of their functions.
 * So that code written for either works, a method can be called as its function can. It is no
 * function for FUNCTIONP or TYPEP.
 */

#include "clos/invoke/invoke.h"

/* METHOD-FUNCTION is itself a generic function, whose misses come here. */
static bool
is_system_method(cl_object x)
{
  const cl_object class = ECL_CLASS_OF(x);
  return class == gfcache_system_class(THE_STANDARD_METHOD)
    || class == gfcache_system_class(THE_OPTIMIZED_READER) || class == gfcache_system_class(THE_OPTIMIZED_WRITER)
    || class == gfcache_system_class(THE_STANDARD_READER) || class == gfcache_system_class(THE_STANDARD_WRITER);
}

bool
gfcache_is_method(cl_object x)
{
  return ECL_INSTANCEP(x) && (is_system_method(x) || gfcache_inherits(ECL_CLASS_OF(x), THE_METHOD));
}

/* Signals if X is no method. In its caller, that test would enlarge a frame of each call of bytecodes. */
cl_object
gfcache_apply_method(cl_narg count, cl_object x, cl_object *arguments)
{
  if (!gfcache_is_method(x))
    FEinvalid_function(x);
  return APPLY(count, x->instance.entry, arguments);
}

/* The function of X if it is a method, or else OTHERWISE. */
static cl_object
function_or(cl_object x, cl_object otherwise)
{
  return !ECL_INSTANCEP(x) ? otherwise : is_system_method(x) ? FIELD(x, METHOD_FUNCTION)
    : gfcache_is_method(x) ? _ecl_funcall2(SYM(method_function), x) : otherwise;
}

/* The function of a method. A method function stands for itself. */
cl_object
gfcache_function_of(cl_object x)
{
  return function_or(x, x);
}

/* NEXT_METHODS, with a new method for each function there, such as MAKE-METHOD leaves. */
cl_object
gfcache_as_methods(cl_object next_methods)
{
  DOLIST(tail, next_methods)
    if (!gfcache_is_method(ECL_CONS_CAR(tail))) {
      cl_object methods = cl_copy_list(next_methods);
      DOLIST(place, methods)
        if (!gfcache_is_method(ECL_CONS_CAR(place)))
          ECL_RPLACA(place, _ecl_funcall2(SYM(function_as_method), ECL_CONS_CAR(place)));
      return methods;
    }
  return next_methods;
}

/* The value of *NEXT-METHODS* for code that stock compiled, which calls the first on the rest.
 * Functions are quicker to call, but from a user's method function on they must be methods. */
cl_object
gfcache_as_stock_list(cl_object next_methods)
{
  cl_object function;
  if (ecl_endp(next_methods))
    return ECL_NIL;
  ecl_cs_check(THIS_ENV, function);
  function = gfcache_function_of(ECL_CONS_CAR(next_methods));
  return gfcache_is_adapter(function) ? CONS(function, gfcache_as_stock_list(ECL_CONS_CDR(next_methods)))
    : gfcache_as_methods(next_methods);
}

cl_object
FEnot_funcallable_fixed(void)
{
  const cl_object x = THIS_ENV->function;
  if (Null(cl_functionp(x)))
    FEinvalid_function(x);
  FEerror("Not a funcallable instance ~A.", 1, x);
}

/* The entry point of each instance that is not funcallable. */
cl_object
FEnot_funcallable_vararg(cl_narg n, ...)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object method = env->function, function = function_or(method, OBJNULL), arguments, next_methods;
  va_list rest;
  if (function == OBJNULL)
    return FEnot_funcallable_fixed();
  /* No method function is meant, so this is a call of something that is no function. */
  if (n != 2)
    FEinvalid_function(method);
  va_start(rest, n);
  arguments = va_arg(rest, cl_object);
  next_methods = va_arg(rest, cl_object);
  va_end(rest);
  if (!gfcache_is_adapter(function)) {
    if (ecl_t_of(arguments) == t_frame)
      arguments = gfcache_frame_to_list(arguments, 0);
    next_methods = gfcache_as_methods(next_methods);
  }
  return ecl_function_dispatch(env, function)(2, arguments, next_methods);
}

/* lists.c - lists of a function's arguments, in the heap or on the stack
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/library/library.h"
#include "gfcache-objects.h"

/* The next COUNT of ARGS, under one mask. Returns the place of the last CDR, which is NIL. */
ALWAYS_INLINE cl_object *
collect(cl_object *end, ecl_va_list args, cl_narg count)
{
  const struct thread *const thread = THIS_THREAD;
  const cl_env_ptr env = ENV_OF(thread);
  struct arguments arguments = gfcache_take_arguments(args, count);
  *end = ECL_NIL;
  ecl_disable_interrupts_env(env);
  while (count-- > 0) {
    struct ecl_cons *const cons = gfcache_pop_block(thread, sizeof *cons, false);
    *end = _ecl_fill_cons(cons, gfcache_next_argument(&arguments), ECL_NIL);
    end = &cons->cdr;
  }
  ecl_enable_interrupts_env(env);
  return end;
}

cl_object
cl_grab_rest_args(ecl_va_list args)
{
  cl_object list;
  collect(&list, args, args[0].narg);
  return list;
}

cl_object
cl_list(cl_narg count, ...)
{
  cl_object list;
  ecl_va_list args;
  ecl_va_start(args, count, count, 0);
  collect(&list, args, count);
  ecl_va_end(args);
  RETURN_ONE(THIS_ENV, list);
}

cl_object
ecl_gfcache_list_arguments(ecl_va_list args, struct ecl_cons *place)
{
  const cl_narg count = args[0].narg;
  cl_object list = ECL_NIL, *end = &list;
  struct arguments arguments;
  if (ecl_unlikely(count > ECL_MOST_STACK_CONSES))
    return cl_grab_rest_args(args);
  arguments = gfcache_take_arguments(args, count);
  for (cl_narg i = 0; i < count; end = &place[i++].cdr)
    *end = _ecl_fill_cons(place + i, gfcache_next_argument(&arguments), ECL_NIL);
  return list;
}

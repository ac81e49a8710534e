/* lists.c - lists of a function's arguments, in the heap or on the stack
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/library/library.h"
#include "gfcache-objects.h"

/* Under one mask. */
ALWAYS_INLINE cl_object
collect(const struct thread *thread, struct arguments *arguments, cl_narg count)
{
  const cl_env_ptr env = ENV_OF(thread);
  cl_object list = ECL_NIL, *end = &list;
  ecl_disable_interrupts_env(env);
  for (; count > 0; count--) {
    struct ecl_cons *const cons = gfcache_pop_block(thread, sizeof *cons, false);
    *end = _ecl_fill_cons(cons, gfcache_next_argument(arguments), ECL_NIL);
    end = &cons->cdr;
  }
  ecl_enable_interrupts_env(env);
  return list;
}

cl_object
cl_grab_rest_args(ecl_va_list args)
{
  OPEN_ARGUMENTS(arguments, args);
  const cl_object list = collect(THIS_THREAD, &arguments, args[0].narg);
  CLOSE_ARGUMENTS(arguments);
  args[0].narg = 0;
  return list;
}

cl_object
cl_list(cl_narg count, ...)
{
  const struct thread *const thread = THIS_THREAD;
  ecl_va_list args;
  ecl_va_start(args, count, count, 0);
  OPEN_ARGUMENTS(arguments, args);
  const cl_object list = collect(thread, &arguments, count);
  CLOSE_ARGUMENTS(arguments);
  ecl_va_end(args);
  RETURN_ONE(ENV_OF(thread), list);
}

cl_object
ecl_gfcache_list_arguments(ecl_va_list args, struct ecl_cons *place)
{
  return _ecl_stack_list(args, place);
}

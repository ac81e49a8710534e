/* debugger.c - what errors and the debugger see of a function that runs as bytecodes
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * In the history stack, the environment of such a function is its struct gfcache_locals.
 * That lies on the C stack, as a frame does, so Lisp never gets to hold either.
 */

#include "port/port.h"

static bool
is_frame(cl_object x)
{
  return x != OBJNULL && ecl_t_of(x) == t_frame;
}

/* The arguments in FRAME, without the frame that a method gets before its own. */
cl_object
gfcache_given_arguments(cl_object frame)
{
  return gfcache_frame_to_list(frame, frame->frame.size > 0 && is_frame(ECL_STACK_FRAME_REF(frame, 0)));
}

/* What SI:IHS-ENV gives. */
cl_object
gfcache_closure_of(cl_object lex_env)
{
  return is_frame(lex_env) ? ((struct gfcache_locals *)lex_env)->closure : lex_env;
}

/* The records of the local bindings in a frame of the history stack, newest first. */
static cl_object
local_records(cl_object index)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object records = ECL_NIL;
  for (ecl_ihs_ptr entry = env->ihs_stack.top; entry; entry = entry->next)
    if (entry->index == ecl_to_size(index) && is_frame(entry->lex_env))
      for (cl_index i = entry->lex_env->frame.base; i < entry->lex_env->frame.sp; i++)
        records = CONS(env->run_stack.org[i], records);
  RETURN_ONE(env, records);
}

void
gfcache_init_debugger(void)
{
  DEFINE("LOCAL-RECORDS", local_records, 1);
}

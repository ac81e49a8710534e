/* frame.c - arguments on ECL's data stack
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The loops copy with LOAD, or the compiler would call memcpy, which costs more than these few words.
 */

#include "runtime/thread/thread.h"

/* Opens FRAME on N arguments, and stores the FIRST, which came in registers. Returns its places, for
 * the caller to store the others, or null if ECL passed them all in a frame. */
cl_object *
gfcache_open_frame(cl_env_ptr env, cl_object frame, cl_narg n, const cl_object *first)
{
  cl_object *arguments;
  if (ecl_unlikely(n > ECL_C_ARGUMENTS_LIMIT)) {
    gfcache_copy_frame(frame, env->stack_frame, 0, 0);
    return NULL;
  }
  ecl_stack_frame_open(env, frame, n);
  arguments = ECL_STACK_FRAME_PTR(frame);
  for (cl_narg i = 0; i < n && i < REGISTERS; i++)
    arguments[i] = LOAD(first[i]);
  return arguments;
}

/* Opens COPY on the arguments of FRAME, with room before and after them. */
void
gfcache_copy_frame(cl_object copy, cl_object frame, cl_index before, cl_index after)
{
  cl_index size = frame->frame.size;
  cl_object *from, *to;
  ecl_stack_frame_open(frame->frame.env, copy, before + size + after);
  from = ECL_STACK_FRAME_PTR(frame);
  to = ECL_STACK_FRAME_PTR(copy) + before;
  for (cl_index i = 0; i < size; i++)
    to[i] = LOAD(from[i]);
}

cl_object
gfcache_frame_to_list(cl_object frame, cl_index start)
{
  cl_object list = ECL_NIL;
  for (cl_index i = frame->frame.size; i > start; i--)
    list = CONS(ECL_STACK_FRAME_REF(frame, i - 1), list);
  return list;
}

/* debugger.c - what an error shows of the arguments of a method that runs as bytecodes
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/invoke/invoke.h"

/* The arguments in FRAME, without the frame that a method gets before its own. That lies on the C
 * stack, so Lisp never gets to hold it. */
cl_object
gfcache_given_arguments(cl_object frame)
{
  const cl_object first = frame->frame.size > 0 ? ECL_STACK_FRAME_REF(frame, 0) : OBJNULL;
  return gfcache_frame_to_list(frame, first != OBJNULL && ecl_t_of(first) == t_frame);
}

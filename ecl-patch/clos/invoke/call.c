/* call.c - Lisp functions written in C
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/invoke/invoke.h"

/* A compiled closure in a block of BYTES, so that C fields can follow it. */
void *
gfcache_make_closure(size_t bytes, cl_objectfn entry, cl_object data)
{
  struct ecl_cclosure *closure = gfcache_allocate(bytes);
  *closure = (struct ecl_cclosure){.t = t_cclosure, .env = data, .block = ECL_NIL, .entry = entry,
                                   .file = ECL_NIL, .file_position = ecl_make_fixnum(-1)};
  return closure;
}

static cl_object
frame_function_entry(PARAMETERS, ...)
{
  const cl_env_ptr env = THIS_ENV;
  const struct frame_function *self = (void *)env->function;
  cl_object value;
  OPEN_FRAME(env, frame);
  value = self->run(env, self->header.env, frame);
  ecl_stack_frame_close(frame);
  return value;
}

cl_object
gfcache_make_frame_function(cl_object (*run)(cl_env_ptr, cl_object, cl_object), cl_object data)
{
  struct frame_function *self = gfcache_make_closure(sizeof *self, AS_ENTRY(frame_function_entry), data);
  self->run = run;
  return (cl_object)self;
}

/* The data of FUNCTION if it is a frame function made with RUN, or else OBJNULL. */
cl_object
gfcache_frame_function_data(cl_object function, cl_object (*run)(cl_env_ptr, cl_object, cl_object))
{
  const struct frame_function *self = (void *)function;
  return self->header.entry == AS_ENTRY(frame_function_entry) && self->run == run ? self->header.env : OBJNULL;
}

/* Applies a function object to a frame, which is not copied again for a frame function. */
cl_object
gfcache_apply(cl_env_ptr env, cl_object function, cl_object frame)
{
  const struct frame_function *self = (void *)function;
  if (self->header.entry == AS_ENTRY(frame_function_entry))
    return self->run(env, self->header.env, frame);
  return ecl_apply_from_stack_frame(frame, function);
}

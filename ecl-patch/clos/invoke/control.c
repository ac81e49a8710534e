/* control.c - the records that bind, jump, take several values or read the arguments
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/invoke/record.h"

/* Runs COUNT PARTS, and then has the thread's values again, of which FIRST is the first. */
cl_object
gfcache_run_keeping_values(struct scope *scope, cl_object first, const cl_object *parts, cl_index count)
{
  const cl_env_ptr env = scope->env;
  const cl_index n = env->nvalues;
  cl_object saved[n + 1];
  for (cl_index i = 1; i < n; i++)
    saved[i] = env->values[i];
  for (cl_index i = 0; i < count; i++)
    VALUE_OF(scope, parts[i]);
  for (cl_index i = 1; i < n; i++)
    env->values[i] = saved[i];
  env->nvalues = n;
  return env->values[0] = first;
}

static cl_object
run_catch(struct scope *scope, cl_object tag, cl_object body)
{
  const cl_env_ptr env = scope->env;
  cl_object value;
  ecl_frs_push(env, tag);
  value = __ecl_frs_push_result ? env->values[0] : run(scope, body);
  ecl_frs_pop(env);
  return value;
}

static cl_object
run_protected(struct scope *scope, const struct record *self)
{
  const cl_env_ptr env = scope->env;
  cl_object value, first;
  cl_index label, depth;
  ecl_frs_push(env, ECL_PROTECT_TAG);
  value = __ecl_frs_push_result ? OBJNULL : run(scope, self->parts[0]);
  /* As an index, since the clean-up may move the stack of frames. */
  depth = __ecl_frs_push_result ? DESTINATION(env) - FRAMES(env, org) : 0;
  ecl_frs_pop(env);
  label = scope->label;
  first = value ? value : env->nvalues ? env->values[0] : ECL_NIL;
  if (gfcache_run_keeping_values(scope, first, self->parts + 1, self->count - 1) == OBJNULL)
    return OBJNULL;
  if (__ecl_frs_push_result)
    ecl_unwind(env, FRAMES(env, org) + depth);
  scope->label = label;
  return value;
}

static cl_object
run_tagbody(struct scope *scope, const struct record *self)
{
  for (cl_index i = 0; i < self->count;)
    if (run(scope, self->parts[i++]) == OBJNULL && (i = scope->label - self->number) >= self->count)
      return OBJNULL;
  RETURN_ONE(scope->env, ECL_NIL);
}

static cl_object
run_spreading(struct scope *scope, const struct record *self)
{
  const cl_env_ptr env = scope->env;
  const cl_object function = VALUE_OF(scope, self->parts[0]);
  struct ecl_stack_frame storage;
  cl_object frame = ecl_stack_frame_open(env, (cl_object)&storage, 0), value = function;
  for (cl_index i = 1; i < self->count && (value = run(scope, self->parts[i])); i++) {
    env->values[0] = value;
    ecl_stack_frame_push_values(frame);
  }
  if (value)
    value = ecl_apply_from_stack_frame(frame, function);
  ecl_stack_frame_close(frame);
  return value;
}

static cl_index
count_arguments(const struct scope *s)
{
  return s->frame ? s->frame->frame.size : (cl_index)s->n;
}

static cl_object
argument(const struct scope *s, cl_index i)
{
  if (i >= count_arguments(s))
    FEwrong_num_arguments_anonym();
  return s->frame ? ECL_STACK_FRAME_REF(s->frame, i) : i == 0 ? s->a : i == 1 ? s->b : i == 2 ? s->c : i == 3 ? s->d : s->e;
}

cl_object
gfcache_evaluate_control(struct scope *scope, const struct record *self)
{
  const cl_env_ptr env = scope->env;
  cl_object first, value;
  cl_index bindings;
  switch (self->operator) {
  case ARGUMENT:
    RETURN_ONE(env, argument(scope, self->number));
  case ARGUMENTS_FROM:
    value = ECL_NIL;
    for (cl_index i = count_arguments(scope); i > self->number; i--)
      value = CONS(argument(scope, i - 1), value);
    RETURN_ONE(env, value);
  case PROTECT:
    return run_protected(scope, self);
  case TAGBODY:
    return run_tagbody(scope, self);
  case SPREAD:
    return run_spreading(scope, self);
  case BLOCK:
    value = run(scope, self->parts[0]);
    return value == OBJNULL && scope->label == self->number ? env->values[0] : value;
  default:
    first = VALUE_OF(scope, self->parts[0]);
  }
  switch (self->operator) {
  case GO:
    env->values[0] = first;
    scope->label = self->number;
    return OBJNULL;
  case BIND:
    ecl_bds_bind(env, self->header.env, first);
    value = run(scope, self->parts[1]);
    ecl_bds_unwind1(env);
    return value;
  case PROGV:
    bindings = ecl_progv(env, first, VALUE_OF(scope, self->parts[1]));
    value = run(scope, self->parts[2]);
    ecl_bds_unwind(env, bindings);
    return value;
  case CATCH:
    return run_catch(scope, first, self->parts[1]);
  case THROW:
    env->values[0] = VALUE_OF(scope, self->parts[1]);
    cl_throw(first);
    return OBJNULL;
  default:
    env->values[0] = first;
    for (cl_index i = 1; i < self->count; i++)
      scope->variables[((struct record *)self->parts[i])->number] = i <= env->nvalues ? env->values[i - 1] : ECL_NIL;
    return first;
  }
}

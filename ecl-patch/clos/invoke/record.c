/* record.c - effective methods as flat records of direct functions
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/invoke/record.h"

ALWAYS_INLINE cl_object
run_sequence(struct scope *scope, const struct record *self)
{
  cl_index i = 0;
  cl_object value;
  while (i < self->number)
    VALUE_OF(scope, self->parts[i++]);
  value = VALUE_OF(scope, self->parts[i++]);
  if (i == self->count)
    return value;
  if (ecl_unlikely(scope->env->nvalues != 1))
    return gfcache_run_keeping_values(scope, value, self->parts + i, self->count - i);
  while (i < self->count)
    VALUE_OF(scope, self->parts[i++]);
  RETURN_ONE(scope->env, value);
}

/* Calls a function on the values of at most MAX_TERMS parts, unless they are fixnums to add or multiply. */
#define MAX_TERMS 16
ALWAYS_INLINE cl_object
run_arithmetic(struct scope *scope, const struct record *self, bool times)
{
  cl_object values[MAX_TERMS];
  cl_fixnum result = times;
  bool exact = true;
  for (cl_index i = 0; i < self->count; i++) {
    cl_object x = values[i] = VALUE_OF(scope, self->parts[i]);
    exact &= ECL_FIXNUMP(x) & !(times ? __builtin_mul_overflow(result, ecl_fixnum(x), &result)
                                      : __builtin_add_overflow(result, ecl_fixnum(x), &result));
  }
  if (ecl_likely(exact && result >= MOST_NEGATIVE_FIXNUM && result <= MOST_POSITIVE_FIXNUM))
    RETURN_ONE(scope->env, ecl_make_fixnum(result));
  return gfcache_call_name(scope->env, self->header.env, self->count, values);
}

static __attribute__((noinline)) cl_object
run_function(struct scope *scope, const struct record *self)
{
  cl_object values[self->count + 1];
  for (cl_index i = 0; i < self->count; i++)
    values[i] = VALUE_OF(scope, self->parts[i]);
  return gfcache_call_name(scope->env, self->header.env, self->count, values);
}

/* The one part is the record that uses them. */
static __attribute__((noinline)) cl_object
run_with_variables(struct scope *scope, const struct record *self)
{
  cl_object variables[self->number];
  struct scope inner = *scope;
  inner.variables = variables;
  return gfcache_evaluate(&inner, (struct record *)self->parts[0]);
}

cl_object
gfcache_evaluate(struct scope *scope, const struct record *self)
{
  cl_index i = 0;
  cl_object value;
  switch (self->operator) {
  case SEQUENCE:
    return run_sequence(scope, self);
  case PLUS:
    return run_arithmetic(scope, self, false);
  case TIMES:
    return run_arithmetic(scope, self, true);
  case FUNCALL:
    return run_function(scope, self);
  case AND:
  case OR:
    for (; i + 1 < self->count; i++)
      if (Null(value = VALUE_OF(scope, self->parts[i])) == (self->operator == AND))
        RETURN_ONE(scope->env, value);
    return run(scope, self->parts[i]);
  case IF:
    return run(scope, self->parts[Null(VALUE_OF(scope, self->parts[0])) ? 2 : 1]);
  case LET:
    return run_with_variables(scope, self);
  case SETQ:
    value = VALUE_OF(scope, self->parts[0]);
    RETURN_ONE(scope->env, scope->variables[self->number] = value);
  case SYMBOL_VALUE:
    RETURN_ONE(scope->env, ecl_symbol_value(self->header.env));
  case SET:
    RETURN_ONE(scope->env, ecl_setq(scope->env, self->header.env, VALUE_OF(scope, self->parts[0])));
  case QUOTE:
  case VARIABLE:
    return run(scope, (cl_object)self);
  default:
    return gfcache_evaluate_control(scope, self);
  }
}

cl_object
gfcache_record_entry(PARAMETERS, ...)
{
  const cl_env_ptr env = THIS_ENV;
  const struct record *self = (void *)env->function;
  cl_object value;
  if (ecl_likely(n <= REGISTERS)) {
    /* The two commonest have copies here, which test for no frame. */
    if (self->operator == SEQUENCE)
      return run_sequence(&(struct scope){env, NULL, ARGUMENTS, NULL, 0}, self);
    if (self->operator == PLUS)
      return run_arithmetic(&(struct scope){env, NULL, ARGUMENTS, NULL, 0}, self, false);
    return gfcache_evaluate(&(struct scope){env, NULL, ARGUMENTS, NULL, 0}, self);
  }
  OPEN_FRAME(env, frame);
  value = gfcache_evaluate(&(struct scope){.env = env, .frame = frame}, self);
  ecl_stack_frame_close(frame);
  return value;
}

/* For a sequence with no record among its parts, as :BEFORE and :AFTER methods make. It needs no scope. */
static cl_object
flat_sequence_entry(PARAMETERS, ...)
{
  const cl_env_ptr env = THIS_ENV;
  const struct record *self = (void *)env->function;
  cl_index i = 0;
  cl_object value;
  if (ecl_unlikely(n > REGISTERS)) {
    OPEN_FRAME(env, frame);
    value = gfcache_evaluate(&(struct scope){.env = env, .frame = frame}, self);
    ecl_stack_frame_close(frame);
    return value;
  }
  do
    value = gfcache_call(env, self->parts[i], ARGUMENTS);
  while (i++ < self->number);
  if (i == self->count)
    return value;
  if (ecl_unlikely(env->nvalues != 1))
    return gfcache_run_keeping_values(&(struct scope){env, NULL, ARGUMENTS, NULL, 0}, value, self->parts + i, self->count - i);
  while (i < self->count)
    gfcache_call(env, self->parts[i++], ARGUMENTS);
  RETURN_ONE(env, value);
}

static cl_object names[NAMED_OPERATORS];

/* See OPERATORS. PARTS are direct functions. */
cl_object
gfcache_lisp_make_record(cl_object name, cl_object datum, cl_object parts)
{
  const cl_index count = ecl_length(parts);
  bool is_flat = true;
  struct record *self = gfcache_make_closure(sizeof *self + count * sizeof self->parts[0],
                                             AS_ENTRY(gfcache_record_entry), datum);
  while (names[self->operator] != name)
    if (++self->operator == NAMED_OPERATORS)
      FEerror("No record has the operator ~S.", 1, name);
  if (self->operator == FUNCALL && count <= MAX_TERMS)
    self->operator = datum == SYM(plus) ? PLUS : datum == SYM(times) ? TIMES : FUNCALL;
  self->number = ECL_FIXNUMP(datum) ? ecl_fixnum(datum) : 0;
  DOLIST(tail, parts) {
    self->parts[self->count++] = ECL_CONS_CAR(tail);
    is_flat &= ECL_CONS_CAR(tail)->cfun.entry != AS_ENTRY(gfcache_record_entry);
  }
  if (is_flat && self->operator == SEQUENCE)
    self->header.entry = AS_ENTRY(flat_sequence_entry);
  RETURN_ONE(THIS_ENV, (cl_object)self);
}

void
gfcache_init_records(void)
{
#define INTERN_OPERATOR(operator, name) names[operator] = gfcache_symbol(name);
  OPERATORS(INTERN_OPERATOR)
}

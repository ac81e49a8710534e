/* record.c - effective methods as flat records of direct functions
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A record is a direct function that calls its parts on its own arguments, and
 * combines their values as the Lisp operator of the same name would. A part may
 * be a record too, which is then run in place.
 */

#include "invoke/invoke.h"

enum operator { SEQUENCE, PLUS, TIMES, FUNCALL, AND, OR, IF, QUOTE, LET, SETQ, VARIABLE };

struct record {
  struct ecl_cclosure header;   /* its env is the constant of QUOTE, or the name of a function */
  enum operator operator;
  cl_index number;              /* SEQUENCE's main part, LET's count of variables, or one's index */
  cl_index count;
  cl_object parts[];
};

/* One call of a record. Its arguments are in FRAME, unless that is null. */
struct scope {
  cl_env_ptr env;
  cl_object frame;
  cl_narg n;
  cl_object a, b, c, d, e;
  cl_object *variables;
};

static cl_object record_entry(PARAMETERS, ...);
static cl_object evaluate(struct scope *scope, const struct record *self);

ALWAYS_INLINE cl_object
run(struct scope *s, cl_object part)
{
  if (part->cfun.entry == AS_ENTRY(record_entry)) {
    const struct record *record = (void *)part;
    if (record->operator == VARIABLE)
      RETURN_ONE(s->env, s->variables[record->number]);
    if (record->operator == QUOTE)
      RETURN_ONE(s->env, record->header.env);
    return evaluate(s, record);
  }
  if (ecl_unlikely(s->frame != NULL))
    return gfcache_apply(s->env, part, s->frame);
  return gfcache_call(s->env, part, s->n, s->a, s->b, s->c, s->d, s->e);
}

ALWAYS_INLINE cl_object
run_sequence(struct scope *scope, const struct record *self)
{
  const cl_env_ptr env = scope->env;
  cl_index i = 0, saved;
  cl_object value;
  do
    value = run(scope, self->parts[i]);
  while (i++ < self->number);
  if (i == self->count)
    return value;
  if (ecl_likely(env->nvalues == 1)) {
    for (; i < self->count; i++)
      run(scope, self->parts[i]);
    RETURN_ONE(env, value);
  }
  env->values[0] = value;
  saved = ecl_data_stack_push_values(env);
  for (; i < self->count; i++)
    run(scope, self->parts[i]);
  ecl_data_stack_pop_values(env, saved);
  return value;
}

static cl_object
apply_to_values(cl_env_ptr env, cl_object name, const cl_object *values, cl_index count)
{
  struct ecl_stack_frame storage;
  cl_object frame = ecl_stack_frame_open(env, (cl_object)&storage, count), value;
  for (cl_index i = 0; i < count; i++)
    ECL_STACK_FRAME_SET(frame, i, values[i]);
  value = ecl_apply_from_stack_frame(frame, name);
  ecl_stack_frame_close(frame);
  return value;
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
    cl_object x = values[i] = run(scope, self->parts[i]);
    exact &= ECL_FIXNUMP(x) & !(times ? __builtin_mul_overflow(result, ecl_fixnum(x), &result)
                                      : __builtin_add_overflow(result, ecl_fixnum(x), &result));
  }
  if (ecl_likely(exact && result >= MOST_NEGATIVE_FIXNUM && result <= MOST_POSITIVE_FIXNUM))
    RETURN_ONE(scope->env, ecl_make_fixnum(result));
  return apply_to_values(scope->env, self->header.env, values, self->count);
}

static __attribute__((noinline)) cl_object
run_function(struct scope *scope, const struct record *self)
{
  cl_object name = self->header.env, function, v[self->count + REGISTERS];
  for (cl_index i = 0; i < self->count; i++)
    v[i] = run(scope, self->parts[i]);
  if (self->count > REGISTERS || !gfcache_is_function_of(name, function = ECL_SYM_FUN(name)))
    return apply_to_values(scope->env, name, v, self->count);
  return gfcache_call(scope->env, function, self->count, v[0], v[1], v[2], v[3], v[4]);
}

/* The one part is the record that uses them. */
static __attribute__((noinline)) cl_object
run_with_variables(struct scope *scope, const struct record *self)
{
  cl_object variables[self->number];
  struct scope inner = *scope;
  inner.variables = variables;
  return evaluate(&inner, (struct record *)self->parts[0]);
}

static cl_object
evaluate(struct scope *scope, const struct record *self)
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
      if (Null(value = run(scope, self->parts[i])) == (self->operator == AND))
        RETURN_ONE(scope->env, value);
    return run(scope, self->parts[i]);
  case IF:
    return run(scope, self->parts[Null(run(scope, self->parts[0])) ? 2 : 1]);
  case LET:
    return run_with_variables(scope, self);
  case SETQ:
    value = run(scope, self->parts[0]);
    RETURN_ONE(scope->env, scope->variables[self->number] = value);
  default:
    return run(scope, (cl_object)self);
  }
}

static cl_object
record_entry(PARAMETERS, ...)
{
  const cl_env_ptr env = THIS_ENV;
  const struct record *self = (void *)env->function;
  cl_object value;
  if (ecl_likely(n <= REGISTERS)) {
    /* The two commonest have copies here, which test for no frame. */
    if (self->operator == SEQUENCE)
      return run_sequence(&(struct scope){env, NULL, ARGUMENTS, NULL}, self);
    if (self->operator == PLUS)
      return run_arithmetic(&(struct scope){env, NULL, ARGUMENTS, NULL}, self, false);
    return evaluate(&(struct scope){env, NULL, ARGUMENTS, NULL}, self);
  }
  OPEN_FRAME(env, frame);
  value = evaluate(&(struct scope){.env = env, .frame = frame}, self);
  ecl_stack_frame_close(frame);
  return value;
}

/* NAME is an operator's, with PROGN for SEQUENCE. DATUM is its number, its constant, or for FUNCALL
 * a function's name. PARTS are direct functions. */
static cl_object
make_record(cl_object name, cl_object datum, cl_object parts)
{
  cl_index count = ecl_length(parts);
  struct record *self = gfcache_make_closure(sizeof *self + count * sizeof self->parts[0],
                                             AS_ENTRY(record_entry), datum);
  self->operator = name == SYM(progn) ? SEQUENCE : name == SYM(and) ? AND : name == SYM(or) ? OR
    : name == SYM(if_) ? IF : name == SYM(quote) ? QUOTE
    : name == SYM(let) ? LET : name == SYM(setq) ? SETQ : name == SYM(variable) ? VARIABLE
    : count > MAX_TERMS ? FUNCALL : datum == SYM(plus) ? PLUS : datum == SYM(times) ? TIMES : FUNCALL;
  self->number = ECL_FIXNUMP(datum) ? ecl_fixnum(datum) : 0;
  DOLIST(tail, parts)
    self->parts[self->count++] = ECL_CONS_CAR(tail);
  RETURN_ONE(THIS_ENV, (cl_object)self);
}

void
gfcache_init_records(void)
{
  DEFINE("MAKE-RECORD", make_record, 3);
}

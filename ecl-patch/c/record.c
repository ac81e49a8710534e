/* record.c - effective methods as flat records of direct functions
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A record is a direct function that calls its parts on its own arguments, and
 * combines their values as the Lisp operator of the same name would.
 */

#include "glue.h"

#define MAX_ADDENDS 16

enum operator { SEQUENCE, AND, OR, IF, QUOTE, FUNCALL, PLUS };

struct record {
  struct ecl_cclosure header;   /* its env is the constant of QUOTE, or the function name of FUNCALL */
  enum operator operator;
  cl_index main;                /* the part whose values a SEQUENCE returns */
  cl_index count;
  cl_object parts[];
};

#define RUN(i) (frame ? gfcache_apply(env, self->parts[i], frame) : gfcache_call(env, self->parts[i], ARGUMENTS))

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

/* The arguments are in FRAME, unless that is null. */
ALWAYS_INLINE cl_object
run(cl_env_ptr env, const struct record *self, enum operator operator, cl_object frame, PARAMETERS)
{
  const cl_index count = self->count;
  cl_index i = 0;
  cl_object value;
  switch (operator) {
  case SEQUENCE:
    for (; i < self->main; i++)
      RUN(i);
    value = RUN(i);
    if (++i == count)
      return value;
    if (ecl_likely(env->nvalues == 1)) {
      for (; i < count; i++)
        RUN(i);
      env->nvalues = 1;
    } else {
      cl_index saved;
      env->values[0] = value;
      saved = ecl_data_stack_push_values(env);
      for (; i < count; i++)
        RUN(i);
      ecl_data_stack_pop_values(env, saved);
    }
    return value;
  case AND:
  case OR:
    for (; i + 1 < count; i++)
      if (Null(value = RUN(i)) == (operator == AND))
        ecl_return1(env, value);
    return RUN(i);
  case IF:
    i = Null(RUN(0)) ? 2 : 1;
    return RUN(i);
  case QUOTE:
    ecl_return1(env, self->header.env);
  case PLUS: {
    cl_object values[MAX_ADDENDS];
    __int128 sum = 0;
    bool fixnums = true;
    for (; i < count; i++) {
      values[i] = value = RUN(i);
      fixnums &= ECL_FIXNUMP(value);
      sum += ecl_fixnum(value);
    }
    if (ecl_likely(fixnums && sum >= MOST_NEGATIVE_FIXNUM && sum <= MOST_POSITIVE_FIXNUM))
      ecl_return1(env, ecl_make_fixnum((cl_fixnum)sum));
    return apply_to_values(env, self->header.env, values, count);
  }
  default: {
    cl_object values[count + 1];
    for (; i < count; i++)
      values[i] = RUN(i);
    return apply_to_values(env, self->header.env, values, count);
  }
  }
}

static cl_object
run_on_frame(cl_env_ptr env, cl_object self, cl_object frame)
{
  const struct record *record = (void *)self;
  return run(env, record, record->operator, frame, 0, 0, 0, 0, 0, 0);
}

#define RECORD_ENTRY(name, operator)                                           \
  static cl_object                                                             \
  name(PARAMETERS, ...)                                                        \
  {                                                                            \
    const cl_env_ptr env = THIS_ENV;                                           \
    const struct record *self = (void *)env->function;                         \
    cl_object value;                                                           \
    if (ecl_likely(n <= REGISTERS))                                            \
      return run(env, self, operator, NULL, ARGUMENTS);                        \
    OPEN_FRAME(env, frame);                                                    \
    value = run_on_frame(env, (cl_object)self, frame);                         \
    ecl_stack_frame_close(frame);                                              \
    return value;                                                              \
  }

RECORD_ENTRY(sequence_entry, SEQUENCE)
RECORD_ENTRY(plus_entry, PLUS)
RECORD_ENTRY(record_entry, self->operator)

/* NAME is AND, OR or IF; PROGN, with the index of the main part as DATUM; QUOTE, with
 * its constant; or FUNCALL, with a function name. PARTS are direct functions. */
static cl_object
make_record(cl_object name, cl_object datum, cl_object parts)
{
  cl_index count = ecl_length(parts);
  enum operator operator = name == SYM(progn) ? SEQUENCE : name == SYM(and) ? AND : name == SYM(or) ? OR
    : name == SYM(if_) ? IF : name == SYM(quote) ? QUOTE
    : datum == SYM(plus) && count <= MAX_ADDENDS ? PLUS : FUNCALL;
  cl_objectfn entry = operator == SEQUENCE ? AS_ENTRY(sequence_entry)
    : operator == PLUS ? AS_ENTRY(plus_entry) : AS_ENTRY(record_entry);
  struct record *self = gfcache_make_closure(sizeof *self + count * sizeof self->parts[0], entry, datum);
  self->operator = operator;
  self->main = operator == SEQUENCE ? ecl_to_size(datum) : 0;
  DOLIST(tail, parts)
    self->parts[self->count++] = ECL_CONS_CAR(tail);
  ecl_return1(THIS_ENV, (cl_object)self);
}

void
gfcache_init_records(void)
{
  DEFINE("MAKE-RECORD", make_record, 3);
}

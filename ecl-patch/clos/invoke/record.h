/* record.h - what record.c and control.c share
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A record is a direct function that calls its parts on its own arguments, and combines their values
 * as a Lisp operator would. A part may be a record too, which is then run in place.
 *
 * No closure can hold a block or a tag, so a jump to one needs no frame: each part on its way
 * returns null, and the scope says where it goes. A block's values wait among the thread's.
 */

#include "clos/invoke/invoke.h"

#pragma GCC visibility push(hidden)

/* The name that MAKE-RECORD takes, and then the record's datum and its parts. */
#define OPERATORS(X)                                                                      \
  X(SEQUENCE, "PROGN")          /* which part gives the values; all parts */              \
  X(FUNCALL, "FUNCALL")         /* a function's name; its arguments */                    \
  X(AND, "AND") X(OR, "OR") X(IF, "IF")                                                   \
  X(QUOTE, "QUOTE")             /* the constant */                                        \
  X(LET, "LET")                 /* how many variables; the body */                        \
  X(VARIABLE, "VARIABLE")       /* its index */                                           \
  X(SETQ, "SETQ")               /* likewise; the value */                                 \
  X(SYMBOL_VALUE, "SYMBOL-VALUE") /* the symbol */                                        \
  X(SET, "SET")                 /* likewise; the value */                                 \
  X(BIND, "SPECIAL")            /* likewise; the value, the body */                       \
  X(PROGV, "PROGV") X(CATCH, "CATCH") X(THROW, "THROW") X(PROTECT, "UNWIND-PROTECT")      \
  X(BLOCK, "BLOCK")             /* its label; the body */                                 \
  X(TAGBODY, "TAGBODY")         /* the first of its labels; the statements of each */     \
  X(GO, "GO")                   /* a label; the values */                                 \
  X(RECEIVE, "MULTIPLE-VALUE-SETQ") /* none; the values, and each variable */             \
  X(ARGUMENT, "NTH-ARGUMENT")   /* its index */                                           \
  X(ARGUMENTS_FROM, "ARGUMENTS-FROM") /* likewise, for a list of those from there on */   \
  X(SPREAD, "MULTIPLE-VALUE-CALL")

#define DECLARE_OPERATOR(operator, name) operator,
enum operator { OPERATORS(DECLARE_OPERATOR) NAMED_OPERATORS, PLUS, TIMES };

struct record {
  struct ecl_cclosure header;   /* its env is the datum */
  enum operator operator;
  cl_index number;              /* the datum, if that is a number */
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
  cl_index label;
};

cl_object gfcache_record_entry(PARAMETERS, ...);
cl_object gfcache_evaluate(struct scope *scope, const struct record *self);
cl_object gfcache_evaluate_control(struct scope *scope, const struct record *self);
cl_object gfcache_run_keeping_values(struct scope *scope, cl_object first, const cl_object *parts, cl_index count);

ALWAYS_INLINE cl_object
run(struct scope *s, cl_object part)
{
  if (ecl_unlikely(part->cfun.entry == AS_ENTRY(gfcache_record_entry))) {
    const struct record *record = (void *)part;
    if (record->operator == VARIABLE)
      RETURN_ONE(s->env, s->variables[record->number]);
    if (record->operator == QUOTE)
      RETURN_ONE(s->env, record->header.env);
    return gfcache_evaluate(s, record);
  }
  if (ecl_unlikely(s->frame != NULL))
    return gfcache_apply(s->env, part, s->frame);
  return gfcache_call(s->env, part, s->n, s->a, s->b, s->c, s->d, s->e);
}

/* The value of a part. If that jumps, so does the function that this is in. */
#define VALUE_OF(scope, part) __extension__ ({                                 \
    const cl_object value_ = run(scope, part);                                 \
    if (ecl_unlikely(value_ == OBJNULL))                                       \
      return OBJNULL;                                                          \
    value_; })

#pragma GCC visibility pop

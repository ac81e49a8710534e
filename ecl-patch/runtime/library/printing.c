/* printing.c - printing numbers, characters, symbols and strings, and FORMAT's plainest directives
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * *PRINT-PRETTY* begins true, so ECL asks the table of the pretty printer about each object. The entries that a table
 * begins with are for conses and arrays, and print a string as it is.
 */

#include "runtime/library/library.h"

#define VALUE(name) ECL_SYM_VAL(env, SYM(name))

/* Whether the pretty printer's TABLE has only such entries. It is a structure, or NIL for the first table. */
static bool
has_only_first_entries(cl_object table)
{
  if (table == OBJNULL || !ECL_INSTANCEP(table) || ECL_CLASS_NAME(ECL_CLASS_OF(table)) != SYM(pprint_dispatch_table))
    return Null(table);
  DOLIST(tail, table->instance.slots[PPRINT_TABLE_ENTRIES])
    if (Null(ECL_CONS_CAR(tail)->instance.slots[PPRINT_ENTRY_IS_INITIAL]))
      return false;
  return true;
}

/* Whether X goes straight to ECL's ugly printer. */
_Bool
gfcache_prints_plainly(cl_object x)
{
  const cl_env_ptr env = THIS_ENV;
  return SYM(print_pretty) != OBJNULL && x != OBJNULL && !ECL_CONSP(x)
    && (ECL_IMMEDIATE(x) || ((x->d.t == t_symbol || ECL_STRINGP(x) || gfcache_is_number(x)) && Null(VALUE(print_circle))))
    && (Null(VALUE(print_pretty)) || has_only_first_entries(VALUE(print_pprint_dispatch)));
}

static bool
append_fixnum(cl_object x, cl_object base, cl_object stream)
{
  char digits[GFCACHE_MOST_DIGITS], *const end = digits + sizeof digits, *start;
  if (!ECL_FIXNUMP(base) || ecl_fixnum(base) < 2 || ecl_fixnum(base) > 36)
    return false;
  start = gfcache_digits(ecl_fixnum(x), ecl_fixnum(base), end);
  gfcache_append_ascii(stream, start, end - start);
  return true;
}

/* Whether a symbol's name prints as it is, when nothing is escaped. */
static bool
keeps_case(cl_env_ptr env)
{
  const cl_object readtable = VALUE(readtable);
  return VALUE(print_case) == SYM(upcase) && ECL_READTABLEP(readtable)
    && (readtable->readtable.read_case == ecl_case_upcase || readtable->readtable.read_case == ecl_case_preserve);
}

/* PRINC to a string stream, where none of the user's code can run and see the printer's variables. False if it has done nothing. */
_Bool
gfcache_princ(cl_object x, cl_object stream)
{
  const cl_env_ptr env = THIS_ENV;
  if (!gfcache_is_string_output(stream) || !gfcache_prints_plainly(x))
    return false;
  if (ECL_FIXNUMP(x))
    return Null(VALUE(print_radix)) && append_fixnum(x, VALUE(print_base), stream);
  if (ECL_CHARACTERP(x))
    return stream->stream.ops->write_char(stream, ECL_CHAR_CODE(x)), true;
  if (ECL_SYMBOLP(x) && keeps_case(env))
    x = ecl_symbol_name(x);
  return ECL_STRINGP(x) && (stream->stream.ops->write_vector(stream, x, 0, x->vector.fillp), true);
}

/* -- FORMAT -- */

static void
write_text(cl_object string, cl_object stream)
{
  if (gfcache_is_string_output(stream))
    stream->stream.ops->write_vector(stream, string, 0, string->vector.fillp);
  else
    cl_write_string(2, string, stream);
}

/* The argument before ARGUMENTS among ALL, or OBJNULL. */
static cl_object
previous(cl_object all, cl_object arguments)
{
  DOLIST(tail, all)
    if (ECL_CONS_CDR(tail) == arguments)
      return ECL_CONS_CAR(tail);
  return OBJNULL;
}

/* False, and nothing is done, if DIRECTIVE is for ECL's interpreter. That binds variables for its errors, so none may arise here. */
static bool
obey(const cl_object *directive, cl_object stream, cl_object all, cl_object *arguments)
{
  const bool has_colon = !Null(directive[DIRECTIVE_COLON]);
  const ecl_character kind = ECL_CHAR_CODE(directive[DIRECTIVE_CHARACTER]);
  const cl_object x = has_colon ? previous(all, *arguments) : ECL_CONSP(*arguments) ? ECL_CONS_CAR(*arguments) : OBJNULL;
  if (!Null(directive[DIRECTIVE_PARAMETERS]) || !Null(directive[DIRECTIVE_AT_SIGN]) || (has_colon && kind != 'P'))
    return false;
  if (kind == '%')
    return ecl_terpri(stream), true;
  if (x == OBJNULL)
    return false;
  switch (kind) {
  case 'A': ecl_princ(x, stream); break;
  case 'S': ecl_prin1(x, stream); break;
  case 'P': if (x != ecl_make_fixnum(1)) cl_write_char(2, ECL_CODE_CHAR('s'), stream); break;
  case 'D':
  case 'X':
    if (!ECL_FIXNUMP(x) || !gfcache_is_string_output(stream) || !gfcache_prints_plainly(x))
      return false;
    append_fixnum(x, ecl_make_fixnum(kind == 'D' ? 10 : 16), stream);
    break;
  default: return false;
  }
  if (!has_colon)
    *arguments = ECL_CONS_CDR(*arguments);
  return true;
}

cl_object
gfcache_obey_directives(cl_object directives, cl_object stream, cl_object all, cl_object *arguments)
{
  for (; ECL_CONSP(directives); directives = ECL_CONS_CDR(directives))
    if (ECL_STRINGP(ECL_CONS_CAR(directives)))
      write_text(ECL_CONS_CAR(directives), stream);
    else if (!obey(ECL_CONS_CAR(directives)->vector.self.t, stream, all, arguments))
      break;
  return directives;
}

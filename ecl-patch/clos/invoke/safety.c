/* safety.c - the checks that the standard asks of safe code
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * safety.lsp decides where they apply. Other code runs none of this.
 */

#include "clos/invoke/invoke.h"

/* -- What bytecodes would forget -- */

/* The safety that a declaration specifier sets, or NIL. */
cl_object
gfcache_declared_safety(cl_object specifier)
{
  cl_object level = ECL_NIL;
  if (ECL_CONSP(specifier) && ECL_CONS_CAR(specifier) == SYM(optimize))
    DOLIST(tail, ECL_CONS_CDR(specifier)) {
      cl_object quality = ECL_CONS_CAR(tail);
      if (quality == SYM(safety))
        level = ecl_make_fixnum(3);
      else if (ECL_CONSP(quality) && ECL_CONS_CAR(quality) == SYM(safety) && ECL_CONSP(ECL_CONS_CDR(quality)))
        level = ECL_CONS_CAR(ECL_CONS_CDR(quality));
    }
  RETURN_ONE(THIS_ENV, level);
}

/* Adds (:DECLARE SAFETY level) to the bytecodes compiler's environment, if BODY declares one. */
void
gfcache_declare_safety(cl_env_ptr env, cl_object body)
{
  DOLIST(forms, body) {
    cl_object form = ECL_CONS_CAR(forms), level;
    if (ECL_STRINGP(form))
      continue;
    if (!ECL_CONSP(form) || ECL_CONS_CAR(form) != SYM(declare))
      return;
    DOLIST(specifiers, ECL_CONS_CDR(form))
      if (!Null(level = gfcache_declared_safety(ECL_CONS_CAR(specifiers))))
        env->c_env->variables = CONS(CONS(ecl_make_keyword("DECLARE"), CONS(SYM(safety), ecl_list1(level))),
                                     env->c_env->variables);
  }
}

/* -- Keyword arguments, by section 7.6.5 -- */

/* DATA is (function start . keywords). */
static cl_object
run_checking_keywords(cl_env_ptr env, cl_object data, cl_object frame)
{
  const cl_object keywords = ECL_CONS_CDR(ECL_CONS_CDR(data));
  const cl_index start = ecl_fixnum(ECL_CONS_CAR(ECL_CONS_CDR(data))), size = frame->frame.size;
  for (cl_index i = start; i < size; i += 2)
    if (i + 1 == size || !ecl_member_eq(ECL_STACK_FRAME_REF(frame, i), ECL_CONS_CDR(keywords))) {
      _ecl_funcall3(SYM(check_keywords), gfcache_frame_to_list(frame, start), keywords);
      break;
    }
  return gfcache_apply(env, ECL_CONS_CAR(data), frame);
}

/* FUNCTION, the effective method of METHODS, behind a check of the keywords if they are safe code.
 * GF has LAMBDA_LIST, with REQUIRED parameters. */
cl_object
gfcache_check_keywords(cl_object gf, cl_object lambda_list, cl_index required, cl_object methods, cl_object function)
{
  cl_object check;
  /* Whatever makes a method safe leaves something on its property list. */
  if (Null(FIELD(ECL_CONS_CAR(methods), METHOD_PLIST)) || !ECL_LISTP(lambda_list)
      || (cl_index)ecl_length(lambda_list) == required
      || Null(check = _ecl_funcall4(SYM(keyword_check), gf, lambda_list, methods)))
    return function;
  return gfcache_make_frame_function(run_checking_keywords, CONS(function, check));
}

/* -- CALL-NEXT-METHOD with arguments -- */

static bool
is_same_key(cl_object spec_list, cl_object old, cl_object new)
{
  if (old == new)
    return true;
  if (!Null(ECL_CONS_CAR(spec_list)) && cl_class_of(old) != cl_class_of(new))
    return false;
  DOLIST(tail, ECL_CONS_CDR(spec_list))
    if (ecl_eql(old, ECL_CONS_CAR(tail)) != ecl_eql(new, ECL_CONS_CAR(tail)))
      return false;
  return true;
}

/* Whether no method of GF can tell the list NEW from OLD, which is a list or a frame. A subclass may have its own rule. */
cl_object
gfcache_lisp_same_keys_p(cl_object gf, cl_object old, cl_object new)
{
  const bool is_frame = ecl_t_of(old) == t_frame;
  cl_index i = 0;
  if (!ECL_INSTANCEP(gf) || ECL_CLASS_OF(gf) != gfcache_system_class(THE_STANDARD_GF))
    RETURN_TRUTH(false);
  DOLIST(tail, LOAD(FIELD(gf, GF_SPEC_LIST))) {
    if (!ECL_CONSP(new) || (is_frame ? i >= old->frame.size : !ECL_CONSP(old))
        || !is_same_key(ECL_CONS_CAR(tail), is_frame ? ECL_STACK_FRAME_REF(old, i) : ECL_CONS_CAR(old), ECL_CONS_CAR(new)))
      RETURN_TRUTH(false);
    i++;
    new = ECL_CONS_CDR(new);
    old = is_frame ? old : ECL_CONS_CDR(old);
  }
  RETURN_TRUTH(true);
}

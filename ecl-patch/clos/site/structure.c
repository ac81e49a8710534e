/* structure.c - readers and predicates of structures, which sites can see through
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/site/site.h"

struct structure_function {
  struct ecl_cclosure header;   /* a reader's env is (structure's name . index), and a predicate's is the name */
  struct question *question;    /* null until a site asks; publishes it */
};

static cl_object
structure_reader_entry(cl_narg n, cl_object x)
{
  const cl_env_ptr env = THIS_ENV;
  const cl_object slot = env->function->cclosure.env;
  if (ecl_unlikely(n != 1))
    FEwrong_num_arguments(env->function);
  RETURN_ONE(env, ecl_structure_ref(x, ECL_CONS_CAR(slot), ecl_fixnum(ECL_CONS_CDR(slot))));
}

static cl_object
structure_predicate_entry(cl_narg n, cl_object x)
{
  const cl_object function = THIS_ENV->function;
  if (ecl_unlikely(n != 1))
    FEwrong_num_arguments(function);
  return si_structure_subtype_p(x, function->cclosure.env);
}

static bool
is_for(enum ecl_gfcache_site_kind kind, cl_object function)
{
  return kind == ECL_SITE_STRUCTURE_P ? function->cfun.entry == AS_ENTRY(structure_predicate_entry)
    : (kind == ECL_SITE_STRUCTURE_READER || kind == ECL_SITE_READER) && function->cfun.entry == AS_ENTRY(structure_reader_entry);
}

struct question *
gfcache_structure_question(enum ecl_gfcache_site_kind kind, cl_object function, cl_object x)
{
  struct structure_function *own = (void *)function;
  struct question *question;
  if (!is_for(kind, function) || !(question = gfcache_question(&own->question)))
    return NULL;
  gfcache_answer(question, kind == ECL_SITE_STRUCTURE_P ? ECL_SITE_OF_CLASS_P : ECL_SITE_READER, own->header.env, x);
  return question;
}

cl_object
gfcache_lisp_structure_reader(cl_object name, cl_object index)
{
  RETURN_ONE(THIS_ENV, gfcache_make_closure(sizeof(struct structure_function), AS_ENTRY(structure_reader_entry),
                                            CONS(name, index)));
}

cl_object
gfcache_lisp_structure_predicate(cl_object name)
{
  RETURN_ONE(THIS_ENV, gfcache_make_closure(sizeof(struct structure_function), AS_ENTRY(structure_predicate_entry), name));
}

/* The index of the slot that FUNCTION reads, T for a predicate, or else NIL. */
cl_object
gfcache_lisp_structure_function_role(cl_object function)
{
  RETURN_ONE(THIS_ENV, ecl_t_of(function) != t_cclosure ? ECL_NIL : is_for(ECL_SITE_READER, function) ? ECL_CONS_CDR(function->cclosure.env)
             : ecl_make_bool(is_for(ECL_SITE_STRUCTURE_P, function)));
}

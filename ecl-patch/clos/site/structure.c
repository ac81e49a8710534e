/* structure.c - readers of structures, which sites can see through
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/site/site.h"

struct structure_reader {
  struct ecl_cclosure header;   /* its env is (structure's name . index) */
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

struct question *
gfcache_structure_question(cl_object function, cl_object x)
{
  struct structure_reader *reader = (void *)function;
  struct question *question;
  if (function->cfun.entry != AS_ENTRY(structure_reader_entry) || !(question = gfcache_question(&reader->question)))
    return NULL;
  gfcache_answer(question, ECL_SITE_READER, reader->header.env, x);
  return question;
}

cl_object
gfcache_lisp_structure_reader(cl_object name, cl_object index)
{
  RETURN_ONE(THIS_ENV, gfcache_make_closure(sizeof(struct structure_reader), AS_ENTRY(structure_reader_entry),
                                            CONS(name, index)));
}

cl_object
gfcache_lisp_structure_reader_p(cl_object function)
{
  RETURN_TRUTH(ecl_t_of(function) == t_cclosure && function->cfun.entry == AS_ENTRY(structure_reader_entry));
}

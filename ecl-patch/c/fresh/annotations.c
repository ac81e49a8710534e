/* annotations.c - taking turns at ECL's table of documentation and source locations
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each defining form writes to that one hash table, which is not safe for two threads. Unlike a
 * lock, a claim is bounded in time, survives a fork, and lets its own thread's handlers in.
 */

#include "fresh/fresh.h"

static cl_object
claim_and_call(cl_object function, cl_object name)
{
  gfcache_claim_name(THIS_ENV, TABLES, name);
  return _ecl_funcall1(function);
}

static cl_object
call_with_annotations(cl_object function)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object value;
  MASKED_BEGIN(env) {
    /* It must not join a definition around it, which would keep the claim. */
    ecl_bds_bind(env, SYM(handled), CONS(function, ECL_NIL));
    value = gfcache_define(env, claim_and_call, function, ECL_NIL);
    ecl_bds_unwind1(env);
  } MASKED_END;
  RETURN_ONE(env, value);
}

void
gfcache_init_annotations(void)
{
  DEFINE("CALL-WITH-ANNOTATIONS", call_with_annotations, 1);
}

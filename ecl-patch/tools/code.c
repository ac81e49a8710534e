/* code.c - which code a function runs, and which Lisp file that came from
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tools/tools.h"

static cl_object
source_of(cl_object block)
{
  return !ECL_IMMEDIATE(block) && gfcache_is_in_heap(block) && block->d.t == t_codeblock ? block->cblock.source : ECL_NIL;
}

/* The Lisp file of the unit whose Cblock has ADDRESS, or NIL. */
cl_object
gfcache_lisp_source_of_unit(cl_object address)
{
  RETURN_ONE(THIS_ENV, source_of(*(cl_object *)ecl_to_unsigned_integer(address)));
}

/* The address of FUNCTION's code, or NIL. Then for native code its Lisp file, and for bytecodes their constants and T. */
cl_object
gfcache_lisp_code_of(cl_object function)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object address;
  switch (ecl_t_of(function)) {
  case t_bclosure:
    function = function->bclosure.code;
    /* fall through */
  case t_bytecodes:
    address = ecl_make_unsigned_integer((cl_index)function->bytecodes.code);
    ecl_return3(env, address, function->bytecodes.data, ECL_T);
  case t_cfunfixed:
    address = ecl_make_unsigned_integer((cl_index)function->cfunfixed.entry_fixed);
    ecl_return2(env, address, source_of(function->cfunfixed.block));
  case t_cfun:
  case t_cclosure:
    address = ecl_make_unsigned_integer((cl_index)function->cfun.entry);
    ecl_return2(env, address, source_of(function->cfun.block));
  default:
    ecl_return2(env, ECL_NIL, ECL_NIL);
  }
}

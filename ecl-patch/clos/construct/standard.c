/* standard.c - which C function is the standard method of which step of the protocol
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/construct/construct.h"
#include "gfcache-sites.h"

/* For SYMBOL it is that of MAKE-INSTANCE on a name. */
static standard_method *
method_of(cl_object name)
{
  return name == SYM(make_instance) ? gfcache_make_by_class
    : name == SYM(allocate_instance) ? gfcache_allocate_instance
    : name == SYM(initialize_instance) ? gfcache_initialize
    : name == SYM(reinitialize_instance) ? gfcache_reinitialize
    : name == SYM(shared_initialize) ? gfcache_shared_initialize
    : name == SYM(update_for_class) ? gfcache_update_for_class
    : gfcache_make_by_name;
}

static cl_object
construction_function(cl_object name, cl_object in_lisp)
{
  RETURN_ONE(THIS_ENV, gfcache_make_frame_function(method_of(name), in_lisp));
}

/* Whether METHOD is a primary one that runs the standard method of NAME. */
bool
gfcache_is_standard_step(cl_object name, cl_object method)
{
  const cl_object direct = gfcache_plain_function(FIELD(method, METHOD_FUNCTION));
  return Null(FIELD(method, METHOD_QUALIFIERS)) && direct && gfcache_frame_function_data(direct, method_of(name));
}

/* Calls the function NAME, which TRACE may have wrapped. */
cl_object
gfcache_call_step(cl_env_ptr env, cl_object name, cl_index n, const cl_object *arguments)
{
  return gfcache_call_on(env, _ecl_callee(name), n, arguments);
}

void
gfcache_init_standard_methods(void)
{
  DEFINE("CONSTRUCTION-FUNCTION", construction_function, 2);
}

/* standard.c - which C function is the standard method of which step of the protocol
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/construct/construct.h"

/* For NIL it is that of MAKE-INSTANCE on a name. */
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

cl_object
gfcache_lisp_construction_function(cl_object name, cl_object in_lisp)
{
  const cl_object direct = gfcache_make_frame_function(method_of(name), in_lisp);
  gfcache_note_standard_step(name, direct);
  RETURN_ONE(THIS_ENV, direct);
}

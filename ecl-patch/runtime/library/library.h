/* library.h - fast paths of ECL's library, and what compiled files call that has no CLOS in it
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - A fast path stands before ECL's own code, and leaves errors and rare cases to it.
 * - Nothing here knows of classes or generic functions, so ECL could take it without them.
 */

#ifndef ECL_GFCACHE_LIBRARY_H
#define ECL_GFCACHE_LIBRARY_H

#include "runtime/fresh/fresh.h"

#pragma GCC visibility push(hidden)

/* -- apply.c -- */

cl_object gfcache_call_on_many(cl_env_ptr env, cl_object function, cl_index n, const cl_object *x);
cl_object gfcache_call_name(cl_env_ptr env, cl_object name, cl_index n, const cl_object *x);

/* Calls a function object on the N arguments X. */
ALWAYS_INLINE cl_object
gfcache_call_on(cl_env_ptr env, cl_object function, cl_index n, const cl_object *x)
{
  return n > REGISTERS ? gfcache_call_on_many(env, function, n, x)
    : gfcache_call(env, function, n, n > 0 ? x[0] : 0, n > 1 ? x[1] : 0, n > 2 ? x[2] : 0, n > 3 ? x[3] : 0, n > 4 ? x[4] : 0);
}

void gfcache_init_annotations(void);

#pragma GCC visibility pop

#endif

/* invoke.h - method functions, direct functions and records
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - A DIRECT FUNCTION takes a call's own arguments, and knows its next method. It never changes.
 * - Nothing here reads a generic function's methods or a cache, so what it makes goes stale only
 *   with the methods that it was given.
 * - A frame lies on a stack. A user's method function gets a real list.
 */

#ifndef ECL_GFCACHE_INVOKE_H
#define ECL_GFCACHE_INVOKE_H

#include "clos/object/object.h"

#pragma GCC visibility push(hidden)

#define INVOKE_SYMBOLS(X)                                                      \
  X(check_keywords, "CHECK-KEYWORDS", clos)                                    \
  X(combined_method_args, ".COMBINED-METHOD-ARGS.", clos)                      \
  X(declare, "DECLARE", clos)                                                  \
  X(function_as_method, "FUNCTION-AS-METHOD", clos)                            \
  X(keyword_check, "KEYWORD-CHECK", clos)                                      \
  X(method_function, "METHOD-FUNCTION", clos)                                  \
  X(next_methods, "*NEXT-METHODS*", clos)                                      \
  X(no_next_method, "NO-NEXT-METHOD", clos)                                    \
  X(optimize, "OPTIMIZE", clos)                                                \
  X(plus, "+", clos)                                                           \
  X(safety, "SAFETY", clos)                                                    \
  X(times, "*", clos)
INVOKE_SYMBOLS(DECLARE_SYMBOL)

/* -- call.c -- */

/* A Lisp function written in C on a frame of its arguments, which it must not change. */
struct frame_function {
  struct ecl_cclosure header;
  cl_object (*run)(cl_env_ptr env, cl_object data, cl_object frame);
};

void *gfcache_make_closure(size_t bytes, cl_objectfn entry, cl_object data);
cl_object gfcache_make_frame_function(cl_object (*run)(cl_env_ptr, cl_object, cl_object), cl_object data);
cl_object gfcache_frame_function_data(cl_object function, cl_object (*run)(cl_env_ptr, cl_object, cl_object));
cl_object gfcache_apply(cl_env_ptr env, cl_object function, cl_object frame);

/* -- method.c -- */

cl_object *gfcache_accessed_slot(cl_object direct, bool writer);
cl_object gfcache_plain_function(cl_object method_function);
bool gfcache_is_adapter(cl_object x);
bool gfcache_evaluates_form(cl_object x);

/* -- next.c -- */

cl_object gfcache_function_of(cl_object x);
cl_object gfcache_as_methods(cl_object next_methods);
cl_object gfcache_as_stock_list(cl_object next_methods);

/* -- safety.c -- */

cl_object gfcache_check_keywords(cl_object gf, cl_object lambda_list, cl_index required, cl_object methods,
                                 cl_object function);

void gfcache_init_methods(void);
void gfcache_init_records(void);

#pragma GCC visibility pop

#endif

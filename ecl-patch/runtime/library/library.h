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

#define LIBRARY_SYMBOLS(X)                                                     \
  X(allow_other_keys, "ALLOW-OTHER-KEYS", keyword)                             \
  X(eq, "EQ", lisp)
LIBRARY_SYMBOLS(DECLARE_SYMBOL)

/* -- Arguments -- */

/* OPEN_ARGUMENTS declares NAME, which reads what ARGS has left, and leaves that as it is. */
#ifdef __x86_64__
/* Each va_arg loads and stores its list's state. By the ABI, those that came in registers lie together, and so do the others. */
struct arguments { const cl_object *next, *end, *others; };

ALWAYS_INLINE struct arguments
gfcache_arguments_of(ecl_va_list args)
{
  const struct { unsigned used, floats_used; const cl_object *others, *saved; } __attribute__((may_alias)) *list = (void *)args[0].args;
  return ecl_unlikely(args[0].sp != NULL) ? (struct arguments){args[0].sp, NULL, NULL}
    : (struct arguments){list->saved + list->used / sizeof(cl_object), list->saved + 6, list->others};
}

ALWAYS_INLINE cl_object
gfcache_next_argument(struct arguments *self)
{
  if (self->next == self->end)
    self->next = self->others;
  return *self->next++;
}

# define OPEN_ARGUMENTS(name, args) struct arguments name = gfcache_arguments_of(args)
# define CLOSE_ARGUMENTS(name) ((void)0)
#else
struct arguments { ecl_va_list list; };

/* A function that has these two is never inlined. */
# define OPEN_ARGUMENTS(name, from) struct arguments name; ecl_va_copy(name.list, from)
# define CLOSE_ARGUMENTS(name) ecl_va_end(name.list)
# define gfcache_next_argument(self) ecl_va_arg((self)->list)
#endif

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

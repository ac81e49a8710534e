/* annotations.c - taking turns at ECL's table of documentation and source locations
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each defining form writes to that one hash table, which is not safe for two threads. A turn is one
 * operation on it, so the others wait for as long as that takes. Unlike a lock, it survives a fork, lets
 * its own thread's handlers in, and holds finalizers back.
 */

#include "runtime/library/library.h"

struct turn {
  struct extent extent;
  cl_object function;
  bool is_outermost;
};

/* The thread whose turn it is, or null. The lock guards it. */
static cl_env_ptr owner;

static void
end_turn(struct extent *extent)
{
  if (((struct turn *)extent)->is_outermost) {
    owner = NULL;
    gfcache_wake();
  }
}

static void
take_turn(cl_env_ptr env, struct extent *extent)
{
  struct turn *self = (struct turn *)extent;
  gfcache_lock();
  while (owner && owner != env)
    gfcache_wait(&(int64_t){PATIENCE});
  self->is_outermost = owner == NULL;
  owner = env;
  gfcache_unlock();
  env->values[0] = _ecl_funcall1(self->function);
}

cl_object
gfcache_lisp_call_with_annotations(cl_object function)
{
  const cl_env_ptr env = THIS_ENV;
  struct turn turn = {.function = function};
  MASKED_BEGIN(env) {
    gfcache_run_extent(env, &turn.extent, take_turn, end_turn);
  } MASKED_END;
  RETURN_ONE(env, env->values[0]);
}

static void
end_foreign_turn(void)
{
  if (owner != THIS_ENV)
    owner = NULL;
}

void
gfcache_init_annotations(void)
{
  AFTER_FORK(end_foreign_turn);
}

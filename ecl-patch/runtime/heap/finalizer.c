/* finalizer.c - running finalizers, which the collector starts inside any allocation
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A finalizer is as unexpected as another thread, but cannot wait for the code that it
 * interrupts. So while a thread is half-way through a definition or an update, its
 * finalizers are held, and they run when that ends.
 */

#include "runtime/heap/heap.h"

/* ECL_UNWIND_PROTECT_BEGIN sets its own variables again after a jump. */
#pragma GCC diagnostic ignored "-Wclobbered"

struct finalization {
  struct finalization *next;
  cl_object object;
  cl_object function;           /* T if there is only the standard one */
  void (*standard)(cl_object);
};

/* Shared by all threads, so that none is lost when a finalizer jumps out and its thread ends. */
ROOT static struct finalization *held;

static void
finalize(cl_env_ptr env, void *data)
{
  const struct finalization *self = data;
  (void)env;
  if (self->function != ECL_T)
    _ecl_funcall2(self->function, self->object);
  self->standard(self->object);
}

static void
hold(struct finalization finalization)
{
  struct finalization *self = gfcache_allocate(sizeof *self);
  *self = finalization;
  PUSH(held, self);
}

void
gfcache_finalize(cl_object x, cl_object function, void (*standard)(cl_object))
{
  const cl_env_ptr env = THIS_ENV;
  const bool masked = env->disable_interrupts, may_fail = gfcache_is_fallible;
  struct finalization self = {NULL, x, function, standard};
  gfcache_claim_finalizer();
  gfcache_is_fallible = false;
  /* An allocation masks interrupts, and Lisp expects to run unmasked. */
  ecl_enable_interrupts_env(env);
  if (function == ECL_T && x->d.t != t_stream && x->d.t != t_codeblock)
    standard(x);                /* runs no Lisp */
  else if (function != ECL_T && gfcache_is_in_extent(env))
    hold(self);
  else
    ecl_call_interrupt_safe(env, finalize, &self);
  if (masked)
    ecl_disable_interrupts_env(env);
  gfcache_is_fallible = may_fail;
}

static void
release(cl_env_ptr env)
{
  struct finalization *first;
  while ((first = LOAD(held)))
    if (__atomic_compare_exchange_n(&held, &first, first->next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      finalize(env, first);
}

/* Runs BODY in EXTENT, and afterwards the finalizers that fell due. Only the outermost of a nest
 * takes a Lisp frame for that. BODY leaves its values in ENV. */
void
gfcache_run_extent(cl_env_ptr env, struct extent *extent, void (*body)(cl_env_ptr, struct extent *),
                   void (*leave)(struct extent *))
{
  if (gfcache_is_in_extent(env)) {
    gfcache_enter(env, extent, leave);
    body(env, extent);
    gfcache_leave(env, extent);
    return;
  }
  ECL_UNWIND_PROTECT_BEGIN(env) {
    gfcache_enter(env, extent, leave);
    body(env, extent);
    gfcache_leave(env, extent);
  } ECL_UNWIND_PROTECT_EXIT {
    release(env);
  } ECL_UNWIND_PROTECT_END;
}

/* finalizer.c - running finalizers, which the collector starts inside any allocation
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A finalizer is as unexpected as another thread, but cannot wait for the code that it
 * interrupts. So while a thread is half-way through a definition or an update, its
 * finalizers are held, and they run when that ends.
 */

#include "glue.h"

struct finalization {
  struct finalization *next;
  cl_object object;
  cl_object function;           /* T if there is only the standard one */
  void (*standard)(cl_object);
};

PER_THREAD bool gfcache_holding_finalizers;

/* Shared by all threads, so that none is lost when a finalizer jumps out and its thread ends. */
static struct finalization **held;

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
  /* Release: pairs with the load in gfcache_release_finalizers. */
  while (!__atomic_compare_exchange_n(held, &self->next, self, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
    continue;
}

void
gfcache_finalize(cl_object x, cl_object function, void (*standard)(cl_object))
{
  const cl_env_ptr env = THIS_ENV;
  const bool masked = env->disable_interrupts;
  struct finalization self = {NULL, x, function, standard};
  /* An allocation masks interrupts, and a masked thread must not write to its environment. */
  ecl_enable_interrupts_env(env);
  if (function == ECL_T && x->d.t != t_stream && x->d.t != t_codeblock)
    standard(x);                /* runs no Lisp */
  else if (function != ECL_T && gfcache_holding_finalizers)
    hold(self);
  else
    ecl_call_interrupt_safe(env, finalize, &self);
  if (masked)
    ecl_disable_interrupts_env(env);
}

/* Ends a hold. WAS_HOLDING is what gfcache_holding_finalizers was before it. */
void
gfcache_release_finalizers(cl_env_ptr env, bool was_holding)
{
  struct finalization *first;
  gfcache_holding_finalizers = was_holding;
  while (!was_holding && (first = LOAD(*held)))
    if (__atomic_compare_exchange_n(held, &first, first->next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      finalize(env, first);
}

void
gfcache_init_finalizers(void)
{
  held = ecl_alloc_uncollectable(sizeof *held);
}

/* definition.c - making a change look like one step to other threads
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Definitions nest. An inner one JOINS the one around it, and all their claims last until the
 * outermost ends, also by a non-local exit. That is the commit.
 *
 * Three kinds of code inside a definition are no part of it, and their own definitions commit by
 * themselves. The handler of a condition still sees the change so far. The debugger and an
 * interrupt see what other threads see.
 */

#include "runtime/fresh/fresh.h"

/* ECL_UNWIND_PROTECT_BEGIN sets its own variables again after a jump. */
#pragma GCC diagnostic ignored "-Wclobbered"

/* It lies in the heap, since a fork's child keeps it and not its thread's stack. */
struct definition {
  gfc_definition library;
  cl_object suspension, handled; /* the values of the two variables in its own code */
  struct claim *claims;
  bool has_marks;
  cl_fixnum epoch;              /* see gfcache_visible_epoch; good while there have been this many COMMITS */
  cl_index commits;
  cl_object afterwards;         /* functions to call after the commit, the last first */
};

struct defining {
  struct extent extent;
  struct definition *definition, *outer;
  cl_object (*body)(cl_object, cl_object);
  cl_object a, b;
};

#define innermost (THIS_THREAD->definition)

/* Type tests load it, so it shares its cache line with nothing that misses write. */
cl_index gfcache_marks __attribute__((aligned(64)));

/* Counts the commits of marks twice: it is odd during one. */
static cl_index commits;

static cl_index expired_waits;

void
gfcache_count_expired_wait(void)
{
  __atomic_fetch_add(&expired_waits, 1, __ATOMIC_RELAXED);
}

/* How often a thread has waited in vain for another. Tests tell a wait from an answer by it. */
cl_object
gfcache_lisp_expired_waits(void)
{
  RETURN_ONE(THIS_ENV, ecl_make_fixnum(__atomic_load_n(&expired_waits, __ATOMIC_RELAXED)));
}

static struct definition *
visible(cl_env_ptr env)
{
  return innermost && innermost->suspension == ECL_SYM_VAL(env, SYM(suspension)) ? innermost : NULL;
}

static struct definition *
joinable(cl_env_ptr env)
{
  return visible(env) && innermost->handled == ECL_SYM_VAL(env, SYM(handled)) ? innermost : NULL;
}

bool
gfcache_is_defining(void)
{
  return innermost != NULL;
}

const gfc_definition *
gfcache_visible_definition(cl_env_ptr env)
{
  return (gfc_definition *)visible(env);
}

/* Returns the running definition's claim on WATCH. A new one is a zeroed block of BYTES. An EXCLUSIVE
 * one waits for another thread's, for a second at most. BLOCK is the collector's block with WATCH. */
void *
gfcache_claim(cl_env_ptr env, gfc_watch *watch, void *block, bool exclusive, size_t bytes)
{
  struct claim *new = gfcache_allocate(bytes);
  gfc_claim *own = &new->library;
  MASKED_BEGIN(env) {
    gfc_definition_claim(&innermost->library, watch, exclusive, &own);
    if (own == &new->library) {
      if (own->expired)
        gfcache_count_expired_wait();
      new->block = block;
      new->next = innermost->claims;
      innermost->claims = new;
    }
  } MASKED_END;
  return own;
}

/* Marks COUNT claims that are not marked yet, in one step. PREPARE, unless it is null, takes each
 * one's snapshot under the lock. */
void
gfcache_mark(cl_env_ptr env, struct claim **claims, cl_index count, void (*prepare)(struct claim *))
{
  LOCKED_BEGIN(env) {
    STORE(gfcache_marks, gfcache_marks + count);
    innermost->has_marks = true;
    for (cl_index i = 0; i < count; i++) {
      claims[i]->is_marked = true;
      if (prepare)
        prepare(claims[i]);
    }
    gfc_definition_mark(&innermost->library, (gfc_claim **)claims, count);
  } LOCKED_END;
}

static void
commit(struct extent *extent)
{
  const struct defining *self = (struct defining *)extent;
  struct definition *definition = self->definition;
  STORE(commits, commits + definition->has_marks);
  gfc_definition_commit(&definition->library);
  STORE(commits, commits + definition->has_marks);
  for (struct claim *claim = definition->claims; claim; claim = claim->next) {
    if (claim->finish)
      claim->finish(claim);
    STORE(gfcache_marks, gfcache_marks - claim->is_marked);
  }
  definition->claims = NULL;
  innermost = self->outer;
}

static void
run_body(cl_env_ptr env, struct extent *extent)
{
  const struct defining *self = (struct defining *)extent;
  innermost = self->definition;
  env->values[0] = self->body(self->a, self->b);
}

/* Returns the values of BODY on A and B, which claims and marks what it changes. */
cl_object
gfcache_define(cl_env_ptr env, cl_object (*body)(cl_object, cl_object), cl_object a, cl_object b)
{
  struct definition *definition;
  if (joinable(env))
    return body(a, b);
  definition = gfcache_allocate(sizeof *definition);
  gfc_definition_begin(&definition->library, gfcache_domain, gfcache_visible_definition(env), (gfc_word)env,
                       PATIENCE / (SECOND / 1000));
  definition->suspension = ECL_SYM_VAL(env, SYM(suspension));
  definition->handled = ECL_SYM_VAL(env, SYM(handled));
  definition->afterwards = ECL_NIL;
  ECL_UNWIND_PROTECT_BEGIN(env) {
    struct defining self = {.definition = definition, .outer = innermost, .body = body, .a = a, .b = b};
    gfcache_run_extent(env, &self.extent, run_body, commit);
  } ECL_UNWIND_PROTECT_EXIT {
    DOLIST(tail, cl_nreverse(definition->afterwards))
      _ecl_funcall1(ECL_CONS_CAR(tail));
  } ECL_UNWIND_PROTECT_END;
  return env->nvalues ? env->values[0] : ECL_NIL;
}

static cl_object
call(cl_object function, cl_object unused)
{
  (void)unused;
  return _ecl_funcall1(function);
}

/* Compiled files call this, with a first argument of NIL. */
cl_object
gfcache_lisp_call_with_definition(cl_object unused, cl_object function)
{
  return gfcache_define(THIS_ENV, call, function, unused);
}

/* Calls FUNCTION after the commit of the running definition, or at once if there is none. */
cl_object
gfcache_lisp_after_commit(cl_object function)
{
  struct definition *definition = joinable(THIS_ENV);
  if (definition == NULL)
    return _ecl_funcall1(function);
  definition->afterwards = CONS(function, definition->afterwards);
  RETURN_ONE(THIS_ENV, ECL_NIL);
}

/* A number that stays the same until another definition commits, or NIL during a commit. Code that
 * sees an open definition gets a number of its own. */
cl_object
gfcache_visible_epoch(void)
{
  static cl_fixnum last_private;
  struct definition *definition = visible(THIS_ENV);
  const cl_index count = LOAD(commits);
  if (definition && (definition->epoch == 0 || definition->commits != count)) {
    definition->epoch = __atomic_sub_fetch(&last_private, 1, __ATOMIC_RELAXED);
    definition->commits = count;
  }
  return count % 2 ? ECL_NIL : ecl_make_fixnum(definition ? definition->epoch : (cl_fixnum)count);
}

/* For a change that needed no definition. */
void
gfcache_end_epoch(void)
{
  STORE(commits, commits + 2);
}

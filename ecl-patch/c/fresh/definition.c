/* definition.c - making a change look like one step to other threads
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * One thread at a time defines. Definitions nest, and all the marks of a nest
 * last until its outermost one ends, also by a non-local exit.
 *
 * A definition runs users' code, which may block on a thread that waits for it,
 * or enter the debugger. So no wait is endless: once the definer has made no
 * progress for STALL_PAUSES pauses, everyone goes on without it, caching nothing
 * that it has marked.
 */

#include <time.h>
#include "glue.h"

/* ECL_UNWIND_PROTECT_BEGIN sets its own variables again after a jump. */
#pragma GCC diagnostic ignored "-Wclobbered"

#define PAUSE_NANOSECONDS 100000
#define STALL_PAUSES 20000

struct definition {
  struct mark { struct mark *next; struct watch *watch; void *block; } *marks;
};

static PER_THREAD struct definition *current;
static cl_env_ptr definer;
static cl_index progress = 1;
static cl_index stalled_at;
static cl_env_ptr wants_a_turn;

/* Sleeps briefly, unless the wait that PAUSES counts has become a stall. */
bool
gfcache_pause(cl_index *pauses)
{
  const struct timespec pause = {0, PAUSE_NANOSECONDS};
  if (++*pauses > STALL_PAUSES)
    return false;
  nanosleep(&pause, NULL);
  return true;
}

/* Keeps a thread that defines without a break from starving the others. */
void
gfcache_ask_for_a_turn(cl_env_ptr env)
{
  STORE(wants_a_turn, env);
}

/* Returns true once another thread's definition has ended, and false if there is none to wait for. */
bool
gfcache_await_definition(cl_env_ptr env)
{
  cl_env_ptr other = LOAD(definer);
  cl_index seen = LOAD(progress), pauses = 0;
  if (other == NULL || other == env)
    return false;
  while (LOAD(definer) == other) {
    if (seen != LOAD(progress)) {
      seen = LOAD(progress);
      pauses = 0;
    }
    gfcache_ask_for_a_turn(env);
    if (seen == LOAD(stalled_at) || !gfcache_pause(&pauses)) {
      STORE(stalled_at, seen);
      return false;
    }
  }
  return true;
}

static void
note_progress(cl_env_ptr env)
{
  if (LOAD(definer) == env)
    STORE(progress, progress + 1);
}

static void
become_definer(cl_env_ptr env)
{
  cl_env_ptr waiter = __atomic_exchange_n(&wants_a_turn, NULL, __ATOMIC_RELAXED);
  if (waiter && waiter != env)
    for (cl_index pauses = 0; pauses < 2;)
      gfcache_pause(&pauses);
  for (;;) {
    cl_env_ptr nobody = NULL;
    if (__atomic_compare_exchange_n(&definer, &nobody, env, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
      break;
    if (!gfcache_await_definition(env) && LOAD(stalled_at) == LOAD(progress))
      break;
  }
  note_progress(env);
}

/* Returns false if this definition has marked WATCH already. BLOCK keeps it alive. */
static bool
mark(cl_env_ptr env, struct watch *watch, void *block, struct site *own)
{
  struct mark *entry;
  if (watch->definition == current)
    return false;
  entry = gfcache_allocate(sizeof *entry);
  LOCKED_BEGIN(env) {
    *entry = (struct mark){current->marks, watch, block};
    current->marks = entry;
    watch->definition = current;
    __atomic_fetch_add(&watch->changing, 1, __ATOMIC_SEQ_CST);
    gfcache_invalidate_dependents(watch);
    if (own)
      gfcache_invalidate(own);
  } LOCKED_END;
  return true;
}

static void
mark_class(cl_env_ptr env, cl_object class)
{
  struct class_info *info = gfcache_class_info(class);
  if (mark(env, &info->watch, info, NULL))
    DOLIST(subclasses, FIELD(class, CLASS_SUBCLASSES))
      mark_class(env, ECL_CONS_CAR(subclasses));
}

static void
mark_object(cl_env_ptr env, cl_object x)
{
  note_progress(env);
  if (!ECL_INSTANCEP(x))
    return;
  if (FLAGS(x) & HAS_STATE) {
    struct gf_state *state = GF_STATE(x);
    if (mark(env, &state->watch, state, &state->site) && state->protocol)
      mark(env, state->protocol, NULL, NULL);
  } else if (gfcache_inherits(ECL_CLASS_OF(x), SYM(class))) {
    mark_class(env, x);
  }
}

static void
end_definition(cl_env_ptr env, struct definition *definition)
{
  gfcache_lock();
  for (struct mark *entry = definition->marks; entry; entry = entry->next) {
    entry->watch->definition = NULL;
    STORE(entry->watch->changing, entry->watch->changing - 1);
  }
  gfcache_unlock();
  current = NULL;
  note_progress(env);
  if (LOAD(definer) == env)
    STORE(definer, NULL);
}

/* Calls FUNCTION, which changes OBJECT: a generic function, a class with its subclasses, or NIL. */
cl_object
gfcache_call_with_definition(cl_object object, cl_object function)
{
  const cl_env_ptr env = THIS_ENV;
  const bool was_holding = gfcache_holding_finalizers;
  struct definition definition = {NULL};
  if (current) {
    mark_object(env, object);
    return _ecl_funcall1(function);
  }
  ECL_UNWIND_PROTECT_BEGIN(env) {
    gfcache_holding_finalizers = true;
    current = &definition;
    become_definer(env);
    mark_object(env, object);
    env->values[0] = _ecl_funcall1(function);
  } ECL_UNWIND_PROTECT_THREAD_SAFE_EXIT {
    end_definition(env, &definition);
    gfcache_release_finalizers(env, was_holding);
  } ECL_UNWIND_PROTECT_THREAD_SAFE_END;
  return env->nvalues ? env->values[0] : ECL_NIL;
}

void
gfcache_init_definitions(void)
{
  DEFINE("GFCACHE-CALL-WITH-DEFINITION", gfcache_call_with_definition, 2);
}

/* overflow.c - signalling that a stack is full, any number of times
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each stack has a reserve beyond its limit. An overflow raises the limit by half of what is left of that,
 * for the handlers to run in. The limit is restored when control has left them and arrived, so that the
 * cleanup forms on the way have room too. Restoring moves no stack.
 */

#include "runtime/thread/thread.h"
#if defined(ECL_THREADS) && defined(__GLIBC__)
# include <sys/syscall.h>
# include <unistd.h>
# define ASK_FOR_STACK
#endif

#ifndef ECL_DOWN_STACK
# error "gfcache needs a C stack that grows downwards"
#endif

/* Half of it is for the handlers, and any allocation of theirs may make the collector clear 16 KB below them. */
#define LEAST_RESERVE (32 * 1024)

bool gfcache_has_overflowed;

/* In bytes or entries. */
struct usage { cl_index used, limit, reserve; };

static struct usage
usage_of(cl_env_ptr env, enum stack stack)
{
  cl_index reserve;
  switch (stack) {
  case THE_C_STACK:
    return (struct usage){C_STACK(env, org) - (char *)__builtin_frame_address(0), C_STACK(env, limit_size),
                          C_STACK(env, size) - C_STACK(env, limit_size)};
  /* Not every ECL sets the limit_size of these two. */
  case BINDING_STACK:
    reserve = 2 * ecl_option_values[ECL_OPT_BIND_STACK_SAFETY_AREA];
    return (struct usage){BINDINGS(env, top) + 1 - BINDINGS(env, org), BINDINGS(env, size) - reserve, reserve};
  default:
    reserve = 2 * ecl_option_values[ECL_OPT_FRAME_STACK_SAFETY_AREA];
    return (struct usage){FRAME_DEPTH(env) + 1, FRAMES(env, size) - reserve, reserve};
  }
}

static void
set_overflows(cl_env_ptr env, enum stack stack, int count)
{
  struct thread *const thread = THIS_THREAD;
  const struct usage usage = usage_of(env, stack);
  const cl_index limit = usage.limit + usage.reserve - (usage.reserve >> count);
  thread->overflows[stack].count = count;
  thread->has_overflows = thread->overflows[0].count || thread->overflows[1].count || thread->overflows[2].count;
  if (stack == THE_C_STACK)
    C_STACK(env, limit) = C_STACK(env, org) - limit;
  else if (stack == BINDING_STACK)
    BINDINGS(env, limit) = BINDINGS(env, org) + limit;
  else
    FRAMES(env, limit) = FRAMES(env, org) + limit;
}

/* Returns if a handler chose to extend the stack, after it has done so. */
static void
signal_overflow(cl_env_ptr env, void *data)
{
  static const char *const names[] = {"C-STACK", "BINDING-STACK", "FRAME-STACK"};
  const enum stack stack = *(enum stack *)data;
  const cl_index limit = usage_of(env, stack).limit;
  const cl_object type = _ecl_intern(names[stack], cl_core.ext_package);
  const cl_object condition = cl_list(5, _ecl_intern("STACK-OVERFLOW", cl_core.ext_package),
                                      ecl_make_keyword("TYPE"), type,
                                      ecl_make_keyword("SIZE"), ecl_make_fixnum(limit));
  if (stack == THE_C_STACK && C_STACK(env, size) >= C_STACK(env, max_size))
    cl_apply(2, SYM(error), condition);
  cl_apply(3, SYM(cerror), ecl_make_constant_base_string("Extend stack size", -1), condition);
  si_set_limit(type, ecl_make_fixnum(limit + limit / 2 + usage_of(env, stack).reserve));
}

static void
overflow(cl_env_ptr env, enum stack stack)
{
  static const char message[] = "\n;;;\n;;; Stack overflow in the handlers of two others.\n"
    ";;; Jumping to the outermost toplevel prompt\n;;;\n\n";
  struct overflows *const overflows = &THIS_THREAD->overflows[stack];
  const int count = overflows->count;
  if (count > SIGNALLED_OVERFLOWS)
    ecl_internal_error(message);
  STORE(gfcache_has_overflowed, true);
  overflows->frame[count] = FRAME_DEPTH(env);
  set_overflows(env, stack, count + 1);
  if (count == SIGNALLED_OVERFLOWS)
    ecl_unrecoverable_error(env, message);
  ecl_call_interrupt_safe(env, signal_overflow, &stack);
  set_overflows(env, stack, count);
}

/* Below the thread's own stack lies another, such as a host's coroutine, whose end only the host knows. */
void
ecl_cs_overflow(void)
{
  const cl_env_ptr env = ecl_process_env();
  const cl_index used = usage_of(env, THE_C_STACK).used;
  if (used <= C_STACK(env, size) || used <= C_STACK(env, max_size))
    overflow(env, THE_C_STACK);
}

void gfcache_frame_overflow(cl_env_ptr env) { overflow(env, FRAME_STACK); }

/* Returns the binding to fill. */
ecl_bds_ptr
ecl_bds_overflow(void)
{
  const cl_env_ptr env = ecl_process_env();
  overflow(env, BINDING_STACK);
#ifdef ECL_THREADS
  /* With threads, the callers ask before they push. */
  return BINDINGS(env, top) + 1;
#else
  return BINDINGS(env, top);
#endif
}

/* Control is about to go to the top frame, on its way to DESTINATION. */
void
gfcache_restore_limits(cl_env_ptr env, ecl_frame_ptr destination)
{
  struct overflows *const overflows = THIS_THREAD->overflows;
  const int index = destination - FRAMES(env, org);
  for (int stack = 0; stack < STACKS; stack++)
    for (int i = overflows[stack].count - 1; i >= 0 && index <= overflows[stack].frame[i]; i--) {
      /* So a jump inside a cleanup form restores nothing. */
      overflows[stack].frame[i] = index;
      if (FRAMES(env, top) == destination)
        set_overflows(env, stack, i);
    }
}

/* A jump need not arrive: ECL_CATCH_ALL or a cleanup form may stop it. Then the next frame restores the limits. */
void
gfcache_restore_after_stopped_jump(cl_env_ptr env)
{
  const struct thread *const thread = THIS_THREAD;
  for (int stack = 0; ecl_unlikely(thread->has_overflows) && stack < STACKS; stack++) {
    const struct usage usage = usage_of(env, stack);
    if (thread->overflows[stack].count && usage.used + usage.reserve < usage.limit)
      set_overflows(env, stack, 0);
  }
}

#ifdef ASK_FOR_STACK
/* ECL takes every thread's stack to be as large as the process's limit is now. */
static void
ask_for_stack(cl_env_ptr env)
{
  /* Linux keeps this much free below the first thread's stack. */
  const cl_index gap = 256 * sysconf(_SC_PAGESIZE);
  const char *here = __builtin_frame_address(0);
  pthread_attr_t attributes;
  void *end;
  size_t size;
  if (pthread_getattr_np(pthread_self(), &attributes))
    return;
  pthread_attr_getstack(&attributes, &end, &size);
  pthread_attr_destroy(&attributes);
  if (here < (char *)end || here >= (char *)end + size)
    return;
  if (syscall(SYS_gettid) != getpid() || C_STACK(env, org) == NULL) {
    C_STACK(env, org) = (char *)end + size;
    C_STACK(env, size) = C_STACK(env, max_size) = size;
  } else if ((size = C_STACK(env, org) - (char *)end) + gap < C_STACK(env, size)) {
    C_STACK(env, size) = C_STACK(env, max_size) = size - gap;
  } else if (size < C_STACK(env, size)) {
    if (C_STACK(env, max_size) == C_STACK(env, size))
      C_STACK(env, max_size) = size;
    C_STACK(env, size) = size;
  }
}
#endif

/* Sets the limits by the stack that this thread really has. */
void
gfcache_fit_c_stack(cl_env_ptr env)
{
  cl_index reserve = 2 * ecl_option_values[ECL_OPT_C_STACK_SAFETY_AREA];
#ifdef ASK_FOR_STACK
  ask_for_stack(env);
#endif
  if (C_STACK(env, org) == NULL)
    return;
  if (reserve > C_STACK(env, size) / 8 && reserve > LEAST_RESERVE)
    reserve = C_STACK(env, size) / 8 > LEAST_RESERVE ? C_STACK(env, size) / 8 : LEAST_RESERVE;
  if (reserve > C_STACK(env, size) / 2)
    reserve = C_STACK(env, size) / 2;
  C_STACK(env, limit_size) = C_STACK(env, size) - reserve;
  C_STACK_END(env) = C_STACK(env, org) - C_STACK(env, size);
  set_overflows(env, THE_C_STACK, 0);
}

/* overflow.c - signalling that a stack is full, any number of times
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each stack has a reserve beyond its limit. An overflow takes a LOAN of half of what is
 * left of that, for the handlers to run in. The loan is repaid when control has left them
 * and arrived, so that the cleanup forms on the way have room too. Repaying moves no stack.
 */

#include "port/port.h"
#if defined(ECL_THREADS) && defined(__GLIBC__)
# include <sys/syscall.h>
# include <unistd.h>
# define ASK_FOR_STACK
#endif

#ifndef ECL_DOWN_STACK
# error "gfcache needs a C stack that grows downwards"
#endif

#define STACKS 3
/* One more pays for the jump to the top level. */
#define SIGNALLED_LOANS 2

static PER_THREAD struct loans {
  int count;
  int frame[SIGNALLED_LOANS + 1]; /* arriving at this frame, or an older one, repays each */
} loans[STACKS];

/* Whether any count is above 0. ECL tests it before it calls the two hooks. */
__thread bool gfcache_has_loans __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* In bytes or entries. */
struct usage { cl_index used, limit, reserve; };
#define USAGE(stack, used) (struct usage){used, (stack).limit_size, (stack).size - (stack).limit_size}

static struct usage
usage_of(cl_env_ptr env, enum gfcache_stack stack)
{
  switch (stack) {
  case GFCACHE_C_STACK:
    return USAGE(env->c_stack, env->c_stack.org - (char *)__builtin_frame_address(0));
  case GFCACHE_BINDING_STACK:
    return USAGE(env->bds_stack, env->bds_stack.top + 1 - env->bds_stack.org);
  default:
    return USAGE(env->frs_stack, env->frs_stack.top + 1 - env->frs_stack.org);
  }
}

static void
set_loans(cl_env_ptr env, enum gfcache_stack stack, int count)
{
  const struct usage usage = usage_of(env, stack);
  const cl_index limit = usage.limit + usage.reserve - (usage.reserve >> count);
  loans[stack].count = count;
  gfcache_has_loans = loans[0].count || loans[1].count || loans[2].count;
  if (stack == GFCACHE_C_STACK)
    env->c_stack.limit = env->c_stack.org - limit;
  else if (stack == GFCACHE_BINDING_STACK)
    env->bds_stack.limit = env->bds_stack.org + limit;
  else
    env->frs_stack.limit = env->frs_stack.org + limit;
}

/* Returns if a handler chose to extend the stack, after it has done so. */
static void
signal_overflow(cl_env_ptr env, void *data)
{
  static const char *const names[] = {"C-STACK", "BINDING-STACK", "FRAME-STACK"};
  const enum gfcache_stack stack = *(enum gfcache_stack *)data;
  const cl_index limit = usage_of(env, stack).limit;
  const cl_object type = _ecl_intern(names[stack], cl_core.ext_package);
  const cl_object condition = cl_list(5, _ecl_intern("STACK-OVERFLOW", cl_core.ext_package),
                                      ecl_make_keyword("TYPE"), type,
                                      ecl_make_keyword("SIZE"), ecl_make_fixnum(limit));
  if (stack == GFCACHE_C_STACK && env->c_stack.size >= env->c_stack.max_size)
    cl_apply(2, SYM(error), condition);
  cl_apply(3, SYM(cerror), ecl_make_constant_base_string("Extend stack size", -1), condition);
  si_set_limit(type, ecl_make_fixnum(limit + limit / 2 + usage_of(env, stack).reserve));
}

void
gfcache_overflow(cl_env_ptr env, enum gfcache_stack stack)
{
  static const char message[] = "\n;;;\n;;; Stack overflow in the handlers of two others.\n"
    ";;; Jumping to the outermost toplevel prompt\n;;;\n\n";
  const int count = loans[stack].count;
  if (count > SIGNALLED_LOANS)
    ecl_internal_error(message);
  loans[stack].frame[count] = env->frs_stack.top - env->frs_stack.org;
  set_loans(env, stack, count + 1);
  if (count == SIGNALLED_LOANS)
    ecl_unrecoverable_error(env, message);
  ecl_call_interrupt_safe(env, signal_overflow, &stack);
  set_loans(env, stack, count);
}

/* Control goes to the frame NEXT, on its way to DESTINATION. */
void
gfcache_unwinding(cl_env_ptr env, ecl_frame_ptr next, ecl_frame_ptr destination)
{
  const int index = destination - env->frs_stack.org;
  for (int stack = 0; stack < STACKS; stack++)
    for (int i = loans[stack].count - 1; i >= 0 && index <= loans[stack].frame[i]; i--) {
      /* So a jump inside a cleanup form repays nothing. */
      loans[stack].frame[i] = index;
      if (next == destination)
        set_loans(env, stack, i);
    }
}

/* A jump need not arrive: ECL_CATCH_ALL or a cleanup form may stop it. Then the next frame repays. */
void
gfcache_pushing_frame(cl_env_ptr env)
{
  for (int stack = 0; stack < STACKS; stack++) {
    const struct usage usage = usage_of(env, stack);
    if (loans[stack].count && usage.used + usage.reserve < usage.limit)
      set_loans(env, stack, 0);
  }
}

#ifdef ASK_FOR_STACK
/* ECL takes every thread's stack to be as large as the process's limit is now. */
static void
ask_for_stack(struct ecl_c_stack *stack)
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
  if (syscall(SYS_gettid) != getpid() || stack->org == NULL) {
    stack->org = (char *)end + size;
    stack->size = stack->max_size = size;
  } else if ((size = stack->org - (char *)end) + gap < stack->size) {
    stack->size = stack->max_size = size - gap;
  } else if (size < stack->size) {
    stack->max_size -= stack->max_size == stack->size ? stack->size - size : 0;
    stack->size = size;
  }
}
#endif

/* Sets the limits by the stack that this thread really has. */
void
gfcache_fit_c_stack(cl_env_ptr env)
{
  struct ecl_c_stack *stack = &env->c_stack;
  cl_index reserve = 2 * ecl_option_values[ECL_OPT_C_STACK_SAFETY_AREA];
#ifdef ASK_FOR_STACK
  ask_for_stack(stack);
#endif
  if (stack->org == NULL)
    return;
  if (reserve > stack->size / 2)
    reserve = stack->size / 2;
  stack->limit_size = stack->size - reserve;
  stack->max = stack->org - stack->size;
  set_loans(env, GFCACHE_C_STACK, 0);
}

/* stacks.c - reading the frames of a thread that a signal has interrupted
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * libgcc follows the unwinding tables that each C compiler writes, so compiled code keeps no record for this.
 * It is loaded by the first profile, as the C library loads it for backtrace(), so ECL runs without it.
 */

#include "tools/tools.h"
#ifdef HAS_SAMPLER
#include <dlfcn.h>
#include <unwind.h>

/* How far above a function without tables its return address may lie. */
#define SEARCHED_WORDS 64

#define UNWINDER(X) X(Backtrace) X(GetIPInfo) X(GetCFA) X(GetRegionStart) X(FindEnclosingFunction)
#define DECLARE(name) __typeof__(&_Unwind_##name) name;
static struct { UNWINDER(DECLARE) } libgcc;

struct walk {
  struct trace *trace;
  ecl_ihs_ptr record;           /* the innermost of ECL's own that lies in no frame so far */
  cl_index ip, sp;              /* of the last frame, or 0 while in the handler's own */
};

/* ECL's record of a call of bytecodes lies in the interpreter's frame, which ends at END. */
static void
name_bytecodes(struct walk *walk, cl_index end)
{
  for (; walk->record && (cl_index)walk->record < end; walk->record = walk->record->next) {
    cl_object function = walk->record->function;
    if ((cl_index)walk->record >= walk->sp && !ECL_IMMEDIATE(function) && gfcache_is_in_heap(function)
        && function->d.t == t_bytecodes)
      walk->trace->frames[walk->trace->depth - 1] = (cl_index)function | IS_BYTECODES;
  }
}

static _Unwind_Reason_Code
visit(struct _Unwind_Context *context, void *data)
{
  struct walk *const walk = data;
  struct trace *const trace = walk->trace;
  int is_interrupted;
  const cl_index ip = libgcc.GetIPInfo(context, &is_interrupted), sp = libgcc.GetCFA(context);
  const cl_index function = libgcc.GetRegionStart(context);
  if (walk->sp)
    name_bytecodes(walk, sp);
  else if (!is_interrupted)
    return _URC_NO_REASON;
  trace->is_whole = ip == 0 || function == (cl_index)gfcache_lisp_call_sampled;
  if (trace->is_whole || trace->depth == DEEPEST)
    return _URC_NORMAL_STOP;
  trace->frames[trace->depth++] = function;
  walk->ip = ip + is_interrupted;
  walk->sp = sp;
  return _URC_NO_REASON;
}

/* Adds frames to the first DEPTH. False if it met a function that has no tables, or memory that is not there. */
static bool
unwind(struct trace *trace, cl_index depth, cl_env_ptr env)
{
  struct walk walk = {trace, HISTORY(env), 0, 0};
  sigjmp_buf escape;
  trace->depth = depth;
  trace->is_whole = false;
  if (sigsetjmp(escape, true) == 0) {
    trace->escape = &escape;
    /* For such a function libgcc gives the start of the one before. */
    if (libgcc.Backtrace(visit, &walk) == _URC_END_OF_STACK && walk.sp && !libgcc.FindEnclosingFunction((void *)walk.ip))
      trace->frames[trace->depth - 1] = walk.ip - 1;
  }
  trace->escape = NULL;
  return trace->is_whole || trace->depth == DEEPEST;
}

/* Makes CONTEXT say that the innermost function has returned, by guess number I. False if that is no place to return to. */
static __attribute__((no_sanitize_address)) bool
guess_return(ucontext_t *context, const mcontext_t *true_state, int i, cl_env_ptr env)
{
#if defined(__x86_64__)
  const cl_index *const word = (cl_index *)true_state->gregs[REG_RSP] + i;
  if ((char *)word >= C_STACK(env, org) || (char *)word < C_STACK_END(env))
    return false;
  context->uc_mcontext.gregs[REG_RSP] = (cl_index)(word + 1);
  context->uc_mcontext.gregs[REG_RIP] = *word - 1;
  return libgcc.FindEnclosingFunction((void *)*word) != NULL;
#elif defined(__aarch64__)
  (void)env;
  context->uc_mcontext.pc = true_state->regs[30] - 1;
  return i == 0;
#else
  return (void)context, (void)true_state, (void)i, (void)env, false;
#endif
}

/* GMP's assembly has no tables. The guess that counts is the first from which the whole stack can be read. */
void
gfcache_read_stack(struct trace *trace, cl_env_ptr env, ucontext_t *interrupted)
{
  if (!unwind(trace, 0, env) && trace->depth == 1) {
    const mcontext_t true_state = interrupted->uc_mcontext;
    bool is_found = false;
    for (int i = 0; i < SEARCHED_WORDS && !is_found; i++)
      is_found = guess_return(interrupted, &true_state, i, env) && unwind(trace, 1, env);
    interrupted->uc_mcontext = true_state;
    if (!is_found)
      trace->depth = 1;
  }
}

static _Unwind_Reason_Code
pass(struct _Unwind_Context *context, void *data)
{
  return (void)context, (void)data, _URC_NO_REASON;
}

void
gfcache_load_unwinder(void)
{
  void *library;
  if (libgcc.FindEnclosingFunction)
    return;
  MASKED_BEGIN(THIS_ENV) {
    if ((library = gfcache_open_library("libgcc_s.so.1"))) {
#define FIND(name) libgcc.name = (__typeof__(libgcc.name))dlsym(library, "_Unwind_" #name);
      UNWINDER(FIND)
      /* Its first use takes a lock. */
      libgcc.Backtrace(pass, NULL);
    }
  } MASKED_END;
  if (!libgcc.FindEnclosingFunction)
    FEerror("A profile needs libgcc_s.so.1, which cannot be loaded. On Debian it is in the package libgcc-s1.", 0);
}

/* A walk ends at this frame. */
__attribute__((noinline)) cl_object
gfcache_lisp_call_sampled(cl_object function)
{
  const cl_object value = _ecl_funcall1(function);
  __asm__ volatile("");
  return value;
}
#endif

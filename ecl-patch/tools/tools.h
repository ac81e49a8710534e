/* tools.h - what the GFCACHE package asks of the other layers, and the profiler's samples
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - No call's answer depends on anything here.
 * - Whether something is on its fast path is asked of the code that decides it. Lisp only finds who is to blame.
 * - A sample is taken in a signal handler. It allocates nothing, runs no Lisp, and survives a stack that it cannot read.
 * - Only a thread that is using the CPU gets a signal, so no wait is cut short.
 */

#ifndef ECL_GFCACHE_TOOLS_H
#define ECL_GFCACHE_TOOLS_H

#include <setjmp.h>
#include <signal.h>
#include "clos/construct/construct.h"

#pragma GCC visibility push(hidden)

/* Elsewhere unsampled.c stands for sampler.c, stacks.c and symbols.c. */
#if defined(__linux__) && defined(__GLIBC__)
# define HAS_SAMPLER
#endif

/* -- stacks.c -- */

#define DEEPEST 1024
/* A FRAME is the address of a C function, or an object of bytecodes with this bit. */
#define IS_BYTECODES ((cl_index)1 << 63)

/* A thread's frames, innermost first, up to the forms of the profile. */
struct trace {
  sigjmp_buf *volatile escape;  /* where a fault goes, while the stack is being read */
  cl_index depth;
  bool is_whole;
  cl_index frames[DEEPEST];
};

void gfcache_load_unwinder(void);
void gfcache_read_stack(struct trace *trace, cl_env_ptr env, ucontext_t *interrupted);

/* -- samples.c. Its callers take turns. -- */

struct samples *gfcache_make_samples(void);
/* Returns the nanoseconds that the next sample should at least stand for. */
int64_t gfcache_add_sample(struct samples *samples, int64_t nanoseconds, cl_index subject, const struct trace *trace);
cl_object gfcache_list_samples(struct samples *samples);
void gfcache_free_samples(struct samples *samples);

/* -- handlers.c -- */

/* CLAIMS is offered each SIGPROF, SIGSEGV and SIGBUS first. The host's handler gets those for which it is false. */
void gfcache_borrow_signals(bool (*claims)(int signal, siginfo_t *info, ucontext_t *context));
void gfcache_return_signals(void);

#pragma GCC visibility pop

#endif

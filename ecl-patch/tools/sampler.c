/* sampler.c - a timer on the CPU time of each of Lisp's threads, whose signal takes a sample
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The kernel looks at such a timer at each of its ticks. A sample stands for all the time that its thread has
 * used since the one before, so neither a late signal nor one that is passed over loses any.
 */

#include "tools/tools.h"
#ifdef HAS_SAMPLER
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* ECL_UNWIND_PROTECT_BEGIN sets its own variables again after a jump. */
#pragma GCC diagnostic ignored "-Wclobbered"

#define MILLISECOND (SECOND / 1000)
/* After a sample, its thread runs this many times as long before the next. That bounds the cost of deep stacks. */
#define THRIFT 40
/* A thread that has gone this long without a sample blocks the signal. */
#define LONGEST_TAIL (50 * MILLISECOND)
#define NO_TIMER (-1)

/* The kernel's name for a thread's CPU time. pthread_getcpuclockid would need a thread that cannot have ended. */
#define CLOCK_OF(tid) ((clockid_t)(~(unsigned)(tid) << 3 | 6))

struct sampled {
  struct sampled *next, **link;
  pid_t tid;
  int timer;
  bool has_sample;
  int64_t last, due;            /* its CPU time at its last sample, and before which it gives no other */
  struct trace trace;
};

/* TAKEN guards all of these. Whoever holds it has blocked all signals, so the collector never stops that thread. */
static bool taken;
static struct sampled *threads;
ROOT static struct samples *samples; /* null unless there is a profile */
static bool has_timers;
static int readers;             /* the threads that are reading their stacks */
static int64_t unclaimed;       /* the time of threads that ended between two ticks. The next one's first sample gets it. */
static int64_t tails;           /* what other threads used after their last samples */

static void
take(void)
{
  while (__atomic_exchange_n(&taken, true, __ATOMIC_ACQUIRE))
    sched_yield();
}

static void
give(void)
{
  STORE(taken, false);
}

/* But for faults. It is the kernel's own call, since the collector's wrapper would let its signals through. */
static void
block_signals(sigset_t *old)
{
  sigset_t all;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  sigdelset(&all, SIGBUS);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, old, _NSIG / 8);
}

#define GUARDED_BEGIN { sigset_t mask_; block_signals(&mask_); take();
#define GUARDED_END give(); syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask_, NULL, _NSIG / 8); }

/* 0 for a thread that has ended. */
static int64_t
time_of(clockid_t clock)
{
  struct timespec time = {0, 0};
  clock_gettime(clock, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

/* -- Timers -- */

static bool
start_timer(struct sampled *thread)
{
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, .sigev_value.sival_ptr = &threads};
  event._sigev_un._tid = thread->tid;
  thread->has_sample = false;
  thread->due = thread->last = time_of(CLOCK_OF(thread->tid));
  if (syscall(SYS_timer_create, CLOCK_OF(thread->tid), &event, &thread->timer) != 0)
    return thread->timer = NO_TIMER, false;
  syscall(SYS_timer_settime, thread->timer, 0, &(struct itimerspec){{0, MILLISECOND}, {0, 1}}, NULL);
  return true;
}

/* Returns the time that no sample stands for. */
static int64_t
stop_timer(struct sampled *thread)
{
  if (thread->timer == NO_TIMER)
    return 0;
  const int64_t now = time_of(CLOCK_OF(thread->tid));
  syscall(SYS_timer_delete, thread->timer);
  thread->timer = NO_TIMER;
  return now > thread->last && now < thread->due + LONGEST_TAIL ? now - thread->last : 0;
}

/* -- The threads -- */

static void
link_thread(struct sampled *self)
{
  self->tid = syscall(SYS_gettid);
  self->timer = NO_TIMER;
  self->has_sample = false;
  if ((self->next = threads))
    threads->link = &self->next;
  *(self->link = &threads) = self;
}

/* The child of a fork has no timer, and one thread. */
static void
forget_others(void)
{
  taken = false;
  readers = 0;
  threads = NULL;
  if (THIS_THREAD->sampled)
    link_thread(THIS_THREAD->sampled);
}

void
gfcache_enrol_thread(cl_env_ptr env)
{
  static bool watches_forks;
  struct sampled *self = THIS_THREAD->sampled;
  if (env && !self && (self = malloc(sizeof *self))) {
    self->trace.escape = NULL;
    if (!__atomic_exchange_n(&watches_forks, true, __ATOMIC_RELAXED))
      pthread_atfork(NULL, NULL, forget_others);
    GUARDED_BEGIN {
      link_thread(THIS_THREAD->sampled = self);
      if (has_timers)
        start_timer(self);
    } GUARDED_END;
  } else if (!env && self) {
    GUARDED_BEGIN {
      *(self->has_sample ? &tails : &unclaimed) += stop_timer(self);
      if ((*self->link = self->next))
        self->next->link = self->link;
      THIS_THREAD->sampled = NULL;
    } GUARDED_END;
    free(self);
  }
}

/* -- Samples -- */

/* The return from the handler restores the thread's mask. */
static void
take_sample(struct thread *thread, ucontext_t *context)
{
  struct sampled *const self = thread->sampled;
  int64_t now, least;
  bool is_due;
  block_signals(NULL);
  now = time_of(CLOCK_THREAD_CPUTIME_ID);
  take();
  readers += is_due = has_timers && self->timer != NO_TIMER && now >= self->due;
  give();
  if (!is_due)
    return;
  gfcache_read_stack(&self->trace, ENV_OF(thread), context);
  const int64_t cost = time_of(CLOCK_THREAD_CPUTIME_ID) - now;
  take();
  least = gfcache_add_sample(samples, now - self->last + (self->has_sample ? 0 : unclaimed), ~thread->slow_subject, &self->trace);
  if (!self->has_sample)
    unclaimed = 0;
  self->has_sample = true;
  self->last = now;
  self->due = now + (least > THRIFT * cost ? least : THRIFT * cost);
  readers--;
  give();
}

static bool
claim(int signal, siginfo_t *info, ucontext_t *context)
{
  if (signal != SIGPROF) {
    /* Relaxed: a thread that is reading its stack sees its own count. */
    const struct sampled *const self = __atomic_load_n(&readers, __ATOMIC_RELAXED) ? THIS_THREAD->sampled : NULL;
    if (self && self->trace.escape)
      siglongjmp(*self->trace.escape, 1);
    return false;
  }
  if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &threads)
    return false;
  if (THIS_THREAD->sampled && THIS_ENV)
    take_sample(THIS_THREAD, context);
  return true;
}

/* Leaves the samples to the caller. */
static struct samples *
stop(int64_t *rest)
{
  struct samples *stopped;
  GUARDED_BEGIN {
    has_timers = false;
    for (; readers > 0; take())
      give(), sched_yield();
    *rest = tails + (unclaimed < LONGEST_TAIL ? unclaimed : 0);
    for (struct sampled *thread = threads; thread; thread = thread->next)
      *rest += stop_timer(thread);
    gfcache_return_signals();
    stopped = samples;
    samples = NULL;
  } GUARDED_END;
  return stopped;
}

/* False if there is a profile already. Interrupts are masked. */
cl_object
gfcache_lisp_start_sampling(void)
{
  struct samples *fresh;
  bool was_profiling;
  int error = 0;
  gfcache_load_unwinder();
  gfcache_enrol_thread(THIS_ENV);
  fresh = gfcache_make_samples();
  GUARDED_BEGIN {
    if (!(was_profiling = samples != NULL)) {
      has_timers = true;
      samples = fresh;
      tails = unclaimed = 0;
      gfcache_borrow_signals(claim);
      /* A host's thread may have ended without telling ECL. */
      for (struct sampled *thread = threads; thread; thread = thread->next)
        if (!start_timer(thread) && (errno != EINVAL || thread == THIS_THREAD->sampled))
          error = errno;
    }
  } GUARDED_END;
  if (was_profiling || error)
    gfcache_free_samples(error ? stop(&(int64_t){0}) : fresh);
  if ((errno = error))
    FElibc_error("A profile needs a timer for each thread, and the kernel refused one.", 0);
  RETURN_TRUTH(!was_profiling);
}

/* Returns the samples, and the nanoseconds that sampled threads used after their last ones. Interrupts are masked. */
cl_object
gfcache_lisp_stop_sampling(void)
{
  const cl_env_ptr env = THIS_ENV;
  int64_t rest;
  struct samples *volatile const stopped = stop(&rest);
  cl_object volatile list = ECL_NIL;
  ECL_UNWIND_PROTECT_BEGIN(env) {
    list = gfcache_list_samples(stopped);
  } ECL_UNWIND_PROTECT_EXIT {
    gfcache_free_samples(stopped);
  } ECL_UNWIND_PROTECT_END;
  ecl_return2(env, list, ecl_make_int64_t(rest));
}

/* In nanoseconds, of the thread that has this id, or for NIL of the process. */
cl_object
gfcache_lisp_cpu_time(cl_object tid)
{
  RETURN_ONE(THIS_ENV, ecl_make_int64_t(time_of(Null(tid) ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_OF(ecl_to_int(tid)))));
}
#endif

/* fork.c - leaving the child of a fork no lock that another thread held
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The collector has registered its handlers before ours, so its lock is taken after ours, and freed
 * before. Definitions that other threads had open stay uncommitted in the child.
 */

#include "runtime/fresh/fresh.h"

#ifdef ECL_THREADS
static sigset_t old_mask;

/* The thread need not be Lisp's, so it blocks the signals themselves. Those of the collector must
 * still arrive: the lock's holder may be waiting for a collection. */
static void
prepare(void)
{
  sigset_t blocked, old;
  sigfillset(&blocked);
  gfcache_spare_collector(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &blocked, &old);
  gfcache_lock();
  gfc_domain_before_fork(gfcache_domain);
  old_mask = old;
}

static void
recover(void *context, const gfc_dependent *dependent)
{
  (void)context;
  gfc_cache_after_fork(dependent->cache);
}

static void
resume(bool in_child)
{
  const sigset_t old = old_mask;
  gfc_domain_after_fork(gfcache_domain, in_child);
  if (in_child) {
    gfcache_forget_waiters();
    gfcache_visit_caches(recover, NULL);
  }
  gfcache_unlock();
  pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static void in_parent(void) { resume(false); }
static void in_child(void) { resume(true); }
#endif

void
gfcache_init_fork(void)
{
  gfcache_forget_waiters();
#ifdef ECL_THREADS
  pthread_atfork(prepare, in_parent, in_child);
#endif
}

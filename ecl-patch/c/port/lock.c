/* lock.c - the short lock, and waiting under it
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "port/port.h"

struct timespec
gfcache_deadline(void)
{
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += PATIENCE_SECONDS;
  return deadline;
}

#ifdef ECL_THREADS

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken;

void gfcache_lock(void) { pthread_mutex_lock(&lock); }
void gfcache_unlock(void) { pthread_mutex_unlock(&lock); }
void gfcache_wake(void) { pthread_cond_broadcast(&woken); }

/* Frees the lock until some thread wakes the waiters. Returns false at the deadline. */
bool
gfcache_wait(const struct timespec *deadline)
{
  return pthread_cond_timedwait(&woken, &lock, deadline) == 0;
}

/* At start-up, and in the child of a fork. */
void
gfcache_forget_waiters(void)
{
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&woken, &attributes);
  pthread_condattr_destroy(&attributes);
}

#else

void gfcache_lock(void) {}
void gfcache_unlock(void) {}
void gfcache_wake(void) {}
bool gfcache_wait(const struct timespec *deadline) { return (void)deadline, false; }
void gfcache_forget_waiters(void) {}

#endif

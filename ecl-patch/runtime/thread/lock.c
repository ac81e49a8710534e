/* lock.c - the short lock, waiting under it, and the clock for that
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <time.h>
#include "runtime/thread/thread.h"

int64_t
gfcache_now(void)
{
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

#ifdef ECL_THREADS

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken;

void gfcache_lock(void) { pthread_mutex_lock(&lock); }
void gfcache_unlock(void) { pthread_mutex_unlock(&lock); }
void gfcache_wake(void) { pthread_cond_broadcast(&woken); }

/* Frees the lock until some thread wakes the waiters, or for a tenth of a second. Takes that time from
 * PATIENCE, and returns whether any is left. So a long collection, which stops all threads, takes little. */
bool
gfcache_wait(int64_t *patience)
{
  const int64_t start = gfcache_now(), longest = *patience < SECOND / 10 ? *patience : SECOND / 10, end = start + longest;
  int64_t slept;
  pthread_cond_timedwait(&woken, &lock, &(struct timespec){.tv_sec = end / SECOND, .tv_nsec = end % SECOND});
  slept = gfcache_now() - start;
  return (*patience -= slept < longest ? slept : longest) > 0;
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
  gfcache_empty_queues();
}

#else

void gfcache_lock(void) {}
void gfcache_unlock(void) {}
void gfcache_wake(void) {}
bool gfcache_wait(int64_t *patience) { return (void)patience, false; }
void gfcache_forget_waiters(void) {}

#endif

/* await.c - the waits of ECL's condition variables, semaphores, mailboxes, barriers and joins
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * An interrupt may jump out of a wait. A jump from pthread_cond_wait can leave the variable or its mutex
 * broken for all threads. So a waiter here joins a queue while it is masked, and takes interrupts
 * only on a semaphore of its own. A condition variable is just the address that names its waiters.
 */

#include "runtime/thread/thread.h"

#ifdef ECL_THREADS
# include <errno.h>
# include <semaphore.h>

# if defined __GLIBC__ && __GLIBC_MINOR__ >= 30
#  define CLOCK CLOCK_MONOTONIC
#  define SEM_WAIT_UNTIL(semaphore, end) sem_clockwait(semaphore, CLOCK, end)
# else
#  define CLOCK CLOCK_REALTIME
#  define SEM_WAIT_UNTIL(semaphore, end) sem_timedwait(semaphore, end)
# endif

# define QUEUE_BITS 6
/* A longer wait has no deadline, which time_t might not hold. */
# define LONGEST_SECONDS 1e12
/* How long a woken thread waits for its mutex before it takes interrupts again. */
# define TURN_SECONDS 0.02

struct waiter {
  const void *address;
  struct waiter *next;
  bool is_woken;
  sem_t alarm;
};

static struct queue {
  _Alignas(64) pthread_mutex_t lock;
  struct waiter *first, **end;  /* oldest first. Without the lock, FIRST only tells whether there are any. */
} queues[1 << QUEUE_BITS];

static struct queue *
queue_of(const void *address)
{
  return &queues[(uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - QUEUE_BITS)];
}

/* At start-up, and in the child of a fork. */
void
gfcache_empty_queues(void)
{
  for (struct queue *queue = queues; queue < queues + (1 << QUEUE_BITS); queue++)
    *queue = (struct queue){PTHREAD_MUTEX_INITIALIZER, NULL, &queue->first};
}

static void
enqueue(struct waiter *waiter)
{
  struct queue *const queue = queue_of(waiter->address);
  pthread_mutex_lock(&queue->lock);
  STORE(*queue->end, waiter);
  queue->end = &waiter->next;
  pthread_mutex_unlock(&queue->lock);
}

static void
unlink_at(struct queue *queue, struct waiter **link)
{
  STORE(*link, (*link)->next);
  if (!*link)
    queue->end = link;
}

/* Returns whether some thread has woken it, which took it out already. */
static bool
dequeue(struct waiter *waiter)
{
  struct queue *const queue = queue_of(waiter->address);
  struct waiter **link = &queue->first;
  pthread_mutex_lock(&queue->lock);
  while (*link && *link != waiter)
    link = &(*link)->next;
  if (*link)
    unlink_at(queue, link);
  pthread_mutex_unlock(&queue->lock);
  return waiter->is_woken;
}

void
gfcache_notify(const void *address, cl_index count)
{
  struct queue *const queue = queue_of(address);
  if (!LOAD(queue->first))
    return;
  pthread_mutex_lock(&queue->lock);
  for (struct waiter **link = &queue->first, *waiter; count > 0 && (waiter = *link);) {
    if (waiter->address != address) {
      link = &waiter->next;
      continue;
    }
    unlink_at(queue, link);
    count--;
    waiter->is_woken = true;
    sem_post(&waiter->alarm);
  }
  pthread_mutex_unlock(&queue->lock);
}

/* Binds the mask. The caller unbinds it. */
static void
admit_interrupts(cl_env_ptr env, cl_object interruptible)
{
  ecl_bds_bind(env, ECL_INTERRUPTS_ENABLED, interruptible);
  ecl_check_pending_interrupts(env);
}

/* False if the time ran out. */
static bool
sleep_on(sem_t *alarm, double seconds, cl_env_ptr env, cl_object interruptible)
{
  const bool is_timed = seconds >= 0 && seconds < LONGEST_SECONDS;
  struct timespec end;
  int status;
  if (is_timed)
    add_timeout_delta(&end, seconds, CLOCK);
  admit_interrupts(env, interruptible);
  do
    status = is_timed ? SEM_WAIT_UNTIL(alarm, &end) : sem_wait(alarm);
  while (status != 0 && errno == EINTR);
  ecl_bds_unwind1(env);
  return status == 0;
}

static void
retake(ecl_mutex_t *mutex, cl_env_ptr env, cl_object interruptible)
{
  while (pthread_mutex_trylock(mutex) != 0) {
    struct timespec end;
    add_timeout_delta(&end, TURN_SECONDS, CLOCK_REALTIME);
    if (pthread_mutex_timedlock(mutex, &end) != ETIMEDOUT)
      return;
    admit_interrupts(env, interruptible);
    ecl_bds_unwind1(env);
  }
}

/* ECL_UNWIND_PROTECT would save the values before the cleanup, and an overflow there would skip it. */
int
gfcache_await(const void *address, ecl_mutex_t *mutex, double seconds, cl_object interruptible)
{
  const cl_env_ptr env = THIS_ENV;
  struct waiter waiter = {.address = address};
  ecl_frs_push(env, ECL_PROTECT_TAG);
  if (__ecl_frs_push_result) {
    /* What it was woken for is still there for the next one. */
    if (dequeue(&waiter))
      gfcache_notify(address, 1);
    pthread_mutex_lock(mutex);
  } else {
    sem_init(&waiter.alarm, 0, 0);
    enqueue(&waiter);
    pthread_mutex_unlock(mutex);
    if (!sleep_on(&waiter.alarm, seconds, env, interruptible))
      dequeue(&waiter);
    retake(mutex, env, interruptible);
  }
  sem_destroy(&waiter.alarm);
  ecl_frs_pop(env);
  if (__ecl_frs_push_result)
    ecl_unwind(env, DESTINATION(env));
  return waiter.is_woken ? ECL_MUTEX_SUCCESS : ECL_MUTEX_TIMEOUT;
}

static int
await_unowned(cl_env_ptr env, cl_object variable, cl_object lock, double seconds, cl_object interruptible)
{
  const cl_object owner = lock->lock.owner;
  const cl_fixnum counter = lock->lock.counter;
  volatile int status = 0;
  ecl_frs_push(env, ECL_PROTECT_TAG);
  if (!__ecl_frs_push_result) {
    lock->lock.counter = 0;
    lock->lock.owner = ECL_NIL;
    status = gfcache_await(&variable->condition_variable.cv, &lock->lock.mutex, seconds, interruptible);
  }
  lock->lock.owner = owner;
  lock->lock.counter = counter;
  ecl_frs_pop(env);
  if (__ecl_frs_push_result)
    ecl_unwind(env, DESTINATION(env));
  return status;
}

int
gfcache_await_with_lock(cl_object variable, cl_object lock, double seconds)
{
  const cl_env_ptr env = THIS_ENV;
  const cl_object interruptible = ECL_SYM_VAL(env, ECL_INTERRUPTS_ENABLED);
  int status;
  MASKED_BEGIN(env);
  status = await_unowned(env, variable, lock, seconds, interruptible);
  MASKED_END;
  return status;
}

#endif

/* A storm of signals lands in probes. The handler calls, redefines or jumps out. */
#define _XOPEN_SOURCE 700
#include "check.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

enum { CLASSES = 24, SIGNALS = 3000 };

static gfc_cache *cache;
static gfc_word stamps[CLASSES];
static sigset_t alarms;
static sigjmp_buf escape;
static volatile sig_atomic_t version = 1, signals, probing, interrupted_probes;

static void call(size_t class) {
  gfc_word before = version, answer;
  sigset_t old;
  probing++;
  answer = gfc_dispatch1(cache, 0, stamps[class]);
  probing--;
  if (answer) {
    CHECK(answer % CLASSES == class && answer / CLASSES >= before && answer / CLASSES <= (gfc_word)version);
    return;
  }
  gfc_ticket taken = ticket(cache);
  answer = version * CLASSES + class;
  sigprocmask(SIG_BLOCK, &alarms, &old);
  remember(cache, taken, stamps[class], answer);
  sigprocmask(SIG_SETMASK, &old, NULL);
}

/* One at a time: with a fixed period, a slow handler would nest until the stack is full. The wait
 * grows while signals miss the probes, or under valgrind the cache would never be warm. */
static void order_signal(void) {
  static struct itimerval soon;
  const long wait = soon.it_value.tv_usec;
  soon.it_value.tv_usec = probing || wait == 0 ? 200 : wait < 10000 ? 2 * wait : wait;
  setitimer(ITIMER_REAL, &soon, NULL);
}

/* It may allocate, as all else that does so has the signal blocked. */
static void handle(int number) {
  (void)number;
  interrupted_probes += probing;
  CHECK(signals < 4 * SIGNALS);
  if (++signals % 8 == 0) {
    version++;
    OK(gfc_cache_invalidate(cache));
  }
  call(signals % CLASSES);
  order_signal();
  if (signals % 3 == 0) siglongjmp(escape, 1);
}

int main(void) {
  const struct sigaction action = {.sa_handler = handle};
  cache = new_cache(NULL, 64);
  for (size_t class = 0; class < CLASSES; class++) stamps[class] = gfc_stamp_next();
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  sigaction(SIGALRM, &action, NULL);
  if (sigsetjmp(escape, 1) == 0) order_signal();
  probing = 0;
  while (signals < SIGNALS || interrupted_probes < 100)
    for (size_t class = 0; class < CLASSES; class++) call(class);
  sigprocmask(SIG_BLOCK, &alarms, NULL);
  CHECK(stats(cache).invalidations >= SIGNALS / 8);
  gfc_cache_destroy(cache);
  return 0;
}

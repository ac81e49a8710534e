/* Threads probe and insert through growth and eviction, while one redefines. */
#define _XOPEN_SOURCE 700
#include "check.h"
#include <pthread.h>

enum { THREADS = 16, CLASSES = 40, CALLS = 20000 };

static gfc_cache *cache;
/* A definition is `begun` before its invalidation, and `finished` after it. */
static gfc_word begun = 1, finished = 1;
static size_t calls;

#define READ(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)

static void *work(void *number) {
  /* Inserts are refused while a writer is descheduled, which may last for all the others' calls. So one goes on until it has evicted. */
  for (size_t i = 0; i < CALLS || ((uintptr_t)number == 3 && stats(cache).evictions == 0 && i < 1000 * CALLS); i++) {
    __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
    gfc_word class = i * (uintptr_t)number % CLASSES, before = READ(finished);
    gfc_word answer = gfc_dispatch1(cache, 0, stamp(class + 1));
    if (answer) {
      CHECK(answer % CLASSES == class && answer / CLASSES >= before && answer / CLASSES <= READ(begun));
    } else {
      gfc_ticket taken = ticket(cache);
      remember(cache, taken, stamp(class + 1), READ(begun) * CLASSES + class);
    }
    if ((uintptr_t)number == 1 && i % 20 == 0) {
      __atomic_fetch_add(&begun, 1, __ATOMIC_SEQ_CST);
      OK(gfc_cache_invalidate(cache));
      __atomic_fetch_add(&finished, 1, __ATOMIC_SEQ_CST);
    }
  }
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  cache = new_cache(NULL, 64);
  for (uintptr_t i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, work, (void *)(i + 1)) == 0);
  for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  CHECK(stats(cache).evictions > 0);
  CHECK(stats(cache).misses < calls);
  gfc_cache_destroy(cache);
  return 0;
}

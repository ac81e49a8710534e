/* The n-th allocation fails, re-enters the library or never returns, for every n. */
#include "check.h"
#include <setjmp.h>

enum fault { FAIL, INSERT, INVALIDATE, JUMP, FAULTS };
enum { CALLS = 60, CLASSES = 25 };

static enum fault fault;
static long countdown, live;
static gfc_cache *cache;
static gfc_word version;
static jmp_buf escape;
static void *blocks[4096];
static bool seen[GFC_BAD_HOST + 1];

static gfc_word truth(size_t class) { return 1000 * version + class; }

static void call(size_t class) {
  gfc_word answer = gfc_dispatch1(cache, 0, stamp(class));
  CHECK(answer == 0 || answer == truth(class));
  if (answer == 0) seen[remember(cache, ticket(cache), stamp(class), truth(class))] = true;
}

static void redefine(void) {
  version++;
  OK(gfc_cache_invalidate(cache));
}

static void *allocate(void *context, size_t bytes) {
  (void)context;
  if (countdown-- == 0) {
    if (fault == FAIL) return NULL;
    if (fault == JUMP) longjmp(escape, 1);
    if (fault == INVALIDATE) redefine();
    for (size_t class = 100; class < 110; class++) call(class);
  }
  CHECK(live < 4096);
  return blocks[live++] = malloc(bytes);
}

static void release(void *context, void *block, size_t bytes) {
  long i = 0;
  (void)context, (void)bytes;
  while (blocks[i] != block) CHECK(++i < live);
  blocks[i] = blocks[--live];
  free(block);
}

/* Returns whether the run had an n-th allocation. */
static bool run(long n) {
  static const gfc_host host = {sizeof host, NULL, allocate, release, NULL, NULL};
  static size_t i;
  countdown = -1;
  cache = new_cache(&host, 16);
  countdown = n;
  for (i = 0; i < CALLS; i++) {
    if (i == CALLS / 2) redefine();
    if (setjmp(escape) == 0) call(1 + i * 7 % CLASSES);
  }
  bool reached = countdown < 0;
  countdown = -1;
  for (size_t class = 1; class <= CLASSES; class++) {
    call(class);
    CHECK(gfc_dispatch1(cache, 0, stamp(class)) == truth(class));
  }
  gfc_cache_destroy(cache);
  /* Only a call that was abandoned may lose a block: the profile that it had made. */
  CHECK(live <= (fault == JUMP));
  while (live) free(blocks[--live]);
  return reached;
}

int main(void) {
  for (fault = FAIL; fault < FAULTS; fault++) {
    long n = 0;
    while (run(n)) n++;
    CHECK(n > 10);
  }
  CHECK(seen[GFC_OK] && seen[GFC_NO_MEMORY] && seen[GFC_BUSY] && seen[GFC_STALE_TICKET]);
  return 0;
}

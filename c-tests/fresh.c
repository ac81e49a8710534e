/* Domains: watches, readings and definitions. No check here measures how long anything takes. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FOR_EVER = INT32_MAX };

static gfc_domain *domain;
static gfc_cache *cache;
static gfc_dependent *dependent;
static gfc_watch watches[3];

static void set_up(const gfc_domain_config *config) {
  OK(gfc_domain_create(config, &domain));
  cache = new_cache(NULL, 0);
  OK(gfc_dependent_create(domain, cache, 42, &dependent));
  for (int i = 0; i < 3; i++) watches[i] = (gfc_watch){.word = 1};
}

static void empty_all(void) { OK(gfc_watch_empty(domain, (gfc_watch *[]){watches + 2, watches, watches + 1}, 3)); }

static void tear_down(void) {
  /* The watches still hold the dependent, and must not follow it. */
  OK(gfc_dependent_destroy(domain, dependent));
  gfc_cache_destroy(cache);
  empty_all();
  gfc_domain_destroy(domain);
}

static gfc_reading begin(const gfc_definition *definition) {
  gfc_reading reading;
  OK(gfc_reading_begin(&reading, domain, dependent, definition));
  return reading;
}

/* A miss for the classes A and B, whose watches these are. Returns the status of its insert. */
static gfc_status miss(int a, int b) {
  gfc_reading reading = begin(NULL);
  const gfc_word keys[] = {stamp(a + 1), stamp(b + 1)};
  gfc_word value = 10 * gfc_read(&reading, watches + a, keys[0]);
  value += gfc_read(&reading, watches + b, keys[1]);
  return gfc_cache_insert(cache, reading.ticket, keys, 2, value);
}

static gfc_word probe(int a, int b) { return gfc_probe2(cache, stamp(a + 1), stamp(b + 1)); }

static gfc_word word_of(int i, const gfc_definition *definition) {
  gfc_reading reading = begin(definition);
  return gfc_read(&reading, watches + i, 0);
}

typedef struct { gfc_definition definition; gfc_claim claim; } Change;

static void claim(Change *change, int i, gfc_word thread, uint32_t patience) {
  gfc_claim *own = &change->claim;
  OK(gfc_definition_begin(&change->definition, domain, NULL, thread, patience));
  OK(gfc_definition_claim(&change->definition, watches + i, true, &own));
  CHECK(own == &change->claim && own->snapshot == 0);
}

static void mark(Change *change, gfc_word snapshot) {
  change->claim.snapshot = snapshot;
  OK(gfc_definition_mark(&change->definition, &(gfc_claim *){&change->claim}, 1));
}

static void *count_up(void *watch) {
  Change change;
  claim(&change, (int)((gfc_watch *)watch - watches), (gfc_word)&change, FOR_EVER);
  change.claim.word++;
  OK(gfc_definition_commit(&change.definition));
  return NULL;
}

static void commit_takes_only_the_entries_that_mention_it(void) {
  size_t bytes = 0;
  for (int i = 0; i < 9; i++) OK(miss(i / 3, i % 3));
  count_up(watches + 1);
  for (int i = 0; i < 9; i++) CHECK(probe(i / 3, i % 3) == (i / 3 == 1 || i % 3 == 1 ? 0 : 11));
  CHECK(stats(cache).entries == 4);
  CHECK(miss(1, 0) == GFC_OK && probe(1, 0) == 21);
  CHECK(gfc_watch_bytes(domain, watches, &bytes) == GFC_OK && bytes > 0);
  empty_all();
  CHECK(gfc_watch_bytes(domain, watches, &bytes) == GFC_OK && bytes == 0 && stats(cache).entries == 0);
}

static void stamp_of_0_and_own_cache_lose_all(void) {
  CHECK(miss(0, 0) == GFC_OK && word_of(1, NULL) == 1);
  count_up(watches + 1);
  CHECK(probe(0, 0) == 0 && miss(0, 0) == GFC_OK);
  watches[2].cache = cache;
  count_up(watches + 2);
  CHECK(probe(0, 0) == 0);
  watches[2].cache = NULL;
}

static void only_slot_is_forgotten_too(void) {
  size_t index = 0;
  for (size_t i = 4; i < 6; i++) {
    gfc_reading reading = begin(NULL);
    gfc_read(&reading, watches, stamp(1));
    OK(gfc_slot_insert_index(cache, reading.ticket, stamp(1), i));
    CHECK(gfc_peek_only_slot(cache, stamp(1), &index) && index == i);
    count_up(watches);
    CHECK(!gfc_peek_only_slot(cache, stamp(1), &index) && !gfc_peek_slot(cache, stamp(1)));
  }
}

static void reading_across_a_commit_is_overtaken(void) {
  gfc_reading reading = begin(NULL), unrelated = begin(NULL);
  gfc_read(&reading, watches, 0);
  count_up(watches + 1);
  CHECK(gfc_reading_confirm(&reading, watches) && !reading.overtaken);
  CHECK(gfc_read(&reading, watches + 1, 0) == 2 && reading.overtaken && reading.ticket == GFC_NO_TICKET);
  CHECK(gfc_read(&unrelated, watches + 2, 0) == 1 && !unrelated.overtaken && unrelated.ticket != GFC_NO_TICKET);
}

static void marked_watch_shows_its_snapshot_uncached(void) {
  gfc_reading before = begin(NULL);
  gfc_definition inner;
  gfc_claim spare, *again = &spare;
  Change change;
  OK(miss(0, 1));
  claim(&change, 0, 1, 0);
  CHECK(gfc_definition_claim(&change.definition, watches, true, &again) == GFC_OK && again == &change.claim);
  CHECK(probe(0, 1) == 11);
  mark(&change, 5);
  CHECK(probe(0, 1) == 0 && !gfc_reading_confirm(&before, watches));
  CHECK(miss(0, 1) == GFC_STALE_TICKET && miss(1, 2) == GFC_OK);
  OK(gfc_definition_begin(&inner, domain, &change.definition, 1, 0));
  CHECK(word_of(0, NULL) == 5 && word_of(0, &change.definition) == 1 && word_of(0, &inner) == 1);
  OK(gfc_definition_commit(&change.definition));
  CHECK(word_of(0, NULL) == 1 && miss(0, 1) == GFC_OK);
}

static void overlap_ends_the_snapshot_and_the_waiting(void) {
  Change parked, same_thread, impatient;
  claim(&parked, 0, 1, 0);
  mark(&parked, 5);
  claim(&same_thread, 0, 1, FOR_EVER);
  OK(gfc_definition_commit(&same_thread.definition));
  claim(&impatient, 0, 2, 1);
  CHECK(impatient.claim.expired && !same_thread.claim.expired);
  mark(&impatient, 6);
  CHECK(word_of(0, NULL) == 5);
  OK(gfc_definition_commit(&impatient.definition));
  CHECK(word_of(0, NULL) == 1 && miss(0, 0) == GFC_STALE_TICKET);
  count_up(watches);
  OK(gfc_definition_commit(&parked.definition));
  CHECK(miss(0, 0) == GFC_OK && probe(0, 0) == 22);
}

static int pause_over[2];

/* As a collector stops a thread, and for longer than all its patience. */
static void pause_thread(int signal) {
  sleep(4);
  CHECK(write(pause_over[1], &signal, 1) == 1);
}

static void *claim_patiently(void *change) {
  claim(change, 0, 2, 3000);
  return NULL;
}

static void pause_takes_little_patience(void) {
  const struct timespec moment = {.tv_nsec = 50000000};
  Change parked, patient;
  pthread_t thread;
  claim(&parked, 0, 1, 0);
  CHECK(pipe(pause_over) == 0 && sigaction(SIGUSR1, &(struct sigaction){.sa_handler = pause_thread}, NULL) == 0);
  CHECK(pthread_create(&thread, NULL, claim_patiently, &patient) == 0);
  nanosleep(&moment, NULL);
  CHECK(pthread_kill(thread, SIGUSR1) == 0 && read(pause_over[0], &(char){0}, 1) == 1);
  nanosleep(&moment, NULL);
  OK(gfc_definition_commit(&parked.definition));
  pthread_join(thread, NULL);
  CHECK(!patient.claim.expired);
  OK(gfc_definition_commit(&patient.definition));
}

static void *count_often(void *watch) {
  for (int i = 0; i < 500; i++) count_up(watch), miss(0, 0);
  return NULL;
}

static void no_definition_is_lost(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) CHECK(pthread_create(threads + i, NULL, count_often, watches) == 0);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  CHECK(miss(0, 0) == GFC_OK && probe(0, 0) == 11 * 2001);
}

static void child_waits_for_no_definition_of_the_parent(void) {
  Change parked;
  pid_t child;
  int status;
  claim(&parked, 0, 1, 0);
  OK(miss(1, 1));
  OK(gfc_domain_before_fork(domain));
  child = fork();
  OK(gfc_domain_after_fork(domain, child == 0));
  if (child == 0) {
    OK(gfc_cache_after_fork(cache));
    count_up(watches);
    CHECK(probe(1, 1) == 11 && word_of(0, NULL) == 2);
    execl("/bin/true", "true", (char *)NULL);
    abort();
  }
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  OK(gfc_definition_commit(&parked.definition));
}

/* A collector that frees nothing, and may be told to fail. */
static gfc_word heap[4096], *top = heap;
static bool is_full, is_held;

static void *bump(void *context, size_t bytes) {
  gfc_word *block = top;
  (void)context;
  if (is_full) return NULL;
  top += bytes / sizeof *top + 1;
  return block;
}

static void hold(void *context, void (*action)(void *), void *data) {
  (void)context;
  is_held = true;
  action(data);
  is_held = false;
}

static void add_owner(void *sum, const gfc_dependent *each) { CHECK(is_held), *(gfc_word *)sum += each->owner; }

static void collector_clears_a_dependent(void) {
  gfc_word sum = 0;
  is_full = true;
  CHECK(miss(0, 0) == GFC_STALE_TICKET && gfc_dependent_create(domain, cache, 0, &dependent) == GFC_NO_MEMORY);
  is_full = false;
  OK(miss(0, 0));
  CHECK(gfc_watch_visit(domain, watches, add_owner, &sum) == GFC_OK && sum == 42);
  dependent->cache = NULL;
  CHECK(gfc_watch_visit(domain, watches, add_owner, &sum) == GFC_OK && sum == 42);
  count_up(watches);
  CHECK(probe(0, 0) == 11);
}

static void added_cache_is_emptied_and_has_no_miss(void) {
  Change change;
  gfc_claim *own = &change.claim;
  OK(miss(0, 0));
  OK(gfc_watch_add(domain, watches + 1, dependent));
  CHECK(stats(cache).misses == 1 && probe(0, 0) == 11);
  claim(&change, 1, 1, 0);
  OK(gfc_definition_mark(&change.definition, &own, 1));
  CHECK(probe(0, 0) == 0 && gfc_watch_add(domain, watches + 1, dependent) == GFC_BUSY);
  OK(gfc_definition_commit(&change.definition));
}

static void bad_input_gets_its_status(void) {
  gfc_domain *none = NULL;
  gfc_definition definition;
  CHECK(gfc_domain_create(&(gfc_domain_config){.size = 1}, &none) == GFC_BAD_SIZE);
  CHECK(gfc_domain_create(&(gfc_domain_config){sizeof(gfc_domain_config), NULL, bump, hold}, &none) == GFC_BAD_HOST);
  CHECK(gfc_domain_create(NULL, &none) == GFC_NULL_ARGUMENT && none == NULL);
  OK(gfc_definition_begin(&definition, domain, NULL, 1, 0));
  const gfc_status each[] = {
      gfc_reading_begin(NULL, domain, NULL, NULL), gfc_definition_begin(&definition, NULL, NULL, 1, 0),
      gfc_definition_claim(&definition, watches, true, &(gfc_claim *){NULL}), gfc_definition_commit(NULL),
      gfc_definition_mark(&definition, &(gfc_claim *){NULL}, 1), gfc_watch_empty(domain, NULL, 1),
      gfc_watch_visit(domain, watches, NULL, NULL), gfc_watch_bytes(domain, watches, NULL),
      gfc_watch_add(domain, watches, NULL),
      gfc_dependent_create(domain, NULL, 0, &dependent), gfc_dependent_destroy(domain, NULL),
      gfc_domain_before_fork(NULL), gfc_domain_after_fork(NULL, false), gfc_cache_after_fork(NULL)};
  for (size_t i = 0; i < sizeof each / sizeof *each; i++) CHECK(each[i] == GFC_NULL_ARGUMENT);
}

int main(void) {
  static const gfc_host collector = {.size = sizeof collector, .allocate = bump};
  void (*const tests[])(void) = {commit_takes_only_the_entries_that_mention_it, stamp_of_0_and_own_cache_lose_all,
                                 only_slot_is_forgotten_too, reading_across_a_commit_is_overtaken,
                                 marked_watch_shows_its_snapshot_uncached, overlap_ends_the_snapshot_and_the_waiting,
                                 pause_takes_little_patience, no_definition_is_lost,
                                 child_waits_for_no_definition_of_the_parent,
                                 added_cache_is_emptied_and_has_no_miss, bad_input_gets_its_status};
  for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
    set_up(&(gfc_domain_config){.size = sizeof(gfc_domain_config)});
    tests[i]();
    tear_down();
  }
  set_up(&(gfc_domain_config){sizeof(gfc_domain_config), &collector, bump, hold});
  collector_clears_a_dependent();
  tear_down();
  return 0;
}

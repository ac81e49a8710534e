/* Bad input gets its status, and changes nothing. GFC_BUSY is in allocation.c. */
#include "check.h"
#include <string.h>

static void *no_memory(void *context, size_t bytes) { return (void)context, (void)bytes, NULL; }
static void release(void *context, void *block, size_t bytes) { (void)context, (void)block, (void)bytes; }
static bool equal(void *context, gfc_word a, gfc_word b) { return (void)context, a == b; }
static gfc_word keep(void *context, gfc_role role, gfc_word word) { return (void)context, (void)role, word; }

static gfc_status create(size_t size, const gfc_host *host, size_t max_capacity) {
  gfc_cache *const untouched = (gfc_cache *)&size, *cache = untouched;
  gfc_status status = gfc_cache_create(&(gfc_config){size, host, max_capacity}, &cache);
  CHECK(cache == untouched);
  return status;
}

static void bad_configs(void) {
  const size_t size = sizeof(gfc_config), host = sizeof(gfc_host);
  gfc_cache *cache = NULL;
  CHECK(gfc_cache_create(NULL, &cache) == GFC_NULL_ARGUMENT);
  CHECK(gfc_cache_create(&(gfc_config){size, NULL, 0}, NULL) == GFC_NULL_ARGUMENT);
  CHECK(create(0, NULL, 0) == GFC_BAD_SIZE && create(size + 8, NULL, 0) == GFC_BAD_SIZE);
  CHECK(create(size, &(gfc_host){.size = 8}, 0) == GFC_BAD_SIZE);
  CHECK(create(size, NULL, 1) == GFC_BAD_CAPACITY && create(size, NULL, 48) == GFC_BAD_CAPACITY);
  CHECK(create(size, NULL, 2 * GFC_MAX_CAPACITY) == GFC_BAD_CAPACITY);
  CHECK(create(size, &(gfc_host){.size = host, .release = release}, 0) == GFC_BAD_HOST);
  CHECK(create(size, &(gfc_host){.size = host, .boxed_equal = equal}, 0) == GFC_BAD_HOST);
  CHECK(create(size, &(gfc_host){.size = host, .allocate = no_memory}, 0) == GFC_NO_MEMORY);
}

static void null_pointers(gfc_cache *cache) {
  gfc_word word = stamp(1);
  const gfc_ticket t = ticket(cache);
  const gfc_status statuses[] = {
      gfc_cache_ticket(NULL, &word),
      gfc_cache_ticket(cache, NULL),
      gfc_cache_invalidate(NULL),
      gfc_cache_reclaim(NULL),
      gfc_cache_stats(NULL, &(gfc_stats){.size = sizeof(gfc_stats)}),
      gfc_cache_stats(cache, NULL),
      gfc_cache_visit(NULL, keep, NULL),
      gfc_cache_visit(cache, NULL, NULL),
      gfc_cache_insert(NULL, t, &word, 1, 1),
      gfc_cache_insert(cache, t, NULL, 1, 1),
      gfc_cache_set_profile(NULL, t, NULL, 0),
      gfc_cache_set_profile(cache, t, NULL, 1),
      gfc_cache_set_profile(cache, t, &(gfc_argument){true, NULL, 1}, 1),
      gfc_dispatch_insert(NULL, t, &word, &word, 1, 1),
      gfc_dispatch_insert(cache, t, NULL, &word, 1, 1),
      gfc_dispatch_insert(cache, t, &word, NULL, 1, 1),
      gfc_slot_insert_index(NULL, t, word, 0),
      gfc_slot_insert_cell(cache, t, word, NULL),
  };
  for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) CHECK(statuses[i] == GFC_NULL_ARGUMENT);
  gfc_cache_destroy(NULL);
}

static void bad_entries(gfc_cache *cache) {
  const gfc_ticket t = ticket(cache);
  gfc_word keys[GFC_MAX_KEYS + 1] = {1}, *many = calloc((size_t)1 << 20, sizeof *many);
  gfc_argument profile[GFC_MAX_KEYS + 1];
  for (size_t i = 0; i <= GFC_MAX_KEYS; i++) profile[i] = (gfc_argument){true, many, (size_t)1 << 20};
  CHECK(gfc_cache_set_profile(cache, t, profile, GFC_MAX_KEYS + 1) == GFC_TOO_MANY_KEYS);
  CHECK(gfc_cache_set_profile(cache, t, profile, GFC_MAX_KEYS) == GFC_TOO_MANY_EQL_OBJECTS);
  free(many);
  CHECK(gfc_cache_insert(cache, t, keys, GFC_MAX_KEYS + 1, 1) == GFC_TOO_MANY_KEYS);
  CHECK(gfc_cache_insert(cache, t, keys, 0, 1) == GFC_BAD_KEY);
  CHECK(gfc_cache_insert(cache, t, keys + 1, 1, 1) == GFC_BAD_KEY);
  CHECK(gfc_cache_insert(cache, t, keys, 1, 0) == GFC_BAD_VALUE);
  CHECK(gfc_slot_insert_index(cache, t, 0, 1) == GFC_BAD_KEY);
  CHECK(gfc_slot_insert_index(cache, t, stamp(1), SIZE_MAX) == GFC_BAD_VALUE);
  CHECK(gfc_slot_insert_cell(cache, t, stamp(1), (gfc_word *)(uintptr_t)9) == GFC_BAD_VALUE);
  CHECK(gfc_dispatch_insert(cache, t, keys, keys, 1, 1) == GFC_WRONG_SHAPE);
  CHECK(gfc_cache_stats(cache, &(gfc_stats){.size = 1}) == GFC_BAD_SIZE);
  CHECK(stats(cache).capacity == 0);
}

static void refused_inserts(gfc_cache *cache) {
  const gfc_ticket old = ticket(cache);
  gfc_word s = stamp(2);
  OK(gfc_cache_invalidate(cache));
  CHECK(remember(cache, old, s, 1) == GFC_STALE_TICKET);
  CHECK(gfc_slot_insert_index(cache, old, s, 1) == GFC_STALE_TICKET);
  CHECK(gfc_cache_insert(cache, SIZE_MAX, &s, 1, 1) == GFC_STALE_TICKET);
  OK(remember(cache, ticket(cache), stamp(1), 5));
  CHECK(gfc_dispatch_insert(cache, old, &s, &s, 1, 1) == GFC_STALE_TICKET);
  CHECK(gfc_cache_set_profile(cache, ticket(cache), NULL, 0) == GFC_HAS_PROFILE);
  CHECK(remember(cache, ticket(cache), s ^ 1, 1) == GFC_BAD_KEY);
  CHECK(gfc_cache_insert(cache, ticket(cache), &s, 1, 1) == GFC_WRONG_SHAPE);
  CHECK(gfc_slot_insert_index(cache, ticket(cache), s, 1) == GFC_WRONG_SHAPE);
  CHECK(stats(cache).entries == 1 && gfc_dispatch1(cache, 0, stamp(1)) == 5);
}

int main(void) {
  gfc_cache *cache = new_cache(NULL, 0);
  bad_configs();
  null_pointers(cache);
  bad_entries(cache);
  refused_inserts(cache);
  gfc_cache_destroy(cache);
  /* Each status has its own message, and so has an unknown one. */
  for (gfc_status a = -1; a <= GFC_BAD_HOST; a++)
    for (gfc_status b = -1; b < a; b++) CHECK(strcmp(gfc_status_message(a), gfc_status_message(b)) != 0);
  return 0;
}

/* A peek gives the library's own answer or 0, and mostly the answer. */
#include "check.h"

enum { CLASSES = 300 };
static gfc_word stamps[CLASSES];

static size_t agrees(gfc_word peeked, gfc_word found) {
  CHECK(peeked == 0 || peeked == found);
  return peeked != 0;
}

/* Only the even classes get entries. Returns how many peeks answered. */
static size_t calls(size_t cap, unsigned count, unsigned specialized, bool eql) {
  const gfc_word object = 0, objects[5] = {0};
  gfc_argument profile[5];
  gfc_cache *cache = new_cache(NULL, cap);
  size_t answered = 0;
  for (unsigned i = 0; i < count; i++)
    profile[i] = (gfc_argument){specialized >> i & 1, &object, eql && (specialized >> i & 1)};
  OK(gfc_cache_set_profile(cache, ticket(cache), profile, count));
  for (int pass = 0; pass < 2; pass++)
    for (size_t n = 0; n < CLASSES; n++) {
      gfc_word all[5], keys[5] = {0}, *key = keys;
      for (unsigned i = 0; i < count; i++) {
        all[i] = stamps[(n + 7 * i) % CLASSES];
        if (specialized >> i & 1) *key++ = all[i];
      }
      if (pass == 0 && n % 2 == 0) OK(gfc_dispatch_insert(cache, ticket(cache), objects, all, count, n + 1));
      answered += pass & agrees(gfc_peek_dispatch(cache, count, specialized, keys[0], keys[1]),
                                gfc_dispatch(cache, objects, all, count));
      CHECK(!gfc_peek_dispatch(cache, count + 1, specialized, keys[0], keys[1]));
      CHECK(!gfc_peek_dispatch(cache, count, specialized << 1, keys[0], keys[1]));
      CHECK(!gfc_peek_dispatch(cache, count, specialized, 0, 0));
      CHECK(!gfc_peek_slot(cache, keys[0]) && !gfc_peek_probe2(cache, keys[0], keys[1]));
    }
  gfc_cache_destroy(cache);
  return answered;
}

static size_t slots_and_pairs(size_t cap) {
  gfc_cache *slots = new_cache(NULL, cap), *pairs = new_cache(NULL, cap);
  size_t answered = 0;
  for (size_t n = 0; n < CLASSES; n += 2) {
    const gfc_word keys[] = {stamps[n % 10], 16 * n};
    OK(gfc_slot_insert_index(slots, ticket(slots), stamps[n], n));
    OK(gfc_cache_insert(pairs, ticket(pairs), keys, 2, n + 1));
  }
  for (size_t n = 0; n < CLASSES; n++) {
    answered += agrees(gfc_peek_slot(slots, stamps[n]), gfc_slot_location(slots, stamps[n]));
    answered += agrees(gfc_peek_probe2(pairs, stamps[n % 10], 16 * n), gfc_probe2(pairs, stamps[n % 10], 16 * n));
  }
  OK(gfc_cache_invalidate(slots));
  OK(gfc_cache_invalidate(pairs));
  CHECK(!gfc_peek_slot(slots, stamps[0]) && !gfc_peek_probe2(pairs, stamps[0], 0));
  gfc_cache_destroy(slots);
  gfc_cache_destroy(pairs);
  return answered;
}

static void only_slot(void) {
  gfc_cache *cache = new_cache(NULL, 0);
  gfc_word cell;
  size_t index = 0;
  CHECK(!gfc_peek_only_slot(cache, 0, &index) && !gfc_peek_only_slot(cache, stamps[0], &index));
  for (size_t n = 0; n < CLASSES; n++) {
    OK(gfc_slot_insert_index(cache, ticket(cache), stamps[0], n));
    CHECK(gfc_peek_only_slot(cache, stamps[0], &index) && index == n);
    CHECK(!gfc_peek_only_slot(cache, n ? stamps[n] : 0, &index));
    OK(gfc_cache_invalidate(cache));
    CHECK(!gfc_peek_only_slot(cache, stamps[0], &index));
  }
  OK(gfc_slot_insert_index(cache, ticket(cache), stamps[0], 1 << 24));
  for (size_t n = 0; n < CLASSES; n++) CHECK(!gfc_peek_only_slot(cache, stamps[n], &index));
  OK(gfc_cache_invalidate(cache));
  OK(gfc_slot_insert_cell(cache, ticket(cache), stamps[0], &cell));
  CHECK(!gfc_peek_only_slot(cache, stamps[0], &index));
  OK(gfc_cache_invalidate(cache));
  OK(gfc_cache_insert(cache, ticket(cache), stamps, 1, 3));
  CHECK(!gfc_peek_only_slot(cache, stamps[0], &index));
  gfc_cache_destroy(cache);
}

static void sites(void) {
  gfc_cache *cache = new_cache(NULL, 256);
  const gfc_argument profile[] = {{true, NULL, 0}, {false, NULL, 0}, {true, NULL, 0}};
  gfc_site storage[4];
  const gfc_site *site, *again;
  size_t answered = 0;
  CHECK(gfc_site_attach(NULL, storage, &site) == GFC_NULL_ARGUMENT && gfc_site_detach(NULL) == GFC_NULL_ARGUMENT);
  CHECK(gfc_site_attach(cache, NULL, &site) == GFC_NULL_ARGUMENT && gfc_site_attach(cache, storage, NULL) == GFC_NULL_ARGUMENT);
  OK(gfc_site_attach(cache, storage, &site));
  CHECK(site == NULL);

  OK(gfc_slot_insert_index(cache, ticket(cache), stamps[0], 0));
  OK(gfc_site_attach(cache, storage, &site));
  OK(gfc_site_attach(cache, storage + 1, &again));
  CHECK(site == storage && again == site && site->cache == cache);
  CHECK(gfc_site_holds_slots(site) && !gfc_site_holds_keys(site) && !gfc_site_holds_calls(site, 1, 1));
  for (size_t n = 1; n < 16; n++) OK(gfc_slot_insert_index(cache, ticket(cache), stamps[n], n));
  for (size_t n = 0; n < CLASSES; n++) answered += agrees(gfc_site_peek(site, 1, stamps[n], 0), gfc_slot_location(cache, stamps[n]));
  CHECK(answered >= 12 && !gfc_site_peek(site, 1, 0, 0));

  const gfc_ticket before = ticket(cache);
  OK(gfc_site_detach(cache));
  CHECK(!site->cache && !gfc_site_peek(site, 1, stamps[0], 0) && gfc_slot_location(cache, stamps[0]) == 1);
  OK(gfc_slot_insert_index(cache, before, stamps[16], 16));

  /* A table at its cap shows a site nothing. */
  OK(gfc_site_attach(cache, storage + 1, &site));
  for (size_t n = 0; n < CLASSES; n++) OK(gfc_slot_insert_index(cache, ticket(cache), stamps[n], n));
  for (size_t n = 0; n < CLASSES; n++) CHECK(site->cache == cache && !gfc_site_peek(site, 1, stamps[n], 0));

  OK(gfc_cache_invalidate(cache));
  OK(gfc_cache_set_profile(cache, ticket(cache), profile, 3));
  OK(gfc_dispatch_insert(cache, ticket(cache), stamps, stamps, 3, 7));
  CHECK(!site->cache && !gfc_site_peek(site, 2, stamps[0], stamps[2]));
  OK(gfc_site_attach(cache, storage + 2, &site));
  CHECK(gfc_site_holds_calls(site, 3, 5) && !gfc_site_holds_calls(site, 3, 3) && !gfc_site_holds_calls(site, 4, 5));
  CHECK(gfc_site_peek(site, 2, stamps[0], stamps[2]) == 7 && !gfc_site_peek(site, 2, stamps[0], stamps[1]));

  OK(gfc_cache_invalidate(cache));
  OK(gfc_cache_insert(cache, ticket(cache), stamps, 1, 9));
  OK(gfc_site_attach(cache, storage + 3, &site));
  CHECK(gfc_site_holds_keys(site) && gfc_site_peek(site, 1, stamps[0], 0) == 9);
  gfc_cache_destroy(cache);
  CHECK(!site->cache && !gfc_site_peek(site, 1, stamps[0], 0));
}

static void eql_site(void) {
  gfc_cache *cache = new_cache(NULL, 0);
  gfc_word objects[100];
  const gfc_argument profile[] = {{false, NULL, 0}, {true, objects, 100}};
  gfc_site storage;
  const gfc_site *site;
  size_t answered = 0;
  for (size_t n = 0; n < 100; n++) objects[n] = 2 * n * n;
  OK(gfc_cache_set_profile(cache, ticket(cache), profile, 2));
  OK(gfc_site_attach(cache, &storage, &site));
  CHECK(gfc_site_holds_eql_calls(site, 2) && !gfc_site_holds_eql_calls(site, 1) && !gfc_site_holds_calls(site, 2, 2));
  for (int pass = 0; pass < 2; pass++)
    for (size_t n = 0; n < 200; n++) {
      const gfc_word object = n % 2 ? n : objects[n / 2], stamp = stamps[n % 3];
      if (pass == 0) OK(gfc_dispatch_insert(cache, ticket(cache), (gfc_word[]){0, object}, (gfc_word[]){0, stamp}, 2, n + 1));
      answered += pass & agrees(gfc_site_peek_eql(site, object, stamp), gfc_dispatch2(cache, 0, object, 0, stamp));
      CHECK(!gfc_site_peek_eql(site, object, stamps[3]) && !gfc_site_peek_eql(site, object, 0));
    }
  CHECK(answered >= 100);
  gfc_cache_destroy(cache);
  CHECK(!gfc_site_peek_eql(site, objects[0], stamps[0]));
}

int main(void) {
  const size_t most = CLASSES / 2 * 3 / 4;
  for (size_t n = 0; n < CLASSES; n++) stamps[n] = gfc_stamp_next();
  for (unsigned count = 1; count <= 5; count++)
    for (unsigned specialized = 1; specialized < 1u << count; specialized++) {
      size_t answered = calls(0, count, specialized, false);
      CHECK(specialized < 16 && __builtin_popcount(specialized) <= 2 ? answered >= most : answered == 0);
      CHECK(calls(0, count, specialized, true) == 0 && calls(64, count, specialized, false) == 0);
    }
  only_slot();
  sites();
  eql_site();
  CHECK(slots_and_pairs(0) >= 2 * most && slots_and_pairs(64) == 0);
  return 0;
}

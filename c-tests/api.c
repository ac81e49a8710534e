/* Each exported function, used as intended. */
#include "check.h"
#include <string.h>

/* A stamp's hash: see src/stamp.rs. */
static uint64_t hash_of(uint64_t serial) {
  uint64_t above = serial >> 12, mixed = serial ^ gfc_hash(&above, 8, 12) << 12;
  for (unsigned bit = 1; bit <= 12; bit++) {
    above = serial >> bit;
    mixed ^= gfc_hash(&above, 8, bit) >> 63 << (bit - 1);
  }
  return mixed * 0x9E3779B97F4A7C15u & 0xFFFFFF;
}

static void hashes_and_stamps(void) {
  CHECK(gfc_abi_version() == GFC_ABI_VERSION);
  CHECK(strcmp(gfc_version(), GFC_VERSION) == 0);
  /* XXH64's published values. */
  CHECK(gfc_hash(NULL, 0, 0) == 0xEF46DB3751D8E999u && gfc_hash("a", 1, 0) == 0xD24EC4F1A98C6E5Bu);
  CHECK(gfc_hash("a", 1, 1) != gfc_hash("a", 1, 0));
  CHECK(stamp(0) == 0 && stamp((size_t)1 << 37) == 0 && stamp(((size_t)1 << 37) - 1) >> 61 == 0);
  for (size_t serial = 5; serial >> 37 == 0; serial *= 7) CHECK(stamp(serial) == (serial << 24 | hash_of(serial)));
  gfc_word first = gfc_stamp_next();
  CHECK(first != 0 && gfc_stamp_next() > first);
}

static void own_keys_of_each_width(void) {
  for (size_t width = 1; width <= GFC_MAX_KEYS; width++) {
    gfc_cache *cache = new_cache(NULL, 0);
    gfc_word keys[GFC_MAX_KEYS] = {9, 8, 7};
    for (size_t i = 1; i <= 100; i++) {
      keys[width - 1] = stamp(i);
      CHECK(gfc_probe(cache, keys, width) == 0);
      OK(gfc_cache_insert(cache, ticket(cache), keys, width, i));
    }
    for (size_t i = 1; i <= 100; i++) {
      keys[width - 1] = stamp(i);
      CHECK(gfc_probe(cache, keys, width) == i && gfc_probe(cache, keys, width - 1) == 0);
      CHECK(gfc_probe1(cache, keys[0]) == (width == 1 ? i : 0));
      CHECK(gfc_probe2(cache, keys[0], keys[1]) == (width == 2 ? i : 0));
      CHECK(gfc_probe3(cache, keys[0], keys[1], keys[2]) == (width == 3 ? i : 0));
    }
    gfc_stats s = stats(cache);
    CHECK(s.keys == width && s.entries == 100 && s.misses == 100 && s.capacity >= 200);
    CHECK(s.total_probe_depth >= 100 && s.max_probe_depth >= 1 && s.bytes > s.capacity * width * 8);
    OK(gfc_cache_invalidate(cache));
    OK(gfc_cache_reclaim(cache));
    CHECK(gfc_probe(cache, keys, width) == 0 && stats(cache).invalidations == 1);
    gfc_cache_destroy(cache);
  }
}

static void table_stays_within_its_cap(void) {
  gfc_cache *cache = new_cache(NULL, 64);
  for (size_t i = 1; i <= 10000; i++) {
    OK(remember(cache, ticket(cache), stamp(i), i));
    CHECK(gfc_dispatch1(cache, 0, stamp(i)) == i);
    OK(gfc_cache_reclaim(cache));
  }
  CHECK(stats(cache).capacity == 64 && stats(cache).max_capacity == 64 && stats(cache).evictions > 0);
  gfc_cache_destroy(cache);
}

/* An even word points to a boxed double. */
static bool boxed_hash(void *context, gfc_word object, uint64_t *hash) {
  (void)context;
  if (object & 1) return false;
  *hash = gfc_hash((void *)object, sizeof(double), 0);
  return true;
}

static bool boxed_equal(void *context, gfc_word a, gfc_word b) {
  (void)context;
  return *(double *)a == *(double *)b;
}

static void calls_skip_unspecialized_arguments_and_find_eql_objects(void) {
  static const gfc_host host = {sizeof host, NULL, NULL, NULL, boxed_hash, boxed_equal};
  double pi = 3.14, same = 3.14, other = 2.71;
  const gfc_word eql[] = {7, (gfc_word)&pi}, s = stamp(1), t = stamp(2);
  const gfc_argument profile[] = {{true, NULL, 0}, {false, NULL, 0}, {false, eql, 2}};
  const gfc_word objects[] = {1, 1, (gfc_word)&pi}, stamps[] = {s, 0, t};
  gfc_word keys[GFC_MAX_KEYS];
  gfc_cache *cache = new_cache(&host, 0);
  OK(gfc_cache_set_profile(cache, ticket(cache), profile, 3));
  OK(gfc_dispatch_insert(cache, ticket(cache), objects, stamps, 3, 10));
  OK(gfc_dispatch_insert(cache, ticket(cache), (gfc_word[]){1, 1, 9}, stamps, 3, 20));
  CHECK(gfc_dispatch(cache, objects, stamps, 3) == 10 && gfc_dispatch(cache, objects, stamps, 2) == 0);
  CHECK(gfc_dispatch3(cache, 3, 5, (gfc_word)&same, s, t, t) == 10);
  CHECK(gfc_dispatch3(cache, 3, 5, (gfc_word)&other, s, t, t) == 20);
  CHECK(gfc_dispatch3(cache, 3, 5, 7, s, t, t) == 0 && gfc_dispatch3(cache, 3, 5, 9, t, t, t) == 0);

  const gfc_generation *generation = gfc_cache_generation(cache);
  CHECK(gfc_spec_vector(generation, objects, stamps, 3, keys) == 2 && keys[0] == s && keys[1] != t);
  CHECK(gfc_generation_probe(generation, keys, 2) == 10 && gfc_generation_probe(generation, keys, 1) == 0);
  CHECK(gfc_spec_vector(generation, objects, stamps, 2, keys) == 0);

  OK(gfc_cache_invalidate(cache));
  OK(gfc_cache_set_profile(cache, ticket(cache), profile, 2));
  OK(gfc_dispatch_insert(cache, ticket(cache), objects, stamps, 2, 30));
  CHECK(gfc_dispatch2(cache, 1, 1, s, t) == 30 && gfc_dispatch2(cache, 1, 1, t, s) == 0);
  CHECK(gfc_dispatch1(cache, 1, s) == 0 && gfc_probe1(cache, s) == 0 && gfc_slot_location(cache, s) == 0);
  gfc_cache_destroy(cache);
}

static void slots_are_local_or_shared(void) {
  gfc_word slots[4], cell;
  gfc_cache *cache = new_cache(NULL, 0);
  OK(gfc_slot_insert_index(cache, ticket(cache), stamp(1), 0));
  CHECK(gfc_slot_address(cache, stamp(1), slots) == slots && gfc_slot_address(cache, 0, slots) == NULL);
  OK(gfc_slot_insert_index(cache, ticket(cache), stamp(2), 3));
  OK(gfc_slot_insert_cell(cache, ticket(cache), stamp(3), &cell));
  CHECK(gfc_slot_location(cache, stamp(2)) == 7 && gfc_slot_location(cache, stamp(3)) == (gfc_word)&cell);
  CHECK(gfc_slot_address(cache, stamp(2), slots) == slots + 3);
  CHECK(gfc_slot_address(cache, stamp(3), slots) == &cell);
  CHECK(gfc_slot_address(cache, stamp(4), slots) == NULL && gfc_probe1(cache, stamp(1)) == 0);
  gfc_cache_destroy(cache);
}

static gfc_word move(void *moving, gfc_role role, gfc_word word) {
  return role == *(gfc_role *)moving ? word + sizeof word : word;
}

static void visitor_can_move_what_is_stored(void) {
  gfc_word cells[2], eql = 16, s = stamp(1);
  gfc_cache *cache = new_cache(NULL, 0);
  OK(gfc_slot_insert_cell(cache, ticket(cache), s, cells));
  OK(gfc_cache_visit(cache, move, &(gfc_role){GFC_ROLE_CELL}));
  CHECK(gfc_slot_address(cache, s, NULL) == cells + 1);
  OK(gfc_cache_invalidate(cache));
  OK(gfc_cache_set_profile(cache, ticket(cache), &(gfc_argument){true, &eql, 1}, 1));
  OK(gfc_dispatch_insert(cache, ticket(cache), &eql, &s, 1, 100));
  OK(gfc_cache_visit(cache, move, &(gfc_role){GFC_ROLE_VALUE}));
  CHECK(gfc_dispatch1(cache, eql, s) == 108);
  OK(gfc_cache_visit(cache, move, &(gfc_role){GFC_ROLE_EQL_OBJECT}));
  CHECK(gfc_dispatch1(cache, eql, s) == 0);
  gfc_cache_destroy(cache);
}

static gfc_word move_second_key(void *seen, size_t position, gfc_word key) {
  *(gfc_word *)seen += key << 8 * position;
  return position == 1 && key == 7 ? 8 : key;
}

static void visitor_sees_own_keys(void) {
  gfc_cache *cache = new_cache(NULL, 0);
  gfc_word seen = 0;
  OK(gfc_cache_insert(cache, ticket(cache), (gfc_word[]){2, 3}, 2, 9));
  OK(gfc_cache_visit_keys(cache, move_second_key, &seen));
  CHECK(seen == 0x302 && gfc_probe2(cache, 2, 3) == 9);
  OK(gfc_cache_insert(cache, ticket(cache), (gfc_word[]){2, 7}, 2, 9));
  OK(gfc_cache_visit_keys(cache, move_second_key, &seen));
  CHECK(gfc_probe2(cache, 2, 7) == 0);
  /* Stamps are not the host's objects. */
  OK(gfc_cache_reclaim(cache));
  OK(remember(cache, ticket(cache), stamp(1), 9));
  seen = 0;
  OK(gfc_cache_visit_keys(cache, move_second_key, &seen));
  CHECK(seen == 0);
  CHECK(gfc_cache_visit_keys(cache, NULL, NULL) == GFC_NULL_ARGUMENT);
  gfc_cache_destroy(cache);
}

static void put_tells_stored_from_found(void) {
  gfc_cache *cache = new_cache(NULL, 0);
  gfc_word s = stamp(1), found = 99;
  /* Some of these grow the table, and the others do not. */
  for (gfc_word key = 1; key < 20; key++) {
    CHECK(gfc_cache_put(cache, ticket(cache), &key, 1, key + 100, &found) == GFC_OK && found == 0);
    CHECK(gfc_cache_put(cache, ticket(cache), &key, 1, key + 100, &found) == GFC_OK && found == key + 100);
  }
  CHECK(gfc_cache_put(cache, GFC_NO_TICKET, &s, 1, 5, &found) == GFC_STALE_TICKET && found == 119);
  CHECK(gfc_cache_put(cache, ticket(cache), &s, 1, 5, NULL) == GFC_NULL_ARGUMENT && gfc_probe1(cache, s) == 0);
  OK(gfc_cache_invalidate(cache));
  CHECK(gfc_slot_put(cache, ticket(cache), s, 3, &found) == GFC_OK && found == 0);
  CHECK(gfc_slot_put(cache, ticket(cache), s, 5, &found) == GFC_OK && found == 3);
  OK(gfc_cache_invalidate(cache));
  OK(gfc_cache_set_profile(cache, ticket(cache), &(gfc_argument){true, NULL, 0}, 1));
  CHECK(gfc_dispatch_put(cache, ticket(cache), &s, &s, 1, 7, &found) == GFC_OK && found == 0);
  CHECK(gfc_dispatch_put(cache, ticket(cache), &s, &s, 1, 8, &found) == GFC_OK && found == 7);
  gfc_cache_destroy(cache);
}

int main(void) {
  visitor_sees_own_keys();
  put_tells_stored_from_found();
  hashes_and_stamps();
  own_keys_of_each_width();
  table_stays_within_its_cap();
  calls_skip_unspecialized_arguments_and_find_eql_objects();
  slots_are_local_or_shared();
  visitor_can_move_what_is_stored();
  return 0;
}

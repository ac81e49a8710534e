/* The ABI as released. A release may add lines to this file, and never changes or removes one. */
#include <gfcache.h>

#define SAME(a, b) __builtin_types_compatible_p(a, b)
#define ASSERT(condition) typedef char JOIN(line_, __LINE__)[(condition) ? 1 : -1]
#define JOIN(a, b) PASTE(a, b)
#define PASTE(a, b) a##b
#define FIELD(type, name, offset, field_type) \
  ASSERT(offsetof(type, name) == (offset) && SAME(__typeof__(((type *)0)->name), field_type))
/* Taking its address makes the linker look for it as well. */
#define FUNCTION(result, name, ...) result (*const released_##name)(__VA_ARGS__) = name

ASSERT(GFC_ABI_VERSION >= 1 && GFC_MAX_KEYS == 64 && GFC_MAX_CAPACITY == 1 << 24);
ASSERT(GFC_DEFAULT_CAPACITY == 32768);
ASSERT(GFC_OK == 0 && GFC_NULL_ARGUMENT == 1 && GFC_BAD_SIZE == 2 && GFC_BAD_CAPACITY == 3);
ASSERT(GFC_TOO_MANY_KEYS == 4 && GFC_NO_MEMORY == 5 && GFC_STALE_TICKET == 6 && GFC_BUSY == 7);
ASSERT(GFC_WRONG_SHAPE == 8 && GFC_HAS_PROFILE == 9 && GFC_BAD_KEY == 10 && GFC_BAD_VALUE == 11);
ASSERT(GFC_TOO_MANY_EQL_OBJECTS == 12 && GFC_BAD_HOST == 13);
ASSERT(GFC_ROLE_VALUE == 0 && GFC_ROLE_CELL == 1 && GFC_ROLE_EQL_OBJECT == 2);
ASSERT(SAME(gfc_status, int32_t) && SAME(gfc_role, uint32_t) && SAME(gfc_word, size_t));
ASSERT(SAME(gfc_ticket, size_t) && SAME(gfc_location, size_t));

FIELD(gfc_host, size, 0, size_t);
FIELD(gfc_host, context, 8, void *);
FIELD(gfc_host, allocate, 16, void *(*)(void *, size_t));
FIELD(gfc_host, release, 24, void (*)(void *, void *, size_t));
FIELD(gfc_host, boxed_hash, 32, bool (*)(void *, size_t, uint64_t *));
FIELD(gfc_host, boxed_equal, 40, bool (*)(void *, size_t, size_t));
FIELD(gfc_config, size, 0, size_t);
FIELD(gfc_config, host, 8, const gfc_host *);
FIELD(gfc_config, max_capacity, 16, size_t);
FIELD(gfc_argument, specialized, 0, bool);
FIELD(gfc_argument, eql_objects, 8, const size_t *);
FIELD(gfc_argument, eql_count, 16, size_t);
ASSERT(sizeof(gfc_argument) == 24);
FIELD(gfc_stats, size, 0, size_t);
FIELD(gfc_stats, keys, 8, size_t);
FIELD(gfc_stats, entries, 16, size_t);
FIELD(gfc_stats, capacity, 24, size_t);
FIELD(gfc_stats, max_capacity, 32, size_t);
FIELD(gfc_stats, bytes, 40, size_t);
FIELD(gfc_stats, max_probe_depth, 48, size_t);
FIELD(gfc_stats, total_probe_depth, 56, size_t);
FIELD(gfc_stats, misses, 64, uint64_t);
FIELD(gfc_stats, invalidations, 72, uint64_t);
FIELD(gfc_stats, evictions, 80, uint64_t);

FUNCTION(uint32_t, gfc_abi_version, void);
FUNCTION(const char *, gfc_version, void);
FUNCTION(int32_t, gfc_cache_create, const gfc_config *, gfc_cache **);
FUNCTION(void, gfc_cache_destroy, gfc_cache *);
FUNCTION(int32_t, gfc_cache_ticket, const gfc_cache *, size_t *);
FUNCTION(int32_t, gfc_cache_invalidate, gfc_cache *);
FUNCTION(int32_t, gfc_cache_reclaim, gfc_cache *);
FUNCTION(int32_t, gfc_cache_stats, const gfc_cache *, gfc_stats *);
FUNCTION(int32_t, gfc_cache_visit, gfc_cache *, size_t (*)(void *, uint32_t, size_t), void *);
FUNCTION(int32_t, gfc_cache_insert, gfc_cache *, size_t, const size_t *, size_t, size_t);
FUNCTION(int32_t, gfc_cache_set_profile, gfc_cache *, size_t, const gfc_argument *, size_t);
FUNCTION(const gfc_generation *, gfc_cache_generation, const gfc_cache *);
FUNCTION(uint64_t, gfc_hash, const void *, size_t, uint64_t);
FUNCTION(size_t, gfc_stamp_from_serial, size_t);
FUNCTION(size_t, gfc_stamp_next, void);
FUNCTION(size_t, gfc_probe, const gfc_cache *, const size_t *, size_t);
FUNCTION(size_t, gfc_probe1, const gfc_cache *, size_t);
FUNCTION(size_t, gfc_probe2, const gfc_cache *, size_t, size_t);
FUNCTION(size_t, gfc_probe3, const gfc_cache *, size_t, size_t, size_t);
FUNCTION(int32_t, gfc_dispatch_insert, gfc_cache *, size_t, const size_t *, const size_t *, size_t, size_t);
FUNCTION(size_t, gfc_dispatch, const gfc_cache *, const size_t *, const size_t *, size_t);
FUNCTION(size_t, gfc_dispatch1, const gfc_cache *, size_t, size_t);
FUNCTION(size_t, gfc_dispatch2, const gfc_cache *, size_t, size_t, size_t, size_t);
FUNCTION(size_t, gfc_dispatch3, const gfc_cache *, size_t, size_t, size_t, size_t, size_t, size_t);
FUNCTION(size_t, gfc_spec_vector, const gfc_generation *, const size_t *, const size_t *, size_t, size_t *);
FUNCTION(size_t, gfc_generation_probe, const gfc_generation *, const size_t *, size_t);
FUNCTION(int32_t, gfc_slot_insert_index, gfc_cache *, size_t, size_t, size_t);
FUNCTION(int32_t, gfc_slot_insert_cell, gfc_cache *, size_t, size_t, size_t *);
FUNCTION(size_t, gfc_slot_location, const gfc_cache *, size_t);
FUNCTION(size_t *, gfc_slot_address, const gfc_cache *, size_t, size_t *);
FUNCTION(const char *, gfc_status_message, int32_t);

ASSERT(GFC_NO_TICKET == SIZE_MAX);
ASSERT(sizeof(gfc_watch) == 40 && sizeof(gfc_reading) == 48 && sizeof(gfc_definition) == 80 && sizeof(gfc_claim) == 72);
FIELD(gfc_domain_config, size, 0, size_t);
FIELD(gfc_domain_config, host, 8, const gfc_host *);
FIELD(gfc_domain_config, allocate_weak, 16, void *(*)(void *, size_t));
FIELD(gfc_domain_config, hold_weak, 24, void (*)(void *, void (*)(void *), void *));
FIELD(gfc_watch, cache, 0, gfc_cache *);
FIELD(gfc_watch, word, 8, size_t);
FIELD(gfc_dependent, cache, 0, gfc_cache *);
FIELD(gfc_dependent, owner, 8, size_t);
FIELD(gfc_reading, ticket, 0, size_t);
FIELD(gfc_reading, overtaken, 8, bool);
FIELD(gfc_claim, word, 0, size_t);
FIELD(gfc_claim, snapshot, 8, size_t);
FIELD(gfc_claim, expired, 16, bool);
FUNCTION(int32_t, gfc_cache_put, gfc_cache *, size_t, const size_t *, size_t, size_t, size_t *);
FUNCTION(int32_t, gfc_dispatch_put, gfc_cache *, size_t, const size_t *, const size_t *, size_t, size_t, size_t *);
FUNCTION(int32_t, gfc_slot_put, gfc_cache *, size_t, size_t, size_t, size_t *);
FUNCTION(int32_t, gfc_cache_visit_keys, gfc_cache *, size_t (*)(void *, size_t, size_t), void *);
FUNCTION(int32_t, gfc_cache_after_fork, gfc_cache *);
FUNCTION(int32_t, gfc_domain_create, const gfc_domain_config *, gfc_domain **);
FUNCTION(void, gfc_domain_destroy, gfc_domain *);
FUNCTION(int32_t, gfc_domain_before_fork, gfc_domain *);
FUNCTION(int32_t, gfc_domain_after_fork, gfc_domain *, bool);
FUNCTION(int32_t, gfc_dependent_create, gfc_domain *, gfc_cache *, size_t, gfc_dependent **);
FUNCTION(int32_t, gfc_dependent_destroy, gfc_domain *, gfc_dependent *);
FUNCTION(int32_t, gfc_watch_empty, gfc_domain *, gfc_watch **, size_t);
FUNCTION(int32_t, gfc_watch_add, gfc_domain *, gfc_watch *, const gfc_dependent *);
FUNCTION(int32_t, gfc_watch_bytes, gfc_domain *, const gfc_watch *, size_t *);
FUNCTION(int32_t, gfc_watch_visit, gfc_domain *, const gfc_watch *, void (*)(void *, const gfc_dependent *), void *);
FUNCTION(int32_t, gfc_reading_begin, gfc_reading *, gfc_domain *, const gfc_dependent *, const gfc_definition *);
FUNCTION(size_t, gfc_read, gfc_reading *, gfc_watch *, size_t);
FUNCTION(bool, gfc_reading_confirm, gfc_reading *, const gfc_watch *);
FUNCTION(int32_t, gfc_definition_begin, gfc_definition *, gfc_domain *, const gfc_definition *, size_t, uint32_t);
FUNCTION(int32_t, gfc_definition_claim, gfc_definition *, gfc_watch *, bool, gfc_claim **);
FUNCTION(int32_t, gfc_definition_mark, gfc_definition *, gfc_claim **, size_t);
FUNCTION(int32_t, gfc_definition_commit, gfc_definition *);

ASSERT(sizeof(gfc_site) == 16);
FIELD(gfc_site, table, 0, const size_t *);
FIELD(gfc_site, cache, 8, gfc_cache *);
FUNCTION(int32_t, gfc_site_attach, gfc_cache *, gfc_site *, const gfc_site **);
FUNCTION(int32_t, gfc_site_detach, gfc_cache *);

/* What the first release's peeks read. A table that has their shape must have their layout. */
static bool peeks_work(gfc_cache *cache, const char *shape, size_t place, size_t key, size_t value) {
  const size_t *block = *(size_t **)cache, width = shape[1];
  const size_t *entry = block + 4 + (place & block[1]) * (width + 1);
  bool right = __builtin_memcmp(block, shape, 4) || (entry[0] == key && entry[width] == value);
  return gfc_cache_invalidate(cache) == GFC_OK && right;
}

/* The sizes of the structs that carry one, as a program built on the first release passes them. */
int main(void) {
  const gfc_host host = {.size = 48};
  const gfc_config config = {24, &host, 0};
  gfc_stats stats = {.size = 88};
  gfc_cache *cache = NULL;
  int failed = gfc_cache_create(&config, &cache) || gfc_cache_stats(cache, &stats);
  const size_t stamp = gfc_stamp_next(), keys[] = {1, 5};
  const gfc_argument arguments[] = {{false, NULL, 0}, {true, NULL, 0}};
  size_t index;
  failed |= gfc_slot_insert_index(cache, 0, stamp, 3) || (((size_t *)cache)[1] != (stamp ^ 3) && !(((size_t *)cache)[1] >> 63));
  failed |= !peeks_work(cache, "\3\1\0", stamp, stamp, 7);
  failed |= gfc_cache_insert(cache, 1, keys, 2, 9) ||
            !peeks_work(cache, "\1\2\0", ((1 << 23 ^ 5) * 0x9E3779B97F4A7C15u) >> 40, 1, 9);
  failed |= gfc_cache_set_profile(cache, 2, arguments, 2) ||
            gfc_dispatch_insert(cache, 2, keys, (size_t[]){0, stamp}, 2, 9) ||
            !peeks_work(cache, "\2\1\x22", stamp, stamp, 9);
  failed |= gfc_peek_slot(cache, stamp) || gfc_peek_probe2(cache, 1, 5) || gfc_peek_dispatch(cache, 2, 2, stamp, 0);
  failed |= gfc_peek_only_slot(cache, stamp, &index);
  gfc_cache_destroy(cache);
  return failed;
}


/*
 * Peeks: hit-path calls that compile inline, for a host to which a call into the library is a
 * cost. A peek reads one entry. It returns what the full lookup would, or else 0, and then the
 * host makes the full lookup. It gives 0 for a displaced entry, for a table at its cap, for EQL
 * specializers, and with a later library whose tables differ.
 */
#if defined(__GNUC__) && !defined(GFCACHE_PEEK_H)
#define GFCACHE_PEEK_H

/* These three are not for hosts. The library's src/generation.rs and src/table.rs describe what they read. */
static inline bool gfc_has_shape_(const gfc_word *block, unsigned char kind, unsigned char width, unsigned char path) {
  const unsigned char shape[4] = {kind, width, path, 0};
  return __builtin_memcmp(block, shape, 4) == 0;
}

static inline gfc_word gfc_peek_entry_(const gfc_word *block, unsigned width, gfc_word key0, gfc_word key1) {
  const gfc_word hash = width == 1 ? key0 : (((key0 << 23 | key0 >> 41) ^ key1) * 0x9E3779B97F4A7C15u) >> 40;
  const gfc_word *entry = block + 4 + (hash & block[1]) * (width + 1u);
  const gfc_word value = __atomic_load_n(entry + width, __ATOMIC_ACQUIRE);
  if (__builtin_expect(__atomic_load_n(entry, __ATOMIC_RELAXED) != key0, 0)) return 0;
  if (__builtin_expect(width == 2 && __atomic_load_n(entry + 1, __ATOMIC_RELAXED) != key1, 0)) return 0;
  return value;
}

static inline gfc_word gfc_peek_(const gfc_cache *cache, unsigned char kind, unsigned char width,
                                 unsigned char path, gfc_word key0, gfc_word key1) {
  const gfc_word *block = __atomic_load_n((gfc_word *const *)(const void *)cache, __ATOMIC_ACQUIRE);
  return __builtin_expect(gfc_has_shape_(block, kind, width, path), 1) ? gfc_peek_entry_(block, width, key0, key1) : 0;
}

/* A peek for `gfc_probe2`. */
static inline gfc_word gfc_peek_probe2(const gfc_cache *cache, gfc_word key0, gfc_word key1) {
  return gfc_peek_(cache, 1, 2, 0, key0, key1);
}

/* A peek for `gfc_slot_location`. */
static inline gfc_location gfc_peek_slot(const gfc_cache *cache, gfc_word stamp) {
  return gfc_peek_(cache, 3, 1, 0, stamp, 0);
}

/* If the cache has met one class only, and that has `stamp` and a local slot, stores the slot's
 * index and returns true. The stamp is a real one or 0. */
static inline bool gfc_peek_only_slot(const gfc_cache *cache, gfc_word stamp, size_t *index) {
  const gfc_word rest = __atomic_load_n((const gfc_word *)(const void *)cache + 1, __ATOMIC_ACQUIRE) ^ stamp;
  if (rest >= (gfc_word)1 << 24) return false;
  *index = rest;
  return true;
}

/* A peek for `gfc_dispatch` on `count` required arguments, of which one or two are specialized.
 * Bit i of `specialized` says that argument i is, and the stamps are theirs, in order. */
static inline gfc_word gfc_peek_dispatch(const gfc_cache *cache, unsigned count, unsigned specialized,
                                         gfc_word stamp0, gfc_word stamp1) {
  if (count - 1 > 14 || specialized - 1 > 14) return 0;
  return gfc_peek_(cache, 2, specialized & (specialized - 1) ? 2 : 1,
                   (unsigned char)(count << 4 | specialized), stamp0, stamp1);
}

/* Whether a site holds what `gfc_probe1` finds, what `gfc_slot_location` does, or what
 * `gfc_peek_dispatch` does with these arguments. Ask once: a site never changes its kind. */
static inline bool gfc_site_holds_keys(const gfc_site *site) {
  return gfc_has_shape_(__atomic_load_n(&site->table, __ATOMIC_ACQUIRE), 1, 1, 0);
}

static inline bool gfc_site_holds_slots(const gfc_site *site) {
  return gfc_has_shape_(__atomic_load_n(&site->table, __ATOMIC_ACQUIRE), 3, 1, 0);
}

static inline bool gfc_site_holds_calls(const gfc_site *site, unsigned count, unsigned specialized) {
  return count - 1 <= 14 && specialized - 1 <= 14 &&
         gfc_has_shape_(__atomic_load_n(&site->table, __ATOMIC_ACQUIRE), 2, specialized & (specialized - 1) ? 2 : 1,
                        (unsigned char)(count << 4 | specialized));
}

/* A peek through a site for which one of those was true, by its `width` keys: 1 or 2. */
static inline gfc_word gfc_site_peek(const gfc_site *site, unsigned width, gfc_word key0, gfc_word key1) {
  return gfc_peek_entry_(__atomic_load_n(&site->table, __ATOMIC_ACQUIRE), width, key0, key1);
}

/* Likewise for calls on `count` required arguments of which one is specialized, also on objects, and
 * none of those boxed. src/profile.rs and src/stamp.rs describe what it reads. */
static inline bool gfc_site_holds_eql_calls(const gfc_site *site, unsigned count) {
  return count - 1 <= 14 && gfc_has_shape_(__atomic_load_n(&site->table, __ATOMIC_ACQUIRE), 2, 1, (unsigned char)count);
}

static inline gfc_word gfc_site_peek_eql(const gfc_site *site, gfc_word object, gfc_word stamp) {
  const gfc_word *block = __atomic_load_n(&site->table, __ATOMIC_ACQUIRE), *profile = (const gfc_word *)block[2];
  gfc_word mask, at = object * 0x9E3779B97F4A7C15u >> 32;
  uint32_t number;
  if (__builtin_expect(profile == NULL, 0)) return 0;
  mask = ((gfc_word)1 << ((const unsigned char *)profile)[36]) - 1;
  for (;; at++) {
    const gfc_word *bucket = profile + 5 + 2 * (at & mask);
    __builtin_memcpy(&number, bucket + 1, sizeof number);
    if (number == 0) return gfc_peek_entry_(block, 1, stamp, 0);
    if (__builtin_expect(bucket[0] == object, 1)) break;
  }
  return gfc_peek_entry_(block, 1, (gfc_word)1 << 63 | stamp >> 24 << 26 | ((number * 0x9E3779B97F4A7C15u + stamp) & 0x3FFFFFF), 0);
}

#endif

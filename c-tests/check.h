/* What the drivers share. */
#ifndef CHECK_H
#define CHECK_H

#include <gfcache.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), abort()))
#define OK(call) CHECK((call) == GFC_OK)

static inline gfc_cache *new_cache(const gfc_host *host, size_t max_capacity) {
  gfc_config config = {sizeof config, host, max_capacity};
  gfc_cache *cache = NULL;
  OK(gfc_cache_create(&config, &cache));
  return cache;
}

static inline gfc_ticket ticket(const gfc_cache *cache) {
  gfc_ticket result = 0;
  OK(gfc_cache_ticket(cache, &result));
  return result;
}

static inline gfc_stats stats(const gfc_cache *cache) {
  gfc_stats result = {.size = sizeof result};
  OK(gfc_cache_stats(cache, &result));
  return result;
}

static inline gfc_word stamp(size_t serial) { return gfc_stamp_from_serial(serial); }

/* A whole miss of a one-argument function, whose argument is specialized. */
static inline gfc_status remember(gfc_cache *cache, gfc_ticket taken, gfc_word class_stamp, gfc_word value) {
  const gfc_argument argument = {true, NULL, 0};
  const gfc_word object = 0;
  gfc_status status = gfc_cache_set_profile(cache, taken, &argument, 1);
  if (status != GFC_OK && status != GFC_HAS_PROFILE) return status;
  return gfc_dispatch_insert(cache, taken, &object, &class_stamp, 1, value);
}

#endif

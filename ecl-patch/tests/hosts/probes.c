/* Each inline probe of gfcache-sites.h finds what the library's own does, in the library's tables. */
#include <ecl/ecl.h>
#include <ecl/gfcache-sites.h>
#include <gfcache.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(test) ((test) ? (void)0 : (printf("line %d: %s\n", __LINE__, #test), exit(1)))
enum { CLASSES = 60 };

/* These stand in front of the runtime's, so that a miss gives 0. */
cl_object ecl_gfcache_site_method1(struct ecl_gfcache_site *site, cl_object x) { return (void)site, (void)x, OBJNULL; }
cl_object ecl_gfcache_site_method2(struct ecl_gfcache_site *site, cl_object x, cl_object y) { return (void)site, (void)x, (void)y, OBJNULL; }
cl_object ecl_gfcache_site_read(struct ecl_gfcache_site *site, cl_object x) { return (void)site, (void)x, OBJNULL; }
cl_object ecl_gfcache_site_ask(struct ecl_gfcache_site *site, cl_object x) { return (void)site, (void)x, OBJNULL; }
cl_object ecl_gfcache_site_write(struct ecl_gfcache_site *site, cl_object value, cl_object x) { return (void)site, (void)value, (void)x, OBJNULL; }

static union cl_lispunion instances[CLASSES];
static cl_object slots[CLASSES];
/* By the count of keys. A probe reads only one place, so it misses an entry that has been displaced. */
static long entries[3], hits[3];

/* Every third class is in no entry. Values are those of slots: twice an index, plus 1. */
static const gfc_site *
fill(gfc_cache **cache, size_t width, int classes)
{
  const gfc_site *site;
  gfc_ticket ticket;
  CHECK(gfc_cache_create(&(gfc_config){.size = sizeof(gfc_config)}, cache) == GFC_OK && gfc_cache_ticket(*cache, &ticket) == GFC_OK);
  for (int i = 0; i < classes; i++)
    for (int j = 0; i % 3 != 2 && j < (width == 2 ? classes : 1); j++, entries[width]++)
      CHECK(gfc_cache_insert(*cache, ticket, (gfc_word[]){instances[i].instance.stamp, instances[j].instance.stamp}, width,
                             2 * ((i + j) % CLASSES) + 1) == GFC_OK);
  CHECK(gfc_site_attach(*cache, malloc(sizeof *site), &site) == GFC_OK && site);
  return site;
}

static void
one_key(int classes)
{
  gfc_cache *cache;
  const gfc_site *attached = fill(&cache, 1, classes);
  struct ecl_gfcache_site site = {(const cl_index *const *)&attached->table, {ECL_UNBOUND}, NULL};
  cl_index stamps[t_end + 2] = {0};
  for (int i = 0; i < CLASSES; i++) {
    const cl_object x = &instances[i];
    const gfc_word found = gfc_site_peek(attached, 1, x->instance.stamp, 0);
    CHECK(!found || found == gfc_probe1(cache, x->instance.stamp));
    hits[1] += found != 0;
    CHECK((gfc_word)_ecl_site_method1(&site, x) == found && (gfc_word)_ecl_site_test(NULL, &site, x) == found);
    CHECK(_ecl_site_gives(&site, x, 2 * i + 1) == (found != 0) && !_ecl_site_gives(&site, x, 2 * i + 3));
    site.with.unbound = ECL_UNBOUND;
    CHECK(_ecl_site_read(NULL, &site, x) == (found ? slots[i] : OBJNULL));
    slots[i] = ECL_UNBOUND;
    CHECK(_ecl_site_read(NULL, &site, x) == OBJNULL);
    site.with.usual = 2 * i + 1;
    CHECK(_ecl_site_write(NULL, &site, ECL_T, x) == (found ? ECL_T : OBJNULL) && (slots[i] == ECL_T) == (found != 0));
    slots[i] = ecl_make_fixnum(i);
    site.with.stamps = stamps;
    stamps[t_fixnum] = stamps[t_end] = x->instance.stamp;
    CHECK((gfc_word)_ecl_site_built_in_method(&site, x) == found && (gfc_word)_ecl_site_built_in_method(&site, ECL_NIL) == found);
    CHECK((gfc_word)_ecl_site_built_in_method(&site, ecl_make_fixnum(i)) == found && !_ecl_site_built_in_method(&site, ECL_CODE_CHAR(i)));
  }
}

static void
two_keys(int classes)
{
  gfc_cache *cache;
  const gfc_site *attached = fill(&cache, 2, classes);
  struct ecl_gfcache_site site = {(const cl_index *const *)&attached->table, {ECL_UNBOUND}, NULL};
  for (int i = 0; i < CLASSES * CLASSES; i++) {
    const cl_object x = &instances[i / CLASSES], y = &instances[i % CLASSES];
    const gfc_word found = gfc_site_peek(attached, 2, x->instance.stamp, y->instance.stamp);
    CHECK(!found || found == gfc_probe2(cache, x->instance.stamp, y->instance.stamp));
    hits[2] += found != 0;
    CHECK((gfc_word)_ecl_site_method2(&site, x, y) == found);
  }
}

int
main(void)
{
  for (int i = 0; i < CLASSES; i++) {
    instances[i].instance.t = t_instance;
    instances[i].instance.stamp = gfc_stamp_next();
    instances[i].instance.slots = slots;
    slots[i] = ecl_make_fixnum(i);
  }
  for (int classes = 1; classes <= CLASSES; classes++) {
    one_key(classes);
    two_keys(classes);
  }
  printf("Hits: %ld of %ld, and %ld of %ld\n", hits[1], entries[1], hits[2], entries[2]);
  CHECK(hits[1] > entries[1] / 2 && hits[2] > entries[2] / 2);
  return 0;
}

/* Ships collide with rocks in four threads, while the rules change. Exits with 1 on a wrong answer. */
#include "objects.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static Class thing, rock, ship, shuttle;
static const Object a_rock = {&rock}, a_shuttle = {&shuttle};
static Generic damage;

static long none(const Object *a, const Object *b) { return (void)a, (void)b, 0; }
static long dent(const Object *a, const Object *b) { return (void)a, (void)b, 1; }
static long wreck(const Object *a, const Object *b) { return (void)a, (void)b, 9; }

static void expect(bool right) {
  if (!right) exit(1);
}

static void *collide(void *unused) {
  for (int i = 0; i < 100000; i++) {
    expect(call(&damage, &a_shuttle, &a_rock) != 0);
    expect(call(&damage, &a_rock, &a_shuttle) == 0);
  }
  return unused;
}

int main(void) {
  pthread_t threads[4];
  expect(gfc_domain_create(&(gfc_domain_config){.size = sizeof(gfc_domain_config)}, &domain) == GFC_OK);
  define_class(&thing, NULL);
  define_class(&rock, &thing);
  define_class(&ship, &thing);
  define_class(&shuttle, &ship);
  init_generic(&damage);
  define_method(&damage, &thing, &thing, none);
  define_method(&damage, &ship, &rock, dent);

  for (int i = 0; i < 4; i++) expect(pthread_create(&threads[i], NULL, collide, NULL) == 0);
  for (int i = 0; i < 1000; i++) {
    define_method(&damage, &ship, &rock, i % 2 ? wreck : dent);
    expect(call(&damage, &a_shuttle, &a_rock) == (i % 2 ? 9 : 1));
  }
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  gfc_cache_reclaim(damage.cache);

  long before = call(&damage, &a_shuttle, &a_rock);
  define_class(&shuttle, &thing);
  long after = call(&damage, &a_shuttle, &a_rock);
  printf("damage as a ship: %ld, as a thing: %ld\n", before, after);
  free_generic(&damage);
  gfc_watch_empty(domain, (gfc_watch *[]){&thing.watch, &rock.watch, &ship.watch, &shuttle.watch}, 4);
  gfc_domain_destroy(domain);
  return before != 9 || after != 0;
}

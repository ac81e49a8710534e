#include "objects.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Method { const Class *first, *second; Function function; struct Method *next; } Method;

/* Guards the definitions. A hit does not take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Generic *generics;

static void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void *allocate(size_t bytes) {
  void *block = calloc(1, bytes);
  if (!block) fail("out of memory");
  return block;
}

Generic *new_generic(void) {
  Generic *generic = allocate(sizeof *generic);
  const gfc_config config = {.size = sizeof config};
  gfc_status status = gfc_cache_create(&config, &generic->cache);
  if (status != GFC_OK) fail(gfc_status_message(status));
  pthread_mutex_lock(&lock);
  generic->next = generics;
  generics = generic;
  pthread_mutex_unlock(&lock);
  return generic;
}

void define_class(Class *type, const Class *parent) {
  pthread_mutex_lock(&lock);
  type->parent = parent;
  if (type->stamp == 0)
    type->stamp = gfc_stamp_next();
  else
    for (Generic *generic = generics; generic; generic = generic->next) gfc_cache_invalidate(generic->cache);
  pthread_mutex_unlock(&lock);
}

/* A later method on the same classes hides the earlier one. */
void define_method(Generic *generic, const Class *first, const Class *second, Function function) {
  Method *method = allocate(sizeof *method);
  pthread_mutex_lock(&lock);
  *method = (Method){first, second, function, generic->methods};
  generic->methods = method;
  gfc_cache_invalidate(generic->cache);
  pthread_mutex_unlock(&lock);
}

static Function most_specific(const Generic *generic, const Object *a, const Object *b) {
  for (const Class *first = a->type; first; first = first->parent)
    for (const Class *second = b->type; second; second = second->parent)
      for (const Method *method = generic->methods; method; method = method->next)
        if (method->first == first && method->second == second) return method->function;
  return NULL;
}

Function find_method(Generic *generic, const Object *a, const Object *b) {
  static const gfc_argument profile[] = {{.specialized = true}, {.specialized = true}};
  const gfc_word objects[] = {(gfc_word)a, (gfc_word)b}, stamps[] = {a->type->stamp, b->type->stamp};
  gfc_ticket ticket;
  gfc_cache_ticket(generic->cache, &ticket);

  pthread_mutex_lock(&lock);
  Function function = most_specific(generic, a, b);
  pthread_mutex_unlock(&lock);
  if (!function) fail("no applicable method");

  /* If either is refused, the answer is still good for this call. */
  gfc_cache_set_profile(generic->cache, ticket, profile, 2);
  gfc_dispatch_insert(generic->cache, ticket, objects, stamps, 2, (gfc_word)function);
  return function;
}

void free_old_tables(void) {
  for (Generic *generic = generics; generic; generic = generic->next) gfc_cache_reclaim(generic->cache);
}

void free_generics(void) {
  for (Generic *generic; (generic = generics); free(generic)) {
    generics = generic->next;
    gfc_cache_destroy(generic->cache);
    for (Method *method; (method = generic->methods); free(method)) generic->methods = method->next;
  }
}

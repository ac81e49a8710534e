#include "objects.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct Method { const Class *first, *second; Function function; struct Method *next; } Method;

gfc_domain *domain;

static void need(bool condition, const char *message) {
  if (!condition) fprintf(stderr, "%s\n", message), exit(1);
}

void init_generic(Generic *generic) {
  *generic = (Generic){0};
  need(gfc_cache_create(&(gfc_config){.size = sizeof(gfc_config)}, &generic->cache) == GFC_OK &&
       gfc_dependent_create(domain, generic->cache, 0, &generic->dependent) == GFC_OK, "out of memory");
}

/* Makes WORD the watch's in one step. LINK, unless it is null, first gets the old word. */
static void publish(gfc_watch *watch, const void *word, Method **link) {
  gfc_definition definition;
  gfc_claim storage, *claim = &storage;
  gfc_definition_begin(&definition, domain, NULL, (gfc_word)&definition, UINT32_MAX);
  gfc_definition_claim(&definition, watch, true, &claim);
  if (link) *link = (Method *)claim->word;
  claim->word = (gfc_word)word;
  gfc_definition_commit(&definition);
}

void define_class(Class *type, const Class *parent) {
  if (type->stamp == 0) type->stamp = gfc_stamp_next();
  publish(&type->watch, parent, NULL);
}

/* A later method on the same classes hides the earlier one. */
void define_method(Generic *generic, const Class *first, const Class *second, Function function) {
  Method *method = malloc(sizeof *method);
  need(method, "out of memory");
  *method = (Method){first, second, function, NULL};
  publish(&generic->watch, method, &method->next);
}

static Function most_specific(gfc_reading *reading, Generic *generic, const Object *a, const Object *b) {
  const Method *methods = (Method *)gfc_read(reading, &generic->watch, 0);
  for (Class *first = a->type; first; first = (Class *)gfc_read(reading, &first->watch, a->type->stamp))
    for (Class *second = b->type; second; second = (Class *)gfc_read(reading, &second->watch, b->type->stamp))
      for (const Method *method = methods; method; method = method->next)
        if (method->first == first && method->second == second) return method->function;
  return NULL;
}

Function find_method(Generic *generic, const Object *a, const Object *b) {
  static const gfc_argument profile[] = {{.specialized = true}, {.specialized = true}};
  const gfc_word objects[] = {(gfc_word)a, (gfc_word)b}, stamps[] = {a->type->stamp, b->type->stamp};
  gfc_reading reading;
  Function function;
  do {
    gfc_reading_begin(&reading, domain, generic->dependent, NULL);
    function = most_specific(&reading, generic, a, b);
  } while (reading.overtaken);
  need(function, "no applicable method");
  /* If either is refused, the answer is still good for this call. */
  gfc_cache_set_profile(generic->cache, reading.ticket, profile, 2);
  gfc_dispatch_insert(generic->cache, reading.ticket, objects, stamps, 2, (gfc_word)function);
  return function;
}

void free_generic(Generic *generic) {
  gfc_watch_empty(domain, &(gfc_watch *){&generic->watch}, 1);
  gfc_dependent_destroy(domain, generic->dependent);
  gfc_cache_destroy(generic->cache);
  for (Method *method = (Method *)generic->watch.word, *next; method; method = next) next = method->next, free(method);
}

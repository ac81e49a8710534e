/* A small object system on gfcache: classes, dispatch on two arguments, redefinition and threads.
 * It has no garbage collector. */
#ifndef OBJECTS_H
#define OBJECTS_H

#include <gfcache.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A class's watch holds its parent, and a function's its list of methods. */
typedef struct Class { gfc_watch watch; gfc_word stamp; } Class;
typedef struct Object { Class *type; } Object;
typedef long (*Function)(const Object *, const Object *);
typedef struct Generic { gfc_cache *cache; gfc_dependent *dependent; gfc_watch watch; } Generic;

/* The host creates it first. */
extern gfc_domain *domain;

void init_generic(Generic *generic);
void free_generic(Generic *generic);

/* Each of these two also redefines, while other threads call. A new class starts zeroed. */
void define_class(Class *type, const Class *parent);
void define_method(Generic *generic, const Class *first, const Class *second, Function function);

Function find_method(Generic *generic, const Object *a, const Object *b);

static inline long call(Generic *generic, const Object *a, const Object *b) {
  gfc_word hit = gfc_peek_dispatch(generic->cache, 2, 3, a->type->stamp, b->type->stamp);
  if (!hit) hit = gfc_dispatch2(generic->cache, (gfc_word)a, (gfc_word)b, a->type->stamp, b->type->stamp);
  return (hit ? (Function)hit : find_method(generic, a, b))(a, b);
}

#ifdef __cplusplus
}
#endif

#endif

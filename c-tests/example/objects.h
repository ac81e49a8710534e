/* A small object system on gfcache: classes, dispatch on two arguments, redefinition and threads.
 * It has no garbage collector. */
#ifndef OBJECTS_H
#define OBJECTS_H

#include <gfcache.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Class { const struct Class *parent; gfc_word stamp; } Class;
typedef struct Object { const Class *type; } Object;
typedef long (*Function)(const Object *, const Object *);
typedef struct Generic { gfc_cache *cache; struct Method *methods; struct Generic *next; } Generic;

/* Each of these two also redefines, while other threads call. A new class starts zeroed. */
void define_class(Class *type, const Class *parent);
void define_method(Generic *generic, const Class *first, const Class *second, Function function);
Generic *new_generic(void);

/* These two need every other thread to be outside the object system. */
void free_old_tables(void);
void free_generics(void);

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

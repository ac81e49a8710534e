/* gfcache-objects.h - the objects that compiled code makes on the C stack, or only once
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It is installed, and part of the format that gfcache-sites.h names. Each compiled file includes it.
 *
 * Invariants:
 * - An object on the stack has ECL's own layout, so any code can use it while it lasts.
 * - It lies in a PLACE of the caller's, and is whole before anything can be given it, also an interrupt.
 */

#ifndef GFCACHE_OBJECTS_H
#define GFCACHE_OBJECTS_H

#include "gfcache-sites.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The C compiler then knows no more of X than of an object in the heap. */
_ECL_SITE_INLINE cl_object
_ecl_whole(cl_object x)
{
  __asm__ __volatile__("" : "+r"(x) : : "memory");
  return x;
}

#ifdef ECL_SMALL_CONS
# define _ECL_CONS_AT(place) ((cl_object)((char *)(place) + t_list))
#else
# define _ECL_CONS_AT(place) ((cl_object)(place))
#endif

_ECL_SITE_INLINE cl_object
_ecl_fill_cons(struct ecl_cons *place, cl_object car, cl_object cdr)
{
  place->car = car;
  place->cdr = cdr;
#ifndef ECL_SMALL_CONS
  place->t = t_list;
#endif
  return _ECL_CONS_AT(place);
}

#define _ecl_stack_cons(place, car, cdr) _ecl_whole(_ecl_fill_cons(place, car, cdr))

/* It IS_MOVABLE if nothing could tell a copy from it, which shares the part of its environment that is in the heap. */
_ECL_SITE_INLINE cl_object
_ecl_stack_closure(struct ecl_cclosure *place, cl_objectfn entry, cl_object env, cl_object block, int narg, int is_movable)
{
  place->t = t_cclosure;
  place->m = 0;
  place->narg = (int8_t)narg;
  place->padding = (int8_t)is_movable;
  place->env = env;
  place->block = block;
  place->entry = entry;
  place->file = ECL_NIL;
  place->file_position = ecl_make_fixnum(-1);
  return _ecl_whole((cl_object)place);
}

/* The place of a vector whose elements take so many WORDS. */
#define _ECL_VECTOR_PLACE(words) struct { struct ecl_vector header; cl_object elements[words]; }

/* As si_make_vector, for a FILL_POINTER that is right. */
_ECL_SITE_API cl_object ecl_gfcache_stack_array(void *place, size_t bytes, cl_object element_type, cl_object length, cl_object fill_pointer);
/* As cl_vector. */
_ECL_SITE_API cl_object ecl_gfcache_stack_vector(void *place, int count, ...);

/* The entry point of a closure whose environment is (tag . index). It throws (index . arguments) to that tag. */
_ECL_SITE_API cl_object ecl_gfcache_exit(cl_narg count, ...);

/* A function that closes over nothing is made by FORM at its first use, and then kept in a WORD of VV.
 * That begins as a number or as a symbol. */
#define _ECL_ONE_FUNCTION(word, form) __extension__ ({                         \
    cl_object _ecl_function = _ECL_LOAD(word);                                 \
    if (ecl_unlikely(ECL_IMMEDIATE(_ecl_function) || _ecl_function->d.t == t_symbol)) \
      __atomic_store_n(&(word), _ecl_function = (form), __ATOMIC_RELEASE);     \
    _ecl_function; })

/* -- &REST lists -- */

#define ECL_MOST_STACK_CONSES 16

/* In place of cl_grab_rest_args. A short list lies in PLACE. */
_ECL_SITE_INLINE cl_object
_ecl_stack_list(ecl_va_list args, struct ecl_cons *place)
{
  const cl_narg count = args[0].narg;
  cl_narg i;
  if (ecl_unlikely(count > ECL_MOST_STACK_CONSES || args[0].sp))
    return cl_grab_rest_args(args);
  if (count <= 0)
    return ECL_NIL;
  for (i = 0; i < count; i++)
    _ecl_fill_cons(place + i, va_arg(args[0].args, cl_object), _ECL_CONS_AT(place + i + 1));
  place[count - 1].cdr = ECL_NIL;
  return _ecl_whole(_ECL_CONS_AT(place));
}

/* The same, as files of format 2 call it. */
_ECL_SITE_API cl_object ecl_gfcache_list_arguments(ecl_va_list args, struct ecl_cons *place);

/* As cl_parse_key for that list. The first allows other keys. */
_ECL_SITE_API void ecl_gfcache_find_keys(cl_object list, int count, const cl_object *keys, cl_object *values);
_ECL_SITE_API void ecl_gfcache_parse_keys(cl_object list, int count, const cl_object *keys, cl_object *values);

#ifdef __cplusplus
}
#endif

#endif

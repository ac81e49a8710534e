/* type.c - the classes that type names stand for
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * TYPEP takes a symbol for a class name only after it has searched the global
 * property table twice, under a lock. This cache remembers the names that got
 * that far, until one of them gets another class or a type.
 */

#include "clos/object/object.h"

/* A holder lies in a block of the collector's. */
ROOT static struct holder *names;

/* The library wants a stamp as the first key. Any one will do. */
#define ANY_STAMP gfcache_builtin_stamps[t_symbol]

cl_object
gfcache_known_type_class(cl_object name)
{
  gfc_word class = gfc_probe2(LOAD(names->cache), ANY_STAMP, (gfc_word)name);
  RETURN_ONE(THIS_ENV, class ? (cl_object)class : ECL_NIL);
}

/* The class that NAME stands for as a type, or NIL. NAME is no built-in type. */
cl_object
gfcache_read_type_class(struct miss *miss, cl_object name)
{
  gfcache_depend_on_name(miss, name);
  return Null(si_get_sysprop(name, SYM(deftype_definition))) ? gfcache_find_class(name) : ECL_NIL;
}

/* TYPEP has found no type for NAME. What may have changed since is read again after the ticket. */
cl_object
gfcache_lisp_learn_type_class(cl_object name)
{
  struct miss miss;
  cl_object class;
  gfcache_begin_miss(&miss, THIS_ENV, names, names);
  if (Null(class = gfcache_read_type_class(&miss, name)))
    RETURN_ONE(THIS_ENV, gfcache_find_class(name));
  gfcache_insert2(&miss, ANY_STAMP, (gfc_word)name, class);
  RETURN_ONE(THIS_ENV, class);
}

void
gfcache_init_types(void)
{
  names = gfcache_allocate(sizeof *names);
  gfcache_init_holder(names, ECL_NIL, NULL);
}

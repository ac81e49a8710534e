/* table-walks.c - MAPHASH, and the iterator of WITH-HASH-TABLE-ITERATOR
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/library/tables.h"

/* It ends at what was the last entry when it began, so adding a key at each step does not prolong it. */
struct walk { cl_object table; cl_index number, last; };

/* Its key is OBJNULL at the end. */
ALWAYS_INLINE entry
next(struct walk *walk)
{
  const cl_object table = walk->table;
  const struct block block = block_of(BY_EQ, table);
  while (walk->number < walk->last && ++walk->number < block.size) {
    const entry seen = is_weak(table) ? ecl_hash_entry(block.entries + walk->number, table) : block.entries[walk->number];
    if (seen.key != OBJNULL && seen.value != OBJNULL)
      return seen;
  }
  return (entry){OBJNULL, OBJNULL};
}

cl_object
gfcache_map_table(cl_object function, cl_object table)
{
  const cl_env_ptr env = THIS_ENV;
  struct walk walk = {table, 0, LAST(table)};
  for (entry seen; (seen = next(&walk)).key != OBJNULL;)
    ecl_function_dispatch(env, function)(2, seen.key, seen.value);
  RETURN_ONE(env, ECL_NIL);
}

struct iterator { struct ecl_cclosure closure; struct walk walk; };

static cl_object
iterate(cl_narg count, ...)
{
  const cl_env_ptr env = THIS_ENV;
  struct walk *const walk = &((struct iterator *)env->function)->walk;
  const entry seen = next(walk);
  (void)count;
  if (seen.key == OBJNULL)
    RETURN_ONE(env, ECL_NIL);
  ecl_return3(env, ecl_make_fixnum(walk->number), seen.key, seen.value);
}

cl_object
gfcache_table_iterator(cl_object table, cl_object name)
{
  struct iterator *const self = gfcache_take_block(sizeof *self);
  *self = (struct iterator){{.t = t_cclosure, .env = ECL_NIL, .block = name, .entry = iterate, .file = ECL_NIL,
                             .file_position = ecl_make_fixnum(-1)}, {table, 0, LAST(table)}};
  RETURN_ONE(THIS_ENV, (cl_object)self);
}

/* names.c - the table of class names, which threads read while others change it
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * ECL's hash tables are not safe for that. Here a reader repeats a search that
 * overlapped a write, and a full table is replaced, since growing it in place
 * would take its entries away from under a reader.
 */

#include <sched.h>
#include "glue.h"

/* Odd during a write. */
static cl_index version;
static cl_object variable;

static cl_object
current_table(void)
{
  return ECL_SYM_VAL(THIS_ENV, variable);
}

cl_object
gfcache_find_class(cl_object name)
{
  for (;; sched_yield()) {
    cl_index before = LOAD(version);
    cl_object class = ecl_gethash_safe(name, current_table(), ECL_NIL);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (ecl_likely(before % 2 == 0 && LOAD(version) == before))
      return class;
  }
}

/* TABLE, or if it has no room for another name, a larger copy. */
static cl_object
with_room(cl_object table)
{
  cl_object larger;
  if (table->hash.entries + 1 < table->hash.limit)
    return table;
  larger = cl__make_hash_table(cl_hash_table_test(table), ecl_make_fixnum(2 * table->hash.size),
                               cl_core.rehash_size, cl_core.rehash_threshold);
  for (cl_index i = 0; i < table->hash.size; i++) {
    struct ecl_hashtable_entry entry = table->hash.data[i];
    if (entry.key != OBJNULL)
      ecl_sethash(entry.key, larger, entry.value);
  }
  return larger;
}

/* A CLASS of NIL removes NAME. */
static cl_object
name_class(cl_object name, cl_object class)
{
  const cl_env_ptr env = THIS_ENV;
  for (bool done = false; !done;) {
    cl_index before = LOAD(version);
    cl_object table = with_room(current_table());
    LOCKED_BEGIN(env) {
      if ((done = version == before)) {
        __atomic_store_n(&version, before + 1, __ATOMIC_RELAXED);
        __atomic_thread_fence(__ATOMIC_RELEASE);
        if (Null(class))
          ecl_remhash(name, table);
        else
          ecl_sethash(name, table, class);
        ECL_SETQ(env, variable, table);
        STORE(version, before + 2);
        gfcache_forget_types();
      }
    } LOCKED_END;
  }
  RETURN_ONE(env, class);
}

void
gfcache_init_names(void)
{
  variable = _ecl_intern("*CLASS-NAME-HASH-TABLE*", cl_core.system_package);
  DEFINE("NAME-CLASS", name_class, 2);
}

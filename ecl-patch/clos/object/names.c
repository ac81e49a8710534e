/* names.c - the table of class names, which threads read while others change it
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * ECL's hash tables are not safe for that. Here a reader repeats a search that
 * overlapped a write, and a full table is replaced, since growing it in place
 * would take its entries away from under a reader.
 *
 * A definition that names a class marks the name. Until it commits, other threads find the class
 * that the name had, so nobody meets a new class before its accessors.
 */

#include <sched.h>
#include "clos/object/object.h"

/* Odd during a write. It publishes the table. */
static cl_index version;

static cl_object
current_table(void)
{
  return ECL_SYM_VAL(THIS_ENV, SYM(class_names));
}

static cl_object
live_class(cl_object name)
{
  for (;; sched_yield()) {
    cl_index before = LOAD(version);
    cl_object class = ecl_gethash_safe(name, current_table(), ECL_NIL);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (ecl_likely(before % 2 == 0 && LOAD(version) == before))
      return class;
  }
}

cl_object
gfcache_find_class(cl_object name)
{
  for (;;) {
    cl_object class = live_class(name);
    gfc_watch *watch = gfcache_open_name(CLASS_NAMES, name);
    struct miss miss;
    if (ecl_likely(watch == NULL))
      return class;
    gfcache_begin_miss(&miss, THIS_ENV, NULL, NULL);
    if ((class = (cl_object)gfcache_read(&miss, watch, 0)) == OBJNULL)
      class = live_class(name);
    if (gfcache_confirm(&miss, watch) && watch == gfcache_open_name(CLASS_NAMES, name))
      return class;
  }
}

/* TABLE, or if it has no room for another name, a larger copy. */
static cl_object
with_room(cl_object table)
{
  cl_object larger;
  if (gfcache_has_room(table))
    return table;
  larger = cl__make_hash_table(cl_hash_table_test(table), ecl_make_fixnum(2 * table->hash.size),
                               table->hash.rehash_size, table->hash.threshold);
  for (cl_index i = 0; i < table->hash.size; i++) {
    struct ecl_hashtable_entry entry = table->hash.data[i];
    if (entry.key != OBJNULL)
      ecl_sethash(entry.key, larger, entry.value);
  }
  return larger;
}

/* Changes the table, and returns true. If it acts ALONE, it leaves a name that is open as it is. */
static bool
store_name(cl_env_ptr env, cl_object name, cl_object class, bool alone)
{
  bool is_done = false, is_open = false;
  while (!is_done && !is_open) {
    cl_index before = LOAD(version);
    cl_object table = with_room(current_table());
    LOCKED_BEGIN(env) {
      is_open = alone && gfcache_open_name(CLASS_NAMES, name);
      if ((is_done = !is_open && version == before)) {
        __atomic_store_n(&version, before + 1, __ATOMIC_RELAXED);
        __atomic_thread_fence(__ATOMIC_RELEASE);
        if (Null(class))
          ecl_remhash(name, table);
        else
          ecl_sethash(name, table, class);
        ECL_SETQ(env, SYM(class_names), table);
        STORE(version, before + 2);
        gfcache_name_changed(CLASS_NAMES, name);
        if (alone)
          gfcache_end_epoch();
      }
    } LOCKED_END;
  }
  return is_done;
}

static cl_object
bind_name(cl_object name, cl_object class)
{
  const cl_env_ptr env = THIS_ENV;
  struct claim *claim = gfcache_claim_name(env, CLASS_NAMES, name);
  if (!claim->is_marked) {
    claim->library.snapshot = (gfc_word)live_class(name);
    gfcache_mark(env, &claim, 1, NULL);
  }
  store_name(env, name, class, false);
  RETURN_ONE(env, class);
}

/* A CLASS of NIL removes NAME. Outside a definition that is one step, and needs none of its own. */
cl_object
gfcache_lisp_name_class(cl_object name, cl_object class)
{
  const cl_env_ptr env = THIS_ENV;
  if ((live_class(name) == class && gfcache_open_name(CLASS_NAMES, name) == NULL)
      || (!gfcache_is_defining() && store_name(env, name, class, true)))
    RETURN_ONE(env, class);
  return gfcache_define(env, bind_name, name, class);
}

static cl_object
claim_and_find(cl_object name, cl_object unused)
{
  (void)unused;
  gfcache_claim_name(THIS_ENV, CLASS_NAMES, name);
  RETURN_ONE(THIS_ENV, gfcache_find_class(name));
}

/* The class of NAME. If there is none, the running definition claims the name and looks again. */
cl_object
gfcache_lisp_find_class_or_claim(cl_object name)
{
  cl_object class = gfcache_find_class(name);
  RETURN_ONE(THIS_ENV, Null(class) ? gfcache_define(THIS_ENV, claim_and_find, name, ECL_NIL) : class);
}

/* Inside a definition that has made the class NEW for NAME, which had OLD when it began: the class
 * that another definition has made for it meanwhile, or else NEW. */
cl_object
gfcache_lisp_first_class(cl_object name, cl_object old, cl_object new)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object first = gfcache_offer(env, gfcache_claim_name(env, CLASS_NAMES, name), new), named = live_class(name);
  RETURN_ONE(env, Null(named) || named == old ? first : named);
}

/* table-locks.c - the lock of a synchronized table
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/library/tables.h"

cl_object
gfcache_clear_table(cl_object table)
{
  const cl_env_ptr env = THIS_ENV;
  MASKED_BEGIN(env) {
#ifdef ECL_THREADS
    if (!Null(table->hash.sync_lock))
      mp_get_rwlock_write_wait(table->hash.sync_lock);
    gfcache_empty_table(table);
    if (!Null(table->hash.sync_lock))
      mp_giveup_rwlock_write(table->hash.sync_lock);
#else
    gfcache_empty_table(table);
#endif
  } MASKED_END;
  RETURN_ONE(env, table);
}

#ifdef ECL_THREADS
/* Whether a search for KEY can neither signal nor call Lisp. Then the lock needs no frame to free it. */
ALWAYS_INLINE bool
is_harmless(cl_object key, cl_object table)
{
  return table->hash.test == ecl_htt_eq || table->hash.test == ecl_htt_eql
    || (table->hash.test == ecl_htt_equal && (ECL_FIXNUMP(key) || ECL_CHARACTERP(key) || ECL_SYMBOLP(key) || ECL_STRINGP(key)));
}

/* These two are false, and have done nothing, if they would have to wait or to allocate. */
_Bool
gfcache_get_at_once(cl_object key, cl_object table, cl_object *value)
{
  ecl_rwlock_t *const lock = &table->hash.sync_lock->rwlock.mutex;
  bool is_done = false;
  if (is_harmless(key, table))
    MASKED_BEGIN(THIS_ENV) {
      if ((is_done = ecl_rwlock_trylock_read(lock) == ECL_MUTEX_SUCCESS)) {
        *value = table->hash.get_unsafe(key, table, *value);
        ecl_rwlock_unlock_read(lock);
      }
    } MASKED_END;
  return is_done;
}

_Bool
gfcache_set_at_once(cl_object key, cl_object table, cl_object value)
{
  ecl_rwlock_t *const lock = &table->hash.sync_lock->rwlock.mutex;
  bool is_done = false;
  if (is_harmless(key, table) && !is_weak(table))
    MASKED_BEGIN(THIS_ENV) {
      if (ecl_rwlock_trylock_write(lock) == ECL_MUTEX_SUCCESS) {
        if ((is_done = gfcache_has_room(table)))
          table->hash.set_unsafe(key, table, value);
        ecl_rwlock_unlock_write(lock);
      }
    } MASKED_END;
  return is_done;
}
#endif

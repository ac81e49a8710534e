/* type.c - the classes that type names stand for
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * TYPEP takes a symbol for a class name only after it has searched the global
 * property table twice, under a lock. This cache remembers the names that got
 * that far, until one of them gets another class or a type.
 */

#include "clos/object/object.h"

static struct holder *names;

/* For the caches that have an answer about one name. Names share them, by their addresses. */
#define WATCHES 256
static struct shared_watch {
  gfc_watch library;
  cl_index asked;               /* how often a cache has come to depend on it */
  cl_index emptied;             /* what ASKED was before an emptying that has ended */
} *watches;

static struct shared_watch *
watch_of(cl_object name)
{
  return &watches[gfcache_hash_address(name) % WATCHES];
}

/* The library wants a stamp as the first key. Any one will do. */
#define ANY_STAMP gfcache_builtin_stamps[t_symbol]

cl_object
gfcache_known_type_class(cl_object name)
{
  gfc_word class = gfc_probe2(LOAD(names->cache), ANY_STAMP, (gfc_word)name);
  RETURN_ONE(THIS_ENV, class ? (cl_object)class : ECL_NIL);
}

/* Before MISS reads what NAME stands for. */
void
gfcache_depend_on_type_name(struct miss *miss, cl_object name)
{
  /* The names' own cache is emptied with any watch. */
  if (miss->holder != names)
    gfcache_read(miss, &watch_of(name)->library, 0);
  __atomic_fetch_add(&watch_of(name)->asked, 1, __ATOMIC_ACQ_REL);
  if (gfcache_watch_of_name(CLASS_NAMES, name))
    gfcache_give_up_ticket(miss);
}

/* For a NAME that is no built-in type. What may have changed is read again after the ticket. */
static cl_object
learn_type_class(cl_object name)
{
  struct miss miss;
  cl_object class;
  gfcache_begin_miss(&miss, THIS_ENV, names, names);
  gfcache_depend_on_type_name(&miss, name);
  class = gfcache_find_class(name);
  if (!Null(class) && Null(si_get_sysprop(name, _ecl_intern("DEFTYPE-DEFINITION", cl_core.system_package))))
    gfcache_insert_pair(&miss, ANY_STAMP, (gfc_word)name, class);
  RETURN_ONE(THIS_ENV, class);
}

void
gfcache_forget_types(cl_object name)
{
  struct shared_watch *watch = watch_of(name);
  /* It reads by writing, so that a miss which counts itself later sees the change. */
  const cl_index asked = __atomic_fetch_add(&watch->asked, 0, __ATOMIC_ACQ_REL);
  if (asked != LOAD(watch->emptied)) {
    /* In this order, since the others learn from it. */
    gfcache_invalidate(names);
    gfc_watch_empty(gfcache_domain, &(gfc_watch *){&watch->library}, 1);
    STORE(watch->emptied, asked);
  }
}

static cl_object
type_defined(cl_object name)
{
  MASKED_BEGIN(THIS_ENV) {
    gfcache_forget_types(name);
  } MASKED_END;
  RETURN_ONE(THIS_ENV, name);
}

void
gfcache_init_types(void)
{
  names = ecl_alloc_uncollectable(sizeof *names);
  watches = ecl_alloc_uncollectable(WATCHES * sizeof *watches);
  gfcache_init_holder(names, ECL_NIL, NULL);
  DEFINE("KNOWN-TYPE-CLASS", gfcache_known_type_class, 1);
  DEFINE("LEARN-TYPE-CLASS", learn_type_class, 1);
  DEFINE("TYPE-DEFINED", type_defined, 1);
}

/* question.c - the caches that sites have to themselves: a slot's place, or a truth, for each class
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each is filled by a miss like any other, and so depends on the watches that it read.
 */

#include "clos/site/site.h"

/* The question in PLACE, which gets one if it has none. Null if the heap is full. */
struct question *
gfcache_question(struct question **place)
{
  struct question *question = LOAD(*place), *none = NULL;
  if (question || (question = gfcache_try_to_allocate(sizeof *question)) == NULL)
    return question;
  question->header = (struct ecl_foreign){.t = t_foreign, .tag = ECL_NIL};
  gfcache_init_holder(&question->holder, (cl_object)question, NULL);
  return __atomic_compare_exchange_n(place, &none, question, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE) ? question : none;
}

/* Whether the precedence list CPL has TYPE, which is a class or a name. */
static bool
has_ancestor(cl_object cpl, cl_object type)
{
  DOLIST(tail, cpl)
    if (ECL_CONS_CAR(tail) == type || ECL_CLASS_NAME(ECL_CONS_CAR(tail)) == type)
      return true;
  return false;
}

/* Whether no object but an instance is of TYPE. The classes of the others never change. */
static bool
is_for_instances(cl_object type)
{
  const cl_object classes = SYM(builtin_classes)->symbol.value;
  for (cl_index i = 0; i < classes->vector.fillp; i++)
    if (ECL_INSTANCEP(classes->vector.self.t[i]) && has_ancestor(FIELD(classes->vector.self.t[i], CLASS_CPL), type))
      return false;
  return true;
}

static gfc_word
place_of_slot(struct miss *miss, cl_object x, cl_object class, const struct class_view *view, cl_object name)
{
  struct ecl_instance header;
  const cl_object location = gfcache_locate(miss, x, class, view->layout, name, LOOK, &header);
  return location == OBJNULL ? 0 : ECL_FIXNUMP(location) ? 2 * ecl_fixnum(location) + 1 : NOT_LOCAL;
}

/* The value for X, which is an instance, and its KEY. 0 is none. */
static gfc_word
ask_about_instance(struct miss *miss, enum ecl_gfcache_site_kind kind, cl_object name, cl_object x, gfc_word *key)
{
  const cl_object class = LOAD(ECL_CLASS_OF(x));
  struct class_view view;
  gfcache_read_class(miss, class, ITS_ENTRIES, &view);
  if (!gfcache_is_cacheable(miss))
    return 0;
  *key = view.stamp;
  switch (kind) {
  case ECL_SITE_TYPEP:
  case ECL_SITE_OF_CLASS_P:
    return (gfc_word)ecl_make_bool(class == name || has_ancestor(view.cpl, name));
  case ECL_SITE_SLOT_EXISTS_P:
    return (gfc_word)ecl_make_bool(!Null(gfcache_find_slotd(view.slotds, name)));
  case ECL_SITE_READER:
    return has_ancestor(view.cpl, ECL_CONS_CAR(name)) ? 2 * ecl_fixnum(ECL_CONS_CDR(name)) + 1 : NOT_LOCAL;
  default:
    return place_of_slot(miss, x, class, &view, name);
  }
}

static __attribute__((noinline)) void
learn(struct question *question, enum ecl_gfcache_site_kind kind, cl_object name, cl_object x, gfc_word key)
{
  struct miss miss;
  gfc_word value;
  gfcache_begin_miss(&miss, THIS_ENV, &question->holder, question);
  if (kind == ECL_SITE_TYPEP && Null(name = gfcache_read_type_class(&miss, name)))
    return;
  if (kind == ECL_SITE_FIND_CLASS) {
    gfcache_depend_on_name(&miss, name);
    name = gfcache_find_class(name);
    gfcache_insert(&miss, &(gfc_word){Null(name) ? ABSENT_KEY : key}, 1, (gfc_word)name);
    return;
  }
  value = key == ECL_SITE_OTHER_KEY ? (is_for_instances(name) ? (gfc_word)ECL_NIL : 0)
    : ask_about_instance(&miss, kind, name, x, &key);
  /* A type that others may be of is noted under a key that no object has. */
  if (value || key == ECL_SITE_OTHER_KEY)
    gfcache_insert(&miss, &(gfc_word){value ? key : ECL_SITE_ONLY_KEY}, 1, value ? value : NOT_LOCAL);
}

/* The cached value for X, or else 0, and then the next call may find one. NAME is the site's. For a
 * structure's reader it is the structure's name and the slot's index. */
gfc_word
gfcache_answer(struct question *question, enum ecl_gfcache_site_kind kind, cl_object name, cl_object x)
{
  const gfc_cache *cache = LOAD(question->holder.cache);
  const bool is_type = kind == ECL_SITE_TYPEP || kind == ECL_SITE_OF_CLASS_P;
  const gfc_word key = kind == ECL_SITE_FIND_CLASS ? ECL_SITE_ONLY_KEY
    : ECL_INSTANCEP(x) ? LOAD(x->instance.stamp) : is_type ? ECL_SITE_OTHER_KEY : 0;
  const gfc_word value = gfc_probe1(cache, key);
  if (value || key == 0)
    return value;
  /* Where a miss would learn nothing, none is made: for an obsolete instance, a type that is no
   * class, or a name that is known to have none. */
  if (key == ECL_SITE_ONLY_KEY ? !gfc_probe1(cache, ABSENT_KEY)
      : (kind != ECL_SITE_TYPEP || !Null(gfcache_known_type_class(name)))
        && (key == ECL_SITE_OTHER_KEY ? !gfc_probe1(cache, ECL_SITE_ONLY_KEY)
            : key == LOAD(LOAD(ECL_CLASS_OF(x))->instance.class_stamp)))
    learn(question, kind, name, x, key);
  return 0;
}

/* class.c - a class's caches and watch: reading it, and marking it
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/object/object.h"

/* So few dependents are a small part of the class itself. More count towards the caches' share. */
#define FEW_READERS 8

struct class_info *
gfcache_class_info(cl_object class)
{
  struct class_info *info = gfcache_info_if_class(class);
  if (info)
    return info;
  if (!ECL_INSTANCEP(class) || class->instance.length <= CLASS_LAST
      || (gfcache_knows_system_classes && !gfcache_inherits(ECL_CLASS_OF(class), THE_CLASS)))
    FEwrong_type_argument(SYM(class), class);
  info = gfcache_allocate(sizeof *info);
  info->header.t = t_foreign;
  info->header.tag = SYM(class);
  info->accessors = ECL_NIL;
  info->watch = gfcache_make_weak_watch();
  gfcache_init_holder(&info->slots, class, info->watch);
  gfcache_init_holder(&info->derived, class, NULL);
  LOCKED_BEGIN(THIS_ENV) {
    if (gfcache_peek_class_info(class) == NULL)
      STORE(FIELD(class, CLASS_INFO), (cl_object)info);
    STORE(FLAGS(class), FLAGS(class) | IS_CLASS);
    info = gfcache_peek_class_info(class);
  } LOCKED_END;
  return info;
}

struct annex {
  struct annex *next;
  const void *key;
  void *value;
};

/* The place where CLASS keeps something for a later layer, under KEY. It starts as null, and never moves. */
void **
gfcache_annex(cl_object class, const void *key)
{
  struct annex **link = &gfcache_class_info(class)->annexes;
  for (struct annex *annex, *new;; link = &annex->next) {
    if ((annex = LOAD(*link)) == NULL) {
      (new = gfcache_allocate(sizeof *new))->key = key;
      if (__atomic_compare_exchange_n(link, &annex, new, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        annex = new;
    }
    if (annex->key == key)
      return &annex->value;
  }
}

/* -- Reading -- */

static struct class_view
live_view(cl_object class, const struct class_info *info)
{
  return (struct class_view){FIELD(class, CLASS_CPL), FIELD(class, CLASS_SLOTS), FIELD(class, CLASS_DEFAULT_INITARGS),
                             LOAD(info->layout), LOAD(class->instance.class_stamp)};
}

/* Another cache is about to key an entry by this class. */
static void
count_reader(cl_env_ptr env, struct class_info *info)
{
  unsigned before;
  if (__atomic_load_n(&info->readers, __ATOMIC_RELAXED) > FEW_READERS)
    return;
  if ((before = __atomic_fetch_add(&info->readers, 1, __ATOMIC_RELAXED)) == 0)
    gfcache_notice_death(info->watch);
  else if (before == FEW_READERS)
    gfcache_enlist(env, &info->slots, info);
}

/* With ITS_ENTRIES, the miss must key its entry by VIEW's stamp. */
void
gfcache_read_class(struct miss *miss, cl_object class, enum loss loss, struct class_view *view)
{
  struct class_info *info = gfcache_class_info(class);
  const struct class_view *snapshot;
  if (loss == ITS_ENTRIES && gfcache_is_cacheable(miss))
    count_reader(miss->env, info);
  snapshot = gfcache_read(miss, info->watch, loss == ITS_ENTRIES ? LOAD(class->instance.class_stamp) : 0);
  *view = snapshot ? *snapshot : live_view(class, info);
  gfcache_confirm(miss, info->watch);
}

void
gfcache_depend_on_class(struct miss *miss, cl_object class)
{
  struct class_view unused;
  gfcache_read_class(miss, class, ALL_ENTRIES, &unused);
}

/* CLASS as a call in this thread sees it now. */
void
gfcache_view_class(cl_object class, struct class_view *view)
{
  struct miss miss;
  do {
    gfcache_begin_miss(&miss, THIS_ENV, NULL, NULL);
    gfcache_read_class(&miss, class, ALL_ENTRIES, view);
  } while (gfcache_is_overtaken(&miss));
}

cl_object
gfcache_precedence_list(cl_object class)
{
  struct class_view view = {.cpl = LOAD(FIELD(class, CLASS_CPL))};
  const struct class_info *info = gfcache_info_if_class(class);
  if (info && ecl_unlikely(LOAD(info->marks) || LOAD(FIELD(class, CLASS_CPL)) != view.cpl))
    gfcache_view_class(class, &view);
  return view.cpl;
}

/* Whether CLASS is or inherits from ANCESTOR. */
bool
gfcache_inherits(cl_object class, enum system_class ancestor)
{
  const cl_object wanted = gfcache_system_class(ancestor);
  if (ECL_INSTANCEP(class))
    DOLIST(cpl, gfcache_precedence_list(class))
      if (ECL_CONS_CAR(cpl) == wanted)
        return true;
  return false;
}

/* The slots in the snapshot that another definition has left for CLASS, or else OBJNULL. */
static cl_object
committed_slots(cl_object class)
{
  struct class_info *info = gfcache_info_if_class(class);
  const struct class_view *snapshot;
  struct miss miss;
  if (info == NULL || !LOAD(info->marks))
    return OBJNULL;
  gfcache_begin_miss(&miss, THIS_ENV, NULL, NULL);
  snapshot = gfcache_read(&miss, info->watch, 0);
  return snapshot ? snapshot->slotds : OBJNULL;
}

/* These two correct what Lisp has just read from the LIVE class. */
cl_object
gfcache_lisp_visible_slots(cl_object class, cl_object live)
{
  cl_object slotds = committed_slots(class);
  RETURN_ONE(THIS_ENV, slotds ? slotds : live);
}

cl_object
gfcache_lisp_visible_slot_definition(cl_object class, cl_object name, cl_object live)
{
  cl_object slotds = committed_slots(class);
  RETURN_ONE(THIS_ENV, slotds ? gfcache_find_slotd(slotds, name) : live);
}

/* -- Marking -- */

struct class_claim {
  struct claim claim;
  cl_object class;
  struct class_info *info;
  cl_object walk;               /* the last walk that reached it */
  struct class_claim *next;     /* in that walk */
  struct class_view snapshot;
};

static void
finish(struct claim *claim)
{
  struct class_info *info = ((struct class_claim *)claim)->info;
  STORE(info->marks, info->marks - 1);
}

/* A class that was never finalized has no old answers, and is read as it is. */
static void
take_snapshot(struct claim *claim)
{
  struct class_claim *self = (struct class_claim *)claim;
  struct class_info *info = self->info;
  self->snapshot = live_view(self->class, info);
  if (info->layout && FIELD(self->class, CLASS_FINALIZED) == ECL_T)
    claim->library.snapshot = (gfc_word)&self->snapshot;
  claim->finish = finish;
  info->marker = THIS_ENV;
  STORE(info->marks, info->marks + 1);
}

/* Claims CLASS and its subclasses for the running definition, and then marks them in one step. */
void
gfcache_mark_class(cl_env_ptr env, cl_object class)
{
  const cl_object walk = ecl_list1(class);
  struct class_claim *found = NULL;
  struct claim **claims;
  cl_index count = 0;
  for (cl_object todo = walk; !Null(todo);) {
    struct class_claim *claim;
    struct class_info *info = gfcache_class_info(class = ECL_CONS_CAR(todo));
    todo = ECL_CONS_CDR(todo);
    claim = gfcache_claim(env, info->watch, info->watch, true, sizeof *claim);
    if (claim->claim.is_marked || claim->walk == walk)
      continue;
    claim->class = class;
    claim->info = info;
    claim->walk = walk;
    claim->next = found;
    found = claim;
    count++;
    DOLIST(subclasses, LOAD(FIELD(class, CLASS_SUBCLASSES)))
      todo = CONS(ECL_CONS_CAR(subclasses), todo);
  }
  if (count == 0)
    return;
  claims = gfcache_allocate(count * sizeof *claims);
  for (cl_index i = 0; i < count; i++, found = found->next)
    claims[i] = &found->claim;
  gfcache_mark(env, claims, count, take_snapshot);
}

/* Any other X is left alone. */
cl_object
gfcache_lisp_mark_class(cl_object x)
{
  if (ECL_INSTANCEP(x) && gfcache_inherits(ECL_CLASS_OF(x), THE_CLASS))
    gfcache_mark_class(THIS_ENV, x);
  RETURN_ONE(THIS_ENV, x);
}

/* Whether another thread is defining CLASS. It will finalize the subclasses that CLASS has by now. */
cl_object
gfcache_lisp_marked_elsewhere_p(cl_object class)
{
  const struct class_info *info = gfcache_info_if_class(class);
  bool elsewhere;
  LOCKED_BEGIN(THIS_ENV) {
    elsewhere = info && info->marks && info->marker != THIS_ENV;
  } LOCKED_END;
  RETURN_TRUTH(elsewhere);
}

cl_object
gfcache_lisp_generated_accessors(cl_object class)
{
  RETURN_ONE(THIS_ENV, LOAD(gfcache_class_info(class)->accessors));
}

cl_object
gfcache_lisp_set_generated_accessors(cl_object class, cl_object value)
{
  STORE(gfcache_class_info(class)->accessors, value);
  RETURN_ONE(THIS_ENV, value);
}

cl_object
gfcache_lisp_count_redefinition(cl_object class)
{
  NOTE_SLOW_PATH(class);
  __atomic_fetch_add(&gfcache_class_info(class)->redefinitions, 1, __ATOMIC_RELAXED);
  RETURN_ONE(THIS_ENV, class);
}

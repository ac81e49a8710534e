/* layout.c - a class's stamp and layout
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/object/object.h"

/* Makes a stamp stand for the slots that CLASS has now: a new one, unless it should KEEP its own. */
static cl_object
publish_layout(cl_object class, cl_object keep)
{
  const cl_env_ptr env = THIS_ENV;
  struct class_info *info = gfcache_class_info(class);
  struct layout *layout = gfcache_allocate(sizeof *layout);
  gfcache_mark_class(env, class);
  layout->is_funcallable = gfcache_inherits(class, THE_FUNCALLABLE_OBJECT);
  layout->is_apart = !gfcache_knows_system_classes || gfcache_inherits(class, THE_METAOBJECT);
  LOCKED_BEGIN(env) {
    cl_object size = FIELD(class, CLASS_SIZE), slotds = FIELD(class, CLASS_SLOTS);
    /* Under the lock, so that definitions that overlap publish their stamps in order. */
    layout->stamp = Null(keep) ? gfc_stamp_next() : info->layout->stamp;
    layout->size = ECL_FIXNUMP(size) ? ecl_fixnum(size) : 0;
    layout->slotds = ECL_LISTP(slotds) ? slotds : ECL_NIL;
    DOLIST(tail, layout->slotds)
      if (ECL_INSTANCEP(ECL_CONS_CAR(tail)))
        STORE(FLAGS(ECL_CONS_CAR(tail)), FLAGS(ECL_CONS_CAR(tail)) | IS_PUBLISHED);
    if (layout->stamp) {
      STORE(info->layout, layout);
      STORE(class->instance.class_stamp, layout->stamp);
    }
  } LOCKED_END;
  if (layout->stamp == 0)
    FEerror("gfcache has run out of class stamps.", 0);
  RETURN_ONE(env, ecl_make_fixnum(layout->stamp));
}

cl_object
si_instance_new_stamp(cl_object class)
{
  return gfcache_define(THIS_ENV, publish_layout, class, ECL_NIL);
}

/* Whether instances of LAYOUT have their local slots where SLOTDS say. */
static bool
has_positions(const struct layout *layout, cl_object slotds)
{
  cl_object old = layout->slotds;
  for (; ECL_CONSP(old) && ECL_CONSP(slotds); old = ECL_CONS_CDR(old), slotds = ECL_CONS_CDR(slotds)) {
    cl_object a = ECL_CONS_CAR(old), b = ECL_CONS_CAR(slotds);
    if (!ECL_INSTANCEP(a) || !ECL_INSTANCEP(b) || FIELD(a, SLOTD_NAME) != FIELD(b, SLOTD_NAME)
        || (ECL_FIXNUMP(FIELD(b, SLOTD_LOCATION)) && FIELD(a, SLOTD_LOCATION) != FIELD(b, SLOTD_LOCATION)))
      return false;
  }
  return old == slotds;
}

/* Ends a finalization. If the slots have moved and MAKE-INSTANCES-OBSOLETE has not published them,
 * as when a method overrides it, the stamp goes all the same. COMPATIBLE compares with the slots that
 * the class had, which a jump or another definition may have left unpublished. */
cl_object
gfcache_lisp_finish_layout(cl_object class, cl_object compatible)
{
  const struct layout *layout = LOAD(gfcache_class_info(class)->layout);
  const cl_object slotds = FIELD(class, CLASS_SLOTS);
  if (layout == NULL || layout->slotds != slotds)
    gfcache_define(THIS_ENV, publish_layout, class,
                   layout && !Null(compatible) && has_positions(layout, slotds) ? ECL_T : ECL_NIL);
  RETURN_ONE(THIS_ENV, class);
}

cl_object
gfcache_lisp_published_slot_p(cl_object slotd)
{
  RETURN_TRUTH(ECL_INSTANCEP(slotd) && (LOAD(FLAGS(slotd)) & IS_PUBLISHED));
}

cl_object
gfcache_lisp_finalizations(cl_object class)
{
  RETURN_ONE(THIS_ENV, ecl_make_fixnum(LOAD(gfcache_class_info(class)->finalizations)));
}

/* Counts a finalization that began when CLASS had had COUNT. It is false if another thread's has ended
 * since: this one may have written older slots over that one's, and must be made again. */
cl_object
gfcache_lisp_end_finalization(cl_object class, cl_object count)
{
  struct class_info *info = gfcache_class_info(class);
  bool is_latest;
  LOCKED_BEGIN(THIS_ENV) {
    if ((is_latest = info->finalizations == ecl_fixnum(count) || info->finalizing == THIS_ENV)) {
      info->finalizing = THIS_ENV;
      STORE(info->finalizations, info->finalizations + 1);
    }
  } LOCKED_END;
  RETURN_TRUTH(is_latest);
}

static cl_object
await_finalization(cl_object class, cl_object unused)
{
  gfcache_mark_class(THIS_ENV, class);
  RETURN_ONE(THIS_ENV, unused);
}

/* Its slots lie apart, so that a switch can give them to another instance. */
cl_object
gfcache_allocate_apart(cl_object class)
{
  const struct class_info *info = gfcache_class_info(class);
  const struct layout *layout = gfcache_layout(class, info);
  /* ECL calls a class finalized just before its first stamp. Then this is a second finalization. */
  if (layout == NULL)
    gfcache_define(THIS_ENV, await_finalization, class, ECL_NIL);
  if (layout == NULL && (layout = gfcache_layout(class, info)) == NULL)
    FEerror("The class ~S has not been finalized.", 1, class);
  RETURN_ONE(THIS_ENV, gfcache_instantiate_apart(class, layout));
}

/* class.c - a class's stamp, layout and caches
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "glue.h"

struct class_info *
gfcache_class_info(cl_object class)
{
  struct class_info *info;
  if (!ECL_INSTANCEP(class) || class->instance.length < CLASS_LENGTH)
    FEwrong_type_argument(SYM(class), class);
  while ((info = gfcache_peek_class_info(class)) == NULL) {
    info = gfcache_allocate(sizeof *info);
    info->header.t = t_foreign;
    info->header.tag = SYM(class);
    info->accessors = ECL_NIL;
    gfcache_init_site(&info->slots, class);
    gfcache_init_site(&info->plans, class);
    LOCKED_BEGIN(THIS_ENV) {
      if (gfcache_peek_class_info(class) == NULL)
        STORE(FIELD(class, CLASS_INFO), (cl_object)info);
    } LOCKED_END;
  }
  return info;
}

/* Whether CLASS is or inherits from the system class called NAME. */
bool
gfcache_inherits(cl_object class, cl_object name)
{
  if (ECL_INSTANCEP(class))
    DOLIST(cpl, FIELD(class, CLASS_CPL))
      if (ECL_CLASS_NAME(ECL_CONS_CAR(cpl)) == name)
        return true;
  return false;
}

void
gfcache_depend_on_class(struct miss *miss, cl_object class)
{
  gfcache_depend(miss, &gfcache_class_info(class)->watch);
}

/* Makes STAMP stand for the slots that CLASS has now. */
static void
publish_layout(cl_object class, cl_index stamp)
{
  struct class_info *info = gfcache_class_info(class);
  struct layout *layout = gfcache_allocate(sizeof *layout);
  cl_object size = FIELD(class, CLASS_SIZE), slotds = FIELD(class, CLASS_SLOTS);
  *layout = (struct layout){stamp, ECL_FIXNUMP(size) ? ecl_fixnum(size) : 0,
                            ECL_LISTP(slotds) ? slotds : ECL_NIL};
  LOCKED_BEGIN(THIS_ENV) {
    gfcache_invalidate_dependents(&info->watch);
    STORE(info->layout, layout);
    STORE(class->instance.class_stamp, stamp);
  } LOCKED_END;
}

cl_object
si_instance_new_stamp(cl_object class)
{
  cl_index stamp = gfc_stamp_next();
  if (stamp == 0)
    FEerror("gfcache has run out of class stamps.", 0);
  publish_layout(class, stamp);
  RETURN_ONE(THIS_ENV, ecl_make_fixnum(stamp));
}

/* Ends a finalization. If the slots have moved and MAKE-INSTANCES-OBSOLETE has
 * not published them, as when a method overrides it, the stamp goes all the same. */
static cl_object
finish_layout(cl_object class, cl_object compatible)
{
  const struct layout *layout = gfcache_class_info(class)->layout;
  if (layout == NULL || layout->slotds != FIELD(class, CLASS_SLOTS)) {
    if (layout == NULL || Null(compatible))
      return si_instance_new_stamp(class);
    publish_layout(class, layout->stamp);
  }
  RETURN_ONE(THIS_ENV, class);
}

cl_object
gfcache_instantiate(cl_object class, const struct layout *layout)
{
  cl_object *slots = gfcache_allocate(layout->size * sizeof *slots);
  cl_object x = gfcache_allocate(sizeof(struct ecl_instance));
  for (cl_index i = 0; i < layout->size; i++)
    slots[i] = ECL_UNBOUND;
  x->instance = (struct ecl_instance){
    .t = t_instance, .length = layout->size, .clas = class, .entry = FEnot_funcallable_vararg,
    .slotds = layout->slotds, .slots = slots, .stamp = layout->stamp};
  return x;
}

static cl_object
allocate_standard_instance(cl_object class)
{
  const struct layout *layout = LOAD(gfcache_class_info(class)->layout);
  if (layout == NULL)
    FEerror("The class ~S has not been finalized.", 1, class);
  RETURN_ONE(THIS_ENV, gfcache_instantiate(class, layout));
}

static cl_object
generated_accessors(cl_object class)
{
  RETURN_ONE(THIS_ENV, gfcache_class_info(class)->accessors);
}

static cl_object
set_generated_accessors(cl_object class, cl_object value)
{
  RETURN_ONE(THIS_ENV, gfcache_class_info(class)->accessors = value);
}

void
gfcache_init_classes(void)
{
  DEFINE("FINISH-LAYOUT", finish_layout, 2);
  DEFINE("ALLOCATE-STANDARD-INSTANCE", allocate_standard_instance, 1);
  DEFINE("GENERATED-ACCESSORS", generated_accessors, 1);
  DEFINE("SET-GENERATED-ACCESSORS", set_generated_accessors, 2);
}

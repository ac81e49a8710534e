/* construct.c - the standard methods of the initialization protocol
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each step of the protocol stays a real generic call, so users' methods need no
 * special case. What the standard methods would work out again on each call is
 * in a plan. Each method's data is the Lisp version, for calls that have no plan.
 */

#include "construct/construct.h"

static bool
has_names(cl_object names, cl_object frame, cl_index start)
{
  const cl_object *arguments = ECL_STACK_FRAME_PTR(frame);
  cl_index i = start;
  for (; ECL_CONSP(names) && i < frame->frame.size; names = ECL_CONS_CDR(names), i += 2)
    if (ECL_CONS_CAR(names) != arguments[i])
      return false;
  return Null(names) && i == frame->frame.size;
}

/* The plan for the initargs that FRAME holds from START on, or null. */
static const void *
find_plan(cl_env_ptr env, cl_object class, cl_object frame, enum plan_kind start)
{
  const cl_object *arguments = ECL_STACK_FRAME_PTR(frame);
  struct class_info *info = gfcache_info_if_class(class);
  const struct plan *plan;
  cl_index stamp, size = frame->frame.size;
  gfc_word hash = start;
  if (info == NULL || !(stamp = LOAD(class->instance.class_stamp)) || (size - start) % 2
      || FIELD(class, CLASS_FINALIZED) != ECL_T)
    return NULL;
  for (cl_index i = start; i < size; i += 2)
    hash = (hash ^ (gfc_word)arguments[i]) * 0x9E3779B97F4A7C15u;
  /* The low bits keep the two kinds of plan apart. */
  hash = hash << 2 | start;
  if ((plan = (void *)gfc_peek_probe2(LOAD(info->plans.cache), stamp, hash)) == NULL)
    plan = (void *)gfc_probe2(LOAD(info->plans.cache), stamp, hash);
  if (ecl_unlikely(!plan || !has_names(plan->names, frame, start)))
    plan = gfcache_plan_miss(env, class, frame, start, hash);
  return plan && plan->is_usable ? plan : NULL;
}

/* Calls the function NAME, which TRACE may have wrapped. */
static cl_object
call_step(cl_object name, cl_object frame)
{
  cl_object function = ECL_SYM_FUN(name);
  return ECL_INSTANCEP(function) && function->instance.isgf == ECL_STANDARD_DISPATCH
    ? _ecl_standard_dispatch(frame, function) : ecl_apply_from_stack_frame(frame, name);
}

static cl_object
make_by_name(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  struct ecl_stack_frame storage;
  cl_object copy = (cl_object)&storage, value;
  if (frame->frame.size < 1)
    return gfcache_apply(env, in_lisp, frame);
  if (Null(value = gfcache_find_class(ECL_STACK_FRAME_REF(frame, 0))))
    return gfcache_apply(env, in_lisp, frame);
  gfcache_copy_frame(copy, frame, 0, 0);
  ECL_STACK_FRAME_SET(copy, 0, value);
  value = call_step(SYM(make_instance), copy);
  ecl_stack_frame_close(copy);
  return value;
}

static cl_object
make_by_class(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  struct ecl_stack_frame storage;
  cl_object all = (cl_object)&storage, class, x;
  const struct make_plan *plan;
  cl_index size = frame->frame.size;
  if (size < 1 || !(plan = find_plan(env, class = ECL_STACK_FRAME_REF(frame, 0), frame, MAKE)))
    return gfcache_apply(env, in_lisp, frame);
  /* This value asks for the default, if there is one. */
  if (plan->class_has_defaults)
    for (cl_index i = 2; i < size; i += 2)
      if (ECL_STACK_FRAME_REF(frame, i) == SYM(unsupplied))
        return gfcache_apply(env, in_lisp, frame);
  gfcache_copy_frame(all, frame, 0, 2 * plan->count);
  for (cl_index i = 0; i < plan->count; i++) {
    x = _ecl_funcall1(plan->defaults[i].function);
    gfcache_follow_stack(all);
    ECL_STACK_FRAME_SET(all, size + 2 * i, plan->defaults[i].name);
    ECL_STACK_FRAME_SET(all, size + 2 * i + 1, x);
  }
  if (plan->keywords != ECL_T)
    _ecl_funcall5(SYM(check_initargs), class, gfcache_frame_to_list(all, 1), plan->slotds, plan->keywords);
  x = call_step(SYM(allocate_instance), all);
  gfcache_follow_stack(all);
  ECL_STACK_FRAME_SET(all, 0, x);
  call_step(SYM(initialize_instance), all);
  ecl_stack_frame_close(all);
  RETURN_ONE(env, x);
}

static cl_object
allocate(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  cl_object class;
  struct class_info *info;
  const struct layout *layout;
  if (frame->frame.size >= 1 && (info = gfcache_info_if_class(class = ECL_STACK_FRAME_REF(frame, 0)))
      && FIELD(class, CLASS_FINALIZED) == ECL_T && (layout = gfcache_layout(class, info)))
    RETURN_ONE(env, gfcache_instantiate(class, layout));
  return gfcache_apply(env, in_lisp, frame);
}

static cl_object
initialize(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  struct ecl_stack_frame storage;
  cl_object longer = (cl_object)&storage, value;
  if (frame->frame.size < 1)
    return gfcache_apply(env, in_lisp, frame);
  gfcache_copy_frame(longer, frame, 1, 0);
  ECL_STACK_FRAME_SET(longer, 0, ECL_STACK_FRAME_REF(frame, 0));
  ECL_STACK_FRAME_SET(longer, 1, ECL_T);
  value = call_step(SYM(shared_initialize), longer);
  ecl_stack_frame_close(longer);
  return value;
}

/* The address of a step's slot while X and its class have STAMP, or else null. */
ALWAYS_INLINE cl_object *
planned_place(cl_object x, const struct step *step, cl_index stamp, cl_object **slots)
{
  cl_index own;
  return ecl_likely(step->index >= 0 && gfcache_load_slots(x, slots, &own) && own == stamp
                    && LOAD(ECL_CLASS_OF(x)->instance.class_stamp) == stamp) ? *slots + step->index : NULL;
}

static cl_object
fill(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  cl_object x, names, value, *slots, *place;
  const struct fill_plan *plan;
  if (frame->frame.size < 2 || !ECL_INSTANCEP(x = ECL_STACK_FRAME_REF(frame, 0))
      || !(plan = find_plan(env, ECL_CLASS_OF(x), frame, FILL)))
    return gfcache_apply(env, in_lisp, frame);
  names = ECL_STACK_FRAME_REF(frame, 1);
  const cl_index stamp = plan->stamp;
  for (const struct step *step = plan->steps, *end = step + plan->count; step < end; step++) {
    if (step->position) {
      value = ECL_STACK_FRAME_REF(frame, step->position);
    } else if (names != ECL_T && !ecl_member_eq(step->name, names)) {
      continue;
    } else if ((place = planned_place(x, step, stamp, &slots)) == NULL) {
      value = OBJNULL;
    } else if (*place != ECL_UNBOUND || Null(value = FIELD(step->slotd, SLOTD_INITFUNCTION))) {
      continue;
    } else {
      value = ecl_function_dispatch(env, value)(0);
    }
    if (value == OBJNULL || !(place = planned_place(x, step, stamp, &slots)) || !gfcache_write_slot(x, slots, place, value))
      gfcache_initialize_slot(x, step->name, step->slotd, value);
  }
  RETURN_ONE(env, x);
}

/* The direct function for the standard method of NAME, or for SYMBOL that of MAKE-INSTANCE on a name. */
static cl_object
construction_function(cl_object name, cl_object in_lisp)
{
  RETURN_ONE(THIS_ENV, gfcache_make_frame_function(name == SYM(make_instance) ? make_by_class
                                                   : name == SYM(allocate_instance) ? allocate
                                                   : name == SYM(initialize_instance) ? initialize
                                                   : name == SYM(shared_initialize) ? fill
                                                   : make_by_name, in_lisp));
}

void
gfcache_init_constructors(void)
{
  DEFINE("CONSTRUCTION-FUNCTION", construction_function, 2);
}

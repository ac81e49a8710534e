/* construct.c - the standard methods of the initialization protocol
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each step of the protocol stays a real generic call, so users' methods need no
 * special case. What the standard methods would work out again on each call is
 * in a plan, which gfcache-construct.lsp makes for a class and a list of initarg
 * names. Each method's data is the Lisp version, for calls that have no plan.
 */

#include "glue.h"

/* Where the initargs start: after the class, or after the instance and the slot names. */
enum { MAKE = 1, FILL = 2 };
/* The key of a class's valid keywords. No plan's key has these low bits. */
enum { KEYWORDS = 3 };

/* A plan for FILL is a step for each slot, and then the stamp that their indices hold for. */
struct step {
  cl_object name, slotd;
  cl_object position;           /* of the value that fills it among the initargs, or NIL */
  cl_object index;              /* NIL if it must be found by name */
};
#define STEP_LENGTH (sizeof(struct step) / sizeof(cl_object))

static void
find_indices(struct miss *miss, cl_object class, cl_object plan)
{
  const struct layout *layout = LOAD(gfcache_class_info(class)->layout);
  struct step *steps = (struct step *)plan->vector.self.t;
  cl_index count = plan->vector.dim / STEP_LENGTH;
  for (cl_index i = 0; i < count; i++)
    steps[i].index = gfcache_plain_index(miss, class, layout, steps[i].slotd);
  plan->vector.self.t[count * STEP_LENGTH] = ecl_make_fixnum(layout->stamp);
}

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

/* Returns the stamp that the answer is for. */
static cl_index
begin_miss(struct miss *miss, cl_env_ptr env, cl_object class)
{
  struct class_info *info = gfcache_class_info(class);
  gfcache_begin_miss(miss, env, &info->plans, info);
  gfcache_depend(miss, &info->watch);
  gfcache_depend(miss, gfcache_protocol(CONSTRUCTION_PROTOCOL));
  if (ECL_CLASS_NAME(ECL_CLASS_OF(class)) != SYM(standard_class))
    gfcache_depend_on_class(miss, ECL_CLASS_OF(class));
  return LOAD(class->instance.class_stamp);
}

/* The initargs that methods make valid for CLASS, or T for all, for a call that has no plan. */
static cl_object
initarg_keywords(cl_object class)
{
  const cl_env_ptr env = THIS_ENV;
  cl_index stamp = LOAD(class->instance.class_stamp);
  cl_object entry = (cl_object)gfc_probe2(gfcache_class_info(class)->plans.cache, stamp, KEYWORDS);
  struct miss miss;
  if (entry == OBJNULL) {
    do {
      stamp = begin_miss(&miss, env, class);
      entry = _ecl_funcall2(SYM(compute_keywords), class);
    } while (gfcache_overtaken(&miss));
    gfcache_insert_pair(&miss, stamp, KEYWORDS, entry);
  }
  RETURN_ONE(env, entry);
}

static __attribute__((noinline)) cl_object
plan_miss(cl_env_ptr env, cl_object class, cl_object frame, cl_index start, gfc_word hash)
{
  cl_object names = ECL_NIL, plan;
  struct miss miss;
  cl_index stamp;
  for (cl_index i = frame->frame.size; i > start; i -= 2) {
    names = CONS(ECL_STACK_FRAME_REF(frame, i - 2), names);
    if (!ECL_SYMBOLP(ECL_CONS_CAR(names)))
      return ECL_NIL;
  }
  do {
    stamp = begin_miss(&miss, env, class);
    plan = _ecl_funcall4(SYM(compute_plan), start == MAKE ? SYM(make_instance) : SYM(shared_initialize), class, names);
    if (start == FILL && !Null(plan))
      find_indices(&miss, class, plan);
  } while (gfcache_overtaken(&miss));
  gfcache_insert_pair(&miss, stamp, hash, CONS(names, plan));
  return plan;
}

/* The plan for the initargs that FRAME holds from START on, or NIL. */
static cl_object
find_plan(cl_env_ptr env, cl_object class, cl_object frame, cl_index start)
{
  const cl_object *arguments = ECL_STACK_FRAME_PTR(frame);
  struct class_info *info = gfcache_peek_class_info(class);
  cl_index stamp = LOAD(class->instance.class_stamp), size = frame->frame.size;
  gfc_word hash = start;
  cl_object entry;
  if (info == NULL || stamp == 0 || (size - start) % 2 || FIELD(class, CLASS_FINALIZED) != ECL_T)
    return ECL_NIL;
  for (cl_index i = start; i < size; i += 2)
    hash = (hash ^ (gfc_word)arguments[i]) * 0x9E3779B97F4A7C15u;
  /* The low bits keep the two kinds of plan apart. */
  hash = hash << 2 | start;
  if ((entry = (cl_object)gfc_peek_probe2(info->plans.cache, stamp, hash)) == OBJNULL)
    entry = (cl_object)gfc_probe2(info->plans.cache, stamp, hash);
  if (ecl_likely(entry && has_names(ECL_CONS_CAR(entry), frame, start)))
    return ECL_CONS_CDR(entry);
  return plan_miss(env, class, frame, start, hash);
}

/* Calls the function NAME, which TRACE may have wrapped. */
static cl_object
call_step(cl_object name, cl_object frame)
{
  cl_object function = ECL_SYM_FUN(name);
  return ECL_INSTANCEP(function) && function->instance.isgf
    ? _ecl_standard_dispatch(frame, function) : ecl_apply_from_stack_frame(frame, name);
}

static bool
is_class(cl_object x)
{
  return ECL_INSTANCEP(x) && x->instance.length >= CLASS_LENGTH;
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

/* The plan is #(keywords name function name function ...): the valid keywords, or T if
 * the names need no check, and the default initargs that the names leave to be added. */
static cl_object
make_by_class(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  struct ecl_stack_frame storage;
  cl_object all = (cl_object)&storage, class, plan, x, *steps;
  cl_index size = frame->frame.size, added;
  if (size < 1 || !is_class(class = ECL_STACK_FRAME_REF(frame, 0))
      || Null(plan = find_plan(env, class, frame, MAKE)))
    return gfcache_apply(env, in_lisp, frame);
  /* This value asks for the default, if there is one. */
  if (!Null(FIELD(class, CLASS_DEFAULT_INITARGS)))
    for (cl_index i = 2; i < size; i += 2)
      if (ECL_STACK_FRAME_REF(frame, i) == SYM(unsupplied))
        return gfcache_apply(env, in_lisp, frame);
  steps = plan->vector.self.t;
  added = plan->vector.dim - 1;
  gfcache_copy_frame(all, frame, 0, added);
  for (cl_index i = 0; i < added; i += 2) {
    x = _ecl_funcall1(steps[i + 2]);
    ECL_STACK_FRAME_SET(all, size + i, steps[i + 1]);
    ECL_STACK_FRAME_SET(all, size + i + 1, x);
  }
  if (steps[0] != ECL_T)
    _ecl_funcall4(SYM(check_initargs), class, gfcache_frame_to_list(all, 1), steps[0]);
  x = call_step(SYM(allocate_instance), all);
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
  if (frame->frame.size >= 1 && is_class(class = ECL_STACK_FRAME_REF(frame, 0))
      && FIELD(class, CLASS_FINALIZED) == ECL_T
      && (info = gfcache_peek_class_info(class)) && (layout = LOAD(info->layout)))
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

/* The address of a step's slot while X has STAMP, or else null. See flux.c for the order of the loads. */
ALWAYS_INLINE cl_object *
planned_place(cl_object x, const struct step *step, cl_index stamp)
{
  cl_object *slots = LOAD(x->instance.slots);
  return ecl_likely(!Null(step->index) && LOAD(x->instance.stamp) == stamp && LOAD(x->instance.slots) == slots
                    && LOAD(ECL_CLASS_OF(x)->instance.class_stamp) == stamp)
    ? slots + ecl_fixnum(step->index) : NULL;
}

static cl_object
fill(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  cl_object x, plan, names, value, *place;
  const struct step *step, *end;
  cl_index stamp;
  if (frame->frame.size < 2 || !ECL_INSTANCEP(x = ECL_STACK_FRAME_REF(frame, 0))
      || Null(plan = find_plan(env, ECL_CLASS_OF(x), frame, FILL)))
    return gfcache_apply(env, in_lisp, frame);
  names = ECL_STACK_FRAME_REF(frame, 1);
  step = (struct step *)plan->vector.self.t;
  end = step + plan->vector.dim / STEP_LENGTH;
  stamp = ecl_fixnum(plan->vector.self.t[plan->vector.dim - 1]);
  for (; step < end; step++) {
    if (!Null(step->position)) {
      value = ECL_STACK_FRAME_REF(frame, FILL + ecl_fixnum(step->position));
    } else if (names != ECL_T && !ecl_member_eq(step->name, names)) {
      continue;
    } else if ((place = planned_place(x, step, stamp)) == NULL) {
      value = OBJNULL;
    } else if (*place != ECL_UNBOUND || Null(value = FIELD(step->slotd, SLOTD_INITFUNCTION))) {
      continue;
    } else {
      value = ecl_function_dispatch(env, value)(0);
    }
    if (value != OBJNULL && (place = planned_place(x, step, stamp)))
      *place = value;
    else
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
  DEFINE("CACHED-INITARG-KEYWORDS", initarg_keywords, 1);
}

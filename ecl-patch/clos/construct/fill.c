/* fill.c - the standard methods that fill an instance's slots
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each step that these take stays a real generic call, so users' methods need no special case.
 */

#include "clos/construct/construct.h"

/* Loads X's SLOTS, and returns whether they and its class have STAMP. */
ALWAYS_INLINE bool
has_stamp(cl_object x, cl_index stamp, cl_object **slots)
{
  cl_index own;
  return ecl_likely(stamp != 0 && gfcache_load_slots(x, slots, &own))
    && (ecl_likely(own == stamp) || gfcache_stamp_in_migration(*slots) == stamp)
    && ecl_likely(LOAD(ECL_CLASS_OF(x)->instance.class_stamp) == stamp);
}

/* The address of a step's local slot while X has STAMP, or else null. */
ALWAYS_INLINE cl_object *
planned_place(cl_object x, const struct step *step, cl_index stamp, cl_object **slots)
{
  return ecl_likely(step->index >= 0) && has_stamp(x, stamp, slots) ? *slots + step->index : NULL;
}

/* Takes the steps of PLAN from FIRST on, with the initargs in WORDS. It finds slots by name if OWNER is
 * null, or once that plan is no longer current. */
void
gfcache_fill(cl_env_ptr env, cl_object x, const struct fill_plan *plan, const struct plan *owner,
             const struct step *first, cl_object slot_names, const cl_object *words)
{
  cl_index stamp = owner ? owner->stamp : 0;
  cl_object value, *slots, *place;
  for (const struct step *step = first, *end = plan->steps + plan->count; step < end; step++) {
    if (step->position) {
      value = words[step->position];
    } else if (slot_names != ECL_T && (Null(slot_names) || !ecl_member_eq(step->name, slot_names))) {
      continue;
    } else if (step->shared && LOAD(*step->shared) != ECL_UNBOUND && has_stamp(x, stamp, &slots)) {
      continue;
    } else if ((place = planned_place(x, step, stamp, &slots)) == NULL || gfcache_is_void(x, slots, value = LOAD(*place))) {
      value = OBJNULL;
    } else if (value != ECL_UNBOUND || Null(value = FIELD(step->slotd, SLOTD_INITFUNCTION))) {
      continue;
    } else if (value == step->initform.function && step->initform.constant) {
      value = step->initform.constant;
    } else {
      value = ecl_function_dispatch(env, value)(0);
      stamp = gfcache_is_current(owner) ? stamp : 0;
    }
    if (value == OBJNULL || !(place = planned_place(x, step, stamp, &slots))
        || !gfcache_write_slot_and_wake(x, slots, place, value)) {
      gfcache_initialize_slot(x, step->name, step->slotd, value);
      stamp = stamp && gfcache_is_current(owner) ? stamp : 0;
    }
  }
}

cl_object
gfcache_shared_initialize(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  const struct fill_plan *plan;
  cl_object x;
  if (frame->frame.size < 2 || !ECL_INSTANCEP(x = ECL_STACK_FRAME_REF(frame, 0))
      || !(plan = gfcache_find_plan(env, ECL_CLASS_OF(x), gfcache_initargs_in(frame, 2), FILL)))
    return gfcache_apply(env, in_lisp, frame);
  ROOM(words, frame->frame.size - 2);
  gfcache_copy_initargs(words, gfcache_initargs_in(frame, 2));
  gfcache_fill(env, x, plan, &plan->plan, plan->steps, ECL_STACK_FRAME_REF(frame, 1), words);
  RETURN_ONE(env, x);
}

/* Calls SHARED-INITIALIZE on X, SLOT_NAMES and what FRAME holds from START on. */
cl_object
gfcache_pass_on(cl_env_ptr env, cl_object x, cl_object slot_names, cl_object frame, cl_index start)
{
  ROOM(arguments, frame->frame.size - start + 2);
  arguments[0] = x;
  arguments[1] = slot_names;
  gfcache_copy_initargs(arguments + 2, gfcache_initargs_in(frame, start));
  return gfcache_call_name(env, SYM(shared_initialize), arguments_count, arguments);
}

cl_object
gfcache_initialize(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  return frame->frame.size < 1 ? gfcache_apply(env, in_lisp, frame)
    : gfcache_pass_on(env, ECL_STACK_FRAME_REF(frame, 0), ECL_T, frame, 1);
}

cl_object
gfcache_reinitialize(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  const struct fill_plan *plan;
  cl_object x;
  if (frame->frame.size < 1 || !ECL_INSTANCEP(x = ECL_STACK_FRAME_REF(frame, 0))
      || !(plan = gfcache_find_plan(env, ECL_CLASS_OF(x), gfcache_initargs_in(frame, 1), FILL)) || !plan->may_reinitialize)
    return gfcache_apply(env, in_lisp, frame);
  return gfcache_pass_on(env, x, ECL_NIL, frame, 1);
}

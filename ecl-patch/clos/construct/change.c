/* change.c - CHANGE-CLASS: what it keeps and adds
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It has no cache of its own: each class's cache of locations knows enough.
 */

#include "clos/construct/construct.h"

static const struct member *makunbound;

static cl_object
name_if_local(cl_object slotd)
{
  return gfcache_slotd_property(slotd, SLOTD_ALLOCATION, SYM(slotd_allocation)) == SYM(local)
    ? gfcache_slotd_property(slotd, SLOTD_NAME, SYM(slotd_name)) : OBJNULL;
}

struct change {
  cl_object x, initargs;
  cl_object old, new;           /* X's header and slots, before and after */
  cl_object moves;              /* pairs of an old and a new location */
  cl_object pending;            /* the other local slots' names */
  cl_object indirect;           /* for the slots that need the slot protocol, each name and whether OLD has it */
};

static void
compare_classes(struct change *self)
{
  const cl_object old = self->old, new = self->new, old_slotds = old->instance.slotds;
  cl_object moves = ECL_NIL, pending = ECL_NIL, indirect = ECL_NIL, name;
  if (ecl_unlikely(LOAD(makunbound) == NULL))
    STORE(makunbound, gfcache_member(SYM(slot_unbinder), false));
  const bool is_observed = gfcache_customized(LOAD(makunbound), 0, NULL, OBJNULL);
  DOLIST(tail, new->instance.slotds) {
    if ((name = name_if_local(ECL_CONS_CAR(tail))) == OBJNULL)
      continue;
    const bool may_have = !ECL_LISTP(old_slotds) || !Null(gfcache_find_slotd(old_slotds, name));
    const cl_object to = gfcache_plain_location(new, name);
    const cl_object from = may_have && ECL_FIXNUMP(to) ? gfcache_plain_location(old, name) : ECL_NIL;
    const bool is_kept = !Null(from) || (may_have && !Null(_ecl_funcall3(SYM(slot_exists_p), old, name)));
    if (Null(from))
      pending = CONS(name, pending);
    else
      moves = CONS(CONS(from, to), moves);
    if (is_observed || !ECL_FIXNUMP(to) || (is_kept && Null(from)))
      indirect = CONS(CONS(name, ecl_make_bool(is_kept)), indirect);
  }
  self->moves = moves;
  self->pending = pending;
  self->indirect = cl_nreverse(indirect);
}

static void
finish_change(void *data)
{
  const struct change *self = data;
  cl_index count = 2;
  ROOM(arguments, ecl_length(self->initargs) + 2);
  arguments[0] = self->old;
  arguments[1] = self->x;
  DOLIST(tail, self->initargs)
    arguments[count++] = ECL_CONS_CAR(tail);
  if (!Null(self->indirect))
    _ecl_funcall4(SYM(move_indirectly), self->old, self->x, self->indirect);
  gfcache_call_name(THIS_ENV, SYM(update_for_class), count, arguments);
}

cl_object
gfcache_lisp_change_instance(cl_object x, cl_object class, cl_object initargs)
{
  struct change self = {.x = x, .initargs = initargs};
  do {
    self.old = gfcache_settled_view(THIS_ENV, x);
    self.new = gfcache_allocate_apart(class);
    compare_classes(&self);
  } while (!gfcache_switch(x, self.old, self.new, self.moves, self.pending, finish_change, &self));
  RETURN_ONE(THIS_ENV, x);
}

/* Names that only a method makes valid are left to the Lisp version. */
cl_object
gfcache_update_for_class(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  const struct fill_plan *plan;
  cl_object old, new, name, added = ECL_NIL, *end = &added;
  if (frame->frame.size < 2 || !ECL_INSTANCEP(old = ECL_STACK_FRAME_REF(frame, 0))
      || !ECL_INSTANCEP(new = ECL_STACK_FRAME_REF(frame, 1))
      || (frame->frame.size > 2
          && !((plan = gfcache_find_plan(env, ECL_CLASS_OF(new), gfcache_initargs_in(frame, 2), FILL)) && plan->names_slots)))
    return gfcache_apply(env, in_lisp, frame);
  DOLIST(tail, LOAD(new->instance.slotds))
    if ((name = name_if_local(ECL_CONS_CAR(tail))) && Null(gfcache_find_slotd(old->instance.slotds, name))) {
      *end = ecl_list1(name);
      end = &ECL_CONS_CDR(*end);
    }
  return gfcache_pass_on(env, new, added, frame, 2);
}

/* paths.c - which path a class is on, and what users have added to the protocols
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tools/tools.h"

static const struct member *
member_of(cl_object name)
{
  const struct member *member = gfcache_member_named(name);
  if (member == NULL)
    FEerror("~S is in no protocol.", 1, name);
  return member;
}

/* The methods of a protocol's function NAME that it did not have at start-up. */
cl_object
gfcache_lisp_added_methods(cl_object name)
{
  const struct member *member = member_of(name);
  cl_object methods = ECL_NIL;
  DOLIST(tail, gfcache_member_methods(member))
    if (!ecl_member_eq(ECL_CONS_CAR(tail), member->system_methods))
      methods = CONS(ECL_CONS_CAR(tail), methods);
  RETURN_ONE(THIS_ENV, methods);
}

/* Whether NAME has been traced or rebound, or its function has been changed in more than its methods. */
cl_object
gfcache_lisp_altered_p(cl_object name)
{
  RETURN_TRUTH(!gfcache_is_ordinary(member_of(name)));
}

cl_object
gfcache_lisp_plain_slot_p(cl_object class, cl_object slotd)
{
  struct miss miss;
  gfcache_begin_miss(&miss, THIS_ENV, NULL, NULL);
  RETURN_TRUTH(gfcache_is_plain_slot(&miss, class, slotd));
}

/* Whether MAKE-INSTANCE of the name of CLASS runs a constructor, with no generic call. */
cl_object
gfcache_lisp_constructor_p(cl_object class, cl_object name)
{
  const struct make_plan *plan = gfcache_find_plan(THIS_ENV, class, (struct initargs){NULL, 0}, MAKE_ASIDE);
  RETURN_TRUTH(plan && plan->constructor.fill && gfcache_skips_dispatch(plan, class, class)
               && (Null(name) || gfcache_skips_dispatch(plan, name, class)));
}

cl_object
gfcache_lisp_redefinitions(cl_object class)
{
  const struct class_info *info = gfcache_info_if_class(class);
  RETURN_ONE(THIS_ENV, ecl_make_fixnum(info ? __atomic_load_n(&info->redefinitions, __ATOMIC_RELAXED) : 0));
}

/* The discriminating function that a user has given GF, or NIL. */
cl_object
gfcache_lisp_own_discriminator(cl_object gf)
{
  struct gf_state *const state = gfcache_state(gf);
  cl_object function;
  LOCKED_BEGIN(THIS_ENV) {
    function = *gfcache_own_function(state);
  } LOCKED_END;
  RETURN_ONE(THIS_ENV, function);
}

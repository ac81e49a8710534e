/* flux.c - switching an instance to another layout
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * From the switch until its new slots are initialized, an instance is in flux.
 * Its stamp is 0 meanwhile, so that each slot access misses: the switching
 * thread's go ahead, and other threads' wait.
 *
 * The switch writes stamp, slots, stamp. A reader that sees the same slots on
 * both sides of a stamp therefore has that stamp's slots.
 */

#include "glue.h"

/* ECL_UNWIND_PROTECT_BEGIN sets its own variables again after a jump. */
#pragma GCC diagnostic ignored "-Wclobbered"

static PER_THREAD struct flux { struct flux *outer; cl_object instance; } *switching;

static bool
in_foreign_flux(cl_object x)
{
  for (struct flux *flux = switching; flux; flux = flux->outer)
    if (flux->instance == x)
      return false;
  return LOAD(FLAGS(x)) & IN_FLUX;
}

/* Returns true if another thread had X in flux, after it is done. If that
 * thread stalls, X leaves flux and stays uncached until the thread is done. */
bool
gfcache_await_instance(cl_object x)
{
  cl_object *slots = LOAD(x->instance.slots);
  cl_index pauses = 0;
  if (!in_foreign_flux(x))
    return false;
  while (in_foreign_flux(x) && LOAD(x->instance.slots) == slots)
    if (!gfcache_pause(&pauses))
      LOCKED_BEGIN(THIS_ENV) {
        FLAGS(x) &= ~IN_FLUX;
      } LOCKED_END;
  return true;
}

/* A second header on the slots of X as they are now. */
static cl_object
instance_view(cl_object x)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object view = gfcache_allocate(sizeof(struct ecl_instance));
  do {
    LOCKED_BEGIN(env) {
      view->instance = x->instance;
    } LOCKED_END;
  } while ((FLAGS(view) & IN_FLUX) && (gfcache_await_instance(x) || LOAD(x->instance.slots) != view->instance.slots));
  if (FLAGS(view) & HAS_STATE)
    view->instance.class_stamp = 0;
  FLAGS(view) = 0;
  view->instance.isgf = ECL_NOT_FUNCALLABLE;
  view->instance.entry = FEnot_funcallable_vararg;
  RETURN_ONE(env, view);
}

/* Whether a view needs updating. Without a stamp, only the slots can tell. */
static cl_object
view_obsolete_p(cl_object view)
{
  const struct layout *layout = LOAD(gfcache_class_info(ECL_CLASS_OF(view))->layout);
  bool obsolete = layout && (view->instance.stamp ? view->instance.stamp != layout->stamp
                                                  : view->instance.slotds != layout->slotds);
  RETURN_ONE(THIS_ENV, obsolete ? ECL_T : ECL_NIL);
}

/* If X still has the slots of VIEW, gives it the class and slots of NEW, calls
 * FUNCTION with X in flux, and returns true. */
static cl_object
switch_instance(cl_object x, cl_object view, cl_object new, cl_object function)
{
  const cl_env_ptr env = THIS_ENV;
  const bool was_holding = gfcache_holding_finalizers;
  struct flux flux = {switching, OBJNULL};
  ECL_UNWIND_PROTECT_BEGIN(env) {
    gfcache_holding_finalizers = true;
    LOCKED_BEGIN(env) {
      if (x->instance.slots == view->instance.slots && !in_foreign_flux(x)) {
        flux.instance = x;
        switching = &flux;
        FLAGS(x) |= IN_FLUX;
        STORE(x->instance.stamp, 0);
        /* Those who check an index against the length must not be let past either vector. */
        if (new->instance.length < x->instance.length)
          STORE(x->instance.length, new->instance.length);
        STORE(x->instance.slots, new->instance.slots);
        STORE(x->instance.length, new->instance.length);
        STORE(x->instance.slotds, new->instance.slotds);
        STORE(x->instance.clas, new->instance.clas);
      }
    } LOCKED_END;
    if (flux.instance)
      _ecl_funcall1(function);
    env->nvalues = 0;
  } ECL_UNWIND_PROTECT_THREAD_SAFE_EXIT {
    switching = flux.outer;
    gfcache_lock();
    /* FUNCTION may have switched X again. */
    if (x->instance.slots == new->instance.slots) {
      STORE(x->instance.stamp, new->instance.stamp);
      FLAGS(x) &= ~IN_FLUX;
    }
    gfcache_unlock();
    gfcache_release_finalizers(env, was_holding);
  } ECL_UNWIND_PROTECT_THREAD_SAFE_END;
  RETURN_ONE(env, flux.instance ? ECL_T : ECL_NIL);
}

void
gfcache_init_flux(void)
{
  DEFINE("INSTANCE-VIEW", instance_view, 1);
  DEFINE("VIEW-OBSOLETE-P", view_obsolete_p, 1);
  DEFINE("SWITCH-INSTANCE", switch_instance, 4);
}

/* flux.c - switching an instance to another layout
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * From the switch until its new slots are initialized, an instance is in FLUX. Its stamp is 0
 * meanwhile, so that each slot access misses and finds the slot by the instance's own layout. The
 * kept slots have their values from the start. Another thread waits only to read a PENDING slot
 * that is still unbound, or to switch the instance again. If it waits in vain, it ends the flux.
 */

#include "clos/object/object.h"

struct flux {
  struct extent extent;
  struct flux *older, *newer;
  cl_env_ptr env;
  cl_object instance;           /* OBJNULL unless it is on the list */
  cl_object x, old, new, moves, pending;
  void (*finish)(void *), *data;
  struct retirement *retirement; /* null unless X had inline slots */
};

/* Each instance in flux is on this list once. The lock guards it, and its parts lie on threads' stacks. */
static struct flux *newest;

static struct flux *
flux_of(cl_object x)
{
  struct flux *flux = FLAGS(x) & IN_FLUX ? newest : NULL;
  while (flux && flux->instance != x)
    flux = flux->older;
  return flux;
}

static struct flux *
foreign_flux_of(cl_env_ptr env, cl_object x)
{
  struct flux *flux = flux_of(x);
  return flux && flux->env != env ? flux : NULL;
}

static void
take_off_list(struct flux *flux)
{
  *(flux->newer ? &flux->newer->older : &newest) = flux->older;
  if (flux->older)
    flux->older->newer = flux->newer;
  flux->instance = OBJNULL;
}

/* It does nothing if another switch or a waiting thread was first. */
static void
end_flux(struct extent *extent)
{
  struct flux *flux = (struct flux *)extent;
  const cl_object x = flux->instance;
  if (x == OBJNULL)
    return;
  take_off_list(flux);
  STORE(x->instance.stamp, flux->new->instance.stamp);
  STORE(FLAGS(x), FLAGS(x) & ~IN_FLUX);
  gfcache_wake();
}

void
gfcache_view_instance(cl_env_ptr env, cl_object x, struct instance_view *view)
{
  cl_object *slots;
  /* A switch clears the stamp before it changes any other field, and never gives the same slots twice. */
  if (gfcache_load_slots(x, &slots, &view->stamp) && view->stamp != 0) {
    view->header = x->instance;
    view->pending = OBJNULL;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (LOAD(x->instance.stamp) == view->stamp && LOAD(x->instance.slots) == slots)
      return;
  }
  LOCKED_BEGIN(env) {
    const struct flux *flux = flux_of(x);
    view->header = x->instance;
    view->stamp = flux ? flux->new->instance.stamp : x->instance.stamp;
    view->pending = flux && flux->env != env ? flux->pending : OBJNULL;
  } LOCKED_END;
}

/* The stamp of SLOTS if this thread's innermost switch gave them to an instance, or else 0. It needs no lock. */
cl_index
gfcache_stamp_in_flux(const cl_object *slots)
{
  const struct flux *flux = (const struct flux *)THIS_THREAD->extent;
  return flux && flux->extent.leave == end_flux && flux->new->instance.slots == slots ? flux->new->instance.stamp : 0;
}

/* Waits while another thread has X in flux with SLOTS, and PLACE, unless it is null, is unbound. */
void
gfcache_await_flux(cl_env_ptr env, cl_object x, const cl_object *slots, const cl_object *place)
{
  LOCKED_BEGIN(env) {
    int64_t patience = PATIENCE;
    struct flux *flux;
    bool in_time = true;
    while ((flux = foreign_flux_of(env, x)) && x->instance.slots == slots && (!place || *place == ECL_UNBOUND))
      if (in_time) {
        in_time = gfcache_wait(&patience);
      } else {
        gfcache_count_expired_wait();
        end_flux(&flux->extent);
      }
  } LOCKED_END;
}

bool
gfcache_write_slot_and_wake(cl_object x, const cl_object *slots, cl_object *place, cl_object value)
{
  const bool is_written = gfcache_write_slot(x, slots, place, value);
  if (ecl_unlikely(LOAD(FLAGS(x)) & IN_FLUX))
    LOCKED_BEGIN(THIS_ENV) {
      gfcache_wake();
    } LOCKED_END;
  return is_written;
}

/* A later layout than this thread sees is not obsolete. Without a stamp, only the slots can tell. */
static bool
is_obsolete(const struct instance_view *view)
{
  const cl_object class = view->header.clas;
  const struct layout *layout = gfcache_layout(class, gfcache_class_info(class));
  return layout && view->pending == OBJNULL
    && (view->stamp ? view->stamp < layout->stamp : view->header.slotds != layout->slotds);
}

void
gfcache_update_if_obsolete(cl_object x)
{
  struct instance_view view;
  if (LOAD(x->instance.stamp) == LOAD(LOAD(ECL_CLASS_OF(x))->instance.class_stamp))
    return;
  gfcache_view_instance(THIS_ENV, x, &view);
  if (is_obsolete(&view))
    _ecl_funcall2(SYM(update_instance), x);
}

/* A second header on the slots of VIEW. If those are inline, it has room for a copy of them. */
static cl_object
make_header(const struct instance_view *view)
{
  const cl_index room = view->header.padding & HAS_INLINE_SLOTS ? view->header.length + 1 : 0;
  cl_object copy = gfcache_take_block(sizeof(struct ecl_instance) + room * sizeof(cl_object));
  copy->instance = view->header;
  copy->instance.stamp = view->stamp;
  if (FLAGS(copy) & HAS_STATE)
    copy->instance.class_stamp = 0;
  FLAGS(copy) = 0;
  copy->instance.isgf = ECL_NOT_FUNCALLABLE;
  copy->instance.entry = gfcache_instance_entry;
  return copy;
}

/* X as it is now, if this thread should update it, or else NIL. */
static cl_object
obsolete_view(cl_object x)
{
  struct instance_view view;
  gfcache_view_instance(THIS_ENV, x, &view);
  RETURN_ONE(THIS_ENV, is_obsolete(&view) ? make_header(&view) : ECL_NIL);
}

/* X as it is once it is up to date and in no other thread's flux. */
cl_object
gfcache_settled_view(cl_env_ptr env, cl_object x)
{
  struct instance_view view;
  for (;;) {
    gfcache_update_if_obsolete(x);
    gfcache_view_instance(env, x, &view);
    if (view.pending == OBJNULL)
      return make_header(&view);
    gfcache_await_flux(env, x, view.header.slots, NULL);
  }
}

static void
carry_over(const struct flux *flux)
{
  DOLIST(tail, flux->moves) {
    const cl_object from = ECL_CONS_CAR(ECL_CONS_CAR(tail)), to = ECL_CONS_CDR(ECL_CONS_CAR(tail));
    FIELD(flux->new, ecl_fixnum(to)) = ECL_CONSP(from) ? ECL_CONS_CAR(from) : LOAD(FIELD(flux->old, ecl_fixnum(from)));
  }
}

/* The program may keep the view of the old instance, so that takes the values with it. */
static void
leave_inline_slots(const struct flux *flux)
{
  const cl_object old = flux->old;
  for (cl_index i = 0; i < old->instance.length; i++)
    INLINE_SLOTS(old)[i] = LOAD(FIELD(old, i));
  old->instance.slots = INLINE_SLOTS(old);
  gfcache_retire(flux->x, old->instance.length, flux->retirement);
}

/* Under the lock. */
static void
begin_flux(struct flux *flux)
{
  const cl_object x = flux->x, new = flux->new;
  struct flux *outer = flux_of(x);
  if (outer)
    take_off_list(outer);
  if ((flux->older = newest))
    newest->newer = flux;
  newest = flux;
  flux->instance = x;
  carry_over(flux);
  STORE(FLAGS(x), FLAGS(x) | IN_FLUX);
  STORE(x->instance.stamp, 0);
  /* Those who check an index against the length must not be let past either vector. */
  if (new->instance.length < x->instance.length)
    STORE(x->instance.length, new->instance.length);
  STORE(x->instance.slots, new->instance.slots);
  STORE(x->instance.length, new->instance.length);
  STORE(x->instance.slotds, new->instance.slotds);
  STORE(x->instance.clas, new->instance.clas);
  if (new->instance.isgf ? !x->instance.isgf : x->instance.isgf && (ONLY_FUNCALLABLES || x->instance.isgf == AWAITS_FUNCTION)) {
    STORE(x->instance.entry, new->instance.entry);
    STORE(x->instance.isgf, new->instance.isgf);
  }
  /* A write that has not seen the new slots is in the old ones after this. Pairs with gfcache_write_slot. */
  if (flux->old->instance.length > 0) {
    gfcache_barrier();
    gfcache_await_atomics(x);
    carry_over(flux);
  }
  if (FLAGS(x) & HAS_INLINE_SLOTS)
    leave_inline_slots(flux);
  if (outer)
    gfcache_wake();
}

static void
run_switch(cl_env_ptr env, struct extent *extent)
{
  struct flux *flux = (struct flux *)extent;
  bool is_first;
  LOCKED_BEGIN(env) {
    if ((is_first = flux->x->instance.slots == flux->old->instance.slots && !foreign_flux_of(env, flux->x)))
      begin_flux(flux);
  } LOCKED_END;
  if (is_first)
    flux->finish(flux->data);
  env->values[0] = is_first ? ECL_T : ECL_NIL;
  env->nvalues = 1;
}

static bool
is_index_of(cl_object index, cl_object x)
{
  return ECL_FIXNUMP(index) && (cl_index)ecl_fixnum(index) < x->instance.length;
}

/* If X still has the slots of the view OLD, gives it the class and slots of NEW, calls FINISH on DATA with
 * X in flux, and returns true. MOVES are pairs of a location in OLD and an index in NEW. PENDING names
 * the slots that FINISH may fill. */
bool
gfcache_switch(cl_object x, cl_object old, cl_object new, cl_object moves, cl_object pending,
               void (*finish)(void *), void *data)
{
  const cl_env_ptr env = THIS_ENV;
  struct flux flux = {.env = env, .x = x, .old = old, .new = new, .moves = moves, .pending = pending,
                      .finish = finish, .data = data, .retirement = gfcache_prepare_retirement(x)};
  DOLIST(tail, moves) {
    const cl_object from = ecl_caar(tail), to = ecl_cdar(tail);
    if (!(ECL_CONSP(from) || is_index_of(from, old)) || !is_index_of(to, new))
      FEerror("Cannot move a slot from the location ~S to ~S.", 2, from, to);
  }
  gfcache_prepare_barrier();
  gfcache_run_extent(env, &flux.extent, run_switch, end_flux);
  return !Null(env->values[0]);
}

static void
call(void *function)
{
  _ecl_funcall1(function);
}

static cl_object
switch_instance(cl_object x, cl_object old, cl_object new, cl_object moves, cl_object pending, cl_object function)
{
  RETURN_TRUTH(gfcache_switch(x, old, new, moves, pending, call, function));
}

#ifdef ECL_THREADS
/* In the child of a fork, where the other threads' stacks are still as they were. */
static void
end_foreign_fluxes(void)
{
  for (struct flux *flux = newest; flux; flux = flux->older)
    if (flux->env != THIS_ENV)
      end_flux(&flux->extent);
}
#endif

void
gfcache_init_flux(void)
{
#ifdef ECL_THREADS
  pthread_atfork(NULL, NULL, end_foreign_fluxes);
#endif
  DEFINE("OBSOLETE-VIEW", obsolete_view, 1);
  DEFINE("SWITCH-INSTANCE", switch_instance, 6);
}

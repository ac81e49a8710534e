/* migration.c - switching an instance to another layout
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * From the switch until its new slots are initialized, an instance is in MIGRATION. Its stamp is 0
 * meanwhile, so that each slot access misses and finds the slot by the instance's own layout. The
 * kept slots have their values from the start. Another thread waits only to read a PENDING slot
 * that is still unbound, or to switch the instance again. If it waits in vain, it ends the migration.
 */

#include "clos/object/object.h"

struct migration {
  struct extent extent;
  struct migration *older, *newer;
  cl_env_ptr env;
  cl_object instance;           /* OBJNULL unless it is on the list */
  cl_object x, old, new, moves, pending;
  void (*finish)(void *), *data;
  struct retirement *retirement; /* null unless X had inline slots */
};

/* Each instance in migration is on this list once. The lock guards it, and its parts lie on threads' stacks. */
static struct migration *newest;

static struct migration *
migration_of(cl_object x)
{
  struct migration *migration = FLAGS(x) & IS_MIGRATING ? newest : NULL;
  while (migration && migration->instance != x)
    migration = migration->older;
  return migration;
}

static struct migration *
foreign_migration_of(cl_env_ptr env, cl_object x)
{
  struct migration *migration = migration_of(x);
  return migration && migration->env != env ? migration : NULL;
}

static void
take_off_list(struct migration *migration)
{
  *(migration->newer ? &migration->newer->older : &newest) = migration->older;
  if (migration->older)
    migration->older->newer = migration->newer;
  migration->instance = OBJNULL;
}

/* It does nothing if another switch or a waiting thread was first. */
static void
end_migration(struct extent *extent)
{
  struct migration *migration = (struct migration *)extent;
  const cl_object x = migration->instance;
  if (x == OBJNULL)
    return;
  take_off_list(migration);
  STORE(x->instance.stamp, migration->new->instance.stamp);
  STORE(FLAGS(x), FLAGS(x) & ~IS_MIGRATING);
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
    const struct migration *migration = migration_of(x);
    view->header = x->instance;
    view->stamp = migration ? migration->new->instance.stamp : x->instance.stamp;
    view->pending = migration && migration->env != env ? migration->pending : OBJNULL;
  } LOCKED_END;
}

/* The stamp of SLOTS if this thread's innermost switch gave them to an instance, or else 0. It needs no lock. */
cl_index
gfcache_stamp_in_migration(const cl_object *slots)
{
  const struct migration *migration = (const struct migration *)THIS_THREAD->extent;
  return migration && migration->extent.leave == end_migration && migration->new->instance.slots == slots ? migration->new->instance.stamp : 0;
}

/* Waits while another thread has X in migration with SLOTS, and PLACE, unless it is null, is unbound. */
void
gfcache_await_migration(cl_env_ptr env, cl_object x, const cl_object *slots, const cl_object *place)
{
  LOCKED_BEGIN(env) {
    int64_t patience = PATIENCE;
    struct migration *migration;
    bool in_time = true;
    while ((migration = foreign_migration_of(env, x)) && x->instance.slots == slots && (!place || *place == ECL_UNBOUND))
      if (in_time) {
        in_time = gfcache_wait(&patience);
      } else {
        gfcache_count_expired_wait();
        end_migration(&migration->extent);
      }
  } LOCKED_END;
}

bool
gfcache_write_slot_and_wake(cl_object x, const cl_object *slots, cl_object *place, cl_object value)
{
  const bool is_written = gfcache_write_slot(x, slots, place, value);
  if (ecl_unlikely(LOAD(FLAGS(x)) & IS_MIGRATING))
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
  copy->instance.entry = FEnot_funcallable_vararg;
  return copy;
}

/* X as it is now, if this thread should update it, or else NIL. */
cl_object
gfcache_lisp_obsolete_view(cl_object x)
{
  struct instance_view view;
  gfcache_view_instance(THIS_ENV, x, &view);
  RETURN_ONE(THIS_ENV, is_obsolete(&view) ? make_header(&view) : ECL_NIL);
}

/* X as it is once it is up to date and in no other thread's migration. */
cl_object
gfcache_settled_view(cl_env_ptr env, cl_object x)
{
  struct instance_view view;
  for (;;) {
    gfcache_update_if_obsolete(x);
    gfcache_view_instance(env, x, &view);
    if (view.pending == OBJNULL)
      return make_header(&view);
    gfcache_await_migration(env, x, view.header.slots, NULL);
  }
}

static void
carry_over(const struct migration *migration)
{
  DOLIST(tail, migration->moves) {
    const cl_object from = ECL_CONS_CAR(ECL_CONS_CAR(tail)), to = ECL_CONS_CDR(ECL_CONS_CAR(tail));
    FIELD(migration->new, ecl_fixnum(to)) = ECL_CONSP(from) ? ECL_CONS_CAR(from) : LOAD(FIELD(migration->old, ecl_fixnum(from)));
  }
}

/* The program may keep the view of the old instance, so that takes the values with it. */
static void
leave_inline_slots(const struct migration *migration)
{
  const cl_object old = migration->old;
  for (cl_index i = 0; i < old->instance.length; i++)
    INLINE_SLOTS(old)[i] = LOAD(FIELD(old, i));
  old->instance.slots = INLINE_SLOTS(old);
  gfcache_retire_slots(migration->x, old->instance.length, migration->retirement);
}

/* Under the lock. */
static void
begin_migration(struct migration *migration)
{
  const cl_object x = migration->x, new = migration->new;
  struct migration *outer = migration_of(x);
  if (outer)
    take_off_list(outer);
  if ((migration->older = newest))
    newest->newer = migration;
  newest = migration;
  migration->instance = x;
  carry_over(migration);
  STORE(FLAGS(x), FLAGS(x) | IS_MIGRATING);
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
  if (migration->old->instance.length > 0) {
    gfcache_barrier();
    gfcache_await_atomics(x);
    carry_over(migration);
  }
  if (FLAGS(x) & HAS_INLINE_SLOTS)
    leave_inline_slots(migration);
  if (outer)
    gfcache_wake();
}

static void
run_switch(cl_env_ptr env, struct extent *extent)
{
  struct migration *migration = (struct migration *)extent;
  bool is_first;
  LOCKED_BEGIN(env) {
    if ((is_first = migration->x->instance.slots == migration->old->instance.slots && !foreign_migration_of(env, migration->x)))
      begin_migration(migration);
  } LOCKED_END;
  if (is_first)
    migration->finish(migration->data);
  env->values[0] = is_first ? ECL_T : ECL_NIL;
  env->nvalues = 1;
}

static bool
is_index_of(cl_object index, cl_object x)
{
  return ECL_FIXNUMP(index) && (cl_index)ecl_fixnum(index) < x->instance.length;
}

/* If X still has the slots of the view OLD, gives it the class and slots of NEW, calls FINISH on DATA with
 * X in migration, and returns true. MOVES are pairs of a location in OLD and an index in NEW. PENDING names
 * the slots that FINISH may fill. */
bool
gfcache_switch(cl_object x, cl_object old, cl_object new, cl_object moves, cl_object pending,
               void (*finish)(void *), void *data)
{
  const cl_env_ptr env = THIS_ENV;
  struct migration migration = {.env = env, .x = x, .old = old, .new = new, .moves = moves, .pending = pending,
                      .finish = finish, .data = data, .retirement = gfcache_prepare_retirement(x)};
  DOLIST(tail, moves) {
    const cl_object from = ecl_caar(tail), to = ecl_cdar(tail);
    if (!(ECL_CONSP(from) || is_index_of(from, old)) || !is_index_of(to, new))
      FEerror("Cannot move a slot from the location ~S to ~S.", 2, from, to);
  }
  gfcache_prepare_barrier();
  gfcache_run_extent(env, &migration.extent, run_switch, end_migration);
  return !Null(env->values[0]);
}

static void
call(void *function)
{
  _ecl_funcall1(function);
}

cl_object
gfcache_lisp_switch_instance(cl_object x, cl_object old, cl_object new, cl_object moves, cl_object pending, cl_object function)
{
  RETURN_TRUTH(gfcache_switch(x, old, new, moves, pending, call, function));
}

/* The other threads' stacks are still as they were. */
static void
end_foreign_migrations(void)
{
  for (struct migration *migration = newest; migration; migration = migration->older)
    if (migration->env != THIS_ENV)
      end_migration(&migration->extent);
}

void
gfcache_init_migration(void)
{
  AFTER_FORK(end_foreign_migrations);
}

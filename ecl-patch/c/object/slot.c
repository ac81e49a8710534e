/* slot.c - slots by name
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A class's cache maps a stamp and a key to a location: an index, a shared
 * slot's cons, or the slot definition where SLOT-VALUE-USING-CLASS must be
 * asked. The key is the slot's name, or for the standard methods of that
 * protocol its definition.
 */

#include "glue.h"

/* The generic functions of the slot protocol, once it exists. */
static struct { const struct member *reader, *writer, *boundp; } protocol;

static bool
is_standard_slotd(cl_object slotd)
{
  cl_object class = ECL_CLASS_OF(slotd);
  return Null(class) || ECL_CLASS_NAME(class) == SYM(effective_slotd);
}

static cl_object
slotd_property(cl_object slotd, cl_index index, cl_object reader)
{
  return is_standard_slotd(slotd) ? FIELD(slotd, index) : _ecl_funcall2(reader, slotd);
}

static cl_object
find_slotd(cl_object slotds, cl_object name)
{
  DOLIST(tail, slotds)
    if (slotd_property(ECL_CONS_CAR(tail), SLOTD_NAME, SYM(slotd_name)) == name)
      return ECL_CONS_CAR(tail);
  return ECL_NIL;
}

/* Whether only the standard methods of the slot protocol apply. The slots of
 * standard metaobjects and of structures never go through the protocol. */
static bool
is_plain(struct miss *miss, cl_object class, cl_object slotd)
{
  cl_object metaclass = ECL_CLASS_OF(class), name = ECL_CLASS_NAME(metaclass);
  const cl_object objects[] = {OBJNULL, class, OBJNULL, slotd};
  bool standard = name == SYM(standard_class) || name == SYM(funcallable_standard_class);
  if (protocol.reader == NULL || name == SYM(structure_class)
      || (standard && gfcache_inherits(class, SYM(metaobject))))
    return true;
  gfcache_depend(miss, gfcache_protocol(SLOT_PROTOCOL));
  if (!standard)
    gfcache_depend_on_class(miss, metaclass);
  if (!is_standard_slotd(slotd))
    gfcache_depend_on_class(miss, ECL_CLASS_OF(slotd));
  return gfcache_inherits(metaclass, SYM(std_class))
    && !gfcache_customized(protocol.reader, 3, objects + 1, class)
    && !gfcache_customized(protocol.boundp, 3, objects + 1, class)
    && !gfcache_customized(protocol.writer, 4, objects, class);
}

void
gfcache_update_if_obsolete(cl_object x)
{
  if (LOAD(x->instance.stamp) != LOAD(ECL_CLASS_OF(x)->instance.class_stamp))
    _ecl_funcall2(SYM(update_instance), x);
}

/* Finds the slot KEY of X, for a miss that depends on CLASS. Returns its location
 * in *VIEW, NIL if there is no such slot, or OBJNULL if the miss must start again. */
cl_object
gfcache_locate(struct miss *miss, cl_object x, cl_object class, cl_object key, struct ecl_instance *view)
{
  struct class_info *info = gfcache_class_info(class);
  const struct layout *layout;
  cl_object slotds, slotd, location;
  LOCKED_BEGIN(miss->env) {
    *view = x->instance;
    layout = info->layout;
  } LOCKED_END;
  if (view->clas != class)
    return OBJNULL;
  if (layout && view->stamp == layout->stamp) {
    slotds = layout->slotds;
  } else if (gfcache_await_instance(x) || LOAD(x->instance.stamp) != view->stamp) {
    return OBJNULL;
  } else {
    /* This thread has it in flux, or it became obsolete after this call began. */
    miss->cacheable = false;
    slotds = view->slotds;
  }
  if (!ECL_INSTANCEP(key)) {
    slotd = find_slotd(slotds, key);
    if (Null(slotd) || !is_plain(miss, class, slotd))
      return slotd;
  } else if (ECL_LISTP(slotds) && ecl_member_eq(key, slotds)) {
    slotd = key;
  } else {
    /* The definition is from another layout, where the slot may lie elsewhere. */
    miss->cacheable = false;
    slotd = find_slotd(slotds, slotd_property(key, SLOTD_NAME, SYM(slotd_name)));
    if (Null(slotd)) {
      /* Its index is now another slot's, or nobody's. */
      if (ECL_LISTP(slotds) && ECL_FIXNUMP(slotd_property(key, SLOTD_LOCATION, SYM(slotd_location))))
        return ECL_NIL;
      slotd = key;
    }
  }
  location = slotd_property(slotd, SLOTD_LOCATION, SYM(slotd_location));
  if (ECL_CONSP(location) || (ECL_FIXNUMP(location) && (cl_index)ecl_fixnum(location) < view->length))
    return location;
  if (ECL_INSTANCEP(key) || protocol.reader == NULL)
    FEerror("Invalid location ~A when accessing slot of class ~A", 2, location, class);
  return slotd;
}

/* What an access should do: use PLACE, or else ask the protocol about SLOTD, or else find no slot. */
struct access {
  cl_object *place;
  cl_object slotd;
};

ALWAYS_INLINE struct access
access_at(cl_object location, cl_object *slots)
{
  if (ecl_likely(ECL_FIXNUMP(location)))
    return (struct access){slots + ecl_fixnum(location), ECL_NIL};
  if (ECL_CONSP(location))
    return (struct access){&ECL_CONS_CAR(location), ECL_NIL};
  return (struct access){NULL, location};
}

static __attribute__((noinline)) struct access
resolve_miss(cl_object x, cl_object key)
{
  while (ECL_INSTANCEP(x)) {
    struct ecl_instance view;
    struct miss miss;
    struct class_info *info;
    cl_object class, location;
    gfcache_update_if_obsolete(x);
    class = LOAD(ECL_CLASS_OF(x));
    info = gfcache_class_info(class);
    gfcache_begin_miss(&miss, THIS_ENV, &info->slots, info);
    gfcache_depend(&miss, &info->watch);
    location = gfcache_locate(&miss, x, class, key, &view);
    if (location == OBJNULL || gfcache_overtaken(&miss))
      continue;
    if (!Null(location))
      gfcache_insert_pair(&miss, view.stamp, (gfc_word)key, location);
    return access_at(location, view.slots);
  }
  return (struct access){NULL, ECL_NIL};
}

/* The cached location of a slot of X, with the slots that it refers to, or OBJNULL. */
ALWAYS_INLINE cl_object
cached_location(cl_object x, cl_object key, cl_object **slots, bool peeking)
{
  struct class_info *info;
  cl_index stamp;
  gfc_word location;
  if (ecl_unlikely(!ECL_INSTANCEP(x)))
    return OBJNULL;
  *slots = LOAD(x->instance.slots);
  stamp = LOAD(x->instance.stamp);
  if (ecl_unlikely(!stamp || !(info = gfcache_peek_class_info(ECL_CLASS_OF(x)))))
    return OBJNULL;
  location = gfc_peek_probe2(info->slots.cache, stamp, (gfc_word)key);
  if (!peeking && ecl_unlikely(location == 0))
    location = gfc_probe2(info->slots.cache, stamp, (gfc_word)key);
  return ecl_likely(LOAD(x->instance.slots) == *slots) ? (cl_object)location : OBJNULL;
}

ALWAYS_INLINE struct access
resolve(cl_object x, cl_object key)
{
  cl_object *slots, location = cached_location(x, key, &slots, false);
  return ecl_likely(location != OBJNULL) ? access_at(location, slots) : resolve_miss(x, key);
}

/* A local slot's address, where that takes no call, or else null. */
ALWAYS_INLINE cl_object *
peek_local_slot(cl_object x, cl_object name)
{
  cl_object *slots, location = cached_location(x, name, &slots, true);
  return ecl_likely(ECL_FIXNUMP(location) && !ECL_INSTANCEP(name)) ? slots + ecl_fixnum(location) : NULL;
}

/* A slot definition given as a name must not be taken for the other kind of key. */
ALWAYS_INLINE struct access
resolve_name(cl_object x, cl_object name)
{
  return ecl_unlikely(ECL_INSTANCEP(name)) ? (struct access){NULL, ECL_NIL} : resolve(x, name);
}

static __attribute__((noinline)) cl_object
any_slot_value(cl_object x, cl_object name)
{
  struct access access = resolve_name(x, name);
  cl_object value;
  if (ecl_likely(access.place != NULL)) {
    value = *access.place;
    if (ecl_unlikely(value == ECL_UNBOUND))
      value = _ecl_funcall4(SYM(slot_unbound), ECL_CLASS_OF(x), x, name);
  } else if (Null(access.slotd)) {
    value = _ecl_funcall5(SYM(slot_missing), cl_class_of(x), x, name, SYM(slot_value));
  } else {
    return gfcache_call(THIS_ENV, *protocol.reader->binding, 3, ECL_CLASS_OF(x), x, access.slotd, 0, 0);
  }
  RETURN_ONE(THIS_ENV, value);
}

cl_object
cl_slot_value(cl_object x, cl_object name)
{
  cl_object value, *place = peek_local_slot(x, name);
  if (ecl_likely(place && (value = *place) != ECL_UNBOUND))
    RETURN_ONE(THIS_ENV, value);
  return any_slot_value(x, name);
}

cl_object
cl_slot_boundp(cl_object x, cl_object name)
{
  struct access access = resolve_name(x, name);
  if (ecl_likely(access.place != NULL))
    RETURN_ONE(THIS_ENV, *access.place == ECL_UNBOUND ? ECL_NIL : ECL_T);
  if (Null(access.slotd))
    RETURN_ONE(THIS_ENV, _ecl_funcall5(SYM(slot_missing), cl_class_of(x), x, name, SYM(slot_boundp)));
  RETURN_ONE(THIS_ENV, _ecl_funcall4(*protocol.boundp->binding, ECL_CLASS_OF(x), x, access.slotd));
}

static __attribute__((noinline)) cl_object
any_slot_value_set(cl_object value, cl_object x, cl_object name)
{
  struct access access = resolve_name(x, name);
  if (ecl_likely(access.place != NULL))
    *access.place = value;
  else if (Null(access.slotd))
    cl_funcall(6, SYM(slot_missing), cl_class_of(x), x, name, SYM(setf), value);
  else
    _ecl_funcall5(*protocol.writer->binding, value, ECL_CLASS_OF(x), x, access.slotd);
  RETURN_ONE(THIS_ENV, value);
}

cl_object
clos_slot_value_set(cl_object value, cl_object x, cl_object name)
{
  cl_object *place = peek_local_slot(x, name);
  if (ecl_likely(place != NULL))
    RETURN_ONE(THIS_ENV, *place = value);
  return any_slot_value_set(value, x, name);
}

/* Where the standard methods of the protocol keep the slot NAME of X, or null if it has none. */
cl_object *
gfcache_slot_place(cl_object x, cl_object name)
{
  struct access access = resolve_name(x, name);
  return Null(access.slotd) ? access.place : resolve(x, access.slotd).place;
}

/* The index of a standard local slot that the protocol need not be asked about, or else NIL. */
cl_object
gfcache_plain_index(struct miss *miss, cl_object class, const struct layout *layout, cl_object slotd)
{
  cl_object location = is_standard_slotd(slotd) ? FIELD(slotd, SLOTD_LOCATION) : ECL_NIL;
  return ECL_FIXNUMP(location) && (cl_index)ecl_fixnum(location) < layout->size
    && layout->slotds == FIELD(class, CLASS_SLOTS) && is_plain(miss, class, slotd) ? location : ECL_NIL;
}

/* Asks the protocol whether a slot is bound, or with a VALUE to store it. */
static cl_object
ask_while_initializing(cl_object x, cl_object slotd, cl_object value)
{
  const cl_env_ptr env = THIS_ENV;
  ecl_bds_bind(env, SYM(slot_being_initialized), slotd);
  value = value == OBJNULL ? _ecl_funcall4(*protocol.boundp->binding, ECL_CLASS_OF(x), x, slotd)
                           : _ecl_funcall5(*protocol.writer->binding, value, ECL_CLASS_OF(x), x, slotd);
  ecl_bds_unwind1(env);
  return value;
}

/* Stores VALUE, or for OBJNULL fills an unbound slot from its initform. A slot
 * that a redefinition has just taken away is skipped. */
void
gfcache_initialize_slot(cl_object x, cl_object name, cl_object slotd, cl_object value)
{
  struct access access = resolve(x, name);
  if (value == OBJNULL) {
    cl_object initfunction;
    if (access.place ? *access.place != ECL_UNBOUND
        : Null(access.slotd) || !Null(ask_while_initializing(x, access.slotd, OBJNULL)))
      return;
    initfunction = slotd_property(slotd, SLOTD_INITFUNCTION, SYM(slotd_initfunction));
    if (Null(initfunction))
      return;
    value = _ecl_funcall1(initfunction);
    access = resolve(x, name);
  }
  if (access.place)
    *access.place = value;
  else if (!Null(access.slotd))
    ask_while_initializing(x, access.slotd, value);
}

/* -- The standard methods of the protocol -- */

/* Null if X has no such slot. A redefinition can take it away after the protocol was entered. */
static cl_object *
standard_place(cl_object x, cl_object slotd)
{
  if (!ECL_INSTANCEP(x) || !ECL_INSTANCEP(slotd))
    FEerror("~S is not a slot definition of ~S.", 2, slotd, x);
  return resolve(x, slotd).place;
}

/* Calls SLOT-MISSING, with VALUE unless that is the unbound marker. Initialization skips the slot. */
static cl_object
missing(cl_object x, cl_object slotd, cl_object operation, cl_object value)
{
  if (operation != SYM(slot_value) && ECL_SYM_VAL(THIS_ENV, SYM(slot_being_initialized)) == slotd)
    return ECL_T;
  return cl_funcall(value == ECL_UNBOUND ? 5 : 6, SYM(slot_missing), ECL_CLASS_OF(x), x,
                    slotd_property(slotd, SLOTD_NAME, SYM(slotd_name)), operation, value);
}

static cl_object
standard_slot_ref(cl_object x, cl_object slotd)
{
  cl_object *place = standard_place(x, slotd);
  RETURN_ONE(THIS_ENV, place ? *place : missing(x, slotd, SYM(slot_value), ECL_UNBOUND));
}

static cl_object
standard_slot_boundp(cl_object x, cl_object slotd)
{
  cl_object *place = standard_place(x, slotd);
  bool bound = place ? *place != ECL_UNBOUND : !Null(missing(x, slotd, SYM(slot_boundp), ECL_UNBOUND));
  RETURN_ONE(THIS_ENV, bound ? ECL_T : ECL_NIL);
}

static cl_object
standard_slot_set(cl_object x, cl_object slotd, cl_object value)
{
  cl_object *place = standard_place(x, slotd);
  if (place)
    *place = value;
  else
    missing(x, slotd, value == ECL_UNBOUND ? SYM(slot_makunbound) : SYM(setf), value);
  RETURN_ONE(THIS_ENV, value);
}

static cl_object
start_slot_protocol(void)
{
  protocol.writer = gfcache_member(SYM(slot_reader), true);
  protocol.boundp = gfcache_member(SYM(slot_tester), false);
  protocol.reader = gfcache_member(SYM(slot_reader), false);
  return si_clear_gfun_hash(ECL_T);
}

void
gfcache_init_slots(void)
{
  DEFINE("SLOT-BOUNDP", cl_slot_boundp, 2);
  DEFINE("STANDARD-SLOT-REF", standard_slot_ref, 2);
  DEFINE("STANDARD-SLOT-BOUNDP", standard_slot_boundp, 2);
  DEFINE("STANDARD-SLOT-SET", standard_slot_set, 3);
  DEFINE("START-SLOT-PROTOCOL", start_slot_protocol, 0);
}

/* access.c - reading and writing slots by name, and the standard methods that do
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/object/object.h"

#define PROTOCOL(function) (*gfcache_slot_protocol.function->binding)

/* The cached location of a slot of the instance X, which had STAMP, or OBJNULL. */
ALWAYS_INLINE cl_object
location_by_stamp(cl_object x, cl_index stamp, cl_object key, bool peeking)
{
  struct class_info *info;
  gfc_word location;
  if (ecl_unlikely(!stamp || !(info = gfcache_peek_class_info(ECL_CLASS_OF(x)))))
    return OBJNULL;
  location = gfc_peek_probe2(LOAD(info->slots.cache), stamp, (gfc_word)key);
  if (!peeking && ecl_unlikely(location == 0))
    location = gfc_probe2(LOAD(info->slots.cache), stamp, (gfc_word)key);
  return (cl_object)location;
}

/* Likewise for any X, with the slots that the location refers to. */
ALWAYS_INLINE cl_object
cached_location(cl_object x, cl_object key, cl_object **slots, bool peeking)
{
  cl_index stamp;
  return ecl_likely(ECL_INSTANCEP(x) && gfcache_load_slots(x, slots, &stamp)) ? location_by_stamp(x, stamp, key, peeking) : OBJNULL;
}

ALWAYS_INLINE cl_object
location_of(cl_object x, cl_object key, enum intent intent, cl_object **slots)
{
  cl_object location = cached_location(x, key, slots, false), *found;
  if (ecl_likely(location != OBJNULL))
    return location;
  /* A variable of its own, so that the hit's stays in a register. */
  location = gfcache_slot_miss(x, key, intent, &found);
  *slots = found;
  return location;
}

ALWAYS_INLINE struct access
resolve(cl_object x, cl_object key, enum intent intent)
{
  cl_object *slots, location = location_of(x, key, intent, &slots);
  if (ecl_likely(ECL_FIXNUMP(location)))
    return (struct access){slots + ecl_fixnum(location), slots, ECL_NIL};
  if (ECL_CONSP(location))
    return (struct access){&ECL_CONS_CAR(location), slots, ECL_NIL};
  return (struct access){NULL, slots, location};
}

/* Resolves KEY and writes its place, if it has one. */
ALWAYS_INLINE struct access
resolve_and_write(cl_object x, cl_object key, cl_object value)
{
  struct access access;
  do
    access = resolve(x, key, WRITE);
  while (access.place && !gfcache_write_slot_and_wake(x, access.slots, access.place, value));
  return access;
}

/* Resolves KEY and reads its place into *VALUE, if it has one. */
ALWAYS_INLINE struct access
resolve_and_read(cl_object x, cl_object key, enum intent intent, cl_object *value)
{
  struct access access;
  do
    access = resolve(x, key, intent);
  while (access.place && gfcache_is_void(x, access.slots, *value = LOAD(*access.place)));
  return access;
}

/* A slot definition given as a name must not be taken for the other kind of key. */
#define BY_NAME(name, resolution) (ecl_unlikely(ECL_INSTANCEP(name)) ? (struct access){NULL, NULL, ECL_NIL} : resolution)
#define IS_LOCAL(location, name) (ECL_FIXNUMP(location) && !ECL_INSTANCEP(name))

static __attribute__((noinline)) cl_object
read_any_slot(cl_object x, cl_object name)
{
  cl_object value;
  struct access access = BY_NAME(name, resolve_and_read(x, name, READ, &value));
  if (ecl_likely(access.place != NULL)) {
    if (ecl_unlikely(value == ECL_UNBOUND))
      value = _ecl_funcall4(SYM(slot_unbound), ECL_CLASS_OF(x), x, name);
  } else if (Null(access.slotd)) {
    value = _ecl_funcall5(SYM(slot_missing), cl_class_of(x), x, name, SYM(slot_value));
  } else {
    return ecl_function_dispatch(THIS_ENV, PROTOCOL(reader))(3, ECL_CLASS_OF(x), x, access.slotd);
  }
  RETURN_ONE(THIS_ENV, value);
}

/* SLOT-VALUE, where a peek has found LOCATION, and no local slot's value. The way to the protocol saves no register. */
ALWAYS_INLINE cl_object
read_located(cl_object x, cl_object name, cl_object location)
{
  const cl_object reader = ecl_likely(location && ECL_INSTANCEP(location)) ? PROTOCOL(reader) : OBJNULL;
  return ecl_likely(reader && !ECL_IMMEDIATE(reader))
    ? (THIS_ENV->function = reader)->cfun.entry(3, ECL_CLASS_OF(x), x, location) : read_any_slot(x, name);
}

/* For an instance X whose slot is not likely to be a local one. */
__attribute__((noinline)) cl_object
gfcache_read_other_slot(cl_object x, cl_object name)
{
  return read_located(x, name, location_by_stamp(x, LOAD(x->instance.stamp), name, true));
}

cl_object
cl_slot_value(cl_object x, cl_object name)
{
  cl_object value, *slots, location = cached_location(x, name, &slots, true);
  if (ecl_likely(IS_LOCAL(location, name) && (value = slots[ecl_fixnum(location)]) != ECL_UNBOUND))
    RETURN_ONE(THIS_ENV, value);
  return read_located(x, name, location);
}

cl_object
cl_slot_boundp(cl_object x, cl_object name)
{
  cl_object value;
  struct access access = BY_NAME(name, resolve_and_read(x, name, READ, &value));
  if (ecl_likely(access.place != NULL))
    RETURN_TRUTH(value != ECL_UNBOUND);
  if (Null(access.slotd))
    RETURN_ONE(THIS_ENV, _ecl_funcall5(SYM(slot_missing), cl_class_of(x), x, name, SYM(slot_boundp)));
  RETURN_ONE(THIS_ENV, _ecl_funcall4(PROTOCOL(boundp), ECL_CLASS_OF(x), x, access.slotd));
}

cl_object gfcache_lisp_slot_boundp(cl_object x, cl_object name) __attribute__((alias("cl_slot_boundp")));

__attribute__((noinline)) cl_object
gfcache_write_other_slot(cl_object value, cl_object x, cl_object name)
{
  struct access access = BY_NAME(name, resolve_and_write(x, name, value));
  if (!Null(access.slotd))
    _ecl_funcall5(PROTOCOL(writer), value, ECL_CLASS_OF(x), x, access.slotd);
  else if (access.place == NULL)
    cl_funcall(6, SYM(slot_missing), cl_class_of(x), x, name, SYM(setf), value);
  RETURN_ONE(THIS_ENV, value);
}

cl_object
clos_slot_value_set(cl_object value, cl_object x, cl_object name)
{
  cl_object *slots, location = cached_location(x, name, &slots, true);
  if (ecl_likely(IS_LOCAL(location, name) && gfcache_write_slot(x, slots, slots + ecl_fixnum(location), value)))
    RETURN_ONE(THIS_ENV, value);
  return gfcache_write_other_slot(value, x, name);
}

/* Where the standard methods of the protocol keep the slot NAME of X. */
struct access
gfcache_standard_access(cl_object x, cl_object name, enum intent intent)
{
  struct access access = BY_NAME(name, resolve(x, name, intent));
  return Null(access.slotd) ? access : resolve(x, access.slotd, intent);
}

/* The location of the slot NAME of X as it is, if the protocol need not be asked about it, or else NIL. */
cl_object
gfcache_plain_location(cl_object x, cl_object name)
{
  cl_object *slots, location = ECL_INSTANCEP(name) ? ECL_NIL : location_of(x, name, LOOK, &slots);
  return ECL_INSTANCEP(location) ? ECL_NIL : location;
}

/* Asks the protocol whether a slot is bound, or with a VALUE to store it. */
static cl_object
ask_while_initializing(cl_object x, cl_object slotd, cl_object value)
{
  const cl_env_ptr env = THIS_ENV;
  ecl_bds_bind(env, SYM(slot_being_initialized), slotd);
  value = value == OBJNULL ? _ecl_funcall4(PROTOCOL(boundp), ECL_CLASS_OF(x), x, slotd)
                           : _ecl_funcall5(PROTOCOL(writer), value, ECL_CLASS_OF(x), x, slotd);
  ecl_bds_unwind1(env);
  return value;
}

/* Stores VALUE, or for OBJNULL fills an unbound slot from its initform. A slot
 * that a redefinition has just taken away is skipped. */
void
gfcache_initialize_slot(cl_object x, cl_object name, cl_object slotd, cl_object value)
{
  struct access access;
  if (value == OBJNULL) {
    cl_object initfunction;
    access = resolve_and_read(x, name, WRITE, &value);
    if (access.place ? value != ECL_UNBOUND
        : Null(access.slotd) || !Null(ask_while_initializing(x, access.slotd, OBJNULL)))
      return;
    initfunction = gfcache_slotd_property(slotd, SLOTD_INITFUNCTION, SYM(slotd_initfunction));
    if (Null(initfunction))
      return;
    value = _ecl_funcall1(initfunction);
  }
  access = resolve_and_write(x, name, value);
  if (!Null(access.slotd))
    ask_while_initializing(x, access.slotd, value);
}

/* -- The standard methods of the protocol -- */

static void
check_slotd(cl_object x, cl_object slotd)
{
  if (!ECL_INSTANCEP(x) || !ECL_INSTANCEP(slotd))
    FEerror("~S is not a slot definition of ~S.", 2, slotd, x);
}

/* OBJNULL if X has no such slot. A redefinition can take it away after the protocol was entered. */
static cl_object
standard_contents(cl_object x, cl_object slotd)
{
  cl_object value = OBJNULL;
  check_slotd(x, slotd);
  return resolve_and_read(x, slotd, READ, &value).place ? value : OBJNULL;
}

/* Calls SLOT-MISSING, with VALUE unless that is the unbound marker. Initialization skips the slot. */
static cl_object
missing(cl_object x, cl_object slotd, cl_object operation, cl_object value)
{
  if (operation != SYM(slot_value) && ECL_SYM_VAL(THIS_ENV, SYM(slot_being_initialized)) == slotd)
    return ECL_T;
  return cl_funcall(value == ECL_UNBOUND ? 5 : 6, SYM(slot_missing), ECL_CLASS_OF(x), x,
                    gfcache_slotd_property(slotd, SLOTD_NAME, SYM(slotd_name)), operation, value);
}

static __attribute__((noinline)) cl_object
any_standard_slot_value(cl_object class, cl_object x, cl_object slotd)
{
  cl_object value = standard_contents(x, slotd);
  if (value == OBJNULL)
    value = missing(x, slotd, SYM(slot_value), ECL_UNBOUND);
  if (value == ECL_UNBOUND) {
    /* Not among the arguments: a call there would replace the thread's function. */
    const cl_object name = gfcache_slotd_property(slotd, SLOTD_NAME, SYM(slotd_name));
    value = _ecl_funcall4(SYM(slot_unbound), class, x, name);
  }
  RETURN_ONE(THIS_ENV, value);
}

/* It is the method's direct function. */
static cl_object
standard_slot_value(cl_narg n, cl_object class, cl_object x, cl_object slotd)
{
  cl_object value, *slots, location = n == 3 ? cached_location(x, slotd, &slots, true) : OBJNULL;
  if (ecl_likely(ECL_FIXNUMP(location) && ECL_INSTANCEP(slotd) && (value = slots[ecl_fixnum(location)]) != gfcache_unbound))
    RETURN_ONE(THIS_ENV, value);
  if (n != 3)
    FEwrong_num_arguments(THIS_ENV->function);
  return any_standard_slot_value(class, x, slotd);
}

cl_object
gfcache_lisp_standard_slot_boundp(cl_object x, cl_object slotd)
{
  const cl_object value = standard_contents(x, slotd);
  bool bound = value ? value != ECL_UNBOUND : !Null(missing(x, slotd, SYM(slot_boundp), ECL_UNBOUND));
  RETURN_ONE(THIS_ENV, bound ? ECL_T : ECL_NIL);
}

cl_object
gfcache_lisp_standard_slot_set(cl_object x, cl_object slotd, cl_object value)
{
  check_slotd(x, slotd);
  if (resolve_and_write(x, slotd, value).place == NULL)
    missing(x, slotd, value == ECL_UNBOUND ? SYM(slot_makunbound) : SYM(setf), value);
  RETURN_ONE(THIS_ENV, value);
}

void
gfcache_init_slots(void)
{
  ecl_def_c_function_va(gfcache_symbol("STANDARD-SLOT-VALUE"), AS_ENTRY(standard_slot_value), 3);
}

/* locate.c - finding a slot that no cache knew
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A class's cache maps a stamp and a key to a LOCATION: an index, a shared slot's cons, or the slot
 * definition where SLOT-VALUE-USING-CLASS must be asked. The key is the slot's name, or for the
 * standard methods of that protocol its definition.
 */

#include "clos/object/object.h"

static cl_object
name_of(cl_object slotd)
{
  return gfcache_slotd_property(slotd, SLOTD_NAME, SYM(slotd_name));
}

static cl_object
location_of(cl_object slotd)
{
  return gfcache_slotd_property(slotd, SLOTD_LOCATION, SYM(slotd_location));
}

static bool
is_extended(cl_object class, cl_object slotd)
{
  const struct slot_protocol *protocol = &gfcache_slot_protocol;
  const cl_object objects[] = {OBJNULL, class, OBJNULL, slotd};
  return gfcache_customized(protocol->reader, 3, objects + 1, class) || gfcache_customized(protocol->boundp, 3, objects + 1, class)
    || gfcache_customized(protocol->writer, 4, objects, class);
}

/* Whether only the standard methods of the slot protocol apply. The slots of
 * standard metaobjects and of structures never go through the protocol. */
bool
gfcache_is_plain_slot(struct miss *miss, cl_object class, cl_object slotd)
{
  const cl_object metaclass = ECL_CLASS_OF(class);
  bool standard, plain;
  if (gfcache_slot_protocol.reader == NULL || metaclass == gfcache_system_class(THE_STRUCTURE_CLASS))
    return true;
  standard = metaclass == gfcache_system_class(THE_STANDARD_CLASS)
    || metaclass == gfcache_system_class(THE_FUNCALLABLE_CLASS);
  if (standard && gfcache_inherits(class, THE_METAOBJECT))
    return true;
  gfcache_read(miss, gfcache_protocol(SLOT_PROTOCOL), 0);
  if (!standard)
    gfcache_depend_on_class(miss, metaclass);
  if (!gfcache_is_standard_slotd(slotd))
    gfcache_depend_on_class(miss, ECL_CLASS_OF(slotd));
  plain = (standard || gfcache_inherits(metaclass, THE_STD_CLASS)) && !is_extended(class, slotd);
  gfcache_confirm(miss, gfcache_protocol(SLOT_PROTOCOL));
  return plain;
}

/* The definition in SLOTDS for the definition KEY, which may be from another layout. */
static cl_object
counterpart(struct miss *miss, cl_object key, cl_object slotds)
{
  cl_object slotd;
  if (ECL_LISTP(slotds) && ecl_member_eq(key, slotds))
    return key;
  gfcache_give_up_ticket(miss);
  if (!Null(slotd = gfcache_find_slotd(slotds, name_of(key))))
    return slotd;
  /* Its index is now another slot's, or nobody's. */
  return ECL_LISTP(slotds) && ECL_FIXNUMP(location_of(key)) ? ECL_NIL : key;
}

/* Finds the slot KEY of X, for a miss that has read CLASS and seen LAYOUT. Returns its location by
 * *HEADER, NIL if there is no such slot, or OBJNULL if the miss must start again. */
cl_object
gfcache_locate(struct miss *miss, cl_object x, cl_object class, const struct layout *layout, cl_object key,
               enum intent intent, struct ecl_instance *header)
{
  struct instance_view view;
  cl_object slotds, slotd, location;
  gfcache_view_instance(miss->env, x, &view);
  *header = view.header;
  if (header->clas != class || !gfcache_confirm(miss, gfcache_class_info(class)->watch))
    return OBJNULL;
  /* It is in migration, or became obsolete after this call began, or has a layout that is not committed. */
  if (layout == NULL || header->stamp != layout->stamp)
    gfcache_give_up_ticket(miss);
  slotds = layout && view.stamp == layout->stamp ? layout->slotds : header->slotds;
  slotd = ECL_INSTANCEP(key) ? counterpart(miss, key, slotds) : gfcache_find_slotd(slotds, key);
  /* It needs a second update for this slot, and another thread is still in the first. */
  if (view.pending && layout && view.stamp < layout->stamp
      && Null(slotd) != Null(gfcache_find_slotd(layout->slotds, ECL_INSTANCEP(key) ? name_of(key) : key))) {
    gfcache_await_migration(miss->env, x, header->slots, NULL);
    return OBJNULL;
  }
  if (Null(slotd) || (!ECL_INSTANCEP(key) && !gfcache_is_plain_slot(miss, class, slotd)))
    return slotd;
  location = location_of(slotd);
  if (ECL_FIXNUMP(location) && (cl_index)ecl_fixnum(location) < header->length) {
    const cl_object *place = header->slots + ecl_fixnum(location);
    if (intent != READ || !view.pending || LOAD(*place) != ECL_UNBOUND || !ecl_member_eq(name_of(slotd), view.pending))
      return location;
    gfcache_await_migration(miss->env, x, header->slots, place);
    return OBJNULL;
  }
  if (ECL_CONSP(location))
    return location;
  if (ECL_INSTANCEP(key) || gfcache_slot_protocol.reader == NULL)
    FEerror("Invalid location ~A when accessing slot of class ~A", 2, location, class);
  return slotd;
}

/* The location of the slot KEY of X in *SLOTS, or NIL. It goes into the class's cache. */
cl_object
gfcache_slot_miss(cl_object x, cl_object key, enum intent intent, cl_object **slots)
{
  *slots = NULL;
  while (ECL_INSTANCEP(x)) {
    struct ecl_instance header;
    struct class_view view;
    struct miss miss;
    struct class_info *info;
    cl_object class, location;
    if (intent != LOOK)
      gfcache_update_if_obsolete(x);
    class = LOAD(ECL_CLASS_OF(x));
    info = gfcache_class_info(class);
    gfcache_begin_miss(&miss, THIS_ENV, &info->slots, info);
    gfcache_read_class(&miss, class, ALL_ENTRIES, &view);
    location = gfcache_locate(&miss, x, class, view.layout, key, intent, &header);
    if (location == OBJNULL || gfcache_is_overtaken(&miss))
      continue;
    if (!Null(location))
      gfcache_insert2(&miss, header.stamp, (gfc_word)key, location);
    *slots = header.slots;
    return location;
  }
  return ECL_NIL;
}

/* The location of a standard slot that the protocol need not be asked about, or else NIL. */
cl_object
gfcache_plain_place(struct miss *miss, cl_object class, const struct class_view *view, cl_object slotd)
{
  cl_object location = gfcache_is_standard_slotd(slotd) ? FIELD(slotd, SLOTD_LOCATION) : ECL_NIL;
  return (ECL_CONSP(location) || (ECL_FIXNUMP(location) && (cl_index)ecl_fixnum(location) < view->layout->size))
    && view->layout->slotds == view->slotds && gfcache_is_plain_slot(miss, class, slotd) ? location : ECL_NIL;
}

/* system.c - the system's own classes, known by identity
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The boot finds them by name. After it, a program may give those names to anything.
 */

#include <stdio.h>
#include "clos/object/object.h"

ROOT cl_object gfcache_system_classes[SYSTEM_CLASSES];
bool gfcache_knows_system_classes;

#define NAME(constant, name) name,
static const char *const names[] = {GFCACHE_SYSTEM_CLASSES(NAME)};

cl_object
gfcache_find_system_class(enum system_class which)
{
  cl_object class = gfcache_system_classes[which];
  if (class == OBJNULL && !Null(class = gfcache_find_class(gfcache_symbol(names[which]))))
    gfcache_system_classes[which] = class;
  return gfcache_system_classes[which];
}

static void
check_position(cl_index index, const char *class_name, const char *slot_name)
{
  const cl_object class = gfcache_find_class(gfcache_symbol(class_name));
  const cl_object slotd = Null(class) ? ECL_NIL : ecl_nth(index, ECL_CLASS_SLOTS(class));
  char message[200];
  /* The first row that is wrong may be that of the name or the location itself. Either fails here. */
  if (!Null(slotd) && FIELD(slotd, SLOTD_NAME) == gfcache_symbol(slot_name)
      && FIELD(slotd, SLOTD_LOCATION) == ecl_make_fixnum(index))
    return;
  snprintf(message, sizeof message, "gfcache expects the slot %s of %s at position %d, and this ECL has it elsewhere.",
           slot_name, class_name, (int)index);
  ecl_internal_error(message);
}

/* It also checks that metaobjects have their slots where the C reads them. */
cl_object
gfcache_lisp_know_system_classes(void)
{
#define CHECK(constant, index, class, slot) check_position(index, class, slot);
  GFCACHE_POSITIONS(CHECK)
  for (int which = 0; which < SYSTEM_CLASSES; which++)
    if (gfcache_find_system_class(which) == OBJNULL)
      ecl_internal_error("gfcache needs a system class that this ECL does not have.");
  RETURN_TRUTH(gfcache_knows_system_classes = true);
}

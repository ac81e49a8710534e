/* system.c - the system's own classes, known by identity
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The boot finds them by name. After it, a program may give those names to anything.
 */

#include "clos/object/object.h"

cl_object *gfcache_system_classes;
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

/* Whether CLASS is or inherits from ANCESTOR. */
bool
gfcache_inherits(cl_object class, enum system_class ancestor)
{
  const cl_object wanted = gfcache_system_class(ancestor);
  if (ECL_INSTANCEP(class))
    DOLIST(cpl, gfcache_precedence_list(class))
      if (ECL_CONS_CAR(cpl) == wanted)
        return true;
  return false;
}

static cl_object
know_system_classes(void)
{
  for (int which = 0; which < SYSTEM_CLASSES; which++)
    if (gfcache_find_system_class(which) == OBJNULL)
      ecl_internal_error("gfcache needs a system class that this ECL does not have.");
  RETURN_TRUTH(gfcache_knows_system_classes = true);
}

void
gfcache_init_system_classes(void)
{
  gfcache_system_classes = ecl_alloc_uncollectable(SYSTEM_CLASSES * sizeof(cl_object));
  DEFINE("KNOW-SYSTEM-CLASSES", know_system_classes, 0);
}

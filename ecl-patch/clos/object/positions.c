/* positions.c - checking that metaobjects have their slots where the C code reads them
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdio.h>
#include "runtime/thread/port.h"

static void
check(cl_index index, const char *class_name, const char *slot_name)
{
  cl_object class = ecl_gethash_safe(gfcache_symbol(class_name), ecl_symbol_value(gfcache_class_table()), ECL_NIL);
  cl_object slotd = Null(class) ? ECL_NIL : ecl_nth(index, ECL_CLASS_SLOTS(class));
  char message[200];
  /* The first row that is wrong may be that of the name or the location itself. Either fails here. */
  if (!Null(slotd) && FIELD(slotd, SLOTD_NAME) == gfcache_symbol(slot_name)
      && FIELD(slotd, SLOTD_LOCATION) == ecl_make_fixnum(index))
    return;
  snprintf(message, sizeof message, "gfcache expects the slot %s of %s at position %d, and this ECL has it elsewhere.",
           slot_name, class_name, (int)index);
  ecl_internal_error(message);
}

/* The variable that holds the table of class names. */
cl_object
gfcache_class_table(void)
{
  return _ecl_intern("*CLASS-NAME-HASH-TABLE*", cl_core.system_package);
}

static cl_object
check_positions(void)
{
#define CHECK(constant, index, class, slot) check(index, class, slot);
  GFCACHE_POSITIONS(CHECK)
  RETURN_ONE(THIS_ENV, ECL_T);
}

void
gfcache_init_positions(void)
{
  DEFINE("CHECK-SLOT-POSITIONS", check_positions, 0);
}

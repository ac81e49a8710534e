/* symbols.c - interning our symbols
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/thread/port.h"

struct gfcache_symbols gfcache_symbols;
const cl_object gfcache_unbound = ECL_UNBOUND;

cl_object
gfcache_symbol(const char *name)
{
  return _ecl_intern(name, cl_core.clos_package);
}

void
gfcache_init_symbols(void)
{
#define INTERN(field, name) SYM(field) = gfcache_symbol(name);
  GFCACHE_SYMBOLS(INTERN)
#define INTERN_KEYWORD(field, name) SYM(field) = ecl_make_keyword(name);
  GFCACHE_KEYWORDS(INTERN_KEYWORD)
#define INTERN_OTHER(field, name, package) SYM(field) = _ecl_intern(name, cl_core.package);
  GFCACHE_OTHER_SYMBOLS(INTERN_OTHER)
  /* SIGNAL binds the first to its condition. The debugger and intruders bind the second to something new. */
  ECL_SET(si_Xmake_special(SYM(handled)), ECL_NIL);
  ECL_SET(si_Xmake_special(SYM(suspension)), ECL_NIL);
}

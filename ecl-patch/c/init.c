/* init.c - start-up
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "glue.h"

struct gfcache_symbols gfcache_symbols;
const cl_object gfcache_unbound = ECL_UNBOUND;

static cl_object
clos_symbol(const char *name)
{
  return _ecl_intern(name, cl_core.clos_package);
}

void
gfcache_define(const char *name, cl_objectfn_fixed function, int count)
{
  ecl_def_c_function(clos_symbol(name), function, count);
}

void
init_gfcache(void)
{
  cl_object features = _ecl_intern("*FEATURES*", cl_core.lisp_package);
  if (gfc_abi_version() < GFC_ABI_VERSION)
    ecl_internal_error("libgfcache is older than the one that this ECL was built with.");
#define INTERN(field, name) SYM(field) = clos_symbol(name);
  GFCACHE_SYMBOLS(INTERN)
  ECL_SET(features, CONS(ecl_make_keyword("GFCACHE"), features->symbol.value));
  gfcache_init_intrusions();
  gfcache_init_finalizers();
  gfcache_init_sites();
  gfcache_init_protocols();
  gfcache_init_keys();
  gfcache_init_definitions();
  gfcache_init_classes();
  gfcache_init_names();
  gfcache_init_types();
  gfcache_init_flux();
  gfcache_init_slots();
  gfcache_init_funcallables();
  gfcache_init_applicable();
  gfcache_init_methods();
  gfcache_init_records();
  gfcache_init_constructors();
  gfcache_init_atomics();
  gfcache_init_safety();
  gfcache_init_debugger();
  gfcache_init_statistics();
}

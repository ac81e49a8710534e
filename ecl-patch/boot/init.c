/* init.c - start-up: each layer in turn
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/site/raw.h"
#include "tools/tools.h"
#include <ecl/cache.h>

/* Stock exports the functions of its global caches. The linker keeps them only if something names one. */
static __attribute__((used)) ecl_cache_ptr (*const stock_caches)(cl_index, cl_index) = ecl_make_cache;

void
init_gfcache(void)
{
  cl_object features = _ecl_intern("*FEATURES*", cl_core.lisp_package);
  if (gfc_abi_version() < GFC_ABI_VERSION)
    ecl_internal_error("libgfcache is older than the one that this ECL was built with.");
  ECL_SET(features, CONS(ecl_make_keyword("GFCACHE"), features->symbol.value));

  gfcache_init_symbols();
  gfcache_init_positions();
  gfcache_init_memory();
  gfcache_init_files();

  gfcache_init_finalizers();
  gfcache_init_mortals();
  gfcache_init_host(gfcache_is_boxed);
  gfcache_init_holders();
  gfcache_init_budget();
  gfcache_init_definitions();
  gfcache_init_open_names();
  gfcache_init_annotations();
  gfcache_init_fork();

  gfcache_init_system_classes();
  gfcache_init_keys();
  gfcache_init_classes();
  gfcache_init_layouts();
  gfcache_init_instances(FEnot_funcallable_vararg);
  gfcache_init_names();
  gfcache_init_types();
  gfcache_init_flux();
  gfcache_init_slots();
  gfcache_init_atomics();
  gfcache_init_lists();

  gfcache_init_methods();
  gfcache_init_records();
  gfcache_init_safety();

  gfcache_init_protocols();
  gfcache_init_accessors();
  gfcache_init_funcallables();
  gfcache_init_changes();
  gfcache_init_applicable();
  gfcache_init_counting();
  gfcache_init_statistics();

  gfcache_init_bindings();
  gfcache_init_questions();
  gfcache_init_structures();
  gfcache_init_streams();

  gfcache_init_raw_entries();

  gfcache_init_plans();
  gfcache_init_standard_methods();
  gfcache_init_class_changes();

  gfcache_init_paths();
  gfcache_init_profile();
}

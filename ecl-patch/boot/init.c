/* init.c - start-up: the symbols, the functions for Lisp, and then each layer in turn
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>
#include "tools/tools.h"
#include <ecl/cache.h>

/* Stock exports the functions of its global caches. The linker keeps them only if something names one. */
static __attribute__((used)) ecl_cache_ptr (*const stock_caches)(cl_index, cl_index) = ecl_make_cache;

#define ALL_SYMBOLS(X) \
  THREAD_SYMBOLS(X) FRESH_SYMBOLS(X) LIBRARY_SYMBOLS(X) OBJECT_SYMBOLS(X) INVOKE_SYMBOLS(X) DISPATCH_SYMBOLS(X) \
  SITE_SYMBOLS(X) CONSTRUCT_SYMBOLS(X)
#define DEFINE_SYMBOL(field, name, package) cl_object SYM(field);
ALL_SYMBOLS(DEFINE_SYMBOL)

void
init_gfcache(void)
{
  cl_object features = _ecl_intern("*FEATURES*", cl_core.lisp_package);
  if (strverscmp(gfc_version(), ECL_GFCACHE_VERSION) < 0)
    ecl_internal_error("libgfcache is older than the one that this ECL was built with.");
  ECL_SET(features, CONS(ecl_make_keyword("GFCACHE"), features->symbol.value));

#define INTERN(field, name, package) SYM(field) = _ecl_intern(name, cl_core.package##_package);
  ALL_SYMBOLS(INTERN)
  /* SIGNAL binds the first to its condition. The debugger and intruders bind the second to something new. */
  ECL_SET(si_Xmake_special(SYM(handled)), ECL_NIL);
  ECL_SET(si_Xmake_special(SYM(suspension)), ECL_NIL);

#define FOR_LISP(name, function, count) \
  ecl_def_c_function(gfcache_symbol(name), (cl_objectfn_fixed)(void (*)(void))function, count);
#include "for-lisp.h"

  gfcache_init_host();
  gfcache_init_holders();
  gfcache_init_fork();
  gfcache_init_annotations();
  gfcache_init_memos();
  gfcache_init_string_streams();
  gfcache_init_slots();
  gfcache_init_keys();
  gfcache_init_migration();
  gfcache_init_swaps();
  gfcache_init_types();
  gfcache_init_methods();
  gfcache_init_records();
  gfcache_init_accessors();
  gfcache_init_streams();
}

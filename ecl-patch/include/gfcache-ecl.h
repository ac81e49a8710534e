/* gfcache-ecl.h - what ECL's own Lisp uses of the glue
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It needs ECL's public headers alone, and is not installed.
 */

#ifndef GFCACHE_ECL_H
#define GFCACHE_ECL_H

#ifdef __cplusplus
extern "C" {
#endif

extern cl_index gfcache_marks __attribute__((visibility("hidden")));
extern cl_object gfcache_precedence_list(cl_object clas) __attribute__((visibility("hidden")));

#ifdef __cplusplus
}
#endif

/* The precedence list of a class as this thread's calls see it. LIVE is what its slot just held. */
static inline cl_object
gfcache_visible_precedence_list(cl_object clas, cl_object live)
{
  /* Pairs with the fence of a mark: whoever has read a definition's write, sees its mark. */
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return ecl_likely(!__atomic_load_n(&gfcache_marks, __ATOMIC_ACQUIRE) && ECL_CLASS_CPL(clas) == live)
    ? live : gfcache_precedence_list(clas);
}

#endif

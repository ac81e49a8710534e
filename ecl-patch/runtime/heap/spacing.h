/* spacing.h - the policy in spacing.c
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Its files need ECL's public headers alone, so that the benchmark can give stock ECL the same policy.
 * All loads and stores of these variables are relaxed, since they guard no memory.
 */

/* LIMIT is where ECL keeps the most bytes that its heap may have, or 0. */
void gfcache_start_spacing(const size_t *limit);
void gfcache_keep_spacing(void);          /* now and then, with interrupts masked */
void gfcache_end_growth(void);
void gfcache_lean(void);                  /* the program relies on a finalizer */

/* Whether the spacing may grow. */
extern int gfcache_spacing_is_on;

/* Finalizers that have fallen due, less those that ECL and the glue have claimed as theirs. The rest are a host's. */
extern long gfcache_unclaimed_finalizers;
#define gfcache_claim_finalizer() __atomic_fetch_sub(&gfcache_unclaimed_finalizers, 1, __ATOMIC_RELAXED)

/* For tests, unless the first is 0: the time of each collection, and the program's for each megabyte. */
extern long long gfcache_given_times[2];

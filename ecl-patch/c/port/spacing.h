/* spacing.h - the policy in spacing.c
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Both need ECL's public headers alone, so that the benchmark can give stock ECL the same policy.
 */

/* LIMIT is where ECL keeps the most bytes that its heap may have, or 0. */
void gfcache_start_spacing(const size_t *limit);
void gfcache_keep_spacing(void);          /* now and then, with interrupts masked */
void gfcache_end_growth(void);

/* Whether the spacing may grow. Its loads and stores are relaxed, since it guards no memory. */
extern int gfcache_spacing_is_on;

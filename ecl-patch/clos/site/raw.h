/* raw.h - calls that pass floats without a box
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * gfcache-floats.h says what a pair and a raw entry are. The compiler does the rest, in lisp/raw/.
 *
 * Invariants:
 * - A raw entry belongs to a direct function, which never changes. So a caller that has the right function has the
 *   right entry, and nothing here can go stale.
 * - Each function has its boxed entry too, and both run one body.
 */

#ifndef ECL_GFCACHE_RAW_H
#define ECL_GFCACHE_RAW_H

#include "clos/site/site.h"
#include "gfcache-floats.h"

#pragma GCC visibility push(hidden)

void gfcache_init_raw_entries(void);

#pragma GCC visibility pop

#endif

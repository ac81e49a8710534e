/* tools.h - what the GFCACHE package asks of the other layers
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - No call's answer depends on anything here.
 * - Whether something is on its fast path is asked of the code that decides it. Lisp only finds who is to blame.
 */

#ifndef ECL_GFCACHE_TOOLS_H
#define ECL_GFCACHE_TOOLS_H

#include "clos/construct/construct.h"

#pragma GCC visibility push(hidden)

void gfcache_init_paths(void);
void gfcache_init_profile(void);

#pragma GCC visibility pop

#endif

/* construct.h - plans and constructors
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A PLAN is what a standard method of the initialization protocol would work out again on each call,
 * for one class and one list of initarg names. The class's second cache holds it.
 *
 * Invariants:
 * - A plan never changes, and comes from one reading of the class and the protocol.
 * - Its indices are used only while the instance and its class have the plan's stamp.
 * - A call can always do without one: each method keeps its Lisp version.
 */

#ifndef ECL_GFCACHE_CONSTRUCT_H
#define ECL_GFCACHE_CONSTRUCT_H

#include "dispatch/dispatch.h"

#pragma GCC visibility push(hidden)

/* Each is also where its initargs start: after the class, or after the instance and the slot names. */
enum plan_kind { MAKE = 1, FILL = 2 };

struct plan {
  cl_object names;
  bool is_usable;               /* if not, this is all of it */
};

/* For MAKE-INSTANCE. */
struct make_plan {
  struct plan plan;
  cl_object keywords;           /* T if the names need no check; else what methods make valid */
  cl_object slotds;
  bool class_has_defaults;
  cl_index count;
  struct { cl_object name, function; } defaults[]; /* those that the names leave to be added */
};

/* For SHARED-INITIALIZE: a step for each slot. */
struct fill_plan {
  struct plan plan;
  cl_index stamp, count;
  struct step {
    cl_object name, slotd;
    uint32_t position;          /* of the argument that fills it, or 0 */
    int32_t index;              /* -1 if it must be found by name */
  } steps[];
};

const struct plan *gfcache_plan_miss(cl_env_ptr env, cl_object class, cl_object frame, enum plan_kind kind,
                                     gfc_word key);

void gfcache_init_plans(void);
void gfcache_init_constructors(void);

#pragma GCC visibility pop

#endif

/* site.h - call sites: what compiled code asks by itself, and how it gets to a cache's table
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A site has no answers of its own. It is ATTACHED to a cache, and compiled code reads that cache's table.
 * That is a generic function's cache, or a QUESTION's: one about a slot, a type or a name, by class.
 *
 * Invariants:
 * - A site is attached first and checked afterwards. Whatever would fail the check later detaches it.
 * - A site is attached under the lock. Calls on classes that its table has write nothing to it, but for the
 *   first write after a miss, whose place becomes the usual one. No answer rests on that.
 * - Nothing points to a site. Its state hangs from its file's VV, and goes with that.
 * - Binding a name anew detaches each site that went by it, before interrupts are let in again.
 */

#ifndef ECL_GFCACHE_SITE_H
#define ECL_GFCACHE_SITE_H

#include "clos/dispatch/dispatch.h"
#include "gfcache-sites.h"

#pragma GCC visibility push(hidden)

#define SITE_SYMBOLS(X)                                                        \
  X(find_class, "FIND-CLASS", clos)                                            \
  X(of_class_p, "OF-CLASS-P", system)                                          \
  X(slot_exists_p, "SLOT-EXISTS-P", clos)                                      \
  X(typep, "TYPEP", clos)
SITE_SYMBOLS(DECLARE_SYMBOL)

/* -- question.c -- */

/* Lisp sees it as foreign data. */
struct question {
  struct ecl_foreign header;
  struct holder holder;
};

/* The value for a slot that a site must leave to the general function. */
#define NOT_LOCAL 2
/* The question of a name that has no class has a value under this key, where compiled code does not look. */
#define ABSENT_KEY ECL_SITE_OTHER_KEY

struct question *gfcache_question(struct question **place);
gfc_word gfcache_answer(struct question *question, enum ecl_gfcache_site_kind kind, cl_object name, cl_object x);

/* -- structure.c -- */

/* Null unless FUNCTION is a structure's reader or its predicate, as KIND expects. Then it has learnt the answer for X. */
struct question *gfcache_structure_question(enum ecl_gfcache_site_kind kind, cl_object function, cl_object x);

/* -- state.c -- */

struct site_state {
  const gfc_site *attached;     /* never null; publishes the library's site */
  struct question *question;    /* null until it is asked; publishes it */
  cl_object name;               /* what it asks about */
  cl_object symbol;             /* of the function that it calls by name, or null */
  cl_object cell;               /* for a SETF function, the cons that holds it, or else NIL */
  uint8_t kind, arguments, keys;
  uint8_t required;             /* of its generic function, or 0 if the site's keys cannot find a method */
};

/* A value that no table has. */
#define NONE_USUAL (~(cl_index)0)

#define STATE(site) ((struct site_state *)(site)->state)

/* What a call of the site's function by its name runs. */
ALWAYS_INLINE cl_object
gfcache_callee(const struct site_state *state)
{
  return Null(state->cell) ? _ecl_callee(state->symbol) : LOAD(ECL_CONS_CAR(state->cell));
}

ALWAYS_INLINE bool
gfcache_is_attached(const struct site_state *state)
{
  return LOAD(LOAD(state->attached)->cache) != NULL;
}

cl_object gfcache_symbol_of_question(enum ecl_gfcache_site_kind kind);
const gfc_site *gfcache_attach(struct holder *holder);
void gfcache_fill_site(struct ecl_gfcache_site *site, const gfc_site *attached, bool fits, struct holder *holder,
                       cl_object function);

/* -- call.c -- */

cl_object gfcache_call_accessor(struct ecl_gfcache_site *site, cl_object a, cl_object b, cl_object x);

void gfcache_init_streams(void);

#pragma GCC visibility pop

#endif

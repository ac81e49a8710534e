/* name.c - the one way to learn that a name stands for something else
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A symbol has no room for a watch, so names share watches by their addresses. A cache that is told for another
 * name's sake only misses again, and a site only attaches again.
 *
 *   A class's or a type's name   empties the caches that watch it
 *   A function's name            detaches their sites, and leaves their entries
 */

#include "runtime/fresh/fresh.h"

#define WATCHES 256

/* A watch that goes with just one function's name. */
struct tie {
  struct tie *next;
  cl_object name;
  gfc_watch *watch;
};

ROOT static struct shared_watch {
  gfc_watch library;
  cl_index asked;               /* how often a cache has come to watch it */
  cl_index told;                /* what ASKED was before a telling that has ended */
  struct tie *ties;             /* they are made at start-up */
} watches[2 * WATCHES];

/* A symbol's two functions share one. */
static struct shared_watch *
watch_of(enum namespace space, cl_object name)
{
  return &watches[(space != CLASS_NAMES) * WATCHES + gfcache_hash_address(name) % WATCHES];
}

/* Before the listed HOLDER reads what NAME stands for. False if it must not keep what it reads. */
bool
gfcache_watch_name(struct holder *holder, enum namespace space, cl_object name)
{
  struct shared_watch *watch = watch_of(space, name);
  bool is_added;
  MASKED_BEGIN(THIS_ENV) {
    is_added = gfc_watch_add(gfcache_domain, &watch->library, LOAD(holder->dependent)) == GFC_OK;
  } MASKED_END;
  __atomic_fetch_add(&watch->asked, 1, __ATOMIC_ACQ_REL);
  return is_added && !(space == CLASS_NAMES && gfcache_open_name(space, name));
}

/* From now on, a change of the function NAME or of its SETF function also empties WATCH. */
void
gfcache_tie_name(cl_object name, gfc_watch *watch)
{
  struct tie **ties = &watch_of(FUNCTION_NAMES, name)->ties, *tie = gfcache_allocate(sizeof *tie);
  *tie = (struct tie){*ties, name, watch};
  *ties = tie;
}

static void
detach(void *unused, const gfc_dependent *dependent)
{
  (void)unused;
  gfc_site_detach(dependent->cache);
}

void
gfcache_name_changed(enum namespace space, cl_object name)
{
  struct shared_watch *watch = watch_of(space, name);
  /* It reads by writing, so that whoever counts itself later sees the change. */
  const cl_index asked = __atomic_fetch_add(&watch->asked, 0, __ATOMIC_ACQ_REL);
  if (asked != LOAD(watch->told)) {
    if (space == CLASS_NAMES)
      gfc_watch_empty(gfcache_domain, &(gfc_watch *){&watch->library}, 1);
    else
      gfc_watch_visit(gfcache_domain, &watch->library, detach, NULL);
    STORE(watch->told, asked);
  }
  for (const struct tie *tie = watch->ties; tie; tie = tie->next)
    if (tie->name == name)
      gfc_watch_empty(gfcache_domain, &(gfc_watch *){tie->watch}, 1);
}

/* ECL binds or unbinds SYMBOL, or its SETF function, between these two. No interrupt can jump out there.
 * An overflow can, so the change is told beforehand as well. */
void
gfcache_binding_function(cl_object symbol)
{
  if (gfcache_domain) {
    ecl_bds_bind(THIS_ENV, ECL_INTERRUPTS_ENABLED, ECL_NIL);
    gfcache_name_changed(FUNCTION_NAMES, symbol);
  }
}

void
gfcache_bound_function(cl_object symbol)
{
  if (gfcache_domain) {
    gfcache_name_changed(FUNCTION_NAMES, symbol);
    ecl_bds_unwind1(THIS_ENV);
    ecl_check_pending_interrupts(THIS_ENV);
  }
}

cl_object
gfcache_lisp_type_defined(cl_object name)
{
  MASKED_BEGIN(THIS_ENV) {
    gfcache_name_changed(CLASS_NAMES, name);
  } MASKED_END;
  RETURN_ONE(THIS_ENV, name);
}

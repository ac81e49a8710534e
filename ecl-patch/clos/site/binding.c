/* binding.c - detaching the sites of a name when that is bound anew
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * So a hit need not look at its name. A symbol has no room for a list, so names share lists by their
 * addresses. A site that is detached for another name's sake only attaches again.
 */

#include "clos/site/site.h"

#define LISTS 1024

/* A cache whose site some name leads to. It keeps nothing alive. */
struct name_user {
  const gfc_dependent *dependent;
  struct name_user *next;
};

/* The lock guards them. */
static struct name_user **lists;

static struct name_user **
list_of(cl_object symbol)
{
  return &lists[gfcache_hash_address(symbol) % LISTS];
}

/* Null if the heap is full. */
struct name_user *
gfcache_make_name_user(struct holder *holder)
{
  struct name_user *user = gfcache_try_to_allocate(sizeof *user);
  if (user)
    user->dependent = LOAD(holder->dependent);
  return user;
}

void
gfcache_use_name(cl_object name, struct name_user *user)
{
  struct name_user **place = list_of(name);
  while (*place && (*place)->dependent != user->dependent)
    if (LOAD((*place)->dependent->cache) == NULL)
      *place = (*place)->next;
    else
      place = &(*place)->next;
  if (*place == NULL)
    *place = user;
}

/* Under the collector's lock, so that no cache goes meanwhile. */
static void *
detach_all(void *list)
{
  for (const struct name_user *user = list; user; user = user->next)
    if (user->dependent->cache)
      gfc_site_detach(user->dependent->cache);
  return NULL;
}

static void
detach_sites(cl_object symbol)
{
  struct name_user **list = list_of(symbol);
  gfcache_lock();
  if (*list)
    GC_call_with_alloc_lock(detach_all, *list);
  *list = NULL;
  gfcache_unlock();
}

/* ECL binds or unbinds SYMBOL, or its SETF function, between these two. No interrupt can jump out there.
 * An overflow can, so the sites are detached beforehand as well. */
void
gfcache_binding_function(cl_object symbol)
{
  if (lists) {
    ecl_bds_bind(THIS_ENV, ECL_INTERRUPTS_ENABLED, ECL_NIL);
    if (LOAD(*list_of(symbol)))
      detach_sites(symbol);
  }
}

void
gfcache_bound_function(cl_object symbol)
{
  if (lists) {
    detach_sites(symbol);
    gfcache_function_defined(symbol);
    ecl_bds_unwind1(THIS_ENV);
    ecl_check_pending_interrupts(THIS_ENV);
  }
}

void
gfcache_init_bindings(void)
{
  lists = ecl_alloc_uncollectable(LISTS * sizeof *lists);
}

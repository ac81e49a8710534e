/* open.c - claiming a name, while a definition creates or binds its object
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A name is OPEN while a definition has claimed it. Only then has it a watch of its own, to be marked.
 */

#include "runtime/fresh/fresh.h"

struct open_name {
  gfc_watch watch;
  struct open_name *next;       /* publishes the next one; stays good when this one is taken out */
  enum namespace space;
  cl_object name;
  cl_index claims;
  struct claim *offerer;        /* null, or the claim that offered OBJECT */
  cl_object object;
};

/* The list changes under the lock, and is read without it. */
ROOT static struct open_name *open_names;

static struct open_name *
find(enum namespace space, cl_object name)
{
  struct open_name *open = LOAD(open_names);
  while (open && (open->name != name || open->space != space))
    open = LOAD(open->next);
  return open;
}

/* Null unless the name is open. */
gfc_watch *
gfcache_open_name(enum namespace space, cl_object name)
{
  return (gfc_watch *)find(space, name);
}

static void
finish(struct claim *claim)
{
  struct open_name *open = claim->block, **place = &open_names;
  if (open->offerer == claim)
    open->offerer = NULL;
  if (--open->claims > 0)
    return;
  while (*place != open)
    place = &(*place)->next;
  STORE(*place, open->next);
}

struct claim *
gfcache_claim_name(cl_env_ptr env, enum namespace space, cl_object name)
{
  struct open_name *new = gfcache_allocate(sizeof *new), *open;
  struct claim *claim;
  MASKED_BEGIN(env) {
    gfcache_lock();
    if ((open = find(space, name)) == NULL) {
      *(open = new) = (struct open_name){.next = open_names, .space = space, .name = name};
      STORE(open_names, open);
    }
    open->claims++;
    gfcache_unlock();
    claim = gfcache_claim(env, &open->watch, open, true, sizeof *claim);
    gfcache_lock();
    open->claims -= claim->finish != NULL;
    claim->finish = finish;
    gfcache_unlock();
  } MASKED_END;
  return claim;
}

/* Of definitions that overlap and each create an object for the name, the first one's object. */
cl_object
gfcache_offer(cl_env_ptr env, struct claim *claim, cl_object object)
{
  struct open_name *open = claim->block;
  LOCKED_BEGIN(env) {
    if (open->offerer == NULL || open->offerer == claim) {
      open->offerer = claim;
      open->object = object;
    }
    object = open->object;
  } LOCKED_END;
  return object;
}

/* fresh.h - the library's watches, tied to the collector's weak links and ECL's interrupts
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * This layer knows nothing of classes or generic functions. Those change in place, so a watch's word
 * is always 0, for "read the object". A definition marks a watch before it writes, and leaves a
 * SNAPSHOT of the object for other threads until it commits.
 *
 * Invariants:
 * - A miss reads each watch before the object, and confirms it afterwards. It never waits.
 * - Nothing that was read from a marked watch is cached.
 * - The library is called with interrupts masked, but for hits and for beginning and confirming a reading.
 * - Nothing here keeps a cache alive, and a cache's allocation never signals.
 * - All caches together stay within their share of the heap limit.
 */

#ifndef ECL_GFCACHE_FRESH_H
#define ECL_GFCACHE_FRESH_H

#include "runtime/heap/heap.h"

#pragma GCC visibility push(hidden)

#define FRESH_SYMBOLS(X)                                                       \
  X(handled, "*HANDLED*", clos)
FRESH_SYMBOLS(DECLARE_SYMBOL)

/* -- host.c -- */

extern gfc_domain *gfcache_domain;

/* At least the bytes of the tables, their values and the sets of dependents. Relaxed: it guards no memory. */
extern size_t gfcache_charged;
/* Whether the library has asked for a block beyond the cap. */
extern __thread bool gfcache_has_outgrown;

ALWAYS_INLINE size_t gfcache_share(void) { return CORE.max_heap_size ? CORE.max_heap_size / 16 : 256 << 20; }

/* Whether X can be EQL to an object at another address. */
ALWAYS_INLINE bool
gfcache_is_boxed(cl_object x)
{
  if (ECL_IMMEDIATE(x))
    return false;
#ifdef ECL_SSE2
  if (x->d.t == t_sse_pack)
    return true;
#endif
  return ECL_NUMBER_TYPE_P(x->d.t);
}

gfc_cache *gfcache_make_cache(void);

/* -- holder.c -- */

/* A cache with its bookkeeping, inside the block of what it belongs to. */
struct holder {
  gfc_cache *cache;             /* a shared empty cache until the first miss; publishes the cache */
  gfc_dependent *dependent;     /* publishes the cache and the watch's pointer to it */
  cl_object owner;              /* keeps the block alive */
  gfc_watch *watch;             /* null, or one whose dependents count among this holder's bytes */
  uint32_t payload;             /* about how many bytes the cache's values have */
  bool is_watch_inside;         /* WATCH lies in the same block, and knows the cache itself */
  bool is_listed;               /* gfcache_visit_caches reaches it */
};

struct miss {
  gfc_reading reading;
  cl_env_ptr env;
  struct holder *holder;        /* null if the answer is for no cache */
};

void gfcache_init_holder(struct holder *holder, cl_object owner, gfc_watch *watch);
bool gfcache_enlist(cl_env_ptr env, struct holder *holder, void *block);
void gfcache_visit_caches(void (*visit)(void *, const gfc_dependent *), void *context);   /* masked */
void gfcache_invalidate(struct holder *holder);                                           /* masked */
bool gfcache_is_empty(const struct holder *holder);
void gfcache_invalidate_all(cl_env_ptr env);

/* A holder that no collection takes away while this is reachable. */
struct held { struct holder *holder; cl_object owner; };
struct held *gfcache_all_holders(cl_env_ptr env, void *(*allocate)(size_t), cl_index *count);

/* -- reading.c -- */

void gfcache_begin_miss(struct miss *miss, cl_env_ptr env, struct holder *holder, void *block);
const void *gfcache_read(struct miss *miss, gfc_watch *watch, gfc_word stamp);
void gfcache_insert(struct miss *miss, const gfc_word *keys, size_t count, gfc_word value);

ALWAYS_INLINE void
gfcache_insert2(struct miss *miss, cl_index stamp, gfc_word key, void *value)
{
  gfcache_insert(miss, (gfc_word[]){stamp, key}, 2, (gfc_word)value);
}

/* After a read of what WATCH stands for: whether all that MISS has read belongs together. */
ALWAYS_INLINE bool
gfcache_confirm(struct miss *miss, const gfc_watch *watch)
{
  return gfc_reading_confirm(&miss->reading, watch);
}

ALWAYS_INLINE bool gfcache_is_overtaken(const struct miss *miss) { return miss->reading.overtaken; }
ALWAYS_INLINE bool gfcache_is_cacheable(const struct miss *miss) { return miss->reading.ticket != GFC_NO_TICKET; }
ALWAYS_INLINE void gfcache_give_up_ticket(struct miss *miss) { miss->reading.ticket = GFC_NO_TICKET; }

/* A miss that runs users' code may be overtaken by that code itself, every time. */
#define MAX_ATTEMPTS 100

/* -- budget.c -- */

void gfcache_charge_value(struct miss *miss, size_t bytes);
void gfcache_after_insert(struct miss *miss);             /* masked */
void gfcache_keep_budget(cl_env_ptr env);

/* -- weak.c -- */

gfc_watch *gfcache_make_weak_watch(void);
void gfcache_notice_death(gfc_watch *watch);
void gfcache_bury_the_dead(cl_env_ptr env);

/* -- definition.c -- */

/* Each kind of object extends this with its snapshot. */
struct claim {
  gfc_claim library;
  struct claim *next;
  void *block;                  /* keeps the watch alive */
  bool is_marked;
  void (*finish)(struct claim *); /* null, or runs under the lock, after the commit */
};

/* How many claims are marked. It rises before a mark and falls after the commit, under the lock, so
 * whoever loads 0 after a read of an object has read no uncommitted write. */
extern cl_index gfcache_marks;

void gfcache_count_expired_wait(void);
bool gfcache_is_defining(void);
const gfc_definition *gfcache_visible_definition(cl_env_ptr env);
cl_object gfcache_visible_epoch(void);
void gfcache_end_epoch(void);                             /* under the lock */
cl_object gfcache_define(cl_env_ptr env, cl_object (*body)(cl_object, cl_object), cl_object a, cl_object b);
void *gfcache_claim(cl_env_ptr env, gfc_watch *watch, void *block, bool exclusive, size_t bytes);
void gfcache_mark(cl_env_ptr env, struct claim **claims, cl_index count, void (*prepare)(struct claim *));

/* -- open.c -- */

enum namespace { CLASS_NAMES, FUNCTION_NAMES, SETF_NAMES };

gfc_watch *gfcache_open_name(enum namespace space, cl_object name);
struct claim *gfcache_claim_name(cl_env_ptr env, enum namespace space, cl_object name);
cl_object gfcache_offer(cl_env_ptr env, struct claim *claim, cl_object object);

/* -- name.c -- */

bool gfcache_watch_name(struct holder *holder, enum namespace space, cl_object name);
void gfcache_tie_name(cl_object name, gfc_watch *watch);
void gfcache_name_changed(enum namespace space, cl_object name); /* masked */

/* Before MISS reads the class or the type NAME. */
ALWAYS_INLINE void
gfcache_depend_on_name(struct miss *miss, cl_object name)
{
  if (gfcache_is_cacheable(miss) && !gfcache_watch_name(miss->holder, CLASS_NAMES, name))
    gfcache_give_up_ticket(miss);
}

void gfcache_init_fork(void);
void gfcache_init_holders(void);
void gfcache_init_host(void);

#pragma GCC visibility pop

#endif

/* spacing.c - how much may be allocated between two collections
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The collector allows two thirds of the live data, which in a small program is a few megabytes, and
 * then marks all of ECL's own again. The SPACING is a least amount on top of that rule. Each collection
 * decides the next one's, from its own time and the program's. The collector's lock guards the state.
 *
 * A program LEANS on finalizers if they free what the collector does not count, such as descriptors
 * and foreign memory. It gets no spacing.
 */

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <ecl/ecl.h>
#pragma GCC visibility push(hidden)
#include "spacing.h"
#pragma GCC visibility pop
#include "spacing-rule.h"
#include "spacing-room.h"

#define DEFAULT_DIVISOR 3
/* A peak that has risen by this much more than the heap accounts for is taken for foreign memory. */
#define FOREIGN_GROWTH (8 * MEGABYTE)

/* For what is also used without the lock. None of it guards other memory. */
#define GET(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define SET(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

int gfcache_spacing_is_on = 1;
long gfcache_unclaimed_finalizers;
long long gfcache_given_times[2];

static const size_t *heap_limit;
static GC_on_collection_event_proc hosts_listener;
static GC_await_finalize_proc hosts_awaiter;
static struct rule rule = {LEAST, 0};
static size_t widest = LEAST, given = 1, allocated;
static long long started, ended;
static int leans, leaned;
static GC_word last_heard;
/* Since the last collection: the bytes before which none is due, and those after which the peak is looked at. */
static size_t earliest, next_look, peak;
/* What the heap lacks for the spacing, and what it has beyond it for an earlier one's sake. */
static size_t lacking, surplus;

static long long
now(void)
{
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static size_t
unused_bytes(void)
{
  return GC_get_free_bytes() + GC_get_unmapped_bytes();
}

/* At a limit the collector gives up rather than collect early, so the spacing stays well clear. */
static size_t
room(size_t used)
{
  const size_t in_heap = *heap_limit ? left_of(*heap_limit, used) : NO_LIMIT;
  return (rule.spacing > LEAST ? smaller(in_heap, room_of_process()) : in_heap) / 8;
}

static void
apply_spacing(int is_enough)
{
  const size_t unused = unused_bytes(), used = GC_get_heap_size() - GC_get_free_bytes();
  /* A host that has set a figure of its own keeps it. */
  const int is_ours = GC_get_min_bytes_allocd() == given;
  const int is_tuned = GC_get_free_space_divisor() != DEFAULT_DIVISOR || GC_get_dont_expand() || GC_is_incremental_mode();
  const size_t bytes = is_ours && !is_tuned ? smaller(rule.spacing, room(used)) : 0;
  /* Up to half of a page goes unused, and a heap that is full before this figure grows by a large step. */
  if (is_ours)
    GC_set_min_bytes_allocd(given = bytes > LEAST ? larger(bytes / 2, LEAST) : larger(bytes, 1));
  SET(widest, larger(widest, bytes));
  SET(earliest, bytes ? larger(LEAST, used / 2) : NO_LIMIT);
  SET(surplus, is_enough ? widest - larger(bytes, LEAST) : 0);
  SET(lacking, bytes > LEAST && bytes > unused + bytes / 16 ? bytes - unused : 0);
  SET(next_look, bytes > LEAST ? MEGABYTE : NO_LIMIT);
  SET(peak, bytes > LEAST ? peak_of_process() : 0);
}

static void
end_collection(void)
{
  const int error = errno;
  const long long running = started - ended, collecting = (ended = now()) - started, *const times = gfcache_given_times;
  const size_t needed = times[0] ? needed_spacing(allocated, times[0], times[1] * allocated / MEGABYTE)
    : needed_spacing(allocated, collecting, running);
  const int may_grow = GET(gfcache_spacing_is_on) && !GET(leans);
  SET(leaned, GET(leans));
  SET(leans, 0);
  SET(last_heard, GC_get_gc_no());
  rule = may_grow ? next_rule(rule, allocated, needed) : (struct rule){LEAST, 0};
  apply_spacing(!may_grow || needed <= rule.spacing);
  errno = error;
}

static void GC_CALLBACK
listen_to_collector(GC_EventType event)
{
  if (event == GC_EVENT_START) {
    started = now();
    allocated = GC_get_bytes_since_gc();
    if (__atomic_exchange_n(&gfcache_unclaimed_finalizers, 0, __ATOMIC_RELAXED) > 0)
      gfcache_lean();
  } else if (event == GC_EVENT_END) {
    end_collection();
  }
  if (hosts_listener)
    hosts_listener(event);
}

static void GC_CALLBACK
await_finalizer(void *object)
{
  __atomic_fetch_add(&gfcache_unclaimed_finalizers, 1, __ATOMIC_RELAXED);
  if (hosts_awaiter)
    hosts_awaiter(object);
}

void
gfcache_lean(void)
{
  SET(leans, 1);
}

/* A host has put its own listener in place of ours, which leaves the collector to its own rule. */
static void *
give_up(void *unused)
{
  if (GC_get_min_bytes_allocd() == given)
    GC_set_min_bytes_allocd(given = 1);
  SET(earliest, NO_LIMIT);
  SET(next_look, NO_LIMIT);
  SET(last_heard, 0);
  return unused;
}

/* What a listener may not do. The collector fills the heap that it has before it looks at its rule. So the heap
 * grows by just what the spacing needs, and a collection is due where the heap would be full without its surplus. */
void
gfcache_keep_spacing(void)
{
  const GC_word heard = GET(last_heard);
  size_t bytes;
  if (heard == 0)
    return;
  if (GC_get_gc_no() > heard + 1)
    GC_call_with_alloc_lock(give_up, NULL);
  if (GET(lacking) && (bytes = __atomic_exchange_n(&lacking, 0, __ATOMIC_RELAXED)) && !GET(leans))
    GC_expand_hp(bytes);
  if ((bytes = GC_get_bytes_since_gc()) >= GET(next_look)) {
    SET(next_look, bytes + MEGABYTE);
    if (peak_of_process() > GET(peak) + bytes + FOREIGN_GROWTH)
      gfcache_lean();
  }
  if (bytes < GET(earliest))
    return;
  if (GET(leans) || GET(leaned)) {
    /* The collector's own rule counts little of what is uncollectable, and still has the old spacing. */
    if (GET(widest) > LEAST && unused_bytes() <= GET(widest)) {
      SET(earliest, bytes + LEAST);
      GC_gcollect();
    }
  } else if (GET(surplus) && unused_bytes() <= GET(surplus)) {
    GC_collect_a_little();
  }
}

void
gfcache_start_spacing(const size_t *limit)
{
  if (getenv("GC_FREE_SPACE_DIVISOR") || getenv("GC_MAXIMUM_HEAP_SIZE"))
    return;
  heap_limit = limit;
  ended = now();
  hosts_listener = GC_get_on_collection_event();
  GC_set_on_collection_event(listen_to_collector);
  hosts_awaiter = GC_get_await_finalize_proc();
  GC_set_await_finalize_proc(await_finalizer);
}

static void *
start_again(void *unused)
{
  rule = (struct rule){LEAST, 0};
  return unused;
}

/* The heap was full, perhaps at a limit that only the host knows. */
void
gfcache_end_growth(void)
{
  GC_call_with_alloc_lock(start_again, NULL);
}

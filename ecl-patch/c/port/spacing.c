/* spacing.c - how much may be allocated between two collections
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The collector allows two thirds of the live data, which in a small program is a few megabytes, and
 * then marks all of ECL's own again. The SPACING is a least amount on top of that rule. Each collection
 * decides the next one's, from its own time and the program's. The collector's lock guards the state.
 */

#include <stdlib.h>
#include <time.h>
#include <ecl/ecl.h>
#pragma GCC visibility push(hidden)
#include "spacing.h"
#pragma GCC visibility pop

#define MEGABYTE ((size_t)1 << 20)
/* What stock ECL allows itself after start-up, by keeping more data. */
#define LEAST (4 * MEGABYTE)
/* With the collector's tables for it, this stays within 32 MB of stock's peak. */
#define MOST (28 * MEGABYTE)
/* The aim is that the program runs so many times as long as the collector. */
#define AIM 19
/* So many costly collections in a row come before any growth, which spares a short script the memory. */
#define STREAK 5
#define DEFAULT_DIVISOR 3

int gfcache_spacing_is_on = 1;

static const size_t *heap_limit;
static GC_on_collection_event_proc hosts_listener;
static size_t spacing = LEAST, widest = LEAST, given = 1, allocated;
/* Relaxed, and read without the lock: the bytes after which a collection may be due, or 0. */
static size_t due;
static long long started, ended;
static int streak;

static long long
now(void)
{
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

/* The spacing that would have met the aim. There is no floating point here, since Lisp may have its traps on. */
static size_t
needed_spacing(long long collecting, long long running)
{
  return (allocated >> 10) * smaller(AIM * 1024 * collecting / (running + 1), MOST);
}

/* It at most halves or doubles. A collection that was asked for comes early, and so earns nothing. */
static size_t
next_spacing(size_t needed)
{
  if (!__atomic_load_n(&gfcache_spacing_is_on, __ATOMIC_RELAXED))
    return streak = 0, LEAST;
  if (needed <= spacing) {
    streak = spacing > LEAST ? streak : 0;
    return larger(larger(needed, spacing / 2), LEAST);
  }
  if (streak < STREAK && 2 * allocated > spacing)
    streak++;
  return streak < STREAK ? spacing : smaller(smaller(needed, larger(spacing, 2 * allocated)), MOST);
}

/* At the heap's limit the collector gives up rather than collect early, so the spacing stays well clear. */
static size_t
room(void)
{
  const size_t limit = *heap_limit, used = GC_get_heap_size() - GC_get_free_bytes();
  return limit == 0 ? MOST : limit > used ? (limit - used) / 8 + 1 : 1;
}

static void
give(size_t bytes)
{
  /* A host that has set a figure of its own keeps it. */
  if (GC_get_min_bytes_allocd() == given)
    GC_set_min_bytes_allocd(given = bytes);
}

static int
is_tuned_by_host(void)
{
  return GC_get_free_space_divisor() != DEFAULT_DIVISOR || GC_get_dont_expand() || GC_is_incremental_mode();
}

static void GC_CALLBACK
listen_to_collector(GC_EventType event)
{
  if (event == GC_EVENT_START) {
    started = now();
    allocated = GC_get_bytes_since_gc();
  } else if (event == GC_EVENT_END) {
    const long long running = started - ended;
    const size_t needed = needed_spacing((ended = now()) - started, running);
    widest = larger(widest, spacing = next_spacing(needed));
    give(is_tuned_by_host() ? 1 : smaller(spacing, room()));
    __atomic_store_n(&due, needed <= spacing && spacing < widest && given > 1 ? spacing : 0, __ATOMIC_RELAXED);
  }
  if (hosts_listener)
    hosts_listener(event);
}

/* The collector fills the heap that it has before it looks at its rule, so a spacing that has fallen would
 * change nothing. This makes it look, while collections are cheap. Interrupts are masked. */
void
gfcache_collect_if_due(void)
{
  const size_t bytes = __atomic_load_n(&due, __ATOMIC_RELAXED);
  if (bytes && GC_get_bytes_since_gc() >= bytes)
    GC_collect_a_little();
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
}

static void *
start_again(void *unused)
{
  spacing = LEAST;
  streak = 0;
  return unused;
}

/* The heap was full, perhaps at a limit that only the host knows. */
void
gfcache_end_growth(void)
{
  GC_call_with_alloc_lock(start_again, NULL);
}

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
/* Stock ECL keeps a little more data, which takes its heap one step further. This takes ours there too. */
#define LEAST (2 * MEGABYTE)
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
/* Relaxed, and read without the lock: the bytes after which a collection may be due, and those that the heap lacks. */
static size_t due, lacking;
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
  return limit == 0 ? MOST : limit > used ? (limit - used) / 8 : 0;
}

static void
apply_spacing(int is_enough)
{
  const size_t unused = GC_get_free_bytes() + GC_get_unmapped_bytes();
  /* A host that has set a figure of its own keeps it. */
  const int is_ours = GC_get_min_bytes_allocd() == given;
  const int is_tuned = GC_get_free_space_divisor() != DEFAULT_DIVISOR || GC_get_dont_expand() || GC_is_incremental_mode();
  const size_t bytes = is_ours && !is_tuned ? smaller(spacing, room()) : 0;
  /* Some blocks go unused, and a heap that is full before this figure grows by a large step. */
  if (is_ours)
    GC_set_min_bytes_allocd(given = bytes > LEAST ? bytes - bytes / 8 : larger(bytes, 1));
  __atomic_store_n(&due, is_enough && spacing < widest ? bytes : 0, __ATOMIC_RELAXED);
  __atomic_store_n(&lacking, bytes > LEAST && bytes > unused + bytes / 16 ? bytes - unused : 0, __ATOMIC_RELAXED);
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
    apply_spacing(needed <= spacing);
  }
  if (hosts_listener)
    hosts_listener(event);
}

/* What a listener may not do. The collector fills the heap that it has before it looks at its rule. So the heap
 * grows by just what the spacing needs, and a spacing that has fallen makes the collector look sooner. */
void
gfcache_keep_spacing(void)
{
  size_t bytes;
  if (__atomic_load_n(&lacking, __ATOMIC_RELAXED) && (bytes = __atomic_exchange_n(&lacking, 0, __ATOMIC_RELAXED)))
    GC_expand_hp(bytes);
  if ((bytes = __atomic_load_n(&due, __ATOMIC_RELAXED)) && GC_get_bytes_since_gc() >= bytes)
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

/* spacing-rule.h - from one collection's figures to the next one's spacing
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It reads no clock and no collector. There is no floating point here, since Lisp may have its traps on.
 */

#define MEGABYTE ((size_t)1 << 20)
/* About what the heap has free after start-up, so it costs no memory. */
#define LEAST (2 * MEGABYTE)
/* With the collector's tables for it, this stays within 32 MB of stock's peak. */
#define MOST (26 * MEGABYTE)
/* The aim is that the program runs so many times as long as the collector. */
#define AIM 19
/* So many costly collections in a row come before any growth, which spares a short script the memory. */
#define STREAK 5

struct rule {
  size_t spacing;
  int streak;
};

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

/* The spacing that would have met the aim. The times are in any one unit. */
static size_t
needed_spacing(size_t allocated, long long collecting, long long running)
{
  return (allocated >> 10) * smaller(AIM * 1024 * collecting / (running + 1), MOST);
}

/* It at most halves or doubles. A collection that was asked for comes early, and so earns nothing. */
static struct rule
next_rule(struct rule last, size_t allocated, size_t needed)
{
  if (needed <= last.spacing) {
    last.streak = last.spacing > LEAST ? last.streak : 0;
    last.spacing = larger(larger(needed, last.spacing / 2), LEAST);
    return last;
  }
  if (last.streak < STREAK && 2 * allocated > last.spacing)
    last.streak++;
  if (last.streak == STREAK)
    last.spacing = smaller(smaller(needed, larger(last.spacing, 2 * allocated)), MOST);
  return last;
}

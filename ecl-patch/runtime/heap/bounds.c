/* bounds.c - keeping libecl outside the addresses that the collector looks up
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Of the pointers that a collection meets, many are to ECL's own symbols and code. If those lie within the bounds
 * that the collector has for its heap, it searches for each one's page, and then notes it as a false pointer.
 * Its upper bound leaves room to grow, which covers the libraries just above the heap.
 */

#include <sys/mman.h>
#include "runtime/heap/heap.h"
#include <gc/gc_mark.h>

#define LEAST_PAGE 4096
/* The least that the collector asks of the system. */
#define LEAST_SECTION 65536
#define MOST_PLUGS 64

/* Where the linker has put the start of this library. */
extern char __ehdr_start[] __attribute__((visibility("hidden")));

/* The loader aligns a large library, and the heap would begin in the gap that this leaves above it. So that is
 * filled with pages that cost no memory. Where new pages never come to lie below the library, none stays. */
void
gfcache_place_heap(void)
{
  void *plugs[MOST_PLUGS];
  int count = 0;
  while (count < MOST_PLUGS) {
    void *const plug = mmap(NULL, LEAST_SECTION, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (plug == MAP_FAILED)
      break;
    if ((uintptr_t)plug < (uintptr_t)__ehdr_start) {
      munmap(plug, LEAST_SECTION);
      return;
    }
    plugs[count++] = plug;
  }
  while (count > 0)
    munmap(plugs[--count], LEAST_SECTION);
}

/* The collector holds its lock, and raises the bound again if its heap grows beyond. Each block is known by its first
 * page, and none that begins below the library can reach over it. */
void
gfcache_narrow_bounds(void)
{
  static uintptr_t examined;
  const uintptr_t library = (uintptr_t)__ehdr_start;
  uintptr_t page = (uintptr_t)GC_greatest_plausible_heap_addr;
  if (page <= library || page == examined)
    return;
  for (examined = page; page >= library; page -= LEAST_PAGE)
    if (GC_is_heap_ptr((void *)page))
      return;
  GC_greatest_plausible_heap_addr = __ehdr_start;
  examined = 0;
}

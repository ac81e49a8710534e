/* tables.h - how a hash table lies in memory
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * ECL probes one place after another, so keys with neighbouring hashes pile up, and a removal moves entries under a walk.
 * All tables but those of packages get the accessors here, which chain the entries. To the rest of ECL a table is still
 * SIZE entries, of which those whose key is OBJNULL are free.
 *
 *   A table's block:   the header | entry 1, 2, ... | a link for each | the buckets
 *
 * Invariants:
 * - An entry keeps its number while it lives, and a walk goes by numbers. So the order depends on no hash and no address,
 *   and a table may change in any way during a walk.
 * - A block describes itself, and each chain is followed for a bounded time. So threads that race on a table without a lock
 *   may lose entries, as on stock, but neither crash nor hang.
 * - A dead entry of a weak table stays in its chain, and counts among the table's ENTRIES, until that is full.
 */

#ifndef ECL_GFCACHE_TABLES_H
#define ECL_GFCACHE_TABLES_H

#include "runtime/library/library.h"

#ifdef ECL_EXTERNALIZABLE
# error "ECL's serializer does not know gfcache's hash tables"
#endif

typedef struct ecl_hashtable_entry entry;

/* It takes the place of entry 0, so 0 ends a chain. */
struct header {
  cl_object no_key;
  uint32_t size, mask;          /* the entries, with this one, and the buckets less one */
} __attribute__((may_alias));
_Static_assert(sizeof(struct header) == sizeof(entry), "the header is an entry");

/* The accessors are compiled once for each. */
enum kind { BY_EQ, BY_EQL, BY_EQUAL, BY_ANY };

ALWAYS_INLINE bool is_weak(cl_object table) { return table->hash.weak != ecl_htt_not_weak; }

ALWAYS_INLINE enum kind
kind_of(cl_object table)
{
  const int test = table->hash.test;
  return is_weak(table) ? BY_ANY : test == ecl_htt_eq ? BY_EQ : test == ecl_htt_eql ? BY_EQL : test == ecl_htt_equal ? BY_EQUAL : BY_ANY;
}

ALWAYS_INLINE int
test_of(enum kind kind, cl_object table)
{
  return kind == BY_EQ ? ecl_htt_eq : kind == BY_EQL ? ecl_htt_eql : kind == BY_EQUAL ? ecl_htt_equal : table->hash.test;
}

/* A link is the number of the next entry. Unless keys are words, the hash follows it, so that a table grows, and passes
 * over other keys, without a look at them. */
struct block { entry *entries; uint32_t *links, *buckets, size, mask, width; };

ALWAYS_INLINE struct block
block_at(enum kind kind, entry *entries)
{
  const struct header header = *(struct header *)entries;
  const uint32_t width = kind >= BY_EQUAL ? 2 : 1;
  uint32_t *const links = (uint32_t *)(entries + header.size);
  return (struct block){entries, links, links + (size_t)width * header.size, header.size, header.mask, width};
}

ALWAYS_INLINE struct block block_of(enum kind kind, cl_object table) { return block_at(kind, LOAD(table->hash.data)); }
ALWAYS_INLINE size_t bytes_of(struct block block) { return (char *)(block.buckets + block.mask + 1) - (char *)block.entries; }

#define NEXT(block, i) ((block).links[(size_t)(block).width * (i)])
#define HASH(block, i) ((block).links[2 * (size_t)(i) + 1])
/* The entries that have been removed are a chain too. */
#define FREE(block) NEXT(block, 0)
/* No entry after this one has been used. */
#define LAST(table) ((table)->hash.limit)

/* The caller is masked, and has the table's lock. */
__attribute__((visibility("hidden"))) void gfcache_empty_table(cl_object table);

#endif

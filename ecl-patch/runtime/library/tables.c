/* tables.c - making hash tables, and finding, adding and removing their entries
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>
#include "runtime/library/tables.h"

#define FIRST_SIZE 8
#define MOST_SIZE ((cl_index)1 << 31)
/* With more buckets, a table of words is beyond the processor's nearer caches. */
#define NEAR_BUCKETS 32768

static struct block
make_block(enum kind kind, cl_index size)
{
  struct header header;
  entry *entries;
  if (size > MOST_SIZE)
    FEerror("A hash table cannot have room for ~D entries.", 1, ecl_make_unsigned_integer(size));
  header = (struct header){OBJNULL, size, UINT32_MAX >> __builtin_clz(size - 1)};
  entries = ecl_alloc(size * (sizeof(entry) + (kind >= BY_EQUAL ? 8 : 4)) + ((size_t)header.mask + 1) * 4);
  *(struct header *)entries = header;
  return block_at(kind, entries);
}

/* -- Searching -- */

ALWAYS_INLINE uint32_t
hash_word(enum kind kind, cl_object key, uint32_t mask)
{
  return kind != BY_EQ && gfcache_is_boxed(key) ? gfcache_hash_boxed(key) : mask < NEAR_BUCKETS ? gfcache_mix((uint64_t)key) : gfcache_hash_in_order(key);
}

/* The hash that a link keeps, or 0. It may call Lisp. */
ALWAYS_INLINE uint32_t
kept_hash(enum kind kind, cl_object key, cl_object table)
{
  const int test = test_of(kind, table);
  return kind < BY_EQUAL ? 0 : test == ecl_htt_equal ? (ECL_STRINGP(key) ? gfcache_hash_string(key) : gfcache_hash_equal(key))
    : test == ecl_htt_equalp ? gfcache_hash_equalp(key)
    : test == ecl_htt_generic ? gfcache_mix(ecl_hash_by_function(table, key)) : hash_word(BY_EQL, key, UINT32_MAX);
}

ALWAYS_INLINE uint32_t *
bucket_of(enum kind kind, struct block block, uint32_t hash, cl_object key)
{
  return block.buckets + ((kind < BY_EQUAL ? hash_word(kind, key, block.mask) : hash) & block.mask);
}

ALWAYS_INLINE bool
is_same(int test, cl_object key, cl_object other, cl_object table)
{
  switch (test) {
  case ecl_htt_eq: return key == other;
  case ecl_htt_eql: return key == other || (gfcache_is_boxed(key) && other != OBJNULL && ecl_eql(key, other));
  case ecl_htt_equal: return key == other || (other != OBJNULL && ecl_equal(key, other));
  case ecl_htt_equalp: return key == other || (other != OBJNULL && ecl_equalp(key, other));
  default: return other != OBJNULL && !Null(ecl_function_dispatch(THIS_ENV, table->hash.generic_test)(2, key, other));
  }
}

/* The NUMBER of a key's entry, or 0. LINK is what points to it, or else the key's bucket. SEEN has no weak pointers. */
struct place { struct block block; uint32_t *link, number; entry seen; };

ALWAYS_INLINE struct place
find(enum kind kind, uint32_t hash, cl_object key, cl_object table)
{
  const struct block block = block_of(kind, table);
  uint32_t *const bucket = bucket_of(kind, block, hash, key), *link = bucket;
  for (uint32_t i, left = block.size; (i = LOAD(*link)) != 0 && left-- > 0; link = &NEXT(block, i))
    if (kind < BY_EQUAL || HASH(block, i) == hash) {
      const entry seen = kind == BY_ANY && is_weak(table) ? ecl_hash_entry(block.entries + i, table) : block.entries[i];
      if (is_same(test_of(kind, table), key, seen.key, table))
        return (struct place){block, link, i, seen};
    }
  return (struct place){block, bucket, 0, {OBJNULL, OBJNULL}};
}

/* -- Growing -- */

/* Chains the first LAST entries of the new BLOCK. The lowest free one will be used first. */
ALWAYS_INLINE void
chain(enum kind kind, struct block block, uint32_t last)
{
  FREE(block) = 0;
  for (uint32_t i = last; i > 0; i--) {
    const cl_object key = block.entries[i].key;
    uint32_t *const link = key == OBJNULL ? &FREE(block) : bucket_of(kind, block, kind < BY_EQUAL ? 0 : HASH(block, i), key);
    NEXT(block, i) = *link;
    *link = i;
  }
}

static void
drop_the_dead(cl_object table)
{
  const struct block block = block_of(BY_ANY, table);
  for (uint32_t i = 1; i < block.size; i++)
    if (block.entries[i].key != OBJNULL && ecl_hash_entry(block.entries + i, table).key == OBJNULL) {
      block.entries[i] = (entry){OBJNULL, OBJNULL};
      table->hash.entries--;
    }
}

/* The rehash size is a hint. A step of a fixed number would make filling a table quadratic. */
static cl_index
next_size(cl_object table)
{
  const cl_index size = table->hash.size, least = size * (size < 512 ? 4 : 2);
  const cl_object hint = table->hash.rehash_size;
  const double asked = ECL_FIXNUMP(hint) ? (double)size + ecl_fixnum(hint) : size * LESSER(ecl_to_double(hint), 64);
  return is_weak(table) && table->hash.entries < size / 2 ? size : asked > least && asked < MOST_SIZE ? (cl_index)asked : least;
}

cl_object
gfcache_grow_table(cl_object table)
{
  const cl_env_ptr env = THIS_ENV;
  const enum kind kind = kind_of(table);
  struct block block, old;
  if (is_weak(table))
    drop_the_dead(table);
  block = make_block(kind, next_size(table));
  ecl_disable_interrupts_env(env);
  /* A finalizer may have grown it meanwhile. */
  if ((old = block_of(kind, table)).size <= block.size) {
    const uint32_t last = LESSER(LAST(table), old.size - 1);
    memcpy(block.entries + 1, old.entries + 1, last * sizeof(entry));
    memcpy(block.links, old.links, ((size_t)last + 1) * block.width * sizeof(uint32_t));
    kind == BY_EQ ? chain(BY_EQ, block, last) : kind == BY_EQL ? chain(BY_EQL, block, last) : chain(BY_ANY, block, last);
    STORE(table->hash.data, block.entries);
    STORE(table->hash.size, block.size);
  }
  ecl_enable_interrupts_env(env);
  return table;
}

/* -- The accessors -- */

ALWAYS_INLINE cl_object
get(enum kind kind, cl_object key, cl_object table, cl_object otherwise)
{
  const cl_object value = find(kind, kept_hash(kind, key, table), key, table).seen.value;
  return value == OBJNULL ? otherwise : value;
}

/* False if the table is full, or has changed its block. */
ALWAYS_INLINE bool
add(enum kind kind, struct place place, uint32_t hash, entry new, cl_object table)
{
  const cl_env_ptr env = THIS_ENV;
  const struct block block = place.block;
  cl_index i;
  bool has_room;
  ecl_disable_interrupts_env(env);
  i = FREE(block) ? FREE(block) : LAST(table) + 1;
  if ((has_room = i < block.size && table->hash.data == block.entries)) {
    if (FREE(block))
      FREE(block) = NEXT(block, i);
    else
      LAST(table) = i;
    table->hash.entries++;
    if (kind >= BY_EQUAL)
      HASH(block, i) = hash;
    NEXT(block, i) = *place.link;
    block.entries[i].value = new.value;
    STORE(block.entries[i].key, new.key);
    STORE(*place.link, i);
  }
  ecl_enable_interrupts_env(env);
  return has_room;
}

ALWAYS_INLINE cl_object
set(enum kind kind, cl_object key, cl_object table, cl_object value)
{
  const int weakness = kind == BY_ANY ? table->hash.weak : ecl_htt_not_weak;
  const uint32_t hash = kept_hash(kind, key, table);
  cl_object stored = weakness == ecl_htt_not_weak || weakness == ecl_htt_weak_value ? key : OBJNULL;
  if (weakness == ecl_htt_weak_value || weakness == ecl_htt_weak_key_and_value)
    value = gfcache_make_weak_pointer(value);
  /* After an allocation, which can run Lisp, it looks again. */
  for (;;) {
    const struct place place = find(kind, hash, key, table);
    if (weakness != ecl_htt_not_weak && stored == OBJNULL && place.seen.key != key) {
      stored = gfcache_make_weak_pointer(key);
    } else if (place.number != 0) {
      /* A weak entry must live as long as this key, and not one that is only the same by the test. */
      if (weakness != ecl_htt_not_weak && place.seen.key != key)
        STORE(place.block.entries[place.number].key, stored);
      STORE(place.block.entries[place.number].value, value);
      return table;
    } else if (add(kind, place, hash, (entry){stored, value}, table)) {
      return table;
    } else if (table->hash.data == place.block.entries) {
      gfcache_grow_table(table);
    }
  }
}

ALWAYS_INLINE bool
take_out(enum kind kind, cl_object key, cl_object table)
{
  const cl_env_ptr env = THIS_ENV;
  const uint32_t hash = kept_hash(kind, key, table);
  /* An interrupt may change the table before the mask. */
  for (bool is_done = false; !is_done;) {
    const struct place place = find(kind, hash, key, table);
    if (place.number == 0)
      return false;
    ecl_disable_interrupts_env(env);
    if ((is_done = *place.link == place.number && table->hash.data == place.block.entries)) {
      STORE(*place.link, NEXT(place.block, place.number));
      place.block.entries[place.number] = (entry){OBJNULL, OBJNULL};
      NEXT(place.block, place.number) = FREE(place.block);
      FREE(place.block) = place.number;
      table->hash.entries--;
    }
    ecl_enable_interrupts_env(env);
  }
  return true;
}

#define ACCESSORS(name, kind)                                                                                           \
  static cl_object get_##name(cl_object key, cl_object table, cl_object otherwise) { return get(kind, key, table, otherwise); } \
  static cl_object set_##name(cl_object key, cl_object table, cl_object value) { return set(kind, key, table, value); } \
  static ecls_bool remove_##name(cl_object key, cl_object table) { return take_out(kind, key, table); }
ACCESSORS(eq, BY_EQ) ACCESSORS(eql, BY_EQL) ACCESSORS(equal, BY_EQUAL) ACCESSORS(any, BY_ANY)

/* An EQL table is an EQ one for all keys but boxed numbers. */
static cl_object
get_by_word(cl_object key, cl_object table, cl_object otherwise)
{
  return ecl_unlikely(gfcache_is_boxed(key)) ? get_eql(key, table, otherwise) : get(BY_EQ, key, table, otherwise);
}

/* -- Making, copying and clearing -- */

/* Gives the new TABLE its accessors, by its test and its weakness, and an empty block for so many entries. */
cl_object
gfcache_start_table(cl_object table, cl_index room)
{
  static const struct {
    cl_object (*get)(cl_object, cl_object, cl_object), (*set)(cl_object, cl_object, cl_object);
    ecls_bool (*remove)(cl_object, cl_object);
  } accessors[] = {{get_eq, set_eq, remove_eq}, {get_by_word, set_eql, remove_eql}, {get_equal, set_equal, remove_equal},
                   {get_any, set_any, remove_any}};
  const enum kind kind = kind_of(table);
  table->hash.get = accessors[kind].get;
  table->hash.set = accessors[kind].set;
  table->hash.rem = accessors[kind].remove;
  table->hash.data = make_block(kind, room + 1).entries;
  table->hash.size = room + 1;
  LAST(table) = 0;
  return table;
}

/* For a standard TEST, by its name or its function, and no other argument. */
cl_object
gfcache_make_default_table(cl_object test)
{
  ecl_def_ct_double_float(rehash_size, 1.5, static, const);
  ecl_def_ct_single_float(threshold, 0.75, static, const);
  const enum test known = gfcache_standard_test(ECL_SYMBOLP(test) && !Null(test) && test->symbol.hpack == cl_core.lisp_package
                                                ? ECL_SYM_FUN(test) : test);
  cl_object table;
  if (known > TEST_EQUALP)
    return OBJNULL;
  table = gfcache_take_block(sizeof table->hash);
  table->hash = (struct ecl_hashtable){
    .t = t_hashtable, .weak = ecl_htt_not_weak,
    .test = known == TEST_EQ ? ecl_htt_eq : known == TEST_EQL ? ecl_htt_eql : known == TEST_EQUAL ? ecl_htt_equal : ecl_htt_equalp,
    .sync_lock = ECL_NIL, .generic_test = ECL_NIL, .generic_hash = ECL_NIL,
    .rehash_size = rehash_size, .threshold = threshold, .factor = 0.75};
  return gfcache_start_table(table, FIRST_SIZE - 1);
}

/* The copy is not synchronized, as in ECL's own. That of a package's table is one too, where ECL's calls it EQUAL. */
cl_object
si_copy_hash_table(cl_object table)
{
  const cl_object copy = ecl_alloc_object(t_hashtable);
  struct block block;
  /* It checks the type. */
  cl_hash_table_test(table);
  copy->hash = table->hash;
  copy->hash.sync_lock = ECL_NIL;
  if (table->hash.test == ecl_htt_pack) {
    copy->hash.data = memcpy(ecl_alloc(copy->hash.size * sizeof(entry)), table->hash.data, copy->hash.size * sizeof(entry));
    RETURN_ONE(THIS_ENV, copy);
  }
  do
    gfcache_start_table(copy, table->hash.size - 1);
  while ((block = block_of(kind_of(table), table)).size != copy->hash.size);
  memcpy(copy->hash.data, block.entries, bytes_of(block));
  copy->hash.entries = table->hash.entries;
  LAST(copy) = LAST(table);
  RETURN_ONE(THIS_ENV, copy);
}

void
gfcache_empty_table(cl_object table)
{
  const struct block block = block_of(kind_of(table), table);
  const uint32_t last = LESSER(LAST(table), block.size - 1);
  /* A large table that has had few entries since it was last cleared takes only their time. */
  if (last < block.mask / 16 && !is_weak(table)) {
    for (uint32_t i = 1; i <= last; i++)
      if (block.entries[i].key != OBJNULL)
        *bucket_of(kind_of(table), block, block.width == 2 ? HASH(block, i) : 0, block.entries[i].key) = 0;
  } else {
    memset(block.buckets, 0, ((size_t)block.mask + 1) * sizeof *block.buckets);
  }
  memset(block.entries + 1, 0, last * sizeof(entry));
  FREE(block) = LAST(table) = table->hash.entries = 0;
}

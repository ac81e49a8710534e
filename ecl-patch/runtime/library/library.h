/* library.h - fast paths of ECL's library, and what compiled files call that has no CLOS in it
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - A fast path stands before ECL's own code, and leaves errors and rare cases to it.
 * - Nothing here knows of classes or generic functions, so ECL could take it without them.
 */

#ifndef ECL_GFCACHE_LIBRARY_H
#define ECL_GFCACHE_LIBRARY_H

#include "runtime/fresh/fresh.h"
#include "gfcache-library.h"

#pragma GCC visibility push(hidden)

#define LIBRARY_SYMBOLS(X)                                                     \
  X(allow_other_keys, "ALLOW-OTHER-KEYS", keyword)                             \
  X(concatenate, "CONCATENATE", lisp)                                          \
  X(eq, "EQ", lisp)                                                            \
  X(eql, "EQL", lisp)                                                          \
  X(list, "LIST", lisp)                                                        \
  X(make_sequence, "MAKE-SEQUENCE", lisp)                                      \
  X(member, "MEMBER", lisp)                                                    \
  X(print_base, "*PRINT-BASE*", lisp)                                          \
  X(print_case, "*PRINT-CASE*", lisp)                                          \
  X(print_circle, "*PRINT-CIRCLE*", lisp)                                      \
  X(print_pprint_dispatch, "*PRINT-PPRINT-DISPATCH*", lisp)                    \
  X(print_pretty, "*PRINT-PRETTY*", lisp)                                      \
  X(print_radix, "*PRINT-RADIX*", lisp)                                        \
  X(readtable, "*READTABLE*", lisp)                                            \
  X(simple_string, "SIMPLE-STRING", lisp)                                      \
  X(simple_vector, "SIMPLE-VECTOR", lisp)                                      \
  X(string, "STRING", lisp)                                                    \
  X(vector, "VECTOR", lisp)                                                    \
  X(pprint_dispatch_table, "PPRINT-DISPATCH-TABLE", system)                    \
  X(seq_iterator_next, "SEQ-ITERATOR-NEXT", system)                            \
  X(upcase, "UPCASE", keyword)
LIBRARY_SYMBOLS(DECLARE_SYMBOL)

#define LESSER(a, b) ((a) < (b) ? (a) : (b))

ALWAYS_INLINE bool gfcache_is_number(cl_object x) { return !ECL_IMMEDIATE(x) && ECL_NUMBER_TYPE_P(x->d.t); }

/* -- Strings and vectors -- */

/* A string is WIDE if it has four bytes for each character. Octets lie as a NARROW one's characters do. */
#define NARROW(x) ((x)->vector.self.bc)
#ifdef ECL_UNICODE
# define CHARACTER_TYPE ecl_aet_ch
# define IS_WIDE(x) ((x)->d.t == t_string)
# define WIDE(x) ((x)->vector.self.c)
#else
# define CHARACTER_TYPE ecl_aet_bc
# define IS_WIDE(x) ((void)(x), false)
# define WIDE(x) ((ecl_character *)NARROW(x))
#endif

ALWAYS_INLINE ecl_character gfcache_character(cl_object string, cl_index i) { return IS_WIDE(string) ? WIDE(string)[i] : NARROW(string)[i]; }
ALWAYS_INLINE ecl_character gfcache_upcase(ecl_character c) { return ecl_likely(c < 128) ? c ^ ((unsigned)c - 'a' < 26) << 5 : ecl_char_upcase(c); }

/* The elements follow the header. The types of string begin as a vector does. */
ALWAYS_INLINE cl_object
gfcache_begin_vector(struct ecl_vector *header, cl_elttype element, cl_index length)
{
  *header = (struct ecl_vector){
    .t = element == ecl_aet_bc ? t_base_string : element == ecl_aet_bit ? t_bitvector
#ifdef ECL_UNICODE
    : element == ecl_aet_ch ? t_string
#endif
    : t_vector,
    .elttype = element, .displaced = ECL_NIL, .dim = length, .fillp = length, .self = {.t = (cl_object *)(header + 1)}};
  return (cl_object)header;
}

cl_object gfcache_try_to_copy_string(cl_object string);

/* -- bits.c -- */

/* So many bits lie within eight bytes, wherever they begin. */
#define MOST_BITS 56

/* COUNT bits of X from START on, as a number. The first is its highest. */
uint64_t gfcache_bits(cl_object x, cl_index start, unsigned count);
bool gfcache_copy_bits(cl_object to, cl_index i, cl_object from, cl_index j, cl_index count);
cl_index gfcache_count_ones(cl_object x, cl_index start, cl_index end);

/* -- hashing.c, and the tables -- */

#define GOLDEN 0x9E3779B97F4A7C15u

ALWAYS_INLINE uint64_t
gfcache_mix(uint64_t word)
{
  const unsigned __int128 product = (unsigned __int128)(word ^ 0x5851F42D4C957F2Du) * GOLDEN;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Neighbouring integers, and objects that were made in a row, get neighbouring hashes. So a large table is read in order. */
ALWAYS_INLINE uint64_t
gfcache_hash_in_order(cl_object x)
{
  const uint64_t number = (uint64_t)x >> (ECL_FIXNUMP(x) || ECL_CHARACTERP(x) ? 2 : 4);
  return number + (number >> 5) + gfcache_mix(number >> 12);
}

uint64_t gfcache_hash_boxed(cl_object number);
uint64_t gfcache_hash_string(cl_object string);
uint64_t gfcache_hash_equal(cl_object x);
uint64_t gfcache_hash_equalp(cl_object x);

ALWAYS_INLINE uint64_t gfcache_hash_eql(cl_object x) { return gfcache_is_boxed(x) ? gfcache_hash_boxed(x) : gfcache_mix((uint64_t)x); }

/* Whether a TABLE that is not weak takes another key without an allocation. Its first entry is a header. */
ALWAYS_INLINE bool gfcache_has_room(cl_object table) { return table->hash.entries + 1 < table->hash.size; }

/* -- string-streams.c -- */

ALWAYS_INLINE bool gfcache_is_string_output(cl_object x) { return ECL_ANSI_STREAM_TYPE_P(x, ecl_smm_string_output) && !x->stream.closed; }

/* The next character of STREAM if that reads a string, which it then passes if it MOVES. Otherwise OBJNULL. The string may have shrunk. */
ALWAYS_INLINE cl_object
gfcache_next_of_string(cl_object stream, bool moves)
{
  cl_object string;
  cl_fixnum i;
  if (!ECL_ANSI_STREAM_TYPE_P(stream, ecl_smm_string_input) || stream->stream.closed
      || (i = STRING_INPUT_POSITION(stream)) >= STRING_INPUT_LIMIT(stream)
      || !ECL_STRINGP(STRING_INPUT_STRING(stream)) || (cl_index)i >= (string = STRING_INPUT_STRING(stream))->vector.dim)
    return OBJNULL;
  if (moves)
    STRING_INPUT_POSITION(stream) = i + 1;
  return ECL_CODE_CHAR(gfcache_character(string, i));
}

void gfcache_append_ascii(cl_object stream, const char *text, cl_index count);
void gfcache_read_run_of_string(cl_object stream, cl_object line);

/* -- Arguments -- */

/* OPEN_ARGUMENTS declares NAME, which reads what ARGS has left, and leaves that as it is. */
#ifdef __x86_64__
/* Each va_arg loads and stores its list's state. By the ABI, those that came in registers lie together, and so do the others. */
struct arguments { const cl_object *next, *end, *others; };

ALWAYS_INLINE struct arguments
gfcache_arguments_of(ecl_va_list args)
{
  const struct { unsigned used, floats_used; const cl_object *others, *saved; } __attribute__((may_alias)) *list = (void *)args[0].args;
  return ecl_unlikely(args[0].sp != NULL) ? (struct arguments){args[0].sp, NULL, NULL}
    : (struct arguments){list->saved + list->used / sizeof(cl_object), list->saved + 6, list->others};
}

ALWAYS_INLINE cl_object
gfcache_next_argument(struct arguments *self)
{
  if (self->next == self->end)
    self->next = self->others;
  return *self->next++;
}

# define OPEN_ARGUMENTS(name, args) struct arguments name = gfcache_arguments_of(args)
# define CLOSE_ARGUMENTS(name) ((void)0)
#else
struct arguments { ecl_va_list list; };

/* A function that has these two is never inlined. */
# define OPEN_ARGUMENTS(name, from) struct arguments name; ecl_va_copy(name.list, from)
# define CLOSE_ARGUMENTS(name) ecl_va_end(name.list)
# define gfcache_next_argument(self) ecl_va_arg((self)->list)
#endif

/* -- apply.c -- */

cl_object gfcache_call_on_many(cl_env_ptr env, cl_object function, cl_index n, const cl_object *x);
cl_object gfcache_call_name(cl_env_ptr env, cl_object name, cl_index n, const cl_object *x);

/* Calls a function object on the N arguments X. */
ALWAYS_INLINE cl_object
gfcache_call_on(cl_env_ptr env, cl_object function, cl_index n, const cl_object *x)
{
  return n > REGISTERS ? gfcache_call_on_many(env, function, n, x)
    : gfcache_call(env, function, n, n > 0 ? x[0] : 0, n > 1 ? x[1] : 0, n > 2 ? x[2] : 0, n > 3 ? x[3] : 0, n > 4 ? x[4] : 0);
}

void gfcache_init_annotations(void);
void gfcache_init_memos(void);
void gfcache_init_string_streams(void);

#pragma GCC visibility pop

#endif

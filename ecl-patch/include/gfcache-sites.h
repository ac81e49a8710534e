/* gfcache-sites.h - the contract between compiled files and the runtime
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It is installed, and each compiled file includes it, so it is frozen into files that outlive releases.
 *
 * Invariants:
 * - A format only adds to the one before. A runtime exports the name of each format that it can run.
 * - A hit makes every check again. Its loads are atomic, so no C compiler carries one out of a loop.
 * - Only the runtime writes a site. One that cannot lay tables out as they are read here leaves
 *   the sites on an empty table, and then each call goes to its functions.
 * - A site that misses does what the plain call would, with its errors.
 * - On x86-64 the commonest hits are also in assembly, on which a C compiler spends much less time.
 */

#ifndef GFCACHE_SITES_H
#define GFCACHE_SITES_H


#ifndef ECL_GFCACHE_FORMAT
# define ECL_GFCACHE_FORMAT 3
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The loader binds data before functions. So this name is what it reports of a file that is too new,
 * or for another ECL, also in runtimes that never heard of formats. */
#define _ECL_JOIN(a, b, c) a##b##c
#define _ECL_FORMAT_NAME(number, ecl) _ECL_JOIN(this_file_needs_a_newer_gfcache_with_format_, number, ecl)
#define _ECL_THIS_FORMAT _ECL_FORMAT_NAME(ECL_GFCACHE_FORMAT, ECL_GFCACHE_ECL_NAME)
extern ECL_API const int _ECL_THIS_FORMAT;

/* One for each thing that a file asks, however often it asks. A table has its mask in word 1, and its
 * entries from word 4. An entry is its keys and then its value, or 0. */
struct ecl_gfcache_site {
  const cl_index *const *table;
  union {
    cl_object unbound;          /* ECL_UNBOUND, which is one load from here */
    const cl_index *stamps;     /* for a method: those of built-in objects by type, or 0 where that does not tell */
    cl_index usual;             /* for a write: the value that the table is likely to have, always odd */
  } with;
  void *state;
};

/* A site's sort is its kind, plus these. */
#define ECL_SITE_SETF 16        /* its function's name is (SETF name) */
#define ECL_SITE_BY_NAME 32     /* it stands for a call of one of ECL's functions by name, which can be traced */
#define ECL_SITE_KEYS(bits) ((bits) << 8) /* which arguments the compiler takes for specialized */
#define ECL_SITE_ARGUMENTS(count) ((count) << 12)

enum ecl_gfcache_site_kind {
  ECL_SITE_METHOD, ECL_SITE_EQL_METHOD, ECL_SITE_READER, ECL_SITE_WRITER,
  ECL_SITE_SLOT_VALUE, ECL_SITE_SET_SLOT_VALUE, ECL_SITE_SLOT_BOUNDP, ECL_SITE_SLOT_EXISTS_P,
  ECL_SITE_TYPEP, ECL_SITE_OF_CLASS_P, ECL_SITE_FIND_CLASS, ECL_SITE_STRUCTURE_READER, ECL_SITE_STRUCTURE_P
};

/* Each load of a file begins with this. The file keeps the value in VV, since its static data is not scanned. */
extern ECL_API cl_object ecl_gfcache_open_sites(const int *format, cl_index count, struct ecl_gfcache_site *sites,
                                                const unsigned *sorts, const cl_object *names);

/* These skip the linker's stub, so the loader binds them early too. Being weak, they leave the report to the format. */
#if defined(__has_attribute) && !defined(ECL_GFCACHE_BUILD)
# if __has_attribute(__noplt__)
#  define _ECL_SITE_API extern ECL_API __attribute__((__weak__, __noplt__))
# endif
#endif
#ifndef _ECL_SITE_API
# define _ECL_SITE_API extern ECL_API
#endif

/* What a site does when it misses. The first three give the function to call, for its keys. */
_ECL_SITE_API cl_object ecl_gfcache_site_method1(struct ecl_gfcache_site *site, cl_object x);
_ECL_SITE_API cl_object ecl_gfcache_site_method2(struct ecl_gfcache_site *site, cl_object x, cl_object y);
_ECL_SITE_API cl_object ecl_gfcache_site_eql_method(struct ecl_gfcache_site *site, cl_object x);
_ECL_SITE_API cl_object ecl_gfcache_site_read(struct ecl_gfcache_site *site, cl_object x);
_ECL_SITE_API cl_object ecl_gfcache_site_write(struct ecl_gfcache_site *site, cl_object value, cl_object x);
_ECL_SITE_API cl_object ecl_gfcache_site_ask(struct ecl_gfcache_site *site, cl_object x);
_ECL_SITE_API cl_object ecl_gfcache_site_call(struct ecl_gfcache_site *site, cl_object x);
_ECL_SITE_API cl_object ecl_gfcache_site_set_structure(struct ecl_gfcache_site *site, cl_index index, cl_object x, cl_object value);

#define _ECL_SITE_INLINE static __inline__ __attribute__((__always_inline__, __unused__))
/* A plain load is never the first of a hit, so it stays behind one of these. */
#define _ECL_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define _ECL_TABLE(site) _ECL_LOAD(*_ECL_LOAD((site)->table))

/* The value comes first: once that is there, so is the key, which is never 0. */
_ECL_SITE_INLINE cl_index
_ecl_site_peek(const struct ecl_gfcache_site *site, cl_index key)
{
  const cl_index *table = _ECL_TABLE(site), *entry = table + 2 * (key & table[1]);
  const cl_index value = _ECL_LOAD(entry[5]);
  return ecl_likely(entry[4] == key) ? value : 0;
}

#if defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__)
# define _ECL_SITE_ASM
/* An instruction in both dialects, since users choose theirs: on two operands, with a number, and from memory. */
# define _ECL_OP(op, from, to) op " {" from ", " to "|" to ", " from "};"
# define _ECL_WITH(op, number, to) op " {$" number ", " to "|" to ", " number "};"
# define _ECL_FROM(op, offset, base, to) op " {" offset "(" base "), " to "|" to ", [" base " + " offset "]};"
# define _ECL_SUM(base, index, scale, to) "lea {(" base "," index "," scale "), " to "|" to ", [" base " + " index "*" scale "]};"
/* A failed check jumps to the end with the zero flag clear. */
# define _ECL_ASM_INSTANCE(x)                                                  \
  _ECL_WITH("test", "3", "%b[" #x "]") "jne 1f; {cmpb %[type], (%[" #x "])|cmp byte ptr [%[" #x "]], %[type]}; jne 1f;"
# define _ECL_ASM_TABLE _ECL_OP("mov", "%[table]", "%[entry]") _ECL_FROM("mov", "0", "%[entry]", "%[entry]")
# define _ECL_ASM_PEEK_KEY                                                     \
  _ECL_ASM_TABLE _ECL_FROM("mov", "8", "%[entry]", "%[found]") _ECL_OP("and", "%[key]", "%[found]") \
  _ECL_WITH("shl", "4", "%[found]") _ECL_OP("add", "%[found]", "%[entry]")     \
  _ECL_FROM("mov", "40", "%[entry]", "%[found]") _ECL_FROM("cmp", "32", "%[entry]", "%[key]")
# define _ECL_ASM_PEEK _ECL_FROM("mov", "%c[stamp]", "%[x]", "%[key]") _ECL_ASM_PEEK_KEY
# define _ECL_ASM_SLOTS(instruction) _ECL_FROM(instruction, "%c[field]", "%[x]", "%[slots]")
/* The flag is tested first, or it would be saved. */
# define _ECL_ASM_FOUND                                                        \
  (ecl_likely(hit) && __extension__ ({ __asm__ __volatile__("" : "+r"(found)); ecl_likely(found != 0); }))
# define _ECL_ASM_REGISTERS [key] "=&r"(key), [entry] "=&r"(entry), [found] "=&r"(found)
# define _ECL_ASM_OUTPUTS "=@ccz"(hit), _ECL_ASM_REGISTERS
# define _ECL_ASM_INPUTS                                                       \
  [x] "r"(x), [table] "m"(site->table), [type] "i"(t_instance),                \
  [stamp] "i"(offsetof(struct ecl_instance, stamp)), [field] "i"(offsetof(struct ecl_instance, slots))
#endif

/* -- Methods -- */

_ECL_SITE_INLINE cl_object
_ecl_site_method1(struct ecl_gfcache_site *site, cl_object x)
{
  cl_index found;
#ifdef _ECL_SITE_ASM
  cl_index key, entry;
  int hit;
  __asm__ __volatile__(_ECL_ASM_INSTANCE(x) _ECL_ASM_PEEK "1:" : _ECL_ASM_OUTPUTS : _ECL_ASM_INPUTS : "memory");
  if (_ECL_ASM_FOUND)
#else
  if (ecl_likely(ECL_INSTANCEP(x)) && ecl_likely((found = _ecl_site_peek(site, _ECL_LOAD(x->instance.stamp))) != 0))
#endif
    return (cl_object)found;
  return ecl_gfcache_site_method1(site, x);
}

/* For a function that has methods on built-in classes. NIL and keywords come after the types. */
_ECL_SITE_INLINE cl_object
_ecl_site_built_in_method(struct ecl_gfcache_site *site, cl_object x)
{
#ifdef _ECL_SITE_ASM
  cl_index key, entry, found;
  int hit;
  __asm__ __volatile__(_ECL_OP("mov", "%k[x]", "%k[key]") _ECL_WITH("and", "3", "%k[key]") "jne 2f;"
                       "{movzbl (%[x]), %k[key]|movzx %k[key], byte ptr [%[x]]};" _ECL_OP("cmp", "%[symbol]", "%k[key]") "jne 2f;"
                       _ECL_OP("mov", "%[keywords]", "%[entry]") _ECL_FROM("cmp", "%c[home]", "%[x]", "%[entry]")
                       _ECL_OP("mov", "%[end]+1", "%k[entry]") _ECL_OP("cmove", "%k[entry]", "%k[key]")
                       "2:" _ECL_OP("cmp", "%[nil]", "%[x]") _ECL_OP("mov", "%[end]", "%k[entry]") _ECL_OP("cmove", "%k[entry]", "%k[key]")
                       _ECL_OP("mov", "%[stamps]", "%[entry]") _ECL_SUM("%[entry]", "%[key]", "8", "%[entry]")
                       _ECL_FROM("lea", "%c[stamp]", "%[x]", "%[found]") _ECL_OP("cmp", "%[type]", "%k[key]")
                       _ECL_OP("cmove", "%[found]", "%[entry]") _ECL_FROM("mov", "0", "%[entry]", "%[key]") _ECL_ASM_PEEK_KEY
                       : _ECL_ASM_OUTPUTS
                       : _ECL_ASM_INPUTS, [stamps] "m"(site->with.stamps), [keywords] "m"(cl_core.keyword_package),
                         [symbol] "i"(t_symbol), [home] "i"(offsetof(struct ecl_symbol, hpack)), [nil] "i"(t_list), [end] "i"(t_end)
                       : "memory");
  return _ECL_ASM_FOUND ? (cl_object)found : ecl_gfcache_site_method1(site, x);
#else
  const cl_index *stamps = site->with.stamps;
  const cl_index stamp = ECL_IMMEDIATE(x) ? stamps[Null(x) ? (cl_fixnum)t_end : ECL_IMMEDIATE(x)]
    : x->d.t == t_instance ? _ECL_LOAD(x->instance.stamp)
    : stamps[x->d.t == t_symbol && x->symbol.hpack == cl_core.keyword_package ? t_end + 1 : x->d.t];
  const cl_index function = _ecl_site_peek(site, stamp);
  return ecl_likely(function != 0) ? (cl_object)function : ecl_gfcache_site_method1(site, x);
#endif
}

_ECL_SITE_INLINE cl_object
_ecl_site_method2(struct ecl_gfcache_site *site, cl_object x, cl_object y)
{
#ifdef _ECL_SITE_ASM
  cl_index key, second, entry, found;
  int hit;
  __asm__ __volatile__(_ECL_ASM_INSTANCE(x) _ECL_ASM_INSTANCE(y)
                       _ECL_FROM("mov", "%c[stamp]", "%[x]", "%[key]") _ECL_FROM("mov", "%c[stamp]", "%[y]", "%[second]")
                       _ECL_OP("mov", "%[key]", "%[found]") _ECL_WITH("rol", "23", "%[found]") _ECL_OP("xor", "%[second]", "%[found]")
                       _ECL_WITH("movabs", "0x9E3779B97F4A7C15", "%[entry]") _ECL_OP("imul", "%[entry]", "%[found]")
                       _ECL_WITH("shr", "40", "%[found]") _ECL_ASM_TABLE _ECL_FROM("and", "8", "%[entry]", "%[found]")
                       _ECL_SUM("%[found]", "%[found]", "2", "%[found]") _ECL_SUM("%[entry]", "%[found]", "8", "%[entry]")
                       _ECL_FROM("mov", "48", "%[entry]", "%[found]") _ECL_FROM("cmp", "32", "%[entry]", "%[key]")
                       "jne 1f;" _ECL_FROM("cmp", "40", "%[entry]", "%[second]") "1:"
                       : _ECL_ASM_OUTPUTS, [second] "=&r"(second) : _ECL_ASM_INPUTS, [y] "r"(y) : "memory");
  if (_ECL_ASM_FOUND)
    return (cl_object)found;
#else
  if (ecl_likely(ECL_INSTANCEP(x)) && ecl_likely(ECL_INSTANCEP(y))) {
    const cl_index first = _ECL_LOAD(x->instance.stamp), second = _ECL_LOAD(y->instance.stamp);
    const cl_index hash = (((first << 23 | first >> 41) ^ second) * 0x9E3779B97F4A7C15u) >> 40;
    const cl_index *table = _ECL_TABLE(site), *entry = table + 3 * (hash & table[1]);
    const cl_index function = _ECL_LOAD(entry[6]);
    if (ecl_likely(entry[4] == first) && ecl_likely(entry[5] == second) && ecl_likely(function != 0))
      return (cl_object)function;
  }
#endif
  return ecl_gfcache_site_method2(site, x, y);
}

/* Calls the function that FIND gives for the keys _ecl_x and _ecl_y. As an entry point does, it checks
 * the stack and makes no tail call, so that a runaway method signals at every safety. */
#define _ECL_SITE_CALL(x, y, find, ...) __extension__ ({                       \
    const cl_object _ecl_x = (x), _ecl_y __attribute__((__unused__)) = (y);    \
    cl_object _ecl_value;                                                      \
    char _ecl_here;                                                            \
    ecl_cs_check(cl_env_copy, _ecl_here);                                      \
    _ecl_value = find;                                                         \
    _ecl_value = (cl_env_copy->function = _ecl_value)->cfun.entry(__VA_ARGS__); \
    __asm__ __volatile__("" : "+r"(_ecl_value));                               \
    _ecl_value; })

/* -- Slots -- */

/* From here on, COUNT is where a hit stores its number of values, or null if the caller does not ask. */
_ECL_SITE_INLINE cl_object
_ecl_only(cl_index *count, cl_object value)
{
  if (count)
    *count = 1;
  return value;
}

/* Finds the PLACE of the slot in X, among its SLOTS. An odd value is twice the index, plus 1. Whoever
 * sees the same slots on both sides of a stamp has that stamp's slots. */
_ECL_SITE_INLINE int
_ecl_site_slot(const struct ecl_gfcache_site *site, cl_object x, cl_object **slots, cl_object **place)
{
  cl_index found;
#ifdef _ECL_SITE_ASM
  cl_index key, entry;
  int hit;
  __asm__ __volatile__(_ECL_ASM_INSTANCE(x) _ECL_ASM_SLOTS("mov") _ECL_ASM_PEEK
                       "jne 1f;" _ECL_WITH("sub", "1", "%[found]") _ECL_WITH("test", "1", "%b[found]") "jne 1f;"
                       _ECL_ASM_SLOTS("cmp") "1:"
                       : _ECL_ASM_OUTPUTS, [slots] "=&r"(*slots) : _ECL_ASM_INPUTS : "memory");
  if (ecl_unlikely(!hit))
    return 0;
#else
  if (ecl_unlikely(!ECL_INSTANCEP(x)))
    return 0;
  *slots = _ECL_LOAD(x->instance.slots);
  found = _ecl_site_peek(site, _ECL_LOAD(x->instance.stamp)) - 1;
  if (ecl_unlikely(found & 1) || ecl_unlikely(x->instance.slots != *slots))
    return 0;
#endif
  *place = (cl_object *)(void *)((char *)*slots + found * (sizeof(cl_object) / 2));
  return 1;
}

_ECL_SITE_INLINE cl_object
_ecl_site_read(cl_index *count, struct ecl_gfcache_site *site, cl_object x)
{
  cl_object *slots, value;
#ifdef _ECL_SITE_ASM
  /* A failed check leaves the value unbound, so the C compiler sees one branch. */
  cl_index key, entry, found;
  int hit;
  __asm__ __volatile__(_ECL_OP("mov", "%[unbound]", "%[value]") _ECL_ASM_INSTANCE(x) _ECL_ASM_SLOTS("mov") _ECL_ASM_PEEK
                       "jne 1f;" _ECL_WITH("test", "1", "%b[found]") "je 1f;" _ECL_ASM_SLOTS("cmp") "jne 1f;"
                       "mov {-4(%[slots],%[found],4), %[value]|%[value], [%[slots] + %[found]*4 - 4]};"
                       "1:" _ECL_OP("cmp", "%[unbound]", "%[value]")
                       : "=@ccnz"(hit), _ECL_ASM_REGISTERS, [slots] "=&r"(slots), [value] "=&r"(value)
                       : _ECL_ASM_INPUTS, [unbound] "m"(site->with.unbound) : "memory");
  if (ecl_likely(hit))
#else
  cl_object *place;
  if (ecl_likely(_ecl_site_slot(site, x, &slots, &place)) && ecl_likely((value = *place) != site->with.unbound))
#endif
    return _ecl_only(count, value);
  return ecl_gfcache_site_read(site, x);
}

/* The slots that an instance has left may be made unbound. */
_ECL_SITE_INLINE cl_object
_ecl_site_boundp(cl_index *count, struct ecl_gfcache_site *site, cl_object x)
{
  cl_object *slots, *place;
  if (ecl_likely(_ecl_site_slot(site, x, &slots, &place))) {
    const cl_object value = _ECL_LOAD(*place);
    if (ecl_likely(x->instance.slots == slots))
      return _ecl_only(count, value != site->with.unbound ? ECL_T : ECL_NIL);
  }
  return ecl_gfcache_site_read(site, x);
}

/* A write that finds other slots afterwards is made again. */
_ECL_SITE_INLINE cl_object
_ecl_site_write(cl_index *count, struct ecl_gfcache_site *site, cl_object value, cl_object x)
{
#ifdef _ECL_SITE_ASM
  /* Later loads may wait for a store's address. So that is the usual one, and the table only confirms it. */
  cl_index key, entry, found, slots;
  int hit;
  __asm__ __volatile__(_ECL_ASM_INSTANCE(x) _ECL_ASM_SLOTS("mov") _ECL_ASM_PEEK
                       "jne 1f;" _ECL_OP("mov", "%[usual]", "%[key]") _ECL_OP("cmp", "%[key]", "%[found]") "jne 1f;" _ECL_ASM_SLOTS("cmp")
                       "jne 1f; mov {%[value], -4(%[slots],%[key],4)|[%[slots] + %[key]*4 - 4], %[value]};" _ECL_ASM_SLOTS("cmp") "1:"
                       : _ECL_ASM_OUTPUTS, [slots] "=&r"(slots)
                       : _ECL_ASM_INPUTS, [usual] "m"(site->with.usual), [value] "r"(value) : "memory");
  if (ecl_likely(hit))
    return _ecl_only(count, value);
#else
  cl_object *slots, *place;
  if (ecl_likely(_ecl_site_slot(site, x, &slots, &place))) {
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (ecl_likely(x->instance.slots == slots))
      return _ecl_only(count, value);
  }
#endif
  return ecl_gfcache_site_write(site, value, x);
}

/* -- Classes -- */

/* The key of all that is no instance, and that of a question which has no object. */
#define ECL_SITE_OTHER_KEY 1
#define ECL_SITE_ONLY_KEY 2

/* The values are T and NIL. */
_ECL_SITE_INLINE cl_object
_ecl_site_test(cl_index *count, struct ecl_gfcache_site *site, cl_object x)
{
  const cl_index truth = _ecl_site_peek(site, ecl_likely(ECL_INSTANCEP(x)) ? _ECL_LOAD(x->instance.stamp) : ECL_SITE_OTHER_KEY);
  return ecl_likely(truth != 0) ? _ecl_only(count, (cl_object)truth) : ecl_gfcache_site_ask(site, x);
}

/* Its table has one key, in the first entry. */
_ECL_SITE_INLINE cl_object
_ecl_site_find_class(cl_index *count, struct ecl_gfcache_site *site, cl_object errorp)
{
  const cl_index found = _ECL_LOAD(_ECL_TABLE(site)[5]);
  return ecl_likely(found != 0) ? _ecl_only(count, (cl_object)found) : ecl_gfcache_site_ask(site, errorp);
}

_ECL_SITE_INLINE cl_object
_ecl_class_of(cl_index *count, cl_object x)
{
  return ecl_likely(ECL_INSTANCEP(x)) ? _ecl_only(count, _ECL_LOAD(ECL_CLASS_OF(x))) : cl_class_of(x);
}

/* MAKE-INSTANCE, on COUNT ARGUMENTS. FOUND is the class that the first one names, or else NIL. */
_ECL_SITE_API cl_object ecl_gfcache_make_instance(cl_object found, cl_index count, const cl_object *arguments);

/* The arguments come first, since they may define the class. */
#define _ECL_SITE_MAKE(find, ...) __extension__ ({                             \
    const cl_object _ecl_arguments[] = {__VA_ARGS__};                          \
    ecl_gfcache_make_instance(find, sizeof _ecl_arguments / sizeof *_ecl_arguments, _ecl_arguments); })

/* For a call whose class name and keywords are constants. Only the runtime reads it. */
struct ecl_gfcache_construction { const void *plan; cl_index epoch; };

_ECL_SITE_API cl_object ecl_gfcache_construct(cl_object found, cl_index count, const cl_object *arguments,
                                              struct ecl_gfcache_construction *site);

#define _ECL_SITE_CONSTRUCT(find, ...) __extension__ ({                        \
    static struct ecl_gfcache_construction _ecl_construction;                  \
    const cl_object _ecl_arguments[] = {__VA_ARGS__};                          \
    ecl_gfcache_construct(find, sizeof _ecl_arguments / sizeof *_ecl_arguments, _ecl_arguments, &_ecl_construction); })

/* -- Structures -- */

/* Whether the table has the value WANTED for X. No structure gets other slots, so nothing is checked again afterwards. */
_ECL_SITE_INLINE int
_ecl_site_gives(const struct ecl_gfcache_site *site, cl_object x, cl_index wanted)
{
#ifdef _ECL_SITE_ASM
  cl_index key, entry, found;
  int hit;
  __asm__ __volatile__(_ECL_ASM_INSTANCE(x) _ECL_FROM("mov", "%c[stamp]", "%[x]", "%[key]") _ECL_ASM_TABLE
                       _ECL_FROM("mov", "8", "%[entry]", "%[found]") _ECL_OP("and", "%[key]", "%[found]") _ECL_OP("add", "%[found]", "%[found]")
                       "cmp {%[key], 32(%[entry],%[found],8)|[%[entry] + %[found]*8 + 32], %[key]}; jne 1f;"
                       "{cmpq %[wanted], 40(%[entry],%[found],8)|cmp qword ptr [%[entry] + %[found]*8 + 40], %[wanted]}; 1:"
                       : _ECL_ASM_OUTPUTS : _ECL_ASM_INPUTS, [wanted] "re"(wanted));
  return ecl_likely(hit);
#else
  return ecl_likely(ECL_INSTANCEP(x)) && ecl_likely(_ecl_site_peek(site, _ECL_LOAD(x->instance.stamp)) == wanted);
#endif
}

/* The reader is likely to read the slot at INDEX. */
_ECL_SITE_INLINE cl_object
_ecl_site_read_structure(cl_index *count, struct ecl_gfcache_site *site, cl_index index, cl_object x)
{
  return _ecl_site_gives(site, x, 2 * index + 1) ? _ecl_only(count, __atomic_load_n(&x->instance.slots[index], __ATOMIC_RELAXED))
    : ecl_gfcache_site_call(site, x);
}

/* SITE asks whether X is of the structure's class. */
_ECL_SITE_INLINE cl_object
_ecl_site_set_structure(cl_index *count, struct ecl_gfcache_site *site, cl_index index, cl_object x, cl_object value)
{
  if (!_ecl_site_gives(site, x, (cl_index)ECL_T))
    return ecl_gfcache_site_set_structure(site, index, x, value);
  __atomic_store_n(&x->instance.slots[index], value, __ATOMIC_RELEASE);
  return _ecl_only(count, value);
}

/* -- Other calls -- */

/* What a call of the function SYMBOL runs. If there is none, that signals. */
_ECL_SITE_INLINE cl_object
_ecl_callee(cl_object symbol)
{
  const cl_object function = _ECL_LOAD(ECL_SYM_FUN(symbol));
#ifndef ECL_FBOUNDP
  if (ecl_unlikely(function == OBJNULL || Null(function) || (symbol->symbol.stype & (ecl_stp_macro | ecl_stp_special_form))))
    return ecl_fdefinition(symbol);
#endif
  return function;
}

/* Calls CALLEE, which is likely to have just COUNT parameters. The rest are in parentheses: the TYPES of those, the
 * ARGUMENTS, and these after their COUNT. */
#define _ECL_FIXED_CALL(callee, count, types, arguments, counted) __extension__ ({                            \
    const cl_object _ecl_f = cl_env_copy->function = (callee);                                                \
    ecl_likely(_ecl_f->d.t == t_cfunfixed) && ecl_likely(_ecl_f->cfunfixed.narg == (count))                   \
      ? ((cl_object (*)types)(void (*)(void))_ecl_f->cfunfixed.entry_fixed) arguments : _ecl_f->cfun.entry counted; })

/* The function NAME runs too seldom to be worth optimizing. Clang would refuse to inline into it. */
#ifdef __clang__
# define _ECL_COLD(name)
#else
# define _ECL_COLD(name) __typeof__(name) name __attribute__((__optimize__("O0")));
#endif

/* Such a function's ecl_process_env, in the least code. */
#ifdef ECL_THREADS
# define _ECL_COLD_ENV ecl_gfcache_find_env(&_ecl_gfcache_offset)
#else
# define _ECL_COLD_ENV ecl_process_env()
#endif

#ifdef __cplusplus
}
#endif

#endif

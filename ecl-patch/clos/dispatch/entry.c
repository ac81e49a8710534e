/* entry.c - the entry points of generic functions: what a hit runs
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each one probes, and calls what it finds. All else goes to gfcache_dispatch or
 * gfcache_dispatch_registers, which are right for any function, so a caller may
 * still be in an entry point that has just been replaced.
 */

#include "clos/dispatch/dispatch.h"

cl_objectfn gfcache_accessor_entries[2];

#define WORD(x) ((gfc_word)(x))
#define STAMP(x) gfcache_stamp_of(x)

/* Forbids a tail call, so that a runaway method fills the stack and does not loop for ever. */
ALWAYS_INLINE cl_object
keeping_frame(cl_object value)
{
  __asm__ volatile("" : "+r"(value));
  return value;
}

static cl_object
probe(cl_object gf, const cl_object *objects, const gfc_word *stamps, cl_index count)
{
  return (cl_object)gfc_dispatch(GF_CACHE(gf), (const gfc_word *)objects, stamps, count);
}

/* What the cache of GF has for N arguments, or null. It signals if the stack is full. */
ALWAYS_INLINE cl_object
look_up(cl_env_ptr env, cl_object gf, const cl_object *arguments, cl_index n)
{
  cl_index count = 0;
  cl_object function = OBJNULL;
  DOLIST(tail, FIELD(gf, GF_SPEC_LIST))
    count++;
  if (ecl_likely(count <= n)) {
    gfc_word stamps[count + 1];
    for (cl_index i = 0; i < count; i++)
      stamps[i] = gfcache_stamp_of(arguments[i]);
    if (count > 0)
      function = (cl_object)gfc_peek_dispatch(GF_CACHE(gf), count, 1, stamps[0], 0);
    if (function == OBJNULL)
      function = probe(gf, arguments, stamps, count);
    if (ecl_unlikely(function == OBJNULL)) {
      /* Dispatch leaves an obsolete instance alone, and goes by its class. */
      for (cl_index i = 0; i < count; i++)
        if (ECL_INSTANCEP(arguments[i])) {
          const cl_object class = ECL_CLASS_OF(arguments[i]);
          stamps[i] = LOAD(class->instance.class_stamp);
          /* A miss is likely, and spends most of its time waiting for the class. */
          __builtin_prefetch(&FIELD(class, CLASS_INFO));
          __builtin_prefetch(&FIELD(class, CLASS_CPL));
        }
      function = probe(gf, arguments, stamps, count);
    }
  }
  if (ecl_unlikely(gfcache_stack_is_full(env)))
    ecl_cs_overflow();
  return function;
}

/* The standard discriminating function. */
cl_object
gfcache_dispatch(cl_env_ptr env, cl_object gf, cl_object frame)
{
  cl_object function = look_up(env, gf, ECL_STACK_FRAME_PTR(frame), frame->frame.size);
  return keeping_frame(function ? gfcache_apply(env, function, frame) : gfcache_miss(env, gf, frame));
}

static __attribute__((noinline)) cl_object
dispatch_on_copy(cl_object frame, cl_object gf)
{
  struct ecl_stack_frame storage;
  cl_object copy = (cl_object)&storage, value;
  gfcache_copy_frame(copy, frame, 0, 0);
  value = _ecl_standard_dispatch(copy, gf);
  ecl_stack_frame_close(copy);
  return value;
}

/* APPLY and bytecodes come here. */
cl_object
_ecl_standard_dispatch(cl_object frame, cl_object gf)
{
  if (gfcache_lies_in_values(frame))
    return dispatch_on_copy(frame, gf);
  const cl_env_ptr env = frame->frame.env;
  cl_object function = LOAD((LOAD(FLAGS(gf)) & HAS_STATE ? GF_STATE(gf) : gfcache_state(gf))->function);
  cl_objectfn entry = LOAD(gf->instance.entry);
  cl_index n = frame->frame.size;
  if (!Null(function)) {
    ecl_cs_check(env, n);
    return keeping_frame(gfcache_apply(env, function, frame));
  }
  return gfcache_dispatch_by(env, gf, entry, frame);
}

cl_object
gfcache_general_entry(PARAMETERS, ...)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object gf = env->function, value;
  OPEN_FRAME(env, frame);
  value = gfcache_dispatch(env, gf, frame);
  ecl_stack_frame_close(frame);
  return value;
}

/* Not inlined: its arrays would stay on the stack while the method runs. */
static __attribute__((noinline)) cl_object
look_up_for_dispatch(cl_object gf, PARAMETERS)
{
  return look_up(THIS_ENV, gf, (cl_object[]){a, b, c, d, e}, n);
}

/* gfcache_dispatch for at most REGISTERS arguments. What an entry point falls back on is not
 * variadic: that would save all registers on the stack, and recursion would go less deep than on stock. */
__attribute__((noinline)) cl_object
gfcache_dispatch_registers(PARAMETERS)
{
  const cl_env_ptr env = THIS_ENV;
  const cl_object gf = env->function, function = look_up_for_dispatch(gf, ARGUMENTS);
  struct ecl_stack_frame storage;
  cl_object frame, value;
  if (function)
    return keeping_frame(gfcache_call(env, function, ARGUMENTS));
  frame = ecl_stack_frame_open(env, (cl_object)&storage, n);
  for (cl_narg i = 0; i < n; i++)
    ECL_STACK_FRAME_SET(frame, i, i == 0 ? a : i == 1 ? b : i == 2 ? c : i == 3 ? d : e);
  value = gfcache_miss(env, gf, frame);
  ecl_stack_frame_close(frame);
  return value;
}

/* -- Methods -- */

ALWAYS_INLINE cl_object
probe_registers(cl_object gf, int count, cl_object a, cl_object b, cl_object c, cl_object d, cl_object e)
{
  if (count == 1)
    return (cl_object)gfc_dispatch1(GF_CACHE(gf), WORD(a), STAMP(a));
  if (count == 2)
    return (cl_object)gfc_dispatch2(GF_CACHE(gf), WORD(a), WORD(b), STAMP(a), STAMP(b));
  if (count == 3)
    return (cl_object)gfc_dispatch3(GF_CACHE(gf), WORD(a), WORD(b), WORD(c), STAMP(a), STAMP(b), STAMP(c));
  return probe(gf, (cl_object[]){a, b, c, d, e},
               (gfc_word[]){STAMP(a), STAMP(b), STAMP(c), STAMP(d), count > 4 ? STAMP(e) : 0}, count);
}

/* Bit 0 of SPECIALIZED stands for A, and bit 1 for B. */
ALWAYS_INLINE cl_object
peek(cl_object gf, int count, int specialized, cl_object a, cl_object b)
{
  return (cl_object)gfc_peek_dispatch(GF_CACHE(gf), count, specialized, STAMP(specialized & 1 ? a : b),
                                      specialized == 3 ? STAMP(b) : 0);
}

/* An entry point for COUNT required arguments and no others. FIND gives the function or null. */
#define FIXED_ENTRY(name, this_env, count, find, otherwise, ...)               \
  static __attribute__((noinline)) cl_object                                   \
  name(PARAMETERS)                                                             \
  {                                                                            \
    const cl_env_ptr env = this_env;                                           \
    cl_object gf = env->function, function;                                    \
    if (ecl_unlikely(n != count))                                              \
      FEwrong_num_arguments(gf);                                               \
    b = count > 1 ? b : 0, c = count > 2 ? c : 0;                              \
    d = count > 3 ? d : 0, e = count > 4 ? e : 0;                              \
    if (ecl_unlikely((function = find) == OBJNULL || gfcache_stack_is_full(env))) \
      return otherwise(count, a, b, c, d, e);                                  \
    env->function = function;                                                  \
    return keeping_frame(function->cfun.entry(count, __VA_ARGS__));            \
  }

/* Likewise, where more arguments may follow. */
#define VARIADIC_ENTRY(name, this_env, count, find, otherwise)                 \
  static __attribute__((noinline)) cl_object                                   \
  name(PARAMETERS, ...)                                                        \
  {                                                                            \
    const cl_env_ptr env = this_env;                                           \
    cl_object gf = env->function, function, value;                             \
    if (ecl_likely(n >= count && n <= REGISTERS)) {                            \
      if (ecl_unlikely((function = find) == OBJNULL || gfcache_stack_is_full(env))) \
        return otherwise(ARGUMENTS);                                           \
      return keeping_frame(gfcache_call(env, function, ARGUMENTS));            \
    }                                                                          \
    OPEN_FRAME(env, frame);                                                    \
    value = gfcache_dispatch(env, gf, frame);                                  \
    ecl_stack_frame_close(frame);                                              \
    return value;                                                              \
  }

/* What a variadic entry point does when its peek finds nothing. */
#define PROBING_DISPATCH(name, count)                                          \
  static __attribute__((noinline)) cl_object                                   \
  name(PARAMETERS)                                                             \
  {                                                                            \
    const cl_env_ptr env = THIS_ENV;                                           \
    cl_object function = probe_registers(env->function, count, a, b, c, d, e); \
    if (ecl_unlikely(function == OBJNULL || gfcache_stack_is_full(env)))       \
      return gfcache_dispatch_registers(ARGUMENTS);                            \
    return keeping_frame(gfcache_call(env, function, ARGUMENTS));              \
  }

/* The entry points that suit any spec list, and those that first peek, for one spec list. */
#define PROBING_ENTRIES(count, ...)                                            \
  FIXED_ENTRY(fixed_entry##count, THIS_ENV, count, probe_registers(gf, count, a, b, c, d, e), \
              gfcache_dispatch_registers, __VA_ARGS__)                         \
  VARIADIC_ENTRY(variadic_entry##count, THIS_ENV, count, probe_registers(gf, count, a, b, c, d, e), \
                 gfcache_dispatch_registers)                                   \
  PROBING_DISPATCH(probing_dispatch##count, count)
#define PEEKING_ENTRIES(count, bits, ...)                                      \
  FIXED_ENTRY(fixed_entry##count##_##bits, QUICK_ENV, count, peek(gf, count, bits, a, b), fixed_entry##count, __VA_ARGS__) \
  VARIADIC_ENTRY(variadic_entry##count##_##bits, QUICK_ENV, count, peek(gf, count, bits, a, b), probing_dispatch##count)
#define ALL_ENTRIES(count, ...)                                                \
  PROBING_ENTRIES(count, __VA_ARGS__) PEEKING_ENTRIES(count, 1, __VA_ARGS__)   \
  PEEKING_ENTRIES(count, 2, __VA_ARGS__) PEEKING_ENTRIES(count, 3, __VA_ARGS__)

PROBING_ENTRIES(1, a)
PEEKING_ENTRIES(1, 1, a)
ALL_ENTRIES(2, a, b)
ALL_ENTRIES(3, a, b, c)
ALL_ENTRIES(4, a, b, c, d)
ALL_ENTRIES(5, a, b, c, d, e)

/* -- The others, and the choice -- */

cl_object
gfcache_user_entry(PARAMETERS, ...)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object gf = env->function, value;
  if (LOAD(FLAGS(gf)) & HAS_STATE) {
    cl_object function = LOAD(GF_STATE(gf)->function);
    if (n <= REGISTERS && !Null(function) && !gfcache_stack_is_full(env))
      return keeping_frame(gfcache_call(env, function, ARGUMENTS));
  }
  OPEN_FRAME(env, frame);
  value = _ecl_standard_dispatch(frame, gf);
  ecl_stack_frame_close(frame);
  return value;
}

#pragma GCC diagnostic ignored "-Wattribute-alias"
/* Stock exports its accessors' entry points. This one suits any function. */
cl_object ecl_slot_reader_dispatch(cl_narg n, ...) __attribute__((alias("gfcache_user_entry")));
cl_object ecl_slot_writer_dispatch(cl_narg n, ...) __attribute__((alias("gfcache_user_entry")));

#define BOTH(name) {AS_ENTRY(fixed_entry##name), AS_ENTRY(variadic_entry##name)}
#define ROW(count) {BOTH(count), BOTH(count##_1), BOTH(count##_2), BOTH(count##_3)}

/* By the number of required arguments, the bits to peek by, and whether more may follow. */
static const cl_objectfn method_entries[REGISTERS][4][2] = {
  {BOTH(1), BOTH(1_1)}, ROW(2), ROW(3), ROW(4), ROW(5)
};

/* The entry point that fits GF when its cache holds effective methods. */
cl_objectfn
gfcache_method_entry(cl_object gf)
{
  cl_object lambda_list = FIELD(gf, GF_LAMBDA_LIST);
  cl_index count = 0, bits = 0;
  bool peekable = HAS_QUICK_ENV;
  DOLIST(tail, FIELD(gf, GF_SPEC_LIST)) {
    cl_object column = ECL_CONS_CAR(tail);
    if (!Null(ECL_CONS_CDR(column)) || (count > 1 && !Null(ECL_CONS_CAR(column))))
      peekable = false;
    else if (!Null(ECL_CONS_CAR(column)))
      bits |= 1 << count;
    count++;
  }
  if (count < 1 || count > REGISTERS || !ECL_LISTP(lambda_list))
    return AS_ENTRY(gfcache_general_entry);
  return method_entries[count - 1][peekable ? bits : 0][(cl_index)ecl_length(lambda_list) != count];
}

/* Under the lock. While X is marked, its entry point must suit the snapshot as well. */
void
gfcache_install_entry(cl_object x, const struct gf_state *state)
{
  STORE(x->instance.entry, state->entry == FEnot_funcallable_vararg ? state->entry
        : !Null(state->function) ? AS_ENTRY(gfcache_user_entry)
        : state->marks ? AS_ENTRY(gfcache_general_entry) : state->entry);
}

const char *
gfcache_entry_name(cl_object gf)
{
  cl_objectfn entry = LOAD(gfcache_state(gf)->entry);
  for (int i = 0; i < REGISTERS * 4; i++)
    for (int variadic = 0; variadic < 2; variadic++)
      if (entry == method_entries[i / 4][i % 4][variadic])
        return variadic ? "VARIADIC" : "FIXED";
  return entry == gfcache_accessor_entries[0] ? "READER"
    : entry == gfcache_accessor_entries[1] ? "WRITER"
    : entry == AS_ENTRY(gfcache_general_entry) ? "GENERAL" : "CUSTOM";
}

/* entry.c - the entry points of generic functions: what a hit runs
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each one probes, and calls what it finds. All else goes to gfcache_dispatch,
 * which is right for any function, so a caller may still be in an entry point
 * that has just been replaced.
 */

#include "glue.h"

#define CACHE(gf) (GF_STATE(gf)->site.cache)
#define WORD(x) ((gfc_word)(x))
#define PROBE1 gfc_dispatch1(CACHE(gf), WORD(a), gfcache_stamp_of(a))
#define PROBE2 gfc_dispatch2(CACHE(gf), WORD(a), WORD(b), gfcache_stamp_of(a), gfcache_stamp_of(b))
#define PROBE3 gfc_dispatch3(CACHE(gf), WORD(a), WORD(b), WORD(c), \
                             gfcache_stamp_of(a), gfcache_stamp_of(b), gfcache_stamp_of(c))

ALWAYS_INLINE bool
stack_is_full(cl_env_ptr env)
{
  char here;
#ifdef ECL_DOWN_STACK
  return &here <= env->c_stack.limit;
#else
  return &here >= env->c_stack.limit;
#endif
}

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
  return (cl_object)gfc_dispatch(CACHE(gf), (const gfc_word *)objects, stamps, count);
}

/* The standard discriminating function. */
cl_object
gfcache_dispatch(cl_env_ptr env, cl_object gf, cl_object frame)
{
  const cl_object *arguments = ECL_STACK_FRAME_PTR(frame);
  cl_index count = 0;
  cl_object function = OBJNULL;
  DOLIST(tail, FIELD(gf, GF_SPEC_LIST))
    count++;
  if (ecl_likely(count <= frame->frame.size)) {
    gfc_word stamps[count + 1];
    for (cl_index i = 0; i < count; i++)
      stamps[i] = gfcache_stamp_of(arguments[i]);
    function = probe(gf, arguments, stamps, count);
    if (ecl_unlikely(function == OBJNULL)) {
      /* Dispatch leaves an obsolete instance alone, and goes by its class. */
      for (cl_index i = 0; i < count; i++)
        if (ECL_INSTANCEP(arguments[i]))
          stamps[i] = LOAD(ECL_CLASS_OF(arguments[i])->instance.class_stamp);
      function = probe(gf, arguments, stamps, count);
    }
  }
  if (ecl_unlikely(stack_is_full(env)))
    ecl_cs_overflow();
  return keeping_frame(function ? gfcache_apply(env, function, frame) : gfcache_miss(env, gf, frame));
}

/* APPLY and bytecodes come here. */
cl_object
_ecl_standard_dispatch(cl_object frame, cl_object gf)
{
  const cl_env_ptr env = frame->frame.env;
  cl_object function = LOAD((FLAGS(gf) & HAS_STATE ? GF_STATE(gf) : gfcache_state(gf))->function);
  cl_objectfn entry = LOAD(gf->instance.entry);
  cl_index n = frame->frame.size;
  if (!Null(function)) {
    ecl_cs_check(env, n);
    return keeping_frame(gfcache_apply(env, function, frame));
  }
  if ((n == 1 && entry == AS_ENTRY(gfcache_reader_entry)) || (n == 2 && entry == AS_ENTRY(gfcache_writer_entry))) {
    env->function = gf;
    return entry(n, ECL_STACK_FRAME_REF(frame, 0), ECL_STACK_FRAME_REF(frame, n - 1));
  }
  return gfcache_dispatch(env, gf, frame);
}

static cl_object
general_entry(PARAMETERS, ...)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object gf = env->function, value;
  OPEN_FRAME(env, frame);
  value = gfcache_dispatch(env, gf, frame);
  ecl_stack_frame_close(frame);
  return value;
}

/* Where an entry point for a fixed number of arguments goes when it cannot finish. */
static __attribute__((noinline)) cl_object
fall_back(cl_object gf, cl_narg n, cl_narg expected, cl_object a, cl_object b, cl_object c)
{
  if (n != expected)
    FEwrong_num_arguments(gf);
  THIS_ENV->function = gf;
  return general_entry(n, a, b, c, 0, 0);
}

#define FIXED_ENTRY(count, ...)                                                \
  static cl_object                                                             \
  fixed_entry##count(cl_narg n, cl_object a, cl_object b, cl_object c)         \
  {                                                                            \
    const cl_env_ptr env = THIS_ENV;                                           \
    cl_object gf = env->function, function;                                    \
    if (count < 2) b = 0;                                                      \
    if (count < 3) c = 0;                                                      \
    if (ecl_unlikely(n != count))                                              \
      return fall_back(gf, n, count, a, b, c);                                 \
    function = (cl_object)PROBE##count;                                        \
    if (ecl_unlikely(function == OBJNULL || stack_is_full(env)))               \
      return fall_back(gf, count, count, a, b, c);                             \
    env->function = function;                                                  \
    if (function->d.t == t_cfunfixed && function->cfunfixed.narg == count)     \
      return keeping_frame(function->cfunfixed.entry_fixed(__VA_ARGS__));      \
    return keeping_frame(function->cfun.entry(count, __VA_ARGS__));            \
  }

FIXED_ENTRY(1, a)
FIXED_ENTRY(2, a, b)
FIXED_ENTRY(3, a, b, c)

#define VARIADIC_ENTRY(count)                                                  \
  static cl_object                                                             \
  variadic_entry##count(PARAMETERS, ...)                                       \
  {                                                                            \
    const cl_env_ptr env = THIS_ENV;                                           \
    cl_object gf = env->function, function, value;                             \
    if (ecl_likely(n >= count && n <= REGISTERS && !stack_is_full(env))        \
        && ecl_likely((function = (cl_object)PROBE##count) != OBJNULL))        \
      return keeping_frame(gfcache_call(env, function, ARGUMENTS));            \
    OPEN_FRAME(env, frame);                                                    \
    value = gfcache_dispatch(env, gf, frame);                                  \
    ecl_stack_frame_close(frame);                                              \
    return value;                                                              \
  }

VARIADIC_ENTRY(1)
VARIADIC_ENTRY(2)
VARIADIC_ENTRY(3)

/* The address of the slot that GF accesses in X, or null. See flux.c for the order of the loads. */
ALWAYS_INLINE cl_object *
slot_address(cl_object gf, cl_object x)
{
  cl_object *slots;
  cl_index stamp;
  if (ecl_unlikely(!ECL_INSTANCEP(x)))
    return NULL;
  slots = LOAD(x->instance.slots);
  stamp = LOAD(x->instance.stamp);
  if (ecl_unlikely(LOAD(x->instance.slots) != slots))
    return NULL;
  return (cl_object *)gfc_slot_address(CACHE(gf), stamp, (gfc_word *)slots);
}

cl_object
gfcache_reader_entry(cl_narg n, cl_object x)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object gf = env->function, value, *place;
  if (ecl_unlikely(n != 1))
    FEwrong_num_arguments(gf);
  if (ecl_likely((place = slot_address(gf, x)) && (value = *place) != ECL_UNBOUND))
    ecl_return1(env, value);
  return fall_back(gf, 1, 1, x, 0, 0);
}

cl_object
gfcache_writer_entry(cl_narg n, cl_object value, cl_object x)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object gf = env->function, *place;
  if (ecl_unlikely(n != 2))
    FEwrong_num_arguments(gf);
  if (ecl_likely((place = slot_address(gf, x)) != NULL))
    ecl_return1(env, *place = value);
  return fall_back(gf, 2, 2, value, x, 0);
}

cl_object
gfcache_user_entry(PARAMETERS, ...)
{
  const cl_env_ptr env = THIS_ENV;
  cl_object gf = env->function, value;
  if (FLAGS(gf) & HAS_STATE) {
    cl_object function = LOAD(GF_STATE(gf)->function);
    if (n <= REGISTERS && !Null(function) && !stack_is_full(env))
      return keeping_frame(gfcache_call(env, function, ARGUMENTS));
  }
  OPEN_FRAME(env, frame);
  value = _ecl_standard_dispatch(frame, gf);
  ecl_stack_frame_close(frame);
  return value;
}

static const cl_objectfn method_entries[][2] = {
  {AS_ENTRY(fixed_entry1), AS_ENTRY(variadic_entry1)},
  {AS_ENTRY(fixed_entry2), AS_ENTRY(variadic_entry2)},
  {AS_ENTRY(fixed_entry3), AS_ENTRY(variadic_entry3)},
};

/* The entry point that fits GF when its cache holds effective methods. */
cl_objectfn
gfcache_method_entry(cl_object gf)
{
  cl_object lambda_list = FIELD(gf, GF_LAMBDA_LIST);
  cl_index count = ecl_length(FIELD(gf, GF_SPEC_LIST));
  if (count < 1 || count > 3 || !ECL_LISTP(lambda_list))
    return AS_ENTRY(general_entry);
  return method_entries[count - 1][(cl_index)ecl_length(lambda_list) != count];
}

const char *
gfcache_entry_name(cl_object gf)
{
  cl_objectfn entry = LOAD(gf->instance.entry);
  for (int i = 0; i < 3; i++)
    if (entry == method_entries[i][0] || entry == method_entries[i][1])
      return entry == method_entries[i][0] ? "FIXED" : "VARIADIC";
  return entry == AS_ENTRY(gfcache_reader_entry) ? "READER"
    : entry == AS_ENTRY(gfcache_writer_entry) ? "WRITER"
    : entry == AS_ENTRY(general_entry) ? "GENERAL" : "CUSTOM";
}

/* apply.c - passing arguments on without the heap, the data stack or a va_list
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Methods that wrap others mostly end in (APPLY #'CALL-NEXT-METHOD ... rest).
 */

#include "runtime/library/library.h"
#include "gfcache-sites.h"

#define MOST_SPREAD 11

/* Calls FUNCTION on the N arguments X, and those of MORE, which is a frame or should be a list. */
static __attribute__((noinline)) cl_object
apply_to_many(cl_env_ptr env, cl_object function, const cl_object *x, cl_index n, cl_object more)
{
  struct ecl_stack_frame storage;
  cl_object frame = ecl_stack_frame_open(env, (cl_object)&storage, 0), value;
  const cl_index count = ecl_t_of(more) == t_frame ? more->frame.size : 0;
  for (cl_index i = 0; i < n + count; i++)
    ecl_stack_frame_push(frame, i < n ? x[i] : ECL_STACK_FRAME_REF(more, i - n));
  for (; ecl_t_of(more) != t_frame && !ecl_endp(more); more = ECL_CONS_CDR(more)) {
    if (frame->frame.size >= ECL_CALL_ARGUMENTS_LIMIT)
      FEprogram_error("APPLY has more arguments than CALL-ARGUMENTS-LIMIT allows.", 0);
    ecl_stack_frame_push(frame, ECL_CONS_CAR(more));
  }
  value = ecl_apply_from_stack_frame(frame, function);
  ecl_stack_frame_close(frame);
  return value;
}

cl_object
gfcache_call_on_many(cl_env_ptr env, cl_object function, cl_index n, const cl_object *x)
{
  if (n > ECL_C_ARGUMENTS_LIMIT)
    return apply_to_many(env, function, x, n, ECL_NIL);
  env->function = function;
  return APPLY(n, function->cfun.entry, (cl_object *)x);
}

/* Calls what the symbol NAME is bound to now, which TRACE may have wrapped. */
cl_object
gfcache_call_name(cl_env_ptr env, cl_object name, cl_index n, const cl_object *x)
{
  return gfcache_call_on(env, _ecl_callee(name), n, x);
}

_Bool
gfcache_may_apply_directly(cl_object function, cl_narg spread)
{
  return !ECL_IMMEDIATE(function) && spread <= MOST_SPREAD
    && (function->d.t == t_cclosure || function->d.t == t_cfun || function->d.t == t_cfunfixed
        || (function->d.t == t_instance && function->instance.isgf == ECL_STANDARD_DISPATCH));
}

/* APPLY, on FIRST and then the REST. It reads those only once, since a copy of a fresh va_list stalls. */
cl_object
gfcache_apply_directly(cl_env_ptr env, cl_object function, cl_object first, ecl_va_list rest)
{
  cl_object x[MOST_SPREAD], last = first;
  cl_index n = 0;
  for (; rest[0].narg > 0; last = ecl_va_arg(rest))
    x[n++] = last;
  for (; ECL_CONSP(last) && n < MOST_SPREAD; last = ECL_CONS_CDR(last))
    x[n++] = ECL_CONS_CAR(last);
  /* The places beyond N are passed as they are, and never read. */
  __asm__("" : "+m"(x));
  if (ecl_unlikely(!Null(last)))
    return apply_to_many(env, function, x, n, last);
  env->function = function;
  return n <= REGISTERS ? function->cfun.entry(n, x[0], x[1], x[2], x[3], x[4])
    : function->cfun.entry(n, x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10]);
}

/* The entry point of a function of COUNT arguments. It only moves them down, and jumps. */
#define FIXED_ENTRY(count, types, ...)                                                                    \
  static cl_object                                                                                        \
  fixed_entry_##count(cl_narg n, cl_object a, cl_object b, cl_object c, cl_object d, cl_object e)         \
  {                                                                                                       \
    const cl_object function = QUICK_ENV->function;                                                       \
    (void)a, (void)b, (void)c, (void)d, (void)e;                                                          \
    if (ecl_unlikely(n != count))                                                                         \
      FEwrong_num_arguments(function);                                                                    \
    return ((cl_object (*)types)(void (*)(void))function->cfunfixed.entry_fixed)(__VA_ARGS__);            \
  }

FIXED_ENTRY(0, (void), )
FIXED_ENTRY(1, (cl_object), a)
FIXED_ENTRY(2, (cl_object, cl_object), a, b)
FIXED_ENTRY(3, (cl_object, cl_object, cl_object), a, b, c)
FIXED_ENTRY(4, (cl_object, cl_object, cl_object, cl_object), a, b, c, d)
FIXED_ENTRY(5, (cl_object, cl_object, cl_object, cl_object, cl_object), a, b, c, d, e)

cl_objectfn
gfcache_fixed_entry(int count, cl_objectfn otherwise)
{
  static const cl_objectfn entries[] = {AS_ENTRY(fixed_entry_0), AS_ENTRY(fixed_entry_1), AS_ENTRY(fixed_entry_2),
                                        AS_ENTRY(fixed_entry_3), AS_ENTRY(fixed_entry_4), AS_ENTRY(fixed_entry_5)};
  return count <= REGISTERS && HAS_QUICK_ENV ? entries[count] : otherwise;
}

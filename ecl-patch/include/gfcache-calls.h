/* gfcache-calls.h - what ecl.h gains: the environment and a function's entry without a call, a comparison in one, a switch and a version
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - It is installed, and ecl.h includes it. Compiled code freezes it, so what it reads stays exported.
 * - ECL's two functions keep their names, their types and their definitions in libecl. Neither becomes a
 *   macro, so C and C++ can name them as on stock.
 * - Code that uses it needs no static TLS.
 */

#if defined(__GNUC__) && !defined(GFCACHE_CALLS_H)
#define GFCACHE_CALLS_H

#include <ecl/gfcache-identity.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release of gfcache in the libecl that is loaded. ECL_GFCACHE_VERSION is that of these headers. It may come before cl_boot. */
extern ECL_API const char *ecl_gfcache_version(void);

/* Says whether the spacing of collections may grow, and returns whether it might until now. Any thread
 * may call it, also before cl_boot. */
extern ECL_API int ecl_gfcache_set_collection_spacing(int on);

/* -1, 0 or 1 as the real X is less than Y, equal or greater, and 2 if either is a NaN. ECL's own macros make three calls. */
extern ECL_API int ecl_gfcache_order(cl_object x, cl_object y);
#undef ecl_lower
#undef ecl_lowereq
#undef ecl_greater
#undef ecl_greatereq
#define ecl_lower(x, y) (ecl_gfcache_order(x, y) < 0)
#define ecl_lowereq(x, y) (ecl_gfcache_order(x, y) <= 0)
#define ecl_greater(x, y) (ecl_gfcache_order(x, y) == 1)
#define ecl_greatereq(x, y) ((unsigned)ecl_gfcache_order(x, y) <= 1)

/* A body for calls alone. */
#define _ECL_ALSO_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__))

#ifdef ECL_THREADS
/* The first release's FASLs reach this as initial-exec. */
extern ECL_API __thread cl_env_ptr ecl_gfcache_env;

/* As ecl_process_env, with its message for a thread that was never imported. If ecl_gfcache_env is as
 * far from the thread pointer in all threads, it also stores that OFFSET. It passes for const, since a
 * caller that misses the store only asks again. Its name tells whoever loads a new FASL into stock
 * what is missing. */
extern ECL_API cl_env_ptr ecl_gfcache_find_env(ptrdiff_t *offset) __attribute__((__const__));

# if defined(__x86_64__) && !defined(__clang__) && __GNUC__ < 11
#  define _ECL_THREAD_POINTER __extension__ ({ char *_ecl_base; __asm__("mov {%%fs:0, %0|%0, fs:0}" : "=r"(_ecl_base)); _ecl_base; })
# elif defined(__x86_64__) || defined(__aarch64__)
#  define _ECL_THREAD_POINTER ((char *)__builtin_thread_pointer())
# endif

/* That offset, or 0. Each program, library or FASL has its own copy, which it reaches in one load. */
extern ptrdiff_t _ecl_gfcache_offset __attribute__((__weak__, __visibility__("hidden")));
ptrdiff_t _ecl_gfcache_offset;

_ECL_ALSO_INLINE cl_env_ptr
ecl_process_env(void)
{
# if defined(__x86_64__) && defined(ECL_CMP_H)
  /* Compiled Lisp asks once in each function, and this costs the C compiler one branch. Other C may ask three times in
   * a statement, as return1 does, and the C compiler merges only the plain C below. Any call may change the offset,
   * so it reads the environment again after one. A variable for the pointer would draw -Wclobbered in a function that catches. */
  ptrdiff_t word;
  __asm__("{mov %1, %0; test %0, %0; je 1f; mov %%fs:(%0), %0|mov %0, %1; test %0, %0; je 1f; mov %0, fs:[%0]}; 1:"
          : "=r"(word) : "m"(_ecl_gfcache_offset) : "cc");
  return ecl_likely(word != 0) ? (cl_env_ptr)word : ecl_gfcache_find_env(&_ecl_gfcache_offset);
# else
#  ifdef _ECL_THREAD_POINTER
  const ptrdiff_t offset = _ecl_gfcache_offset;
  const cl_env_ptr env = ecl_likely(offset != 0) ? *(cl_env_ptr *)(void *)(_ECL_THREAD_POINTER + offset) : NULL;
#  else
  const cl_env_ptr env = ecl_gfcache_env;
#  endif
  return ecl_likely(env != NULL) ? env : ecl_gfcache_find_env(&_ecl_gfcache_offset);
# endif
}
#endif

extern ECL_API cl_objectfn _ecl_function_dispatch_call(cl_env_ptr env, cl_object f) __asm__("ecl_function_dispatch");

_ECL_ALSO_INLINE cl_objectfn
ecl_function_dispatch(cl_env_ptr env, cl_object f)
{
#ifndef ECL_FBOUNDP
  /* Such an ECL takes null for an undefined function. */
  if (ecl_unlikely(f == OBJNULL))
    return _ecl_function_dispatch_call(env, f);
#endif
  if (ecl_likely(!ECL_IMMEDIATE(f) && f->d.t >= t_bytecodes && f->d.t <= t_instance))
    return (env->function = f)->cfun.entry;
#if defined(ECL_GFCACHE_BUILD) && defined(ECL_FBOUNDP)
  /* ECL's own C mostly calls symbols, as for each operation on a Gray stream. */
  if (ecl_likely(!ECL_IMMEDIATE(f) && f->d.t == t_symbol))
    return (env->function = ECL_SYM_FUN(f))->cfun.entry;
#endif
  return _ecl_function_dispatch_call(env, f);
}

#ifdef __cplusplus
}
#endif

#endif

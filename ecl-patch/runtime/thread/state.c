/* state.c - each thread's state, and its offset from the thread pointer
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "runtime/thread/thread.h"

const cl_object gfcache_unbound = ECL_UNBOUND;

#ifndef ECL_THREADS
struct thread gfcache_thread;
#else

__thread struct thread gfcache_thread __attribute__((visibility("hidden")));
extern __thread cl_env_ptr ecl_gfcache_env __attribute__((alias("gfcache_thread")));
ptrdiff_t gfcache_thread_offset;

void
gfcache_set_env(cl_env_ptr env)
{
  THIS_THREAD->env = env;
}

/* ECL's own function. A C compiler that could see which would take the header's body for it, and that calls the one below. */
static cl_env_ptr (*volatile const process_env_by_key)(void) = ecl_process_env;

cl_env_ptr
ecl_gfcache_find_env(ptrdiff_t *offset)
{
  /* Relaxed: the word is the same for all threads, and guards nothing. */
  if (gfcache_thread_offset)
    __atomic_store_n(offset, gfcache_thread_offset, __ATOMIC_RELAXED);
  return process_env_by_key();
}

# ifdef _ECL_THREAD_POINTER
/* A descriptor is a function and its argument. For static TLS, that is the offset itself. In a
 * static program the linker has put the offset in place of the descriptor's address. */
static __attribute__((constructor)) void
save_static_offset(void)
{
  const ptrdiff_t *descriptor;
  const ptrdiff_t offset = gfcache_call_descriptor(&descriptor);
  if ((ptrdiff_t)descriptor == offset || descriptor[1] == offset)
    gfcache_thread_offset = offset;
}
# endif
#endif

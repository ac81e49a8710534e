/* unsampled.c - refusing a profile, where there is no timer for a thread or no way to the linker's symbols
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tools/tools.h"
#ifndef HAS_SAMPLER

static cl_object
refuse(void)
{
  FEerror("A profile needs Linux with glibc.", 0);
}

void gfcache_enrol_thread(cl_env_ptr env) { (void)env; }
void gfcache_keep_symbols(cl_object block) { (void)block; }
cl_object gfcache_lisp_start_sampling(void) { return refuse(); }
cl_object gfcache_lisp_stop_sampling(void) { return refuse(); }
cl_object gfcache_lisp_call_sampled(cl_object function) { return (void)function, refuse(); }
cl_object gfcache_lisp_cpu_time(cl_object tid) { return (void)tid, refuse(); }
cl_object gfcache_lisp_object_around(cl_object address) { return (void)address, refuse(); }
cl_object gfcache_lisp_functions_around(cl_object address) { return (void)address, refuse(); }
#endif

/* dispatch.h - generic functions: entry points, misses, applicable methods and changes
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - A hit takes no lock. Each entry point is right for any cache: what it cannot answer is a miss.
 * - A miss takes its keys and its answer from one reading of the function and the arguments' classes.
 * - A function's methods and spec list change together, and neither list is changed in place.
 * - The mode says what the cache holds. It changes before the cache is emptied.
 * - An observer changes no function's cache. It uses the way of a discriminating function, so no hit looks for it.
 * - While a function is marked, other threads see it as its snapshot says.
 */

#ifndef ECL_GFCACHE_DISPATCH_H
#define ECL_GFCACHE_DISPATCH_H

#include "clos/invoke/invoke.h"

#pragma GCC visibility push(hidden)

#define DISPATCH_SYMBOLS(X)                                                    \
  X(builtin_classes, "+BUILTIN-CLASSES+", clos)                                \
  X(compute_methods, "COMPUTE-APPLICABLE-METHODS", clos)                       \
  X(compute_methods_by_class, "COMPUTE-APPLICABLE-METHODS-USING-CLASSES", clos) \
  X(function, "FUNCTION", clos)                                                \
  X(no_applicable_method, "NO-APPLICABLE-METHOD", clos)                        \
  X(optimized_reader, "STANDARD-OPTIMIZED-READER-METHOD", clos)                \
  X(optimized_writer, "STANDARD-OPTIMIZED-WRITER-METHOD", clos)                \
  X(standard_generic_function, "STANDARD-GENERIC-FUNCTION", clos)
DISPATCH_SYMBOLS(DECLARE_SYMBOL)

/* -- state.c -- */

/* What a function's cache holds: effective methods, or the locations of slots. */
enum mode { METHODS, READERS, WRITERS };

enum slow_reason { NOT_SLOW, METHODS_NOT_BY_CLASS, TOO_MANY_KEYS, INTERPRETED_COMBINATION };

/* A funcallable instance keeps this in class_stamp, which only classes use otherwise. */
struct gf_state {
  struct holder holder;
  cl_object function;           /* NIL, or what all calls go to: the user's discriminating function, or a wrapper; publishes it */
  cl_objectfn entry;            /* its entry point while it is not marked */
  cl_object memo;               /* ((methods . effective method) ... . ticket), or NIL; publishes them */
  gfc_watch watch;
  cl_env_ptr writer;            /* as for a class */
  uint32_t marks;               /* as gfcache_marks, for this function */
  uint8_t mode, slow_reason;
  uint8_t protocol;             /* is marked with this function */
};

#define GF_STATE(gf) ((struct gf_state *)LOAD((gf)->instance.class_stamp))
#define GF_CACHE(gf) LOAD(GF_STATE(gf)->holder.cache)

ALWAYS_INLINE bool
gfcache_is_generic(cl_object x)
{
  return ECL_INSTANCEP(x) && (LOAD(FLAGS(x)) & HAS_STATE) && x->instance.length > GF_LAST;
}

struct gf_state *gfcache_state(cl_object x);
bool gfcache_is_accessor_spec_list(cl_object spec_list, bool writers);

/* A generic function as one reading sees it, and so its snapshot too. */
struct function_view {
  cl_object methods;            /* first, for struct member */
  cl_object class, spec_list, lambda_list, combination, reorder;
  cl_object uncommitted;             /* NIL, or its name while the definition that created it is open */
  enum mode mode;
};

void gfcache_read_function(struct miss *miss, cl_object gf, struct function_view *view);
struct function_view gfcache_live_view(cl_object gf, const struct gf_state *state);

/* -- change.c -- */

bool gfcache_is_plain_function(cl_object x);

/* -- entry.c, accessor.c, placed.c -- */

extern cl_objectfn gfcache_accessor_entries[2];           /* for readers, and for writers */
cl_object gfcache_place_accessor(struct miss *miss, cl_object direct, bool writer, cl_object x, cl_object class,
                                 const struct layout *layout);
cl_object gfcache_general_entry(PARAMETERS, ...);
cl_object gfcache_dispatch_registers(PARAMETERS);
cl_object gfcache_user_entry(PARAMETERS, ...);
cl_objectfn gfcache_method_entry(cl_object gf);
void gfcache_install_entry(cl_object x, const struct gf_state *state);
const char *gfcache_entry_name(cl_object gf);
cl_object gfcache_dispatch(cl_env_ptr env, cl_object gf, cl_object frame);

/* The standard discriminating function, through ENTRY if that is an accessor's. */
ALWAYS_INLINE cl_object
gfcache_dispatch_by(cl_env_ptr env, cl_object gf, cl_objectfn entry, cl_object frame)
{
  const cl_index n = frame->frame.size;
  if ((n == 1 || n == 2) && entry == gfcache_accessor_entries[n - 1]) {
    env->function = gf;
    return entry(n, ECL_STACK_FRAME_REF(frame, 0), ECL_STACK_FRAME_REF(frame, n - 1));
  }
  return gfcache_dispatch(env, gf, frame);
}

/* -- observer.c -- */

/* An OBSERVER runs around each call of a generic function or a constructor. It gets that function or class as SUBJECT,
 * and a NOTE for it to keep anything in. It returns what CALL makes of DATA, which is OBJNULL if no call was made. */
typedef cl_object observed_call(cl_env_ptr env, void *data);
typedef cl_object observer(cl_env_ptr env, cl_object subject, void **note, observed_call *call, void *data);

/* Null, or the one that there is. It changes under the lock. */
extern observer *gfcache_observer;

struct wrapper {
  struct ecl_foreign header;    /* Lisp sees it as foreign data */
  struct wrapper *next;
  cl_object gf;
  cl_object function;           /* the user's discriminating function, or NIL; publishes it */
  void *note;
};

cl_object *gfcache_own_function(struct gf_state *state);
struct wrapper *gfcache_wrap(cl_object gf);
cl_object gfcache_run_wrapper(cl_env_ptr env, cl_object wrapper, cl_object frame);
cl_object gfcache_observe_class(cl_env_ptr env, cl_object class, observed_call *call, void *data);
void gfcache_start_observing(cl_env_ptr env, observer *new);
void gfcache_stop_observing(void);                         /* under the lock */

/* -- applicable.c, miss.c -- */

cl_object gfcache_select_methods(cl_object methods, cl_object reorder, cl_index count,
                                 const cl_object *objects, const cl_object *cpls);
cl_object gfcache_miss(cl_env_ptr env, cl_object gf, cl_object frame);

void gfcache_init_accessors(void);

#pragma GCC visibility pop

#endif

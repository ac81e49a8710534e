/* lasting.c - copies in the heap, for what may outlive an object on the stack
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A list in the heap may still point to where such an object once was. So a word is followed only into the heap, or into
 * the part of this thread's stack that is in use.
 */

#include "runtime/library/library.h"

/* So many conses of the heap are searched. That reaches what a message or a condition wraps around its data. */
#define MOST_SEARCHED 256

static bool
is_on_stack(cl_env_ptr env, const void *address, size_t bytes)
{
  const char *const start = address;
  return start > (char *)__builtin_frame_address(0) && start < C_STACK(env, org) && bytes <= (size_t)(C_STACK(env, org) - start)
    && !gfcache_is_in_heap(start);
}

static bool
is_stack_object(cl_env_ptr env, cl_object x)
{
  if (ECL_IMMEDIATE(x))
    return ECL_CONSP(x) && is_on_stack(env, &ECL_CONS_CAR(x), sizeof(struct ecl_cons));
  return is_on_stack(env, x, sizeof(struct ecl_cons))
    && (ECL_CONSP(x) || (x->d.t == t_cclosure && is_on_stack(env, x, sizeof x->cclosure))
        || (ECL_VECTORP(x) && is_on_stack(env, x, sizeof x->vector + x->vector.dim / CHAR_BIT)
            && (void *)x->vector.self.t == &x->vector + 1));
}

static cl_object
copy_closure(cl_object x)
{
  return ecl_make_cclosure_va(x->cclosure.entry, x->cclosure.env, x->cclosure.block, x->cclosure.narg);
}

struct copier {
  cl_env_ptr env;
  int searched;
  cl_object copies;             /* a table from each object on the stack to its copy, once there is one */
  cl_object unfinished;         /* the copies whose parts are still the originals' */
};

static cl_object
copy(struct copier *self, cl_object x)
{
  cl_object car, cdr, twin;
  if (is_stack_object(self->env, x)) {
    if (Null(self->copies))
      self->copies = cl__make_hash_table(SYM(eq), ecl_make_fixnum(16), cl_core.rehash_size, cl_core.rehash_threshold);
    if (Null(twin = ecl_gethash_safe(x, self->copies, ECL_NIL))) {
      twin = ECL_CONSP(x) ? CONS(ECL_CONS_CAR(x), ECL_CONS_CDR(x)) : x->d.t == t_cclosure ? copy_closure(x) : cl_copy_seq(x);
      self->copies = ecl_sethash(x, self->copies, twin);
      self->unfinished = CONS(twin, self->unfinished);
    }
    return twin;
  }
  if (!gfcache_is_in_heap(x) || !ECL_CONSP(x) || self->searched++ >= MOST_SEARCHED)
    return x;
  ecl_cs_check(self->env, twin);
  /* The spine first, so that one large datum hides no other. */
  cdr = copy(self, ECL_CONS_CDR(x));
  car = copy(self, ECL_CONS_CAR(x));
  return car == ECL_CONS_CAR(x) && cdr == ECL_CONS_CDR(x) ? x : CONS(car, cdr);
}

/* X, or a copy of it that reaches nothing on the stack. */
cl_object
gfcache_lasting(cl_object x)
{
  struct copier self = {THIS_ENV, 0, ECL_NIL, ECL_NIL};
  x = copy(&self, x);
  while (!Null(self.unfinished)) {
    const cl_object twin = ECL_CONS_CAR(self.unfinished);
    self.unfinished = ECL_CONS_CDR(self.unfinished);
    self.searched = 0;
    if (ECL_CONSP(twin)) {
      ECL_RPLACA(twin, copy(&self, ECL_CONS_CAR(twin)));
      ECL_RPLACD(twin, copy(&self, ECL_CONS_CDR(twin)));
    } else if (twin->d.t == t_cclosure) {
      /* Its variables in the heap stay shared. */
      if (is_stack_object(self.env, twin->cclosure.env))
        twin->cclosure.env = copy(&self, twin->cclosure.env);
    } else if (twin->vector.elttype == ecl_aet_object) {
      for (cl_index i = 0; i < twin->vector.dim; i++)
        twin->vector.self.t[i] = copy(&self, twin->vector.self.t[i]);
    }
  }
  return x;
}

cl_object
gfcache_lisp_lasting(cl_object x)
{
  RETURN_ONE(THIS_ENV, gfcache_lasting(x));
}

/* Whether NAME is that of one of ECL's own classes. A condition of the user's has what the user gave it. */
cl_object
gfcache_lisp_own_name_p(cl_object name)
{
  const cl_object home = !Null(name) && ECL_SYMBOLP(name) ? name->symbol.hpack : ECL_NIL;
  RETURN_TRUTH(home == cl_core.lisp_package || home == cl_core.system_package || home == cl_core.ext_package
               || home == cl_core.clos_package || home == cl_core.mp_package);
}

/* -- Restarts -- */

/* Only the closures that the compiler made for this restart. Any other is the user's, who may rely on its variables. */
static cl_object
moved(cl_env_ptr env, cl_object x)
{
  cl_object *rest;
  if (ECL_IMMEDIATE(x) || x->d.t != t_cclosure || !x->cclosure.padding || !is_stack_object(env, x))
    return x;
  x = copy_closure(x);
  for (rest = &x->cclosure.env; is_stack_object(env, *rest); rest = &ECL_CONS_CDR(*rest))
    *rest = CONS(ECL_CONS_CAR(*rest), ECL_CONS_CDR(*rest));
  return x;
}

/* Compiled code leaves a PENDING restart in its cluster: a list of the arguments of MAKER. This puts a restart in
 * the place of each, unless an interrupt has done so meanwhile. */
cl_object
gfcache_lisp_make_pending_restarts(cl_object cluster, cl_object maker)
{
  const cl_env_ptr env = THIS_ENV;
  DOLIST(place, cluster) {
    cl_object pending = ECL_CONS_CAR(place), arguments = ECL_NIL;
    if (!ECL_CONSP(pending))
      continue;
    DOLIST(tail, pending)
      arguments = CONS(moved(env, ECL_CONS_CAR(tail)), arguments);
    __atomic_compare_exchange_n(&ECL_CONS_CAR(place), &pending, cl_apply(2, maker, cl_nreverse(arguments)), false,
                                __ATOMIC_RELEASE, __ATOMIC_RELAXED);
  }
  RETURN_ONE(env, cluster);
}

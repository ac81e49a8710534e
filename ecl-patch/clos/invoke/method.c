/* method.c - method functions, and linking them into direct functions
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A METHOD FUNCTION takes a list or frame of arguments and a list of next
 * methods, as the MOP and stock FASLs expect. A DIRECT FUNCTION takes the
 * arguments themselves, and knows its next method. Caches hold only direct ones.
 *
 * The system's method functions are adapters, from which linking recovers the
 * direct function.
 */

#include "clos/invoke/invoke.h"
#include "gfcache-floats.h"

/* What an adapter's function is. Compiled files hold these numbers, and Lisp gets them as constants. */
#define KINDS(X)                                                                                       \
  X(PLAIN, 0, "+PLAIN-METHOD+")     /* a direct function that has no use for a next method */          \
  X(LINKED, 1, "+LINKED-METHOD+")   /* makes one, of the next one and NEXT-METHOD-P's value */         \
  X(FRAMED, 2, "+FRAMED-METHOD+")   /* likewise, but that takes a frame of its arguments before them */ \
  X(SPECIAL, 3, "+SPECIAL-METHOD+") /* takes the arguments, and reads stock's two special variables */ \
  X(TWO_ARGUMENT, 4, "+TWO-ARGUMENT-METHOD+") /* a method function that accepts a frame */             \
  X(CHECKED, 5, "+CHECKED-METHOD+") /* FRAMED, with the generic function for a true NEXT-METHOD-P */

#define DECLARE_KIND(kind, number, name) kind = number,
enum kind { KINDS(DECLARE_KIND) KIND_LIMIT };

struct adapter {
  struct ecl_cclosure header;   /* its env is the function */
  enum kind kind;
  cl_object origin;             /* (generic function . method) as DEFMETHOD made them, or NIL */
  const struct last_call *last; /* or null; publishes it */
};

/* The collector does not look into it, so it keeps no method alive, and is good until the next collection. */
struct last_call {
  cl_index collection;
  cl_object links;              /* (direct function generic function (next method . its function) ...) */
};

static cl_object adapter_entry(cl_narg n, cl_object arguments, cl_object next_methods);

static struct adapter *
as_adapter(cl_object x)
{
  return ecl_t_of(x) == t_cclosure && x->cclosure.entry == AS_ENTRY(adapter_entry) ? (void *)x : NULL;
}

bool
gfcache_is_adapter(cl_object x)
{
  return as_adapter(x) != NULL;
}

/* Whether X is an effective method that could not be made of records, and runs as bytecodes. */
bool
gfcache_evaluates_form(cl_object x)
{
  const struct adapter *adapter = as_adapter(x);
  return adapter && adapter->kind == TWO_ARGUMENT;
}

/* No watch empties an adapter's last link, so each use checks all that it was made from. */
static bool
is_current(cl_object links, cl_object next_methods)
{
  DOLIST(tail, links) {
    cl_object method = ECL_CONS_CAR(ECL_CONS_CAR(tail));
    if (!ECL_CONSP(next_methods) || ECL_CONS_CAR(next_methods) != method
        || gfcache_function_of(method) != ECL_CONS_CDR(ECL_CONS_CAR(tail)))
      return false;
    next_methods = ECL_CONS_CDR(next_methods);
  }
  return Null(next_methods);
}

/* The generic function that the method of ORIGIN has now. Out of any, it has the one that it had. */
static cl_object
function_of_origin(cl_object origin)
{
  const cl_object gf = Null(origin) ? ECL_NIL : FIELD(ECL_CONS_CDR(origin), METHOD_GF);
  return ECL_INSTANCEP(gf) ? gf : ecl_car(origin);
}

static cl_object
link_again(struct adapter *self, cl_object next_methods)
{
  const struct last_call *last = LOAD(self->last);
  /* Once this is on the stack, a collection that the next line misses keeps it. */
  const cl_object volatile known = last ? last->links : ECL_NIL;
  const cl_object gf = function_of_origin(self->origin);
  struct last_call *new;
  cl_object links = known;
  if (last && last->collection == gfcache_collections() && ecl_cadr(links) == gf && is_current(ecl_cddr(links), next_methods))
    return ECL_CONS_CAR(links);
  next_methods = cl_copy_list(next_methods);
  links = cl_copy_list(next_methods);
  DOLIST(place, links)
    ECL_RPLACA(place, CONS(ECL_CONS_CAR(place), gfcache_function_of(ECL_CONS_CAR(place))));
  links = CONS(gfcache_link((cl_object)self, next_methods), CONS(gf, links));
  new = ecl_alloc_atomic(sizeof *new);
  *new = (struct last_call){gfcache_collections(), links};
  STORE(self->last, new);
  return ECL_CONS_CAR(links);
}

/* ARGUMENTS is a list or a frame. APPLY would copy even a short list into a frame. */
static cl_object
apply_direct(cl_env_ptr env, cl_object direct, cl_object arguments)
{
  cl_object x[REGISTERS] = {0}, tail = arguments;
  cl_narg n = 0;
  for (; n < REGISTERS && ECL_CONSP(tail); tail = ECL_CONS_CDR(tail))
    x[n++] = ECL_CONS_CAR(tail);
  return Null(tail) ? gfcache_call(env, direct, n, x[0], x[1], x[2], x[3], x[4]) : cl_apply(2, direct, arguments);
}

static cl_object
call_adapter(cl_env_ptr env, struct adapter *self, cl_object arguments, cl_object next_methods)
{
  cl_object value;
  if (self->kind == TWO_ARGUMENT)
    return _ecl_funcall3(self->header.env, arguments, next_methods);
  if (self->kind != SPECIAL)
    return apply_direct(env, self->kind == PLAIN ? self->header.env : link_again(self, next_methods), arguments);
  ecl_bds_bind(env, SYM(next_methods), next_methods);
  ecl_bds_bind(env, SYM(combined_method_args), arguments);
  value = cl_apply(2, self->header.env, arguments);
  ecl_bds_unwind1(env);
  ecl_bds_unwind1(env);
  return value;
}

static cl_object
adapter_entry(cl_narg n, cl_object arguments, cl_object next_methods)
{
  const cl_env_ptr env = THIS_ENV;
  if (n != 2)
    FEwrong_num_arguments(env->function);
  return call_adapter(env, (void *)env->function, arguments, next_methods);
}

/* -- Direct functions -- */

/* DATA is (method function . next methods). A user's function gets a real list. */
static cl_object
run_method_function(cl_env_ptr env, cl_object data, cl_object frame)
{
  struct adapter *adapter = as_adapter(ECL_CONS_CAR(data));
  NOTE_SLOW_PATH(ECL_CONS_CAR(data));
  return adapter ? call_adapter(env, adapter, frame, ECL_CONS_CDR(data))
    : _ecl_funcall3(ECL_CONS_CAR(data), gfcache_frame_to_list(frame, 0), ECL_CONS_CDR(data));
}

static cl_object
run_framed(cl_env_ptr env, cl_object function, cl_object frame)
{
  struct ecl_stack_frame storage;
  cl_object longer = (cl_object)&storage, value;
  cl_index n = frame->frame.size;
  if (n < REGISTERS) {
    const cl_object *x = ECL_STACK_FRAME_PTR(frame);
    return gfcache_call(env, function, n + 1, frame, n > 0 ? x[0] : 0, n > 1 ? x[1] : 0,
                        n > 2 ? x[2] : 0, n > 3 ? x[3] : 0);
  }
  gfcache_copy_frame(longer, frame, 1, 0);
  ECL_STACK_FRAME_SET(longer, 0, frame);
  value = gfcache_apply(env, function, longer);
  ecl_stack_frame_close(longer);
  return value;
}

static cl_object
run_no_next_method(cl_env_ptr env, cl_object origin, cl_object frame)
{
  (void)env;
  if (Null(origin))
    FEerror("No next method.", 0);
  return cl_apply(4, SYM(no_next_method), function_of_origin(origin), ECL_CONS_CDR(origin),
                  gfcache_frame_to_list(frame, 0));
}

static cl_object
slot_reader_entry(cl_narg n, cl_object x)
{
  cl_object self = THIS_ENV->function;
  if (ecl_unlikely(n != 1))
    FEwrong_num_arguments(self);
  return cl_slot_value(x, ECL_CONS_CAR(self->cclosure.env));
}

static cl_object
slot_writer_entry(cl_narg n, cl_object value, cl_object x)
{
  cl_object self = THIS_ENV->function;
  if (ecl_unlikely(n != 2))
    FEwrong_num_arguments(self);
  return clos_slot_value_set(value, x, ECL_CONS_CAR(self->cclosure.env));
}

static cl_objectfn
slot_entry(bool writer)
{
  return writer ? AS_ENTRY(slot_writer_entry) : AS_ENTRY(slot_reader_entry);
}

/* Where DIRECT keeps the name of the slot that it does nothing but read, or write, or else null. */
cl_object *
gfcache_accessed_slot(cl_object direct, bool writer)
{
  return direct->cfun.entry == slot_entry(writer) ? &ECL_CONS_CAR(direct->cclosure.env) : NULL;
}

cl_object
gfcache_plain_function(cl_object method_function)
{
  struct adapter *adapter = as_adapter(method_function);
  return adapter && adapter->kind == PLAIN ? adapter->header.env : OBJNULL;
}

static bool
is_standard_method(cl_object x)
{
  return ECL_INSTANCEP(x) && gfcache_inherits(ECL_CLASS_OF(x), THE_STANDARD_METHOD);
}

/* A method that MAKE-METHOD-LAMBDA has wrapped has no origin, but its next method may. */
static cl_object
generic_function_or_t(cl_object origin, cl_object next_method)
{
  cl_object gf = !Null(origin) ? function_of_origin(origin)
    : gfcache_is_method(next_method) ? FIELD(next_method, METHOD_GF) : ECL_NIL;
  return Null(gf) ? ECL_T : gf;
}

/* The direct function that runs a method, or method function, with these next methods. */
cl_object
gfcache_link(cl_object method, cl_object next_methods)
{
  cl_object function = gfcache_function_of(method), origin, next, next_p;
  struct adapter *adapter = as_adapter(function);
  ecl_cs_check(THIS_ENV, next);
  if (adapter == NULL || adapter->kind == SPECIAL || adapter->kind == TWO_ARGUMENT) {
    next_methods = adapter ? gfcache_as_stock_list(next_methods) : gfcache_as_methods(next_methods);
    RETURN_ONE(THIS_ENV, gfcache_make_frame_function(run_method_function, CONS(function, next_methods)));
  }
  if (adapter->kind == PLAIN)
    RETURN_ONE(THIS_ENV, adapter->header.env);
  /* Another method may have been made of this one's function. */
  origin = is_standard_method(method) && ECL_INSTANCEP(FIELD(method, METHOD_GF)) ? CONS(FIELD(method, METHOD_GF), method)
    : adapter->origin;
  if (ecl_endp(next_methods)) {
    next = gfcache_make_frame_function(run_no_next_method, origin);
    next_p = ECL_NIL;
  } else {
    next = gfcache_link(ECL_CONS_CAR(next_methods), ECL_CONS_CDR(next_methods));
    next_p = adapter->kind == CHECKED ? generic_function_or_t(origin, ECL_CONS_CAR(next_methods)) : ECL_T;
  }
  function = _ecl_funcall3(adapter->header.env, next, next_p);
  RETURN_ONE(THIS_ENV, adapter->kind == LINKED ? function : gfcache_make_frame_function(run_framed, function));
}

/* -- For Lisp -- */

cl_object
gfcache_lisp_method_function(cl_object kind, cl_object function)
{
  struct adapter *self = gfcache_make_closure(sizeof *self, AS_ENTRY(adapter_entry), si_coerce_to_function(function));
  if (ecl_to_size(kind) >= KIND_LIMIT)
    FEerror("This method was compiled by a later gfcache.", 0);
  self->kind = ecl_fixnum(kind);
  self->origin = ECL_NIL;
  self->header.file = si_compiled_function_file(self->header.env);
  self->header.file_position = THIS_ENV->values[1];
  RETURN_ONE(THIS_ENV, (cl_object)self);
}

/* Returns the kind and the function of an adapter, or NIL. */
cl_object
gfcache_lisp_method_function_kind(cl_object function)
{
  const cl_env_ptr env = THIS_ENV;
  struct adapter *adapter = as_adapter(function);
  if (adapter == NULL)
    RETURN_ONE(env, ECL_NIL);
  ecl_return2(env, ecl_make_fixnum(adapter->kind), adapter->header.env);
}

/* If calls can run an unboxed entry point of METHOD: the kind of float that it is likely to return or T, and the bits
 * of its pairs. */
cl_object
gfcache_lisp_unboxed_signature(cl_object method)
{
  const cl_env_ptr env = THIS_ENV;
  const struct adapter *adapter = as_adapter(gfcache_function_of(method));
  const struct ecl_gfcache_unboxed_function *self
    = adapter && (adapter->kind == PLAIN || adapter->kind == LINKED) ? (void *)gfcache_link(method, ECL_NIL) : NULL;
  if (self == NULL || self->header.any.m == 0)
    ecl_return2(env, ECL_NIL, ECL_NIL);
  ecl_return2(env, Null(self->result) ? ECL_T : ecl_make_keyword(self->result == _ECL_TAG_double ? "DOUBLE" : "FLOAT"),
              ecl_make_fixnum((unsigned char)self->header.any.padding));
}

cl_object
gfcache_lisp_set_method_origin(cl_object function, cl_object gf, cl_object method)
{
  struct adapter *adapter = as_adapter(function);
  if (adapter && is_standard_method(method) && (adapter->kind == LINKED || adapter->kind == FRAMED || adapter->kind == CHECKED))
    adapter->origin = CONS(gf, method);
  RETURN_ONE(THIS_ENV, function);
}

cl_object
gfcache_lisp_accessor_method_function(cl_object name, cl_object writer)
{
  cl_object direct = gfcache_make_closure(sizeof(struct ecl_cclosure), slot_entry(!Null(writer)), ecl_list1(name));
  return gfcache_lisp_method_function(ecl_make_fixnum(PLAIN), direct);
}

void
gfcache_init_methods(void)
{
#define DEFINE_KIND(kind, number, name) si_Xmake_constant(gfcache_symbol(name), ecl_make_fixnum(kind));
  KINDS(DEFINE_KIND)
}

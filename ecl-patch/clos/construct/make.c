/* make.c - MAKE-INSTANCE, by a plan's constructor or through the protocol
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/construct/construct.h"

/* Takes the steps from STEP on, and returns the first that must call its initform, or END.
 * No other code can reach SLOTS yet, so the stores need no check. */
ALWAYS_INLINE const struct step *
store_values(cl_object *slots, const struct step *step, const struct step *end, const cl_object *words)
{
  for (cl_object function; step < end; step++)
    if (step->position)
      slots[step->index] = words[step->position];
    else if ((function = FIELD(step->slotd, SLOTD_INITFUNCTION)) == step->initform.function && step->initform.constant)
      slots[step->index] = step->initform.constant;
    else if (!Null(function))
      break;
  return step;
}

/* Takes the rest, from a STEP that calls its initform. Once such a call has ended PLAN, it fills by name. */
static __attribute__((noinline)) void
evaluate(cl_env_ptr env, cl_object x, const struct make_plan *plan, const struct step *step, const cl_object *words)
{
  const struct fill_plan *fill = plan->constructor.fill;
  const struct step *const end = fill->steps + fill->count;
  ecl_cs_check(env, fill);
  do {
    const cl_object value = ecl_function_dispatch(env, FIELD(step->slotd, SLOTD_INITFUNCTION))(0);
    if (!gfcache_is_current(&plan->plan)) {
      gfcache_initialize_slot(x, step->name, step->slotd, value);
      gfcache_fill(env, x, fill, NULL, step + 1, ECL_T, words);
      return;
    }
    FIELD(x, step->index) = value;
  } while ((step = store_values(x->instance.slots, step + 1, end, words)) < end);
}

/* An instance with its local slots filled. */
ALWAYS_INLINE cl_object
construct(cl_env_ptr env, cl_object class, const struct make_plan *plan, const cl_object *words)
{
  const struct fill_plan *fill = plan->constructor.fill;
  const cl_object x = gfcache_instantiate(class, &plan->constructor.layout);
  const struct step *const end = fill->steps + fill->count, *const step = store_values(x->instance.slots, fill->steps, end, words);
  if (step < end)
    evaluate(env, x, plan, step, words);
  return x;
}

/* Calls each of METHODS on X and the initargs, which follow the first of the COUNT ARGUMENTS. They fit in registers. */
static __attribute__((noinline)) cl_object
finish_in_registers(cl_env_ptr env, cl_object methods, cl_object x, cl_index count, const cl_object *arguments)
{
  ecl_cs_check(env, count);
  DOLIST(tail, methods)
    gfcache_call(env, ECL_CONS_CAR(tail), count, x, count > 1 ? arguments[1] : 0, count > 1 ? arguments[2] : 0,
                 count > 3 ? arguments[3] : 0, count > 3 ? arguments[4] : 0);
  RETURN_ONE(env, x);
}

/* Appends the defaults to the COUNT WORDS, and checks all the names. Returns whether it ran users' code. */
ALWAYS_INLINE bool
complete(cl_env_ptr env, cl_object class, const struct make_plan *plan, cl_object *words, cl_index count)
{
  bool has_called = plan->keywords != ECL_T;
  for (cl_index i = 0; i < plan->count; i++, count += 2) {
    const struct initform *initform = &plan->defaults[i].initform;
    words[count] = plan->defaults[i].name;
    words[count + 1] = initform->constant ? initform->constant : ecl_function_dispatch(env, initform->function)(0);
    has_called |= initform->constant == OBJNULL;
  }
  if (ecl_unlikely(plan->keywords != ECL_T)) {
    cl_object list = ECL_NIL;
    while (count > 0)
      list = CONS(words[--count], list);
    cl_funcall(6, SYM(check_initargs), class, list, ECL_NIL, plan->slotds, plan->keywords);
  }
  return has_called;
}

/* ARGUMENTS has two words of room, and then the initargs of a new instance. */
static __attribute__((noinline)) cl_object
run_protocol(cl_env_ptr env, cl_object class, cl_object *arguments, cl_index count)
{
  cl_object x;
  NOTE_SLOW_PATH(class);
  arguments[1] = class;
  arguments[1] = x = gfcache_call_name(env, SYM(allocate_instance), count + 1, arguments + 1);
  gfcache_call_name(env, SYM(initialize_instance), count + 1, arguments + 1);
  return x;
}

/* The standard method. OBJNULL leaves the call to its Lisp version. */
static __attribute__((noinline)) cl_object
make(cl_env_ptr env, cl_object class, const struct make_plan *plan, struct initargs given)
{
  const struct constructor *constructor = &plan->constructor;
  const cl_index count = given.count + 2 * plan->count;
  cl_object x;
  ecl_cs_check(env, x);
  /* This value asks for the default, if there is one. */
  if (plan->class_has_defaults)
    for (cl_index i = 1; i < given.count; i += 2)
      if (ecl_unlikely(given.words[i] == SYM(unsupplied)))
        return OBJNULL;
  ROOM(arguments, count + 2);
  gfcache_copy_initargs(arguments + 2, given);
  if ((complete(env, class, plan, arguments + 2, given.count) && !gfcache_is_current(&plan->plan)) || !constructor->fill)
    RETURN_ONE(env, run_protocol(env, class, arguments, count));
  if (ecl_likely(constructor->fill->is_local)) {
    x = construct(env, class, plan, arguments + 2);
  } else {
    x = gfcache_instantiate(class, &constructor->layout);
    gfcache_fill(env, x, constructor->fill, &plan->plan, constructor->fill->steps, ECL_T, arguments + 2);
  }
  arguments[0] = x;
  arguments[1] = ECL_T;
  DOLIST(tail, constructor->after_filling)
    gfcache_call_on(env, ECL_CONS_CAR(tail), count + 2, arguments);
  arguments[1] = x;
  DOLIST(tail, constructor->after_initializing)
    gfcache_call_on(env, ECL_CONS_CAR(tail), count + 1, arguments + 1);
  RETURN_ONE(env, x);
}

ALWAYS_INLINE cl_object
make_bare(cl_env_ptr env, cl_object class, const struct make_plan *plan, cl_index count, const cl_object *arguments)
{
  const cl_object x = construct(env, class, plan, arguments + 1);
  if (!Null(plan->constructor.after_initializing))
    return finish_in_registers(env, plan->constructor.after_initializing, x, count, arguments);
  RETURN_ONE(env, x);
}

struct construction { cl_object class; const struct make_plan *plan; cl_index count; const cl_object *arguments; };

/* A finalizer may have run since the plan was found, and changed the class. */
static cl_object
run_plan(cl_env_ptr env, void *data)
{
  const struct construction *self = data;
  return !gfcache_is_current(&self->plan->plan) ? OBJNULL
    : self->plan->is_bare ? make_bare(env, self->class, self->plan, self->count, self->arguments)
    : make(env, self->class, self->plan, (struct initargs){self->arguments + 1, self->count - 1});
}

/* The next function, while calls are observed. OBJNULL leaves the call to dispatch, and so to the standard method. */
static __attribute__((noinline, cold)) cl_object
make_observed(cl_env_ptr env, cl_object class, cl_index count, const cl_object *arguments)
{
  const struct make_plan *plan = gfcache_find_plan(env, class, (struct initargs){arguments + 1, count - 1}, MAKE_ASIDE);
  return plan && gfcache_skips_dispatch(plan, arguments[0], class)
    ? gfcache_observe_class(env, class, run_plan, &(struct construction){class, plan, count, arguments}) : OBJNULL;
}

cl_object
ecl_gfcache_make_instance(cl_object class, cl_index count, const cl_object *arguments)
{
  const cl_env_ptr env = THIS_ENV;
  const struct initargs initargs = {arguments + 1, count - 1};
  const struct make_plan *plan;
  cl_object x = OBJNULL;
  if (Null(class))
    class = ECL_SYMBOLP(arguments[0]) ? gfcache_find_class(arguments[0]) : arguments[0];
  if (ecl_likely((plan = gfcache_find_plan(env, class, initargs, MAKE)) && gfcache_skips_dispatch(plan, arguments[0], class))) {
    if (plan->is_bare)
      return make_bare(env, class, plan, count, arguments);
    x = make(env, class, plan, initargs);
  } else if (ecl_unlikely(LOAD(gfcache_observer) != NULL)) {
    x = make_observed(env, class, count, arguments);
  }
  return ecl_likely(x != OBJNULL) ? x : gfcache_call_name(env, SYM(make_instance), count, arguments);
}

static __attribute__((noinline)) cl_object
fill_site(cl_object class, cl_index count, const cl_object *arguments, struct ecl_gfcache_construction *site)
{
  const struct make_plan *plan = gfcache_find_plan(THIS_ENV, class, (struct initargs){arguments + 1, count - 1}, MAKE);
  if (plan && gfcache_skips_dispatch(plan, arguments[0], class)) {
    const cl_index epoch = LOAD(gfcache_heap_epoch);
    STORE(site->plan, plan);
    STORE(site->epoch, epoch);
  }
  return ecl_gfcache_make_instance(class, count, arguments);
}

/* The collector does not see SITE, so it keeps nothing alive, and its plan is good only until the next collection.
 * Once that is loaded it is on this thread's stack or in its registers. */
cl_object
ecl_gfcache_construct(cl_object class, cl_index count, const cl_object *arguments, struct ecl_gfcache_construction *site)
{
  const cl_env_ptr env = THIS_ENV;
  const cl_index epoch = LOAD(site->epoch);
  const struct make_plan *const plan = LOAD(site->plan);
  cl_object x;
  if (ecl_unlikely(epoch != LOAD(gfcache_heap_epoch) || Null(class) || plan->plan.stamp != LOAD(class->instance.class_stamp)
                   || FIELD(class, CLASS_FINALIZED) != ECL_T || !gfcache_is_current(&plan->plan)))
    return fill_site(class, count, arguments, site);
  if (plan->is_bare)
    return make_bare(env, class, plan, count, arguments);
  x = make(env, class, plan, (struct initargs){arguments + 1, count - 1});
  return ecl_likely(x != OBJNULL) ? x : gfcache_call_name(env, SYM(make_instance), count, arguments);
}

cl_object
gfcache_make_by_name(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  cl_object class;
  if (frame->frame.size < 1 || Null(class = gfcache_find_class(ECL_STACK_FRAME_REF(frame, 0))))
    return gfcache_apply(env, in_lisp, frame);
  ROOM(arguments, frame->frame.size);
  arguments[0] = class;
  gfcache_copy_initargs(arguments + 1, gfcache_initargs_in(frame, 1));
  return ecl_gfcache_make_instance(class, arguments_count, arguments);
}

/* The standard method on a class, by a plan of KIND. OBJNULL leaves the call to its Lisp version. */
ALWAYS_INLINE cl_object
make_from_frame(cl_env_ptr env, cl_object frame, enum plan_kind kind)
{
  const struct make_plan *plan;
  cl_object class;
  if (frame->frame.size < 1
      || !(plan = gfcache_find_plan(env, class = ECL_STACK_FRAME_REF(frame, 0), gfcache_initargs_in(frame, 1), kind)))
    return OBJNULL;
  return make(env, class, plan, gfcache_initargs_in(frame, 1));
}

struct method_call { cl_object in_lisp, frame; };

static cl_object
run_standard_method(cl_env_ptr env, void *data)
{
  const struct method_call *self = data;
  const cl_object x = make_from_frame(env, self->frame, MAKE_ASIDE);
  return x != OBJNULL ? x : gfcache_apply(env, self->in_lisp, self->frame);
}

static __attribute__((noinline)) cl_object
make_without_plan(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  if (!LOAD(gfcache_observer) || frame->frame.size < 1 || !gfcache_info_if_class(ECL_STACK_FRAME_REF(frame, 0)))
    return gfcache_apply(env, in_lisp, frame);
  return gfcache_observe_class(env, ECL_STACK_FRAME_REF(frame, 0), run_standard_method, &(struct method_call){in_lisp, frame});
}

cl_object
gfcache_make_by_class(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  const cl_object x = make_from_frame(env, frame, MAKE);
  return ecl_likely(x != OBJNULL) ? x : make_without_plan(env, in_lisp, frame);
}

cl_object
gfcache_allocate_instance(cl_env_ptr env, cl_object in_lisp, cl_object frame)
{
  cl_object class;
  struct class_info *info;
  const struct layout *layout;
  if (frame->frame.size >= 1 && (info = gfcache_info_if_class(class = ECL_STACK_FRAME_REF(frame, 0)))
      && FIELD(class, CLASS_FINALIZED) == ECL_T && (layout = gfcache_layout(class, info)))
    RETURN_ONE(env, gfcache_instantiate(class, layout));
  return gfcache_apply(env, in_lisp, frame);
}

/* miss.c - a call that the cache could not answer
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/dispatch/dispatch.h"

#define MEMO_LENGTH 8
/* About what linking one method allocates. */
#define BYTES_PER_METHOD 128

/* One reading of a generic function and its required arguments. Keys and answer both come from it. */
struct call {
  struct miss miss;
  cl_object gf, frame;
  struct function_view view;
  bool standard;                /* the function's class is STANDARD-GENERIC-FUNCTION itself */
  bool custom;                  /* the user decides which methods apply */
  cl_index count;
  cl_object *objects, *classes, *cpls;
  gfc_word *stamps;
  const struct layout *layout;  /* of the last argument's class, if that is keyed */
};

static void
note_slow(struct call *call, enum slow_reason reason)
{
  GF_STATE(call->gf)->slow_reason = reason;
}

static void
read_function(struct call *call, cl_env_ptr env)
{
  cl_object gf = call->gf;
  struct gf_state *state = GF_STATE(gf);
  gfcache_begin_miss(&call->miss, env, &state->holder, state);
  gfcache_read_function(&call->miss, gf, &call->view);
  call->standard = call->view.class == gfcache_system_class(THE_STANDARD_GF);
  call->custom = false;
  if (!call->standard) {
    gfcache_depend_on_class(&call->miss, call->view.class);
    gfcache_read(&call->miss, gfcache_protocol(DISPATCH_PROTOCOL), 0);
    call->custom = !Null(gfcache_customized_for(SYM(compute_methods_by_class), gf))
      || !Null(gfcache_customized_for(SYM(compute_methods), gf));
    gfcache_confirm(&call->miss, gfcache_protocol(DISPATCH_PROTOCOL));
  }
  call->count = 0;
  DOLIST(tail, call->view.spec_list)
    call->count++;
}

/* The entry point of a marked function does not check for extra arguments. */
static void
check_call(const struct call *call)
{
  const cl_object lambda_list = call->view.lambda_list;
  if (!Null(call->view.uncommitted))
    FEundefined_function(call->view.uncommitted);
  if (call->frame->frame.size < call->count
      || (call->frame->frame.size > call->count && ECL_CONSP(lambda_list) && (cl_index)ecl_length(lambda_list) == call->count))
    FEwrong_num_arguments(call->gf);
}

static bool
is_keyed(const struct call *call, cl_object column)
{
  return call->custom || !Null(ECL_CONS_CAR(column)) || !Null(ECL_CONS_CDR(column));
}

static void
read_arguments(struct call *call)
{
  cl_index i = 0;
  DOLIST(tail, call->view.spec_list) {
    cl_object x = ECL_STACK_FRAME_REF(call->frame, i), class = cl_class_of(x);
    bool keyed = is_keyed(call, ECL_CONS_CAR(tail));
    struct class_view view = {.cpl = FIELD(class, CLASS_CPL)};
    if (!ECL_INSTANCEP(x)) {
      call->stamps[i] = gfcache_stamp_of(x);
      /* Early in the boot, CLASS-OF says T for all of these. */
      if (keyed && Null(SYM(builtin_classes)->symbol.value))
        gfcache_give_up_ticket(&call->miss);
    } else {
      /* The walk of this list and the read of the class each wait for memory. So they wait together. */
      __builtin_prefetch(view.cpl);
      if (keyed)
        gfcache_read_class(&call->miss, class, ITS_ENTRIES, &view);
      call->stamps[i] = view.stamp;
    }
    call->objects[i] = x;
    call->classes[i] = class;
    call->cpls[i] = view.cpl;
    call->layout = view.layout;
    i++;
  }
}

static cl_object
ask_for_methods(struct call *call)
{
  const cl_env_ptr env = call->miss.env;
  cl_object classes = ECL_NIL, methods;
  for (cl_index i = call->count; i > 0; i--)
    classes = CONS(call->classes[i - 1], classes);
  methods = _ecl_funcall3(SYM(compute_methods_by_class), call->gf, classes);
  if (env->nvalues > 1 && !Null(env->values[1]))
    return methods;
  call->stamps = NULL;
  note_slow(call, METHODS_NOT_BY_CLASS);
  return _ecl_funcall3(SYM(compute_methods), call->gf, gfcache_frame_to_list(call->frame, 0));
}

static bool
same_methods(cl_object a, cl_object b)
{
  for (; ECL_CONSP(a) && ECL_CONSP(b); a = ECL_CONS_CDR(a), b = ECL_CONS_CDR(b))
    if (ECL_CONS_CAR(a) != ECL_CONS_CAR(b))
      return false;
  return a == b;
}

/* Classes with the same methods share an effective method, while the memo remembers it. The memo
 * ends with the ticket that it is good for. The first miss stores only that, which spares a function
 * of one class the memory. */
static cl_object
effective_method(struct call *call, cl_object methods)
{
  struct gf_state *state = GF_STATE(call->gf);
  const bool cacheable = gfcache_is_cacheable(&call->miss);
  const cl_object ticket = ecl_make_fixnum(cacheable ? call->miss.reading.ticket : 0);
  cl_object memo = LOAD(state->memo), end = memo, function = OBJNULL, copy;
  cl_index length = 0;
  for (; ECL_CONSP(end); end = ECL_CONS_CDR(end), length++)
    if (same_methods(ECL_CONS_CAR(ECL_CONS_CAR(end)), methods))
      function = ECL_CONS_CDR(ECL_CONS_CAR(end));
  if (cacheable && end == ticket && function)
    return function;
  /* A method combination may destroy the list that it is given. */
  copy = cl_copy_list(methods);
  function = call->standard
    ? clos_std_compute_effective_method(call->gf, call->view.combination, copy)
    : clos_compute_effective_method_function(call->gf, call->view.combination, copy);
  if (gfcache_evaluates_form(function) && GF_STATE(call->gf)->slow_reason == NOT_SLOW)
    note_slow(call, INTERPRETED_COMBINATION);
  function = gfcache_check_keywords(call->gf, call->view.lambda_list, call->count, methods,
                                    gfcache_link(function, ECL_NIL));
  if (cacheable)
    STORE(state->memo, end != ticket ? ticket : CONS(CONS(methods, function), length < MEMO_LENGTH ? memo : ticket));
  if (call->stamps && !Null(ecl_cdr(methods)))
    gfcache_charge_value(&call->miss, BYTES_PER_METHOD * ecl_length(methods));
  return function;
}

static void
set_spec_list(struct call *call)
{
  gfc_argument arguments[call->count + 1], *argument = arguments;
  DOLIST(tail, call->view.spec_list) {
    cl_object objects = ECL_CONS_CDR(ECL_CONS_CAR(tail));
    cl_index count = ecl_length(objects);
    gfc_word *words = count ? gfcache_allocate(count * sizeof *words) : NULL;
    *argument++ = (gfc_argument){is_keyed(call, ECL_CONS_CAR(tail)), words, count};
    DOLIST(object, objects)
      *words++ = (gfc_word)ECL_CONS_CAR(object);
  }
  if (gfc_cache_set_profile(call->miss.holder->cache, call->miss.reading.ticket, arguments, call->count)
      == GFC_TOO_MANY_KEYS)
    note_slow(call, TOO_MANY_KEYS);
}

static size_t
spec_vector(const struct call *call, gfc_word *keys)
{
  return gfc_spec_vector(gfc_cache_generation(call->miss.holder->cache), (gfc_word *)call->objects,
                         call->stamps, call->count, keys);
}

/* Whether the library takes the same arguments for EQL specializers' objects as EQL does.
 * If a hash made it overlook one, that object's methods would become its whole class's. */
static bool
keys_agree(const struct call *call, const gfc_word *keys, size_t length)
{
  cl_index i = 0, key = 0;
  DOLIST(tail, call->view.spec_list) {
    cl_object column = ECL_CONS_CAR(tail), x = call->objects[i];
    if (is_keyed(call, column)) {
      if (key == length
          || (gfcache_is_boxed(x) && (keys[key] == call->stamps[i]) != Null(ecl_memql(x, ECL_CONS_CDR(column)))))
        return false;
      key++;
    }
    i++;
  }
  return true;
}

/* Not inlined: its keys would stay on the stack while the method runs. */
static __attribute__((noinline)) void
remember_method(struct call *call, cl_object function)
{
  gfc_word keys[GFC_MAX_KEYS];
  size_t length;
  if (!gfcache_is_cacheable(&call->miss) || call->stamps == NULL)
    return;
  MASKED_BEGIN(call->miss.env) {
    if ((length = spec_vector(call, keys)) == 0) {
      set_spec_list(call);
      length = spec_vector(call, keys);
    }
    if (keys_agree(call, keys, length))
      gfc_dispatch_insert(call->miss.holder->cache, call->miss.reading.ticket, (gfc_word *)call->objects,
                          call->stamps, call->count, (gfc_word)function);
    gfcache_after_insert(&call->miss);
  } MASKED_END;
}

/* A cache holds locations or methods, so one answer that is no location turns it over to methods. */
static void
stop_caching_locations(struct call *call)
{
  struct gf_state *state = GF_STATE(call->gf);
  cl_objectfn entry = gfcache_method_entry(call->gf);
  LOCKED_BEGIN(call->miss.env) {
    if (gfcache_confirm(&call->miss, &state->watch) && state->mode == call->view.mode) {
      STORE(state->mode, METHODS);
      STORE(state->entry, entry);
      gfcache_install_entry(call->gf, state);
      gfcache_invalidate(&state->holder);
    }
  } LOCKED_END;
}

/* NAME is the address of the slot's name. */
static void
remember_location(struct miss *miss, cl_index stamp, cl_object location, cl_object *name)
{
  MASKED_BEGIN(miss->env) {
    if (ECL_FIXNUMP(location))
      gfc_slot_insert_index(miss->holder->cache, miss->reading.ticket, stamp, ecl_fixnum(location));
    else
      gfc_slot_insert_cell(miss->holder->cache, miss->reading.ticket, stamp, (gfc_word *)name);
    gfcache_after_insert(miss);
  } MASKED_END;
}

/* Finishes a call to a function that has only readers or only writers. Returns OBJNULL to start again. */
static cl_object
access_slot(struct call *call, cl_object function, bool writer)
{
  struct miss *miss = &call->miss;
  cl_object *name = gfcache_accessed_slot(function, writer), x = call->objects[writer];
  cl_object location, value, *place;
  struct ecl_instance header;
  /* A definition that failed may have changed the spec list and not the mode. */
  if (!name || !ECL_INSTANCEP(x) || !call->layout || call->custom || !gfcache_is_accessor_spec_list(call->view.spec_list, writer)) {
    if (gfcache_is_cacheable(miss))
      stop_caching_locations(call);
    return gfcache_apply(miss->env, function, call->frame);
  }
  gfcache_update_if_obsolete(x);
  location = gfcache_locate(miss, x, call->classes[writer], call->layout, *name, writer ? WRITE : READ, &header);
  if (location == OBJNULL || gfcache_is_overtaken(miss))
    return OBJNULL;
  if (gfcache_is_cacheable(miss))
    remember_location(miss, header.stamp, location, name);
  if (!ECL_FIXNUMP(location) && !ECL_CONSP(location))
    return gfcache_apply(miss->env, function, call->frame);
  place = ECL_CONSP(location) ? &ECL_CONS_CAR(location) : header.slots + ecl_fixnum(location);
  if (writer && !gfcache_write_slot_and_wake(x, header.slots, place, value = call->objects[0]))
    return OBJNULL;
  if (!writer && gfcache_is_void(x, header.slots, value = LOAD(*place)))
    return OBJNULL;
  if (!writer && value == ECL_UNBOUND)
    value = _ecl_funcall4(SYM(slot_unbound), header.clas, x, *name);
  RETURN_ONE(miss->env, value);
}

/* Finds, caches and runs the effective method. */
cl_object
gfcache_miss(cl_env_ptr env, cl_object gf, cl_object frame)
{
  struct call call = {.gf = gf, .frame = frame};
  struct wrapper *wrapper;
  /* Its first call since an observer came. A user's discriminating function must not run again. */
  if (ecl_unlikely(LOAD(gfcache_observer) != NULL) && (wrapper = gfcache_wrap(gf)) && Null(LOAD(wrapper->function)))
    return gfcache_run_wrapper(env, (cl_object)wrapper, frame);
  for (int attempt = 1;; attempt++) {
    cl_object methods, function, value;
    NOTE_SLOW_PATH(gf);
    read_function(&call, env);
    if (gfcache_is_overtaken(&call.miss))
      continue;
    check_call(&call);

    cl_object objects[call.count + 1], classes[call.count + 1], cpls[call.count + 1];
    gfc_word stamps[call.count + 1];
    call.objects = objects;
    call.classes = classes;
    call.cpls = cpls;
    call.stamps = stamps;
    read_arguments(&call);
    if (gfcache_is_overtaken(&call.miss))
      continue;
    if (call.custom) {
      methods = ask_for_methods(&call);
      if (!gfcache_confirm(&call.miss, &GF_STATE(gf)->watch) && attempt < MAX_ATTEMPTS)
        continue;
    } else {
      methods = gfcache_select_methods(call.view.methods, call.view.reorder, call.count, objects, cpls);
    }
    if (Null(methods))
      return cl_apply(3, SYM(no_applicable_method), gf, gfcache_frame_to_list(frame, 0));

    function = effective_method(&call, methods);
    const bool writer = call.view.mode == WRITERS;
    if (call.view.mode != METHODS && call.count == 1u + writer) {
      if (frame->frame.size != call.count)
        FEwrong_num_arguments(gf);
      if ((value = access_slot(&call, function, writer)) != OBJNULL)
        return value;
    } else {
      remember_method(&call, call.count - 1 > 1 ? function
                      : gfcache_place_accessor(&call.miss, function, call.count == 2, objects[call.count - 1],
                                               classes[call.count - 1], call.layout));
      return gfcache_apply(env, function, frame);
    }
  }
}

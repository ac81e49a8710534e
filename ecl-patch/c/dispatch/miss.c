/* miss.c - a call that the cache could not answer
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "glue.h"

#define MEMO_LENGTH 8
/* A user's method of the dispatch protocol may itself change the function, every time. */
#define CUSTOM_ATTEMPTS 100

/* One reading of a generic function and its required arguments. Keys and answer both come from it. */
struct call {
  struct miss miss;
  cl_object gf, frame;
  cl_object methods, profile, combination, reorder;
  cl_objectfn entry;
  bool standard;                /* the function's class is STANDARD-GENERIC-FUNCTION itself */
  bool custom;                  /* the user decides which methods apply */
  cl_index count;
  cl_object *objects, *classes, *cpls;
  gfc_word *stamps;
};

static void
note_slow(struct call *call, const char *reason)
{
  GF_STATE(call->gf)->slow_reason = ecl_make_keyword(reason);
}

static bool
has_custom_method(cl_object name, cl_object gf)
{
  return gfcache_customized(gfcache_member(name, false), 1, &gf, OBJNULL);
}

static void
read_function(struct call *call, cl_env_ptr env)
{
  cl_object gf = call->gf, class;
  struct gf_state *state = GF_STATE(gf);
  gfcache_begin_miss(&call->miss, env, &state->site, state);
  gfcache_await_watch(&call->miss, &state->watch);
  class = ECL_CLASS_OF(gf);
  call->standard = ECL_CLASS_NAME(class) == SYM(standard_generic_function);
  call->custom = false;
  if (!call->standard) {
    gfcache_depend_on_class(&call->miss, class);
    gfcache_depend(&call->miss, gfcache_protocol(DISPATCH_PROTOCOL));
    call->custom = has_custom_method(SYM(compute_methods_by_class), gf)
      || has_custom_method(SYM(compute_methods), gf);
  }
  /* Under the lock, the entry point changes together with the ticket. */
  LOCKED_BEGIN(env) {
    call->entry = gf->instance.entry;
    call->methods = FIELD(gf, GF_METHODS);
    call->profile = FIELD(gf, GF_SPEC_LIST);
    call->combination = FIELD(gf, GF_COMBINATION);
    call->reorder = FIELD(gf, GF_REORDER);
  } LOCKED_END;
  call->count = 0;
  DOLIST(tail, call->profile)
    call->count++;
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
  DOLIST(tail, call->profile) {
    cl_object x = ECL_STACK_FRAME_REF(call->frame, i), class = cl_class_of(x);
    bool keyed = is_keyed(call, ECL_CONS_CAR(tail));
    if (!ECL_INSTANCEP(x)) {
      call->stamps[i] = gfcache_stamp_of(x);
      /* Early in the boot, CLASS-OF says T for all of these. */
      if (keyed && Null(SYM(builtin_classes)->symbol.value))
        call->miss.cacheable = false;
    } else {
      if (keyed)
        gfcache_depend_on_class(&call->miss, class);
      LOCKED_BEGIN(call->miss.env) {
        call->stamps[i] = class->instance.class_stamp;
      } LOCKED_END;
    }
    call->objects[i] = x;
    call->classes[i] = class;
    call->cpls[i] = FIELD(class, CLASS_CPL);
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
  note_slow(call, "METHODS-NOT-BY-CLASS");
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

/* Classes with the same methods share an effective method, while the memo remembers it. The
 * first miss only ends the memo with T, which spares a function of one class the memory. */
static cl_object
effective_method(struct call *call, cl_object methods)
{
  struct site *site = call->miss.site;
  cl_object memo = LOAD(site->memo), function, entry;
  cl_index length = 0;
  if (call->miss.cacheable && !gfcache_overtaken(&call->miss))
    DOLIST(tail, memo) {
      if (same_methods(ECL_CONS_CAR(ECL_CONS_CAR(tail)), methods))
        return ECL_CONS_CDR(ECL_CONS_CAR(tail));
      length++;
    }
  /* A method combination may destroy the list that it is given. */
  entry = cl_copy_list(methods);
  function = call->standard
    ? clos_std_compute_effective_method(call->gf, call->combination, entry)
    : clos_compute_effective_method_function(call->gf, call->combination, entry);
  function = gfcache_check_keywords(call->gf, methods, gfcache_link(function, ECL_NIL));
  entry = Null(memo) ? ECL_T : CONS(CONS(methods, function), length < MEMO_LENGTH ? memo : ECL_T);
  LOCKED_BEGIN(call->miss.env) {
    if (call->miss.cacheable && site->epoch == call->miss.epoch)
      STORE(site->memo, entry);
  } LOCKED_END;
  return function;
}

static void
set_profile(struct call *call)
{
  gfc_argument arguments[call->count + 1], *argument = arguments;
  DOLIST(tail, call->profile) {
    cl_object objects = ECL_CONS_CDR(ECL_CONS_CAR(tail));
    cl_index count = ecl_length(objects);
    gfc_word *words = count ? gfcache_allocate(count * sizeof *words) : NULL;
    *argument++ = (gfc_argument){is_keyed(call, ECL_CONS_CAR(tail)), words, count};
    DOLIST(object, objects)
      *words++ = (gfc_word)ECL_CONS_CAR(object);
  }
  if (gfc_cache_set_profile(call->miss.site->cache, call->miss.ticket, arguments, call->count)
      == GFC_TOO_MANY_KEYS)
    note_slow(call, "TOO-MANY-KEYS");
}

static size_t
spec_vector(const struct call *call, gfc_word *keys)
{
  return gfc_spec_vector(gfc_cache_generation(call->miss.site->cache), (gfc_word *)call->objects,
                         call->stamps, call->count, keys);
}

/* Whether the library takes the same arguments for EQL specializers' objects as EQL does.
 * If a hash made it overlook one, that object's methods would become its whole class's. */
static bool
keys_agree(const struct call *call, const gfc_word *keys, size_t length)
{
  cl_index i = 0, key = 0;
  DOLIST(tail, call->profile) {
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

static void
remember_method(struct call *call, cl_object function)
{
  gfc_word keys[GFC_MAX_KEYS];
  size_t length;
  if (!call->miss.cacheable || call->stamps == NULL)
    return;
  ECL_WITHOUT_INTERRUPTS_BEGIN(call->miss.env) {
    if ((length = spec_vector(call, keys)) == 0) {
      set_profile(call);
      length = spec_vector(call, keys);
    }
    if (keys_agree(call, keys, length))
      gfc_dispatch_insert(call->miss.site->cache, call->miss.ticket, (gfc_word *)call->objects,
                          call->stamps, call->count, (gfc_word)function);
  } ECL_WITHOUT_INTERRUPTS_END;
}

/* A cache holds locations or methods, so one answer that is no location turns it over to methods. */
static void
stop_caching_locations(struct call *call)
{
  cl_objectfn entry = gfcache_method_entry(call->gf);
  LOCKED_BEGIN(call->miss.env) {
    if (call->miss.site->epoch == call->miss.epoch) {
      gfcache_invalidate(call->miss.site);
      STORE(call->gf->instance.entry, entry);
    }
  } LOCKED_END;
}

/* Finishes a call to a function that has only readers or only writers. Returns OBJNULL to start again. */
static cl_object
access_slot(struct call *call, cl_object function, bool writer)
{
  struct miss *miss = &call->miss;
  cl_object name = gfcache_accessed_slot(function, writer), x = call->objects[writer];
  cl_object location = ECL_NIL, *place;
  struct ecl_instance view;
  /* A definition that failed may have changed the profile and not the entry point. */
  if (name != OBJNULL && ECL_INSTANCEP(x) && !call->custom && gfcache_is_accessor_profile(call->profile, writer)) {
    gfcache_update_if_obsolete(x);
    location = gfcache_locate(miss, x, call->classes[writer], name, &view);
    if (location == OBJNULL || gfcache_overtaken(miss))
      return OBJNULL;
  }
  if (!ECL_FIXNUMP(location) && !ECL_CONSP(location)) {
    if (ECL_INSTANCEP(location))
      note_slow(call, "SLOT-PROTOCOL");
    if (miss->cacheable)
      stop_caching_locations(call);
    return gfcache_apply(miss->env, function, call->frame);
  }
  place = ECL_CONSP(location) ? &ECL_CONS_CAR(location) : view.slots + ecl_fixnum(location);
  if (miss->cacheable)
    ECL_WITHOUT_INTERRUPTS_BEGIN(miss->env) {
      if (ECL_CONSP(location))
        gfc_slot_insert_cell(miss->site->cache, miss->ticket, view.stamp, (gfc_word *)place);
      else
        gfc_slot_insert_index(miss->site->cache, miss->ticket, view.stamp, ecl_fixnum(location));
    } ECL_WITHOUT_INTERRUPTS_END;
  function = writer ? (*place = call->objects[0]) : *place;
  if (!writer && function == ECL_UNBOUND)
    function = _ecl_funcall4(SYM(slot_unbound), view.clas, x, name);
  RETURN_ONE(miss->env, function);
}

/* Finds, caches and runs the effective method. */
cl_object
gfcache_miss(cl_env_ptr env, cl_object gf, cl_object frame)
{
  struct call call = {.gf = gf, .frame = frame};
  for (int attempt = 1;; attempt++) {
    cl_object methods, function, value;
    read_function(&call, env);
    if (gfcache_overtaken(&call.miss))
      continue;
    if (frame->frame.size < call.count)
      FEwrong_num_arguments(gf);

    cl_object objects[call.count + 1], classes[call.count + 1], cpls[call.count + 1];
    gfc_word stamps[call.count + 1];
    call.objects = objects;
    call.classes = classes;
    call.cpls = cpls;
    call.stamps = stamps;
    read_arguments(&call);
    if (gfcache_overtaken(&call.miss))
      continue;
    if (call.custom) {
      methods = ask_for_methods(&call);
      if (gfcache_overtaken(&call.miss) && attempt < CUSTOM_ATTEMPTS)
        continue;
    } else {
      methods = gfcache_select_methods(call.methods, call.reorder, call.count, objects, cpls);
    }
    if (Null(methods))
      return cl_apply(3, SYM(no_applicable_method), gf, gfcache_frame_to_list(frame, 0));

    function = effective_method(&call, methods);
    bool writer = call.entry == AS_ENTRY(gfcache_writer_entry);
    if ((writer || call.entry == AS_ENTRY(gfcache_reader_entry)) && call.count == 1u + writer) {
      if (frame->frame.size != call.count)
        FEwrong_num_arguments(gf);
      if ((value = access_slot(&call, function, writer)) != OBJNULL)
        return value;
    } else {
      remember_method(&call, function);
      return gfcache_apply(env, function, frame);
    }
  }
}

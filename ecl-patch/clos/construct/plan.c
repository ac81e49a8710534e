/* plan.c - making plans
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/construct/construct.h"

struct planning {
  struct miss miss;
  cl_object class, names;
  struct class_view view;
  gfc_word key;
  size_t bytes;
};

static void
begin(struct planning *self, cl_env_ptr env)
{
  struct class_info *info = gfcache_class_info(self->class);
  /* A view that a definition has overtaken may hold lists that it has not published. */
  do {
    gfcache_begin_miss(&self->miss, env, &info->derived, info);
    gfcache_read_class(&self->miss, self->class, ALL_ENTRIES, &self->view);
  } while (gfcache_is_overtaken(&self->miss));
  gfcache_read(&self->miss, gfcache_protocol(CONSTRUCTION_PROTOCOL), 0);
  self->bytes = 0;
  if (ECL_CLASS_OF(self->class) != gfcache_system_class(THE_STANDARD_CLASS))
    gfcache_depend_on_class(&self->miss, ECL_CLASS_OF(self->class));
}

/* Caches VALUE and returns true, unless the miss should begin again. */
static bool
end(struct planning *self, void *value, int attempt)
{
  gfcache_confirm(&self->miss, gfcache_class_info(self->class)->watch);
  if (!gfcache_confirm(&self->miss, gfcache_protocol(CONSTRUCTION_PROTOCOL)))
    return attempt >= MAX_ATTEMPTS;
  if (value && self->view.layout) {
    gfcache_charge_value(&self->miss, self->bytes);
    gfcache_insert2(&self->miss, self->view.layout->stamp, self->key, value);
  }
  return true;
}

/* The initargs that methods make valid for CLASS, or T for all. */
cl_object
gfcache_lisp_cached_initarg_keywords(cl_object class)
{
  const cl_env_ptr env = THIS_ENV;
  struct planning self = {.class = class, .key = KEYWORDS};
  gfc_cache *cache = LOAD(gfcache_class_info(class)->derived.cache);
  cl_object keywords = (cl_object)gfc_probe2(cache, LOAD(class->instance.class_stamp), KEYWORDS);
  for (int attempt = 1; keywords == OBJNULL; attempt++) {
    begin(&self, env);
    keywords = _ecl_funcall2(SYM(compute_keywords), class);
    if (!end(&self, keywords, attempt))
      keywords = OBJNULL;
  }
  RETURN_ONE(env, keywords);
}

/* False if a user's method may make the readers that a plan stands for answer otherwise next time. */
static bool
is_plannable(const struct planning *self)
{
  const struct member *initargs = gfcache_member(SYM(slotd_initargs), false), *name = gfcache_member(SYM(slotd_name), false);
  if (self->view.layout == NULL || !Null(gfcache_customized_for(SYM(class_slots), self->class))
      || !Null(gfcache_customized_for(SYM(class_default_initargs), self->class))
      || gfcache_is_rebound(gfcache_member(SYM(class_finalized_p), false))
      || gfcache_is_rebound(gfcache_member(SYM(slotd_initfunction), false)))
    return false;
  DOLIST(tail, self->view.slotds)
    if (gfcache_customized(initargs, 1, &ECL_CONS_CAR(tail), OBJNULL)
        || gfcache_customized(name, 1, &ECL_CONS_CAR(tail), OBJNULL))
      return false;
  return true;
}

/* A plan of BYTES for NAMES. Null if the heap is full. */
static void *
allocate(struct planning *self, size_t bytes, cl_object names, bool is_usable)
{
  const size_t total = bytes + ecl_length(names) * sizeof(cl_object);
  struct plan *plan = gfcache_try_to_allocate(total);
  cl_object *place;
  if (plan == NULL)
    return NULL;
  /* With no names this would point to the next block, and keep another class's plan alive. */
  place = Null(names) ? NULL : (cl_object *)((char *)plan + bytes);
  *plan = (struct plan){LOAD(self->miss.holder->cache), self->view.stamp, self->key, place, 0, is_usable};
  DOLIST(tail, names)
    place[plan->count++] = ECL_CONS_CAR(tail);
  self->bytes += total;
  return plan;
}

/* What CONSTANTLY gives for NIL, for T and for any other value. */
ROOT static cl_object constants[3];

static struct initform
initform_of(cl_object function)
{
  const bool is_constant = function == constants[0] || function == constants[1]
    || (ecl_t_of(function) == t_cclosure && function->cclosure.entry == constants[2]->cfun.entry);
  return (struct initform){function, is_constant ? _ecl_funcall1(function) : OBJNULL};
}

static cl_object
initargs_of(cl_object slotd)
{
  return gfcache_slotd_property(slotd, SLOTD_INITARGS, SYM(slotd_initargs));
}

static bool
is_slot_initarg(const struct planning *self, cl_object name)
{
  DOLIST(tail, self->view.slotds)
    if (ecl_member_eq(name, initargs_of(ECL_CONS_CAR(tail))))
      return true;
  return name == SYM(allow_other_keys);
}

static uint32_t
position_of_value(cl_object names, cl_object initargs)
{
  uint32_t position = 1;
  for (; ECL_CONSP(names); names = ECL_CONS_CDR(names), position += 2)
    if (ecl_member_eq(ECL_CONS_CAR(names), initargs))
      return position;
  return 0;
}

static struct fill_plan *
plan_steps(struct planning *self, cl_object names)
{
  const cl_index count = ecl_length(self->view.slotds);
  struct fill_plan *plan = allocate(self, sizeof *plan + count * sizeof plan->steps[0], names, true);
  if (plan == NULL)
    return NULL;
  plan->is_local = true;
  for (cl_object tail = self->view.slotds; ECL_CONSP(tail) && plan->count < count; tail = ECL_CONS_CDR(tail)) {
    const cl_object slotd = ECL_CONS_CAR(tail);
    const cl_object place = gfcache_plain_place(&self->miss, self->class, &self->view, slotd);
    struct step *step = &plan->steps[plan->count++];
    *step = (struct step){position_of_value(names, initargs_of(slotd)), ECL_FIXNUMP(place) ? ecl_fixnum(place) : -1,
                          ECL_CONSP(place) ? &ECL_CONS_CAR(place) : NULL, slotd,
                          gfcache_slotd_property(slotd, SLOTD_NAME, SYM(slotd_name)), {ECL_NIL, OBJNULL}};
    if (step->index >= 0)
      step->initform = initform_of(FIELD(slotd, SLOTD_INITFUNCTION));
    plan->is_local &= step->index >= 0;
  }
  return plan;
}

static struct fill_plan *
plan_to_fill(struct planning *self)
{
  struct fill_plan *plan = plan_steps(self, self->names);
  if (plan == NULL)
    return NULL;
  plan->names_slots = plan->may_reinitialize = true;
  DOLIST(tail, self->names)
    if (!is_slot_initarg(self, ECL_CONS_CAR(tail))) {
      plan->names_slots = false;
      plan->may_reinitialize &= gfcache_is_method_keyword(ECL_CONS_CAR(tail), SYM(reinitialize_instance), self->view.cpl)
        || gfcache_is_method_keyword(ECL_CONS_CAR(tail), SYM(shared_initialize), self->view.cpl);
    }
  return plan;
}

/* T if all NAMES are valid, or else the keywords of the methods. Those cost more than all the rest of a plan. */
static cl_object
keywords_to_check(const struct planning *self, cl_object names)
{
  cl_object keywords = OBJNULL;
  DOLIST(tail, names)
    if (!is_slot_initarg(self, ECL_CONS_CAR(tail))) {
      keywords = keywords ? keywords : gfcache_lisp_cached_initarg_keywords(self->class);
      if (keywords == ECL_T || !ecl_member_eq(ECL_CONS_CAR(tail), keywords))
        return keywords;
    }
  return ECL_T;
}

/* NAMES include the defaults. */
static void
plan_constructor(struct planning *self, struct constructor *constructor, cl_object names)
{
  constructor->layout = *self->view.layout;
  if ((constructor->after_initializing = gfcache_after_methods(SYM(initialize_instance), self->view.cpl))
      && (constructor->after_filling = gfcache_after_methods(SYM(shared_initialize), self->view.cpl))
      && gfcache_allocates_plainly(self->class))
    constructor->fill = plan_steps(self, names);
}

static struct make_plan *
plan_to_make(struct planning *self)
{
  const cl_index most = ecl_length(self->view.default_initargs);
  struct make_plan *plan = allocate(self, sizeof *plan + most * sizeof plan->defaults[0], self->names, true);
  cl_object names = ECL_NIL;
  if (plan == NULL)
    return NULL;
  DOLIST(tail, self->view.default_initargs)
    if (plan->count < most && !ecl_member_eq(ecl_caar(tail), self->names)) {
      names = CONS(plan->defaults[plan->count].name = ecl_caar(tail), names);
      plan->defaults[plan->count++].initform = initform_of(ecl_caddar(tail));
    }
  names = Null(names) ? self->names : ecl_append(self->names, cl_nreverse(names));
  plan->keywords = keywords_to_check(self, names);
  plan->slotds = self->view.slotds;
  plan->class_has_defaults = most > 0;
  plan->extended_for = gfcache_extended_for(self->class);
  plan_constructor(self, &plan->constructor, names);
  plan->is_bare = plan->constructor.fill && plan->constructor.fill->is_local && most == 0 && plan->keywords == ECL_T
    && Null(plan->constructor.after_filling)
    && (Null(plan->constructor.after_initializing) || 2 * plan->plan.count < REGISTERS);
  return plan;
}

/* Makes the plan for INITARGS, and caches it under KEY. Null if there can be none. */
const struct plan *
gfcache_plan_miss(cl_env_ptr env, cl_object class, struct initargs initargs, enum plan_kind kind, gfc_word key)
{
  struct planning self = {.class = class, .names = ECL_NIL, .key = key};
  if (constants[0] == OBJNULL || (kind == MAKE && LOAD(gfcache_observer)))
    return NULL;
  for (cl_index i = initargs.count; i > 0; i -= 2) {
    self.names = CONS(initargs.words[i - 2], self.names);
    if (!ECL_SYMBOLP(ECL_CONS_CAR(self.names)))
      return NULL;
  }
  for (int attempt = 1;; attempt++) {
    void *plan;
    begin(&self, env);
    /* An observer that comes after this takes the ticket. */
    if (kind == MAKE && LOAD(gfcache_observer))
      return NULL;
    plan = !is_plannable(&self) ? allocate(&self, sizeof(struct plan), self.names, false)
      : kind == FILL ? (void *)plan_to_fill(&self) : (void *)plan_to_make(&self);
    if (end(&self, plan, attempt))
      return plan;
  }
}

/* There are no plans before this. */
cl_object
gfcache_lisp_start_plans(cl_object for_nil, cl_object for_t, cl_object for_others)
{
  constants[0] = for_nil;
  constants[1] = for_t;
  constants[2] = for_others;
  RETURN_ONE(THIS_ENV, ECL_T);
}

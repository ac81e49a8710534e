/* plan.c - making plans
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "construct/construct.h"

/* The key of a class's valid keywords. No plan's key has these low bits. */
enum { KEYWORDS = 3 };

struct planning {
  struct miss miss;
  cl_object class, names;
  struct class_view view;
  size_t bytes;
};

static void
begin(struct planning *self, cl_env_ptr env)
{
  struct class_info *info = gfcache_class_info(self->class);
  /* A view that a definition has overtaken may hold lists that it has not published. */
  do {
    gfcache_begin_miss(&self->miss, env, &info->plans, info);
    gfcache_read_class(&self->miss, self->class, ALL_ENTRIES, &self->view);
  } while (gfcache_is_overtaken(&self->miss));
  gfcache_read(&self->miss, gfcache_protocol(CONSTRUCTION_PROTOCOL), 0);
  if (ECL_CLASS_OF(self->class) != gfcache_system_class(THE_STANDARD_CLASS))
    gfcache_depend_on_class(&self->miss, ECL_CLASS_OF(self->class));
}

/* Caches VALUE and returns true, unless the miss should begin again. */
static bool
end(struct planning *self, gfc_word key, void *value, int attempt)
{
  gfcache_confirm(&self->miss, gfcache_class_info(self->class)->watch);
  if (!gfcache_confirm(&self->miss, gfcache_protocol(CONSTRUCTION_PROTOCOL)))
    return attempt >= MAX_ATTEMPTS;
  if (value && self->view.layout) {
    gfcache_charge_value(&self->miss, self->bytes);
    gfcache_insert_pair(&self->miss, self->view.layout->stamp, key, value);
  }
  return true;
}

/* The initargs that methods make valid for CLASS, or T for all. */
static cl_object
initarg_keywords(cl_object class)
{
  const cl_env_ptr env = THIS_ENV;
  struct planning self = {.class = class};
  gfc_cache *cache = LOAD(gfcache_class_info(class)->plans.cache);
  cl_object keywords = (cl_object)gfc_probe2(cache, LOAD(class->instance.class_stamp), KEYWORDS);
  for (int attempt = 1; keywords == OBJNULL; attempt++) {
    begin(&self, env);
    keywords = _ecl_funcall2(SYM(compute_keywords), class);
    if (!end(&self, KEYWORDS, keywords, attempt))
      keywords = OBJNULL;
  }
  RETURN_ONE(env, keywords);
}

static bool
is_customized(cl_object reader, cl_object object)
{
  return gfcache_customized(gfcache_member(reader, false), 1, &object, OBJNULL);
}

/* False if a user's method may make the readers that a plan stands for answer otherwise next time. */
static bool
is_plannable(const struct planning *self)
{
  const struct member *initargs = gfcache_member(SYM(slotd_initargs), false), *name = gfcache_member(SYM(slotd_name), false);
  if (self->view.layout == NULL || is_customized(SYM(class_slots), self->class)
      || is_customized(SYM(class_default_initargs), self->class)
      || gfcache_is_rebound(gfcache_member(SYM(class_finalized_p), false))
      || gfcache_is_rebound(gfcache_member(SYM(slotd_initfunction), false)))
    return false;
  DOLIST(tail, self->view.slotds)
    if (gfcache_customized(initargs, 1, &ECL_CONS_CAR(tail), OBJNULL)
        || gfcache_customized(name, 1, &ECL_CONS_CAR(tail), OBJNULL))
      return false;
  return true;
}

/* Null if the heap is full. */
static void *
allocate(struct planning *self, size_t bytes, bool is_usable)
{
  struct plan *plan = gfcache_try_to_allocate(bytes);
  self->bytes = bytes + ecl_length(self->names) * sizeof(struct ecl_cons);
  if (plan)
    *plan = (struct plan){self->names, is_usable};
  return plan;
}

static cl_object
initargs_of(cl_object slotd)
{
  return gfcache_slotd_property(slotd, SLOTD_INITARGS, SYM(slotd_initargs));
}

/* *KEYWORDS is OBJNULL until they are needed. They cost more than all the rest of a plan. */
static bool
is_valid(const struct planning *self, cl_object name, cl_object *keywords)
{
  DOLIST(tail, self->view.slotds)
    if (ecl_member_eq(name, initargs_of(ECL_CONS_CAR(tail))))
      return true;
  if (name == ecl_make_keyword("ALLOW-OTHER-KEYS"))
    return true;
  if (*keywords == OBJNULL)
    *keywords = initarg_keywords(self->class);
  return *keywords == ECL_T || ecl_member_eq(name, *keywords);
}

static struct make_plan *
plan_to_make(struct planning *self)
{
  const cl_index most = ecl_length(self->view.default_initargs);
  struct make_plan *plan = allocate(self, sizeof *plan + most * sizeof plan->defaults[0], true);
  cl_object keywords = OBJNULL;
  bool valid = true;
  if (plan == NULL)
    return NULL;
  DOLIST(tail, self->names)
    valid = valid && is_valid(self, ECL_CONS_CAR(tail), &keywords);
  DOLIST(tail, self->view.default_initargs) {
    const cl_object name = ecl_caar(tail);
    if (plan->count < most && !ecl_member_eq(name, self->names)) {
      valid = valid && is_valid(self, name, &keywords);
      plan->defaults[plan->count].name = name;
      plan->defaults[plan->count++].function = ecl_caddar(tail);
    }
  }
  plan->keywords = valid ? ECL_T : keywords;
  plan->slotds = self->view.slotds;
  plan->class_has_defaults = most > 0;
  return plan;
}

static uint32_t
position_of_value(cl_object names, cl_object initargs)
{
  uint32_t position = FILL + 1;
  for (; ECL_CONSP(names); names = ECL_CONS_CDR(names), position += 2)
    if (ecl_member_eq(ECL_CONS_CAR(names), initargs))
      return position;
  return 0;
}

static struct fill_plan *
plan_to_fill(struct planning *self)
{
  const cl_index count = ecl_length(self->view.slotds);
  struct fill_plan *plan = allocate(self, sizeof *plan + count * sizeof plan->steps[0], true);
  if (plan == NULL)
    return NULL;
  plan->stamp = self->view.layout->stamp;
  for (cl_object tail = self->view.slotds; ECL_CONSP(tail) && plan->count < count; tail = ECL_CONS_CDR(tail)) {
    const cl_object slotd = ECL_CONS_CAR(tail);
    plan->steps[plan->count++] = (struct step){
      gfcache_slotd_property(slotd, SLOTD_NAME, SYM(slotd_name)), slotd, position_of_value(self->names, initargs_of(slotd)),
      gfcache_plain_index(&self->miss, self->class, &self->view, slotd)};
  }
  return plan;
}

/* Makes the plan for the initargs in FRAME, and caches it under KEY. Null if there can be none. */
const struct plan *
gfcache_plan_miss(cl_env_ptr env, cl_object class, cl_object frame, enum plan_kind kind, gfc_word key)
{
  struct planning self = {.class = class, .names = ECL_NIL};
  for (cl_index i = frame->frame.size; i > kind; i -= 2) {
    self.names = CONS(ECL_STACK_FRAME_REF(frame, i - 2), self.names);
    if (!ECL_SYMBOLP(ECL_CONS_CAR(self.names)))
      return NULL;
  }
  for (int attempt = 1;; attempt++) {
    void *plan;
    begin(&self, env);
    plan = !is_plannable(&self) ? allocate(&self, sizeof(struct plan), false)
      : kind == MAKE ? (void *)plan_to_make(&self) : (void *)plan_to_fill(&self);
    if (end(&self, key, plan, attempt))
      return plan;
  }
}

void
gfcache_init_plans(void)
{
  DEFINE("CACHED-INITARG-KEYWORDS", initarg_keywords, 1);
}

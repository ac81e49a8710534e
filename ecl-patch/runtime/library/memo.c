/* memo.c - remembering what a function gave for a type or a control string
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * (SUBTYPEP '(OR NULL FIXNUM) 'NUMBER) takes 13 microseconds to work out. A MEMO is a cache from the hash of the
 * function's name and its two arguments to an ANSWER, which has a copy of them and the first two values.
 *
 * Invariants:
 * - Arguments are compared by their content, since they may have changed in place, or lie on the stack.
 * - An answer shares no cons with them, and keeps no instance among them alive: it has the address, and the count of
 *   collections is then part of its ERA.
 * - An answer about types is good for one era, which any definition of a type or a class ends.
 */

#include "runtime/library/library.h"
#include "gfcache-objects.h"

/* Beyond these, or round a circle, the function is only called. A character counts as a part. */
#define MOST_PARTS 4096
#define MOST_DEPTH 32

struct era { cl_object epoch; cl_index types, collections; };

struct answer {
  struct era era;
  cl_object name, a, b, values[2];
};

struct memo {
  struct holder holder;
  cl_object epoch;              /* those of its answers; relaxed, since a wrong one only costs time */
  cl_index types;
};

/* A holder lies in a block of the collector's. */
ROOT static struct memo *about_types, *about_text;

/* Each rises after the change that it counts. */
static cl_index types_defined, spoilers;

/* What a walk of the arguments has found. */
struct survey { int parts; bool has_instances; };

ALWAYS_INLINE bool is_plain_atom(cl_object x) { return ECL_IMMEDIATE(x) ? !ECL_CONSP(x) : x->d.t == t_symbol || gfcache_is_number(x); }

/* A word that is no object, and that the collector does not take for a pointer. */
ALWAYS_INLINE cl_object hidden(cl_object x) { return (cl_object)(~(uintptr_t)x & ~(uintptr_t)3); }

static uint64_t
hash_content(cl_object x, int depth, struct survey *survey)
{
  uint64_t hash = 0;
  for (; ECL_CONSP(x); x = ECL_CONS_CDR(x)) {
    const cl_object first = ECL_CONS_CAR(x);
    if ((survey->parts += depth < MOST_DEPTH ? 1 : MOST_PARTS + 1) > MOST_PARTS)
      return 0;
    hash = (hash << 23 | hash >> 41) * GOLDEN
      + (ECL_FIXNUMP(first) || ECL_SYMBOLP(first) ? (uint64_t)first : hash_content(first, depth + 1, survey));
  }
  if (ECL_STRINGP(x))
    return (survey->parts += LESSER(x->vector.fillp, MOST_PARTS + 1)) > MOST_PARTS ? 0 : hash + gfcache_hash_string(x);
  if (ECL_INSTANCEP(x))
    survey->has_instances = true;
  else if (!is_plain_atom(x))
    survey->parts = MOST_PARTS + 1;
  return hash + gfcache_hash_eql(x);
}

ALWAYS_INLINE uint64_t
hash_argument(cl_object x, struct survey *survey)
{
  return ECL_SYMBOLP(x) ? (uint64_t)x : hash_content(x, 0, survey);
}

static bool
is_copy(cl_object copy, cl_object x)
{
  for (; ECL_CONSP(x); x = ECL_CONS_CDR(x), copy = ECL_CONS_CDR(copy))
    if (!ECL_CONSP(copy) || (ECL_CONS_CAR(copy) != ECL_CONS_CAR(x) && !is_copy(ECL_CONS_CAR(copy), ECL_CONS_CAR(x))))
      return false;
  if (copy == x || ECL_IMMEDIATE(x) || ECL_IMMEDIATE(copy))
    return copy == x;
  if ((intptr_t)copy < 0)
    return copy == hidden(x);
  return x->d.t == copy->d.t && (ECL_STRINGP(x) ? ecl_string_eq(copy, x) : ecl_eql(copy, x));
}

/* OBJNULL if the heap is full, or if X has grown beyond its PARTS. */
static cl_object
copy_of(cl_object x, int *parts)
{
  if (ECL_CONSP(x)) {
    cl_object list = ECL_NIL, *end = &list;
    for (; ECL_CONSP(x); x = ECL_CONS_CDR(x)) {
      struct ecl_cons *const cons = --*parts < 0 ? NULL : gfcache_try_to_allocate(sizeof *cons);
      const cl_object first = cons ? copy_of(ECL_CONS_CAR(x), parts) : OBJNULL;
      if (first == OBJNULL)
        return OBJNULL;
      *end = _ecl_fill_cons(cons, first, ECL_NIL);
      end = &cons->cdr;
    }
    return (*end = copy_of(x, parts)) ? list : OBJNULL;
  }
  return ECL_STRINGP(x) ? gfcache_try_to_copy_string(x) : ECL_INSTANCEP(x) ? hidden(x) : x;
}

/* Whether a copy of TYPE means what it does. A list in a MEMBER type is an object, and so may one in a user's type be. */
static bool
may_be_copied(cl_object type, int *parts, int depth)
{
  const cl_object head = ECL_CONSP(type) ? ECL_CONS_CAR(type) : ECL_NIL;
  const bool has_types = ECL_SYMBOLP(head) && head != SYM(member) && head != SYM(eql)
    && (Null(head) || head->symbol.hpack == cl_core.lisp_package);
  for (; ECL_CONSP(type); type = ECL_CONS_CDR(type))
    if (--*parts < 0 || !(is_plain_atom(ECL_CONS_CAR(type))
                          || (has_types && depth < MOST_DEPTH && may_be_copied(ECL_CONS_CAR(type), parts, depth + 1))))
      return false;
  return is_plain_atom(type);
}

static cl_object
call(cl_env_ptr env, cl_object name, cl_object a, cl_object b)
{
  return ecl_function_dispatch(env, name)(2, a, b);
}

/* Whether ANSWER now has its own copies. */
static bool
detach(struct answer *answer, int *parts)
{
  const bool may_share = ECL_CONSP(answer->a) || ECL_CONSP(answer->b);
  for (int i = 0; i < 2 && may_share; i++)
    if (!may_be_copied(answer->values[i], &(int){MOST_PARTS}, 0) || (answer->values[i] = copy_of(answer->values[i], parts)) == OBJNULL)
      return false;
  return (answer->a = copy_of(answer->a, parts)) != OBJNULL && (answer->b = copy_of(answer->b, parts)) != OBJNULL;
}

static __attribute__((noinline)) cl_object
work_out(cl_env_ptr env, struct memo *memo, gfc_word key, struct answer found)
{
  const cl_index spoiled = LOAD(spoilers);
  const size_t text = ECL_STRINGP(found.a) ? found.a->vector.fillp : 0;
  int parts = 3 * MOST_PARTS;
  struct answer *answer;
  struct miss miss;
  found.values[0] = call(env, found.name, found.a, found.b);
  found.values[1] = env->nvalues > 1 ? env->values[1] : ECL_NIL;
  if (__atomic_exchange_n(&memo->epoch, found.era.epoch, __ATOMIC_RELAXED) != found.era.epoch
      || __atomic_exchange_n(&memo->types, found.era.types, __ATOMIC_RELAXED) != found.era.types)
    MASKED_BEGIN(env) {
      gfcache_invalidate(&memo->holder);
    } MASKED_END;
  if (spoiled == LOAD(spoilers) && (answer = gfcache_try_to_allocate(sizeof *answer)) && (*answer = found, detach(answer, &parts))) {
    gfcache_begin_miss(&miss, env, &memo->holder, memo);
    /* A control string is held three times, and its directives take the rest. */
    gfcache_charge_value(&miss, sizeof *answer + (3 * MOST_PARTS - parts) * sizeof(struct ecl_cons) + (text ? 256 + 48 * text : 0));
    gfcache_insert(&miss, &key, 1, (gfc_word)answer);
  }
  ecl_return2(env, found.values[0], found.values[1]);
}

ALWAYS_INLINE cl_object
remembered(struct memo *memo, struct era era, cl_object name, cl_object a, cl_object b)
{
  const cl_env_ptr env = THIS_ENV;
  struct survey survey = {0, false};
  const uint64_t hash = gfcache_mix((hash_argument(a, &survey) + (uint64_t)name * GOLDEN) ^ gfcache_mix(hash_argument(b, &survey)));
  const struct answer *answer;
  gfc_word key;
  if (ecl_unlikely(survey.parts > MOST_PARTS || Null(era.epoch)))
    return call(env, name, a, b);
  era.collections = survey.has_instances ? LOAD(gfcache_heap_epoch) : 0;
  key = (hash + ((uint64_t)era.epoch + (era.types << 20) + (era.collections << 40)) * GOLDEN) | (gfc_word)1 << 63;
  answer = (const struct answer *)gfc_probe1(LOAD(memo->holder.cache), key);
  if (ecl_unlikely(answer == NULL || answer->name != name || answer->era.epoch != era.epoch || answer->era.types != era.types
                   || answer->era.collections != era.collections
                   || (answer->a != a && !is_copy(answer->a, a)) || (answer->b != b && !is_copy(answer->b, b))))
    return work_out(env, memo, key, (struct answer){.era = era, .name = name, .a = a, .b = b});
  ecl_return2(env, answer->values[0], answer->values[1]);
}

/* The first two values of the function NAME, for two types. */
cl_object
gfcache_remembered_of_types(cl_object name, cl_object a, cl_object b)
{
  return remembered(about_types, (struct era){gfcache_visible_epoch(), LOAD(types_defined), 0}, name, a, b);
}

/* The same for a string and NIL. The function must not return any part of the string. */
cl_object
gfcache_remembered_of_text(cl_object name, cl_object string)
{
  return remembered(about_text, (struct era){ECL_T, 0, 0}, name, string, ECL_NIL);
}

cl_object
gfcache_lisp_forget_types(void)
{
  __atomic_fetch_add(&types_defined, 1, __ATOMIC_ACQ_REL);
  RETURN_ONE(THIS_ENV, ECL_NIL);
}

/* What is being worked out depends on the type of X. That can change, unless X is a symbol, a number or a character. */
cl_object
gfcache_lisp_depend_on_object(cl_object x)
{
  if (!is_plain_atom(x))
    __atomic_fetch_add(&spoilers, 1, __ATOMIC_ACQ_REL);
  RETURN_ONE(THIS_ENV, x);
}

static struct memo *
make_memo(void)
{
  struct memo *const memo = gfcache_allocate(sizeof *memo);
  gfcache_init_holder(&memo->holder, ECL_NIL, NULL);
  return memo;
}

void
gfcache_init_memos(void)
{
  about_types = make_memo();
  about_text = make_memo();
}

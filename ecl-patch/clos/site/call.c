/* call.c - what a site of a named function does when compiled code finds no answer
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * It asks the function's cache in full. If that has nothing, the function itself is called, and misses.
 */

#include "clos/site/site.h"

/* The arguments that a function with SPEC_LIST specializes, as bits. One that no site can key is bit 7. */
static unsigned
specialized_arguments(cl_object spec_list)
{
  unsigned bits = 0, position = 0;
  DOLIST(tail, spec_list) {
    if (!Null(ECL_CONS_CAR(ECL_CONS_CAR(tail))) || !Null(ECL_CONS_CDR(ECL_CONS_CAR(tail))))
      bits |= 1u << (position < 7 ? position : 7);
    position++;
  }
  return bits;
}

/* A cache has entries only while its function is not marked. So what this reads after it has attached
 * is what those entries were made for, or else the site is detached already. */
static void
attach_to_function(struct ecl_gfcache_site *site, cl_object gf)
{
  struct site_state *state = STATE(site);
  struct gf_state *own = GF_STATE(gf);
  const gfc_site *attached;
  cl_object spec_list, lambda_list;
  cl_index required;
  unsigned specialized;
  bool fits;
  if ((attached = gfcache_attach(&own->holder)) == NULL)
    return;
  spec_list = LOAD(FIELD(gf, GF_SPEC_LIST));
  lambda_list = LOAD(FIELD(gf, GF_LAMBDA_LIST));
  if (!Null(LOAD(own->function)) || LOAD(own->entry) == FEnot_funcallable_vararg || !ECL_LISTP(lambda_list))
    return;
  required = ecl_length(spec_list);
  if (state->arguments < required || (state->arguments > required && (cl_index)ecl_length(lambda_list) == required))
    return;
  specialized = specialized_arguments(spec_list);
  STORE(state->required, specialized & ~state->keys ? 0 : required);
  fits = state->kind == ECL_SITE_METHOD ? gfc_site_holds_calls(attached, required, state->keys)
    : state->kind == ECL_SITE_EQL_METHOD ? gfc_site_holds_eql_calls(attached, required) && specialized == state->keys
    : state->kind <= ECL_SITE_WRITER && gfc_site_holds_slots(attached)
      && LOAD(own->mode) == (state->kind == ECL_SITE_READER ? READERS : WRITERS);
  gfcache_fill_site(site, attached, fits, &own->holder, gf);
}

/* Returns FUNCTION, which the site's name is bound to. The next call may be a hit. X is the first key. */
static __attribute__((noinline)) cl_object
attach_to(struct ecl_gfcache_site *site, cl_object x, cl_object function)
{
  const struct site_state *state = STATE(site);
  struct question *question;
  const gfc_site *attached;
  if (gfcache_is_generic(function)) {
    if (!gfcache_is_attached(state))
      attach_to_function(site, function);
  } else if ((question = gfcache_structure_question(state->kind, function, x))
             && !gfcache_is_attached(state) && (attached = gfcache_attach(&question->holder))) {
    gfcache_fill_site(site, attached, gfc_site_holds_keys(attached), &question->holder, function);
  }
  return function;
}

/* Likewise. A function with its own discriminating function has no cache, so each of its calls comes here. */
ALWAYS_INLINE cl_object
attach(struct ecl_gfcache_site *site, cl_object x)
{
  const cl_object function = gfcache_callee(STATE(site));
  return gfcache_is_generic(function) && !Null(LOAD(GF_STATE(function)->function)) ? function : attach_to(site, x, function);
}

static __attribute__((noinline)) gfc_word
probe_many(const gfc_cache *cache, unsigned required, unsigned keys, cl_object x, cl_object y)
{
  gfc_word objects[required], stamps[required];
  for (unsigned i = 0; i < required; i++, keys >>= 1) {
    objects[i] = (gfc_word)(keys & 1 ? x : ECL_NIL);
    stamps[i] = keys & 1 ? gfcache_stamp_of(x) : 0;
    x = keys & 1 ? y : x;
  }
  return gfc_dispatch(cache, objects, stamps, required);
}

/* The function to call for the keys X and Y. An argument that the site has not given gets the stamp 0,
 * which no entry has. */
ALWAYS_INLINE cl_object
find_function(struct ecl_gfcache_site *site, cl_object x, gfc_word x_stamp, cl_object y, gfc_word y_stamp)
{
  const struct site_state *state = STATE(site);
  const gfc_site *attached = LOAD(state->attached);
  const gfc_cache *cache = LOAD(attached->cache);
  const unsigned required = LOAD(state->required), keys = state->keys;
  gfc_word function;
  if (ecl_unlikely(cache == NULL || required == 0))
    return attach(site, x);
  function = required == 1 && keys & 1 ? gfc_dispatch1(cache, (gfc_word)x, x_stamp)
    : required != 2 || keys > 3 ? probe_many(cache, required, keys, x, y)
    : gfc_dispatch2(cache, (gfc_word)x, (gfc_word)(keys == 3 ? y : x), keys & 1 ? x_stamp : 0,
                    keys == 3 ? y_stamp : keys == 2 ? x_stamp : 0);
  /* The cache may have been emptied and filled again, for a function that the site does not fit. */
  return ecl_likely(function && LOAD(attached->cache)) ? (cl_object)function : attach(site, x);
}

static __attribute__((noinline)) cl_object
probe1(struct ecl_gfcache_site *site, cl_object x, gfc_word stamp)
{
  return find_function(site, x, stamp, ECL_NIL, 0);
}

static __attribute__((noinline)) cl_object
probe2(struct ecl_gfcache_site *site, cl_object x, gfc_word x_stamp, cl_object y, gfc_word y_stamp)
{
  return find_function(site, x, x_stamp, y, y_stamp);
}

#define PEEKED(site) ((const gfc_site *)LOAD((site)->table))

#define MISSED(site, x, probe) (ecl_likely(gfcache_is_attached(STATE(site))) ? probe : attach(site, x))

/* Compiled code has the stamps of instances alone. */
cl_object
ecl_gfcache_site_method1(struct ecl_gfcache_site *site, cl_object x)
{
  const gfc_word stamp = gfcache_stamp_of(x), function = gfc_site_peek(PEEKED(site), 1, stamp, 0);
  return ecl_likely(function) ? (cl_object)function : MISSED(site, x, probe1(site, x, stamp));
}

cl_object
ecl_gfcache_site_method2(struct ecl_gfcache_site *site, cl_object x, cl_object y)
{
  const gfc_word x_stamp = gfcache_stamp_of(x), y_stamp = gfcache_stamp_of(y);
  const gfc_word function = gfc_site_peek(PEEKED(site), 2, x_stamp, y_stamp);
  return ecl_likely(function) ? (cl_object)function : MISSED(site, x, probe2(site, x, x_stamp, y, y_stamp));
}

cl_object
ecl_gfcache_site_eql_method(struct ecl_gfcache_site *site, cl_object x)
{
  const gfc_word stamp = gfcache_stamp_of(x), function = gfc_site_peek_eql(PEEKED(site), (gfc_word)x, stamp);
  return ecl_likely(function) ? (cl_object)function : probe1(site, x, stamp);
}

/* For a site that takes its function for a reader or a writer. That checks the stack itself. */
cl_object
gfcache_call_accessor(struct ecl_gfcache_site *site, cl_object a, cl_object b, cl_object x)
{
  const struct site_state *state = STATE(site);
  cl_object function = gfcache_callee(state);
  if (!ECL_INSTANCEP(function) || !gfcache_is_attached(state))
    function = attach(site, x);
  return (THIS_ENV->function = function)->cfun.entry(state->arguments, a, b);
}

/* For one that takes it for a structure's. */
cl_object
ecl_gfcache_site_call(struct ecl_gfcache_site *site, cl_object x)
{
  return gfcache_call_accessor(site, x, OBJNULL, x);
}

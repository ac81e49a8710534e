/* state.c - opening a file's sites, and attaching them
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/site/site.h"

_Static_assert(NULL_KEY == (int)t_end && KEYWORD_KEY == t_end + 1, "compiled code knows these two");

/* The mask, no spec list and an entry of two keys, all 0. */
static const gfc_word empty_table[7];
static const gfc_site nowhere = {empty_table, NULL};

struct file_sites {
  struct ecl_foreign header;
  struct site_state states[];
};

cl_object
gfcache_symbol_of_question(enum ecl_gfcache_site_kind kind)
{
  return kind == ECL_SITE_SLOT_BOUNDP ? SYM(slot_boundp) : kind == ECL_SITE_SLOT_EXISTS_P ? SYM(slot_exists_p)
    : kind == ECL_SITE_TYPEP ? SYM(typep) : kind == ECL_SITE_OF_CLASS_P ? SYM(of_class_p)
    : kind == ECL_SITE_FIND_CLASS ? SYM(find_class) : SYM(slot_value);
}

cl_object
ecl_gfcache_open_sites(const int *format, cl_index count, struct ecl_gfcache_site *sites, const unsigned *sorts,
                       const cl_object *names)
{
  struct file_sites *file;
  (void)format;
  if (count == 0)
    return ECL_NIL;
  file = gfcache_allocate(sizeof *file + count * sizeof file->states[0]);
  file->header = (struct ecl_foreign){.t = t_foreign, .tag = ECL_NIL};
  for (cl_index i = 0; i < count; i++) {
    const enum ecl_gfcache_site_kind kind = sorts[i] % ECL_SITE_SETF;
    const cl_object symbol = kind <= ECL_SITE_WRITER || kind >= ECL_SITE_STRUCTURE_READER ? names[i]
      : sorts[i] & ECL_SITE_BY_NAME ? gfcache_symbol_of_question(kind) : OBJNULL;
    file->states[i] = (struct site_state){
      .attached = &nowhere, .name = names[i], .symbol = symbol, .kind = kind,
      .cell = sorts[i] & ECL_SITE_SETF ? ecl_setf_definition(symbol, ECL_T) : ECL_NIL,
      .keys = sorts[i] % ECL_SITE_ARGUMENTS(1) / ECL_SITE_KEYS(1), .arguments = sorts[i] / ECL_SITE_ARGUMENTS(1)};
    sites[i] = (struct ecl_gfcache_site){&nowhere.table, {ECL_UNBOUND}, &file->states[i]};
    if (kind == ECL_SITE_METHOD)
      sites[i].with.stamps = gfcache_builtin_stamps;
    if (kind == ECL_SITE_WRITER || kind == ECL_SITE_SET_SLOT_VALUE)
      sites[i].with.usual = NONE_USUAL;
  }
  return (cl_object)file;
}

/* The library's site for the cache of HOLDER. Null if that is empty or busy, or the heap is full. */
const gfc_site *
gfcache_attach(struct holder *holder)
{
  const gfc_site *attached = NULL;
  gfc_site *storage;
  if (!gfcache_is_empty(holder) && (storage = gfcache_try_to_allocate(sizeof *storage)))
    MASKED_BEGIN(THIS_ENV) {
      gfc_site_attach(LOAD(holder->cache), storage, &attached);
    } MASKED_END;
  return attached;
}

/* Gives SITE what was ATTACHED to the cache of HOLDER. Compiled code reads its table only if that FITS.
 * Unless FUNCTION is null, this holds only while the site's name is bound to it. */
void
gfcache_fill_site(struct ecl_gfcache_site *site, const gfc_site *attached, bool fits, struct holder *holder,
                  cl_object function)
{
  struct site_state *state = STATE(site);
  if (function && !gfcache_watch_name(holder, FUNCTION_NAMES, state->symbol))
    return;
  LOCKED_BEGIN(THIS_ENV) {
    if (function == OBJNULL || function == LOAD(*(Null(state->cell) ? &ECL_SYM_FUN(state->symbol) : &ECL_CONS_CAR(state->cell)))) {
      /* The state keeps it alive, and a caller that has loaded the old one does that for itself. */
      STORE(site->table, fits ? &attached->table : &nowhere.table);
      STORE(state->attached, attached);
    }
  } LOCKED_END;
}

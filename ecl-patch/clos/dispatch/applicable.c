/* applicable.c - which methods apply, and in what order
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "clos/dispatch/dispatch.h"

static bool
measure(cl_object method, cl_index count, const cl_object *objects, const cl_object *cpls, cl_fixnum *distances)
{
  cl_object specializers = FIELD(method, METHOD_SPECIALIZERS);
  for (cl_index i = 0; i < count; i++) {
    distances[i] = 0;
    if (ECL_CONSP(specializers)) {
      if ((distances[i] = gfcache_distance(ECL_CONS_CAR(specializers), objects[i], cpls[i])) < 0)
        return false;
      specializers = ECL_CONS_CDR(specializers);
    }
  }
  return true;
}

/* Those of METHODS that apply to OBJECTS, most specific first. REORDER is NIL, or
 * a function that puts a list into argument precedence order. */
cl_object
gfcache_select_methods(cl_object methods, cl_object reorder, cl_index count,
                       const cl_object *objects, const cl_object *cpls)
{
  cl_fixnum mine[count + 1], theirs[count + 1];
  cl_index order[count + 1];
  cl_object positions = ECL_NIL, sorted = ECL_NIL;
  if (!Null(reorder) && count > 1) {
    for (cl_index i = count; i > 0; i--)
      positions = CONS(ecl_make_fixnum(i - 1), positions);
    positions = _ecl_funcall2(reorder, positions);
  }
  for (cl_index i = 0; i < count; i++, positions = ecl_cdr(positions))
    order[i] = Null(positions) ? i : (cl_index)ecl_fixnum(ECL_CONS_CAR(positions));
  DOLIST(tail, methods) {
    cl_object *place = &sorted;
    if (!measure(ECL_CONS_CAR(tail), count, objects, cpls, mine))
      continue;
    for (; !Null(*place); place = &ECL_CONS_CDR(*place)) {
      cl_index i = 0;
      measure(ECL_CONS_CAR(*place), count, objects, cpls, theirs);
      while (i < count && mine[order[i]] == theirs[order[i]])
        i++;
      if (i < count && mine[order[i]] < theirs[order[i]])
        break;
    }
    *place = CONS(ECL_CONS_CAR(tail), *place);
  }
  return sorted;
}

/* As a call would find them. */
cl_object
gfcache_lisp_applicable_methods(cl_object gf, cl_object arguments)
{
  for (;;) {
    struct miss miss;
    struct function_view view;
    cl_index count = 0;
    gfcache_begin_miss(&miss, THIS_ENV, NULL, NULL);
    gfcache_read_function(&miss, gf, &view);

    const cl_index required = ecl_length(view.spec_list);
    cl_object objects[required + 1], cpls[required + 1];
    for (cl_object tail = arguments; count < required && !ecl_endp(tail); count++, tail = ECL_CONS_CDR(tail)) {
      struct class_view class;
      gfcache_read_class(&miss, cl_class_of(objects[count] = ECL_CONS_CAR(tail)), ALL_ENTRIES, &class);
      cpls[count] = class.cpl;
    }
    if (!gfcache_is_overtaken(&miss))
      RETURN_ONE(THIS_ENV, gfcache_select_methods(view.methods, count == required ? view.reorder : ECL_NIL,
                                                  count, objects, cpls));
  }
}

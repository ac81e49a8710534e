#!/usr/bin/env bash
# The check of the floor plan notices each way of breaking it.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

cp -R "$ROOT/ecl-patch" "$scratch/patch" && cd "$scratch/patch"
echo '#include "clos/dispatch/dispatch.h"' >clos/object/includes.c
echo '#include "thread.h"
bool calls(cl_object x) { return GC_gcollect(), gfcache_is_method(x); }
cl_object cl_cons(cl_object x, cl_object y) { return CONS(x, y); }' >runtime/thread/calls.c
echo '(defun early () (change-instance) (construction-function))' >clos/object/early.lsp
echo '(defun hen () (egg))' >tools/hen.lsp
echo '(defun egg () (mapcar (function hen) nil))' >tools/egg.lsp
echo '(defun pass () (clos::add-new-method))' >compiler/passes/nosy.lsp
mkdir clos/attic && echo '(defun forgotten ())' >clos/attic/old.lsp
output=$(! "$ROOT/ecl-patch/scripts/lint/layers.sh" . 2>&1)
says "clos/object/includes.c uses a header, of clos/dispatch/dispatch.h" echo "$output"
says "runtime/thread/calls.c uses gfcache_is_method, of clos/invoke/" echo "$output"
says "runtime/thread/calls.c calls the collector's GC_gcollect" echo "$output"
says "clos/object/early.lsp uses CHANGE-INSTANCE, of clos/construct/" echo "$output"
says "clos/object/early.lsp uses CONSTRUCTION-FUNCTION, of clos/construct/standard.c" echo "$output"
says "tools/hen uses EGG, of tools/egg" echo "$output"
says "compiler/passes/nosy.lsp uses ADD-NEW-METHOD" echo "$output"
says "clos/attic is no layer" echo "$output"
says "diffs/replaced.txt lacks cl_cons" echo "$output"

#!/usr/bin/env bash
# Installs the patched ECL from a copy of the checkout, deletes the copy, uses the ECL, and
# uninstalls it.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

copy_checkout "$scratch/checkout"
# Over stock ECL, and then over itself.
build_ecls stock
cp -a "$BUILD/stock" "$scratch/ecl"
before=$(state_of "$scratch/ecl")
make -C "$scratch/checkout" install-ecl PREFIX="$scratch/ecl"
make -C "$scratch/checkout" install-ecl PREFIX="$scratch/ecl"

# A prefix keeps its version of ECL. Here the source of that cannot be had.
cp -a "$BUILD/stock" "$scratch/other"
echo 'extern ECL_API int ecl_of_another_version;' >>"$scratch/other/include/ecl/external.h"
other=$(state_of "$scratch/other")
refuses ECL_SRC env -u ECL -u ECL_SRC make -C "$scratch/checkout" install-ecl PREFIX="$scratch/other"
[[ $(state_of "$scratch/other") == "$other" ]]
rm -rf "$scratch/checkout"
for page in install developing embedding; do
  "$ROOT/scripts/tests/examples.sh" "docs/$page.md" "$scratch"
done

cd "$scratch"
export HOME=$scratch PATH=$scratch/ecl/bin:$PATH
unset XDG_CACHE_HOME
says 42 ecl --norc <<<'(defmethod f ((x integer)) (* x 6)) (f 7)'

mkdir -p common-lisp/app
echo '(defsystem "app" :components ((:file "app")))' >common-lisp/app/app.asd
echo '(defmethod cl-user::answer ((x integer)) (* x 6))' >common-lisp/app/app.lisp
says 42 ecl --norc --eval '(require :asdf)' --eval '(asdf:load-system "app")' --eval '(print (answer 7))' \
  --eval '(asdf:make-build "app" :type :program :move-here "./"
                                 :epilogue-code (quote (progn (print (answer 8)) (ext:quit))))' --eval '(ext:quit)'
says 48 ./app

"$ROOT/ecl-patch/tests/plug-in.sh" "$scratch/ecl" "$scratch/ecl/bin/ecl"

says "Took the patched ECL out" make -C "$ROOT" uninstall-ecl PREFIX="$scratch/ecl"
[[ $(state_of "$scratch/ecl") == "$before" ]]

#!/usr/bin/env bash
# Debian's two ECLs keep their compiled files apart, and a prefix keeps the one that it has.

unset ECL ECL_SRC
# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/../../scripts/tests/check.sh"

ECL=$SNAPSHOT_ECL build_ecls stock ecl
build_ecls ecl
cd "$scratch"
echo '(defmethod answer ((x integer)) (* 6 x)) (print (answer 7))' >file.lisp
run() { "$ROOT/build/$1/ecl/bin/ecl" --norc -q "${@:2}" --eval '(ext:quit)' </dev/null; }

for pair in "$DEFAULT_ECL $SNAPSHOT_ECL" "$SNAPSHOT_ECL $DEFAULT_ECL"; do
  read -r one other <<<"$pair"
  run "$one" --eval '(compile-file "file.lisp")' --eval '(ext:install-bytecodes-compiler)' --eval '(compile-file "file.lisp")'
  for file in file.fas file.fasc; do
    says 42 run "$one" --load "$file"
    refuses "compiled for ECL $one, and this is ECL $other" run "$other" --load "$file"
  done
  run "$one" --eval '(require :asdf)' --eval '(print (uiop:implementation-identifier))' | tail -n 1 >"$one.cache"
done
! cmp -s "$DEFAULT_ECL.cache" "$SNAPSHOT_ECL.cache" || die "both ECLs have one ASDF cache"

cp -a "$ROOT/build/$SNAPSHOT_ECL/stock" prefix
"$ROOT/build/$SNAPSHOT_ECL/stock/bin/ecl" --norc -q -o "$scratch/stock.fas" --compile file.lisp </dev/null
says "Keeping ECL $SNAPSHOT_ECL" make -C "$ROOT" install-ecl PREFIX="$scratch/prefix"
says 42 prefix/bin/ecl --norc --load stock.fas --load file.fas --eval '(ext:quit)'
echo "Passed: both of Debian's ECLs, side by side"

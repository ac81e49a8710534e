#!/usr/bin/env bash
# A copy of an installation uses its own files, and none of the original's.
#
#   moved.sh PREFIX

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/../../scripts/tests/check.sh"

cd "$scratch"
top="$(pwd -P)/my <ecl>, é & 'co' \"(1)\""
cp -a "$1" "$top"
mkdir home links
ln -s "$top"/bin/* links
(cd home && "$ROOT/ecl-patch/tests/user.sh" "$scratch/links/ecl" "$VERSION")

lisp() { "$1" --norc --eval '(require :cmp)' --eval '
  (format t "~{~A~^|~}" (list (truename "SYS:") (c::ecl-include-directory) (c::ecl-library-directory)))' --eval '(ext:quit)' </dev/null; }
says "/|$top/include/|$top/lib/" lisp links/ecl
says "$top/lib/ecl-" lisp links/ecl
for program in "$top/bin/ecl" home/host home/systems/greeter-bin; do
  says "$top/" grep libecl <(ldd "$program")
done
# A libecl that was copied alone keeps the configured directories, and ECLDIR comes before either.
mkdir alone && cp -P "$1"/lib/*.so* alone
LD_LIBRARY_PATH=$scratch/alone says "/|$1/include/|$1/lib/" lisp links/ecl
ECLDIR=$(echo "$1"/lib/ecl-*/) says "$(realpath "$1")/lib/ecl-" lisp links/ecl

PATH=/none says "Cannot run the program" "$top/bin/ecl" --norc --eval '(compile-file "home/pets.lisp")' --eval '(ext:quit)' </dev/null
for name in 'a*' 'a?' 'a\b' $'caf\xe9'; do
  mv "$top" "$name"
  LC_ALL=C refuses "ECL cannot run from" lisp "$name/bin/ecl"
  mv "$name" "$top"
done

# A library that is older than the ECL is refused.
echo 'const char *gfc_version(void) { return "0.2.10"; }' | cc -shared -fPIC -x c - -o older.so
ulimit -c 0
LD_PRELOAD=$scratch/older.so refuses "libgfcache is older" lisp links/ecl

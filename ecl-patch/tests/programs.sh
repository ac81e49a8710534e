#!/usr/bin/env bash
# ASDF's programs start at their entry points, and a shipped one needs nothing of its ECL.
#
#   programs.sh PREFIX

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/../../scripts/tests/check.sh"

cd "$scratch"
cp -a "$1" ecl
cp -R "$ROOT/ecl-patch/tests/programs" systems
export HOME=$scratch XDG_CACHE_HOME=$scratch/cache TMPDIR=$scratch/tmp
mkdir tmp
export CL_SOURCE_REGISTRY="(:source-registry (:directory \"$scratch/systems/\") :ignore-inherited-configuration)"
lisp() { ecl/bin/ecl --norc --eval '(require :asdf)' --eval "$1" --eval '(ext:quit)' </dev/null; }
status_of() { "$@" </dev/null >/dev/null 2>&1 && echo "status 0." || echo "status $?."; }

# It ends as UIOP says that a restored image does. It has its modules, though they were loaded when it was made.
lisp '(progn (asdf:load-system "greeter") (asdf:make "greeter"))'
says 'area 9, ("a b" "--eval"), restored, linked sockets' systems/greeter-bin 'a b' --eval
says "status 0." status_of systems/greeter-bin
says "status 7." status_of systems/greeter-bin quit
says "status 1." status_of systems/greeter-bin fail
says "status 1." status_of systems/greeter-bin batch
says "status 99." status_of systems/greeter-bin batch fail
says "native 42" systems/greeter-bin compile

# What worked on stock is as it was.
lisp '(asdf:make-build "plain" :type :program :move-here "./" :epilogue-code (quote (cl-user::main)))'
[[ $(./plain </dev/null) == "main ran" ]]
lisp '(asdf:make "classed")'
says "status 1." status_of systems/classed
says "main ran" sh -c 'systems/classed; true'

folder="out/my <app>, é & 'co'"
ship() { lisp "(princ (gfcache:ship \"$1\" \"$2\"))"; }
before=$(cksum systems/greeter-bin)
says "$folder/greeter-bin" ship greeter "$folder"
echo mine >"$folder/lib/mine"
ship greeter "$folder/"
[[ $(<"$folder/lib/mine") == mine && $(cksum systems/greeter-bin) == "$before" ]]

mkdir -p taken/lib broken
echo mine >taken/lib/libgfcache.so.1
echo mine >broken/lib
before=$(state_of taken && state_of broken && state_of ecl)
refuses "lib/libgfcache.so.1 is in the way" ship greeter taken
refuses "is in the way" ship greeter ecl
refuses "broken/lib is not a directory" ship greeter broken
refuses "broken/lib is not a directory" ship greeter broken/lib/below
refuses "has no :ENTRY-POINT" ship shapes new
refuses "not found" ship missing new
# The copy of an encoding fails, after that of the program and its libraries.
mkdir tools
# shellcheck disable=SC2016 # for that script
printf '#!/bin/sh\ncase $3 in */encodings/*) echo No space left; exit 1 ;; esac\nexec /bin/cp "$@"\n' | install /dev/stdin tools/cp
PATH=$scratch/tools:$PATH refuses "No space left" ship greeter new/below
[[ $(state_of taken && state_of broken && state_of ecl) == "$before" && ! -e new && -z $(ls -A tmp) ]]

mv "$folder" "moved é"
rm -rf ecl systems cache
ln -s "moved é/greeter-bin" link
says "area 9" ./link
says "area 9" env LD_LIBRARY_PATH="$BUILD/stock/lib" ./link
says "bytecodes 42" ./link compile
says "koi8-r 193, documented, deflate from $scratch/moved é/lib/ecl-" ./link modules
outside=$(ldd "moved é/greeter-bin" | grep ' => ' | grep -Ev "/moved é/lib/|lib[cm]\.so|libgcc_s" || true)
[[ -z $outside ]] || die "the shipped program needs $outside"

#!/usr/bin/env bash
# Programs that were linked against stock's libecl run on ours as they are.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/../../scripts/tests/check.sh"

cd "$scratch"
stock=$BUILD/stock
cp "$ROOT/ecl-patch/tests/hosts/linked.lisp" .

# All but the initializers of ECL's own Lisp files, whose names differ from build to build.
exports() { nm -Dj --defined-only "$1/lib/libecl.so" | grep -Ev '^(_ecl[[:alnum:]]{12,}_|__ecl_init|(init|main)_lib_+ECL)' | sort; }
[[ $(exports "$stock" | wc -l) -gt 1000 ]]
lost=$(comm -23 <(exports "$stock") <(exports "$BUILD/ecl"))
[[ -z $lost ]] || die "only stock's libecl exports $lost"

"$stock/bin/ecl" --norc --eval '(compile-file "linked.lisp" :system-p t)' --eval '
  (c:build-program "built" :lisp-files (list "linked.o") :epilogue-code (quote (progn (cl-user::report) (ext:quit))))' \
  --eval '(ext:quit)' </dev/null
read -ra flags <<<"$("$stock/bin/ecl-config" --cflags --libs | xargs)"
cc -O2 -Wall -Wextra -Werror -isystem "$stock/include" "$ROOT/ecl-patch/tests/hosts/linked.c" -o embeds "${flags[@]}"

for program in built embeds; do
  says "(18 :STOCK)" "./$program"
  says "(18 :GFCACHE)" env LD_LIBRARY_PATH="$BUILD/ecl/lib" "./$program"
done
says "from C: 50 7 caught" env LD_LIBRARY_PATH="$BUILD/ecl/lib" ./embeds

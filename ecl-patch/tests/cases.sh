# shellcheck shell=bash
# Running and compiling files of cases.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

TESTS=$ROOT/ecl-patch/tests
# shellcheck disable=SC2034 # for the scripts that source this one
PATCHED_ECL=$BUILD/ecl/bin/ecl
export STOCK_ECL=$BUILD/stock/bin/ecl
# The files of cases that need only the patched ECL, but for cases.lisp.
# shellcheck disable=SC2034
mapfile -t CASE_FILES < <(cd "$TESTS" && find runtime clos compiler tools include -name '*.lisp' |
  sed 's/\.lisp$//')
# Those of ECL's own faults. They test the compiler too, so no release's FASLs pass them.
# shellcheck disable=SC2034
mapfile -t STANDARD_FILES < <(cd "$TESTS" && find standard -name '*.lisp' | sed 's/\.lisp$//')
unset ECLDIR LD_LIBRARY_PATH

# run_cases ECL FILE [OPTION...]: FILE is source, which runs as bytecodes, or a FASL.
run_cases() {
  # A crash can end ECL with status 0, so it must also get to its last line.
  TRAPS_MODE=load TRAPS_FILE=$2 "$1" --norc "${@:3}" --load "$TESTS/harness.lisp" 2>&1 </dev/null |
    awk '{ print; fflush() } /^[0-9]+ passed, 0 failed$/ { done = 1 } END { exit !done }'
}

# run_fuzzer ECL: with the library that lets it intrude on an allocation.
run_fuzzer() {
  cc -O2 -Wall -Wextra -Werror -shared -fPIC -o "$BUILD/intrude.so" "$TESTS/fuzz/intrude.c" -lgc -ldl &&
    LD_PRELOAD=$BUILD/intrude.so run_cases "$1" fuzz.lisp
}

# file_of_case NAME [PLACE]
file_of_case() { grep -rlEm1 --include='*.lisp' "^\(def(case|change|rule) $(printf %s "$1" | sed 's/[^[:alnum:]-]/[&]/g')( |$)" "${2:-$TESTS}" | head -n 1; }

# compile_cases ECL SOURCE FASL [OPTION...]: SOURCE is absolute, or among the tests.
compile_cases() {
  rm -f "$3"
  mkdir -p "${3%/*}"
  "$1" --norc -q --load "$TESTS/language.lisp" "${@:4}" -o "$3" --compile "$(cd "$TESTS" && realpath "$2")" >"$3.log" 2>&1 </dev/null
  [[ -f $3 ]] || { cat "$3.log" && return 1; }
}

# both_ways ECL SOURCE [TIMES]: as bytecodes and compiled, side by side, TIMES in a row.
both_ways() {
  local fasl=${1%/bin/ecl}-tests/${2%.lisp}.fas status=0
  local log=$fasl.out
  mkdir -p "${fasl%/*}"
  in_a_row() { for _ in $(seq "${3:-1}"); do run_cases "$1" "$2" || return; done; }
  { compile_cases "$1" "$2" "$fasl" && in_a_row "$1" "$fasl" "${3:-}"; } >"$log" &
  # In a subshell: if this shell forked again later, `wait` could have forgotten the job.
  (in_a_row "$@") || status=1
  wait $! || { status=1 && echo "Compiled:" && grep -v '^ok' "$log"; }
  return "$status"
}

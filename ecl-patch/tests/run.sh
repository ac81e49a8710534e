#!/usr/bin/env bash
# Tests the patched ECL: all of our own cases, and ECL's own suite. They run side by side, the longest first.

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"

build_ecls stock ecl
need_packages cl-swank
mkdir -p "$BUILD/ecl-tests"
export TRAPS_TIMEOUT=900

# each_way NAME [TIMES]: some files then run inside a profile too.
each_way() {
  both_ways "$PATCHED_ECL" "$1.lisp" "${2:-}" || return
  case $1 in
    cases | runtime/fresh/stale | runtime/fresh/overlaps | clos/construct/constructors | clos/dispatch/tracing)
      echo "Inside a profile:"
      TRAPS_PROFILE=yes run_cases "$PATCHED_ECL" "$1.lisp" && TRAPS_PROFILE=yes run_cases "$PATCHED_ECL" "$BUILD/ecl-tests/$1.fas"
      ;;
  esac
}

# run_host COMPILER FILE [OPTION...]: a program that embeds ECL.
run_host() {
  local flags host=$BUILD/ecl-tests/host-${2%.*}
  read -ra flags <<<"$("$PATCHED_ECL-config" --cflags --libs | xargs) -lgc"
  "$1" -O2 -Wall -Wextra -Werror -isystem "$BUILD/ecl/include" "${@:3}" -o "$host" "$TESTS/hosts/$2" "${flags[@]}" && "$host"
}

# The sites' probes are in assembly where the C compiler has flag outputs, and otherwise in C.
probes() {
  local library=(-I"$ROOT/include" -Xlinker --no-as-needed "$BUILD/ecl/lib/libgfcache.so.1")
  run_host cc probes.c "${library[@]}" && run_host cc probes.c "${library[@]}" -U__GCC_ASM_FLAG_OUTPUTS__
}

beside step test-fuzz "The fuzzer" run_fuzzer "$PATCHED_ECL"
beside step test-word-programs "Seeded programs of integers and data" run_cases "$PATCHED_ECL" word-programs.lisp
beside step test-extent-programs "Seeded programs of escapes, jumps and interrupts" run_cases "$PATCHED_ECL" extent-programs.lisp
beside step test-library-calls "Seeded calls of the library, beside stock" run_cases "$PATCHED_ECL" library-calls.lisp
beside "$TESTS/suites.sh" ecl
beside step test-cases "The dispatch cases, 20 times each way" each_way cases 20
beside step test-swank "A session of SLIME's server" run_cases "$PATCHED_ECL" swank.lisp
beside step test-stock "Files compiled by the other ECL" run_cases "$PATCHED_ECL" stock.lisp
for name in "${CASE_FILES[@]}" "${STANDARD_FILES[@]}"; do
  beside step "test-${name//\//-}" "The cases in $name.lisp, each way" each_way "$name"
done
beside step test-host-c "A host in C" run_host cc threads.c
beside step test-host-fork "A host that forks" run_host cc fork.c
beside step test-host-collector "A host that tunes the collector" run_host cc collector.c
beside step test-host-finalizers "A host with finalizers and callbacks of its own" run_host cc finalizers.c
beside step test-host-stacks "A host with coroutines and small stacks" run_host cc stacks.c
beside step test-host-profiler "A host with a profiler of its own" run_host cc profiler.c
beside step test-host-barrier "A host whose kernel refuses membarrier" run_host cc barrier.c
beside step test-host-c++ "A host in C++" run_host c++ names.cpp
beside step test-probes "The sites' probes, beside the library's" probes
beside step test-plug-in "A host that uses dlopen" "$TESTS/plug-in.sh" "$BUILD/ecl" "$PATCHED_ECL"
beside step test-drop-in "Programs linked against stock" "$TESTS/drop-in.sh"
beside step test-programs "ASDF's programs, and shipping one" "$TESTS/programs.sh" "$BUILD/ecl"
beside step test-moved "An installation that has moved" "$TESTS/moved.sh" "$BUILD/ecl"
beside step test-planted "The tools on an application with planted problems" run_cases "$PATCHED_ECL" planted.lisp
joined

#!/usr/bin/env bash
# Tests the patched ECL.
#
#   run.sh                       all of our own cases
#   [MINUTES=10] run.sh stress   the stress test, at length

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"

if [[ ${1:-} == stress ]]; then
  minutes=${MINUTES:-10}
  [[ $minutes =~ ^[1-9][0-9]*$ ]] || die "MINUTES is a whole number above 0, not $minutes"
  build_ecls ecl
  export STRESS_SECONDS=$((minutes * 30)) TRAPS_TIMEOUT=$((minutes * 30 + 300))
  compile_cases "$PATCHED_ECL" runtime/fresh/stress.lisp "$BUILD/ecl-tests/stress.fas"
  step stress-bytecodes "Stress as bytecodes, for $STRESS_SECONDS s" run_cases "$PATCHED_ECL" runtime/fresh/stress.lisp
  step stress-compiled "Stress compiled, for $STRESS_SECONDS s" run_cases "$PATCHED_ECL" "$BUILD/ecl-tests/stress.fas"
  cat "$BUILD"/logs/stress-{bytecodes,compiled}.log
  exit
fi

build_ecls stock ecl
export TRAPS_TIMEOUT=900
step test-cases "The dispatch cases, 20 times each way" both_ways "$PATCHED_ECL" cases.lisp 20
for name in "${CASE_FILES[@]}" "${STANDARD_FILES[@]}"; do
  step "test-${name##*/}" "The cases in $name.lisp, each way" both_ways "$PATCHED_ECL" "$name.lisp"
done

# run_host COMPILER FILE: a program that embeds ECL.
run_host() {
  local flags
  read -ra flags <<<"$("$PATCHED_ECL-config" --cflags --libs | xargs) -lgc"
  "$1" -O2 -Wall -Wextra -Werror -isystem "$BUILD/ecl/include" -o "$BUILD/ecl-tests/host" "$TESTS/hosts/$2" \
    "${flags[@]}" && "$BUILD/ecl-tests/host"
}
step test-host-c "A host in C" run_host cc threads.c
step test-host-fork "A host that forks" run_host cc fork.c
step test-host-collector "A host that tunes the collector" run_host cc collector.c
step test-host-finalizers "A host with finalizers and callbacks of its own" run_host cc finalizers.c
step test-host-stacks "A host with coroutines and small stacks" run_host cc stacks.c
step test-host-barrier "A host whose kernel refuses membarrier" run_host cc barrier.c
step test-host-c++ "A host in C++" run_host c++ names.cpp
step test-plug-in "A host that uses dlopen" "$TESTS/plug-in.sh" "$BUILD/ecl" "$PATCHED_ECL"
step test-drop-in "Programs linked against stock" "$TESTS/drop-in.sh"
step test-stock "Files compiled by the other ECL" run_cases "$PATCHED_ECL" stock.lisp
step test-planted "The tools on an application with planted problems" run_cases "$PATCHED_ECL" planted.lisp
for name in cases runtime/fresh/stale runtime/fresh/overlaps clos/construct/constructors clos/dispatch/tracing; do
  TRAPS_PROFILE=yes step "test-profiled-${name##*/}" "The cases in $name.lisp, inside a profile" both_ways "$PATCHED_ECL" "$name.lisp"
done
need_packages cl-swank
step test-swank "A session of SLIME's server" run_cases "$PATCHED_ECL" swank.lisp
step test-fuzz "The fuzzer" run_fuzzer "$PATCHED_ECL"

#!/usr/bin/env bash
# Runs the stress test at length.
#
#   [MINUTES=10] stress.sh

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"

minutes=${MINUTES:-10}
[[ $minutes =~ ^[1-9][0-9]*$ ]] || die "MINUTES is a whole number above 0, not $minutes"
build_ecls ecl
export STRESS_SECONDS=$((minutes * 30)) TRAPS_TIMEOUT=$((minutes * 30 + 300))
compile_cases "$PATCHED_ECL" runtime/fresh/stress.lisp "$BUILD/ecl-tests/stress.fas"
step stress-bytecodes "Stress as bytecodes, for $STRESS_SECONDS s" run_cases "$PATCHED_ECL" runtime/fresh/stress.lisp
step stress-compiled "Stress compiled, for $STRESS_SECONDS s" run_cases "$PATCHED_ECL" "$BUILD/ecl-tests/stress.fas"
cat "$BUILD"/logs/stress-{bytecodes,compiled}.log

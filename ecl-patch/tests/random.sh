#!/usr/bin/env bash
# Runs the ANSI suite's random programs through the native compiler. FUZZ_SEED chooses others.

# shellcheck source=ecl-patch/tests/suite.sh
source "$(dirname "$0")/suite.sh"

build_ecls ecl
fetch_ansi
step suite-random "The ANSI suite's random programs, compiled" run_halves ansi-random
echo "$(cat "$BUILD"/suites/ansi-random-ecl[01]/passed | wc -l) pass."
failed=$(cat "$BUILD"/suites/ansi-random-ecl[01]/failed)
[[ -z $failed ]] || die "these fail. See $BUILD/suites/ansi-random-ecl?/output."$'\n'"$failed"

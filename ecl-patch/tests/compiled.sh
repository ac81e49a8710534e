#!/usr/bin/env bash
# Runs the ANSI suite compiled natively. A test that passes as bytecodes must pass compiled, or have its
# reason in suites/compiled-exceptions.txt.

# shellcheck source=ecl-patch/tests/suite.sh
source "$(dirname "$0")/suite.sh"

passed() { sed -n "s/^$1 //p" "$BUILD"/suites/ansi-compiled-ecl[01]/passed | sort; }

build_ecls ecl
fetch_ansi
# Each half compiles the tests that the other runs as bytecodes.
step suite-compiled "The ANSI suite, compiled" run_halves ansi-compiled
echo "$(passed bytecodes | wc -l) pass as bytecodes, and $(passed compiled | wc -l) compiled."
lost=$(comm -23 <(passed bytecodes) <(passed compiled) | { grep -vxFf <(cut -d ' ' -f 1 "$TESTS/suites/compiled-exceptions.txt") || true; })
[[ -z $lost ]] || die "these pass only as bytecodes. See $BUILD/suites/ansi-compiled-ecl?/output."$'\n'"$lost"

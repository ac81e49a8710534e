#!/usr/bin/env bash
# Runs others' suites on both ECLs. Each test that passes on stock must pass on the patched one.
#
#   suites.sh [ecl] [ansi] [libraries]

# shellcheck source=ecl-patch/tests/suite.sh
source "$(dirname "$0")/suite.sh"

compare() {
  local stock=$BUILD/suites/$1-stock patched=$BUILD/suites/$1-ecl status=0 lost
  run_suite "$1" stock &
  run_suite "$1" ecl || status=1
  wait $! && ((status == 0)) || return
  echo "$1: stock passes $(wc -l <"$stock/passed") and fails $(wc -l <"$stock/failed")," \
    "patched passes $(wc -l <"$patched/passed") and fails $(wc -l <"$patched/failed")"
  lost=$(comm -23 <(sort "$stock/passed") <(sort "$patched/passed"))
  [[ -z $lost ]] || { printf 'Only stock passes these. See %s.\n%s\n' "$patched/output" "$lost" && return 1; }
}

(($#)) || set -- ecl ansi libraries
build_ecls stock ecl
for suite; do
  case $suite in
    ecl) ;;
    ansi) fetch_ansi ;;
    libraries) need_packages cl-ppcre cl-flexi-streams cl-fiveam ;;
    *) die "there is no suite $suite. There are ecl, ansi and libraries." ;;
  esac
  step "suite-$suite" "The suite '$suite' on both ECLs" compare "$suite"
  cat "$BUILD/logs/suite-$suite.log"
done

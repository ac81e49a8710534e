#!/usr/bin/env bash
# Runs others' suites on both ECLs. Each test that passes on stock must pass on the patched one.
#
#   suites.sh [ecl] [ansi] [libraries]

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"

# run_suite SUITE VARIANT: leaves the names of the tests that passed and failed in two files.
run_suite() (
  local directory=$BUILD/suites/$1-$2
  # Not "tmp", which ECL's suite deletes.
  rm -rf "$directory" && mkdir -p "$directory/scratch" && cd "$directory" || exit
  case $1 in
    ecl) cp -r "$BUILD/source/src/tests/." . ;;
    ansi) tar -xf "$DOWNLOADS/gcl.tar.gz" --no-same-owner --strip-components=2 --wildcards '*/ansi-tests/*' ;;
  esac
  export TEST_IMAGE=$BUILD/$2/bin/ecl XDG_CACHE_HOME=$directory/cache TMPDIR=$directory/scratch
  timeout 1500 "$TEST_IMAGE" --norc --load "$TESTS/suites/report.lisp" --load "$TESTS/suites/$1.lisp" \
    --eval '(ext:quit 0)' >output 2>&1 </dev/null
  [[ -s passed ]] || { echo "The suite did not finish on $2:" && tail -n 30 output && exit 1; }
)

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
    ansi)
      fetch_debian pool/main/g/gcl27/gcl27_2.7.1.orig.tar.gz \
        79d0bb65b82df81c078bc55c4cda3fe4d766d87e3bfe10fde0b2f728204e1015 "$DOWNLOADS/gcl.tar.gz"
      ;;
    libraries) need_packages cl-ppcre cl-flexi-streams cl-fiveam ;;
    *) die "there is no suite $suite. There are ecl, ansi and libraries." ;;
  esac
  step "suite-$suite" "The suite '$suite' on both ECLs" compare "$suite"
  cat "$BUILD/logs/suite-$suite.log"
done

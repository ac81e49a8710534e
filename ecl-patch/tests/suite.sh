# shellcheck shell=bash
# Running one of others' suites on one ECL.

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "${BASH_SOURCE[0]}")/cases.sh"

fetch_ansi() {
  fetch_debian pool/main/g/gcl27/gcl27_2.7.1.orig.tar.gz \
    79d0bb65b82df81c078bc55c4cda3fe4d766d87e3bfe10fde0b2f728204e1015 "$DOWNLOADS/gcl.tar.gz"
}

# run_suite SUITE VARIANT [PART]: leaves the names of the tests that passed and failed in two files.
run_suite() (
  local directory=$BUILD/suites/$1-$2${3:-}
  # Not "tmp", which ECL's suite deletes, nor "scratch", which an ANSI test must make.
  rm -rf "$directory" && mkdir -p "$directory/temporary" && cd "$directory" || exit
  case $1 in
    ecl) cp -r "$BUILD/source/src/tests/." . ;;
    ansi*) tar -xf "$DOWNLOADS/gcl.tar.gz" --no-same-owner --strip-components=2 --wildcards '*/ansi-tests/*' ;;
  esac
  export TEST_IMAGE=$BUILD/$2/bin/ecl XDG_CACHE_HOME=$directory/cache TMPDIR=$directory/temporary
  timeout 3000 "$TEST_IMAGE" --norc --load "$TESTS/suites/report.lisp" --load "$TESTS/suites/$1.lisp" \
    --eval '(ext:quit 0)' >output 2>&1 </dev/null
  [[ -s passed ]] || { echo "The suite did not finish on $2:" && tail -n 30 output && exit 1; }
)

# run_halves SUITE: on the patched ECL, side by side.
run_halves() {
  local status=0
  HALF=0 run_suite "$1" ecl 0 &
  HALF=1 run_suite "$1" ecl 1 || status=1
  wait $! && return "$status"
}

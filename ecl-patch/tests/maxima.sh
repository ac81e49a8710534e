#!/usr/bin/env bash
# Builds Maxima from Debian's source with the patched ECL, and runs its own tests.
#
#   maxima.sh [TEST...]    by default all of them
#   maxima.sh --build      none

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"

tree=$BUILD/maxima
build_ecls ecl
need_packages python3 texinfo
fetch_debian pool/main/m/maxima/maxima_5.47.0.orig.tar.gz \
  9104021b24fd53e8c03a983509cb42e937a925e8c0c85c335d7709a14fd40f7a "$DOWNLOADS/maxima.tar.gz"

build() (
  rm -rf "$tree" && mkdir -p "$tree" && cd "$tree" &&
    tar -xf "$DOWNLOADS/maxima.tar.gz" --no-same-owner --strip-components=1 &&
    ./configure --with-ecl="$PATCHED_ECL" --disable-build-docs &&
    make -C src share-subdirs.lisp binary-ecl/maxima
)

# Maxima's status does not tell.
run_tests() {
  local IFS=,
  sh "$tree/maxima-local" --lisp=ecl --userdir="$tree/user" --batch-string="run_testsuite(${1:+tests=[$*]});" |
    awk '{ print; fflush() } /^No unexpected errors found out of [1-9]/ { good = 1 } END { exit !good }'
}

unset MAKEFLAGS MFLAGS MAKELEVEL
export -n ECL
[[ $tree/src/binary-ecl/maxima -nt $BUILD/ecl/lib/libecl.so ]] || step maxima-build "Building Maxima" build
[[ ${1:-} != --build ]] || exit 0
step maxima-tests "Maxima's tests" run_tests "$@"
grep '^No unexpected' "$BUILD/logs/maxima-tests.log"

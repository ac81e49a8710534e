#!/usr/bin/env bash
# Sets up what the runner needs, and runs it. The settings are make's: see docs/benchmarks.md.
#
#   run.sh compare | docs | arms | embedding | profile | codegen

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"
cd "$ROOT"

if [[ ${1:-} == embedding ]]; then
  need_packages build-essential
  build_library
  install -D "$LIBRARY/libgfcache.so" build/embedding/libgfcache.so.1
  flags=(-O2 -Wall -Wextra -Werror -Iinclude -Ic-tests/example)
  cc "${flags[@]}" -c c-tests/example/objects.c -o build/embedding/objects.o
  # shellcheck disable=SC2016 # for the loader
  c++ "${flags[@]}" bench/embedding.cpp build/embedding/{objects.o,libgfcache.so.1} \
    -pthread -Wl,-rpath,'$ORIGIN' -o build/embedding/calls
  exec build/embedding/calls
fi

if [[ ${1:-} == docs ]]; then
  ROWS=all SBCL=yes JSON=$ROOT/docs/results.json FILE='' CHART='' STOCK='' PATCHED='' bench/run.sh compare
  exec "$RUNNER" pages docs/results.json
fi

read -ra what <<<"${ROWS:-}"
if [[ ${FILE:-} ]]; then
  [[ -f $(absolute "$FILE") ]] || die "there is no file $FILE"
  what+=("$(absolute "$FILE")")
fi
options=()
pass() { [[ -z $2 ]] || options+=("$1=$(absolute "$2")"); }
pass --stock "${STOCK:-$BUILD/stock/bin/ecl}"
pass --patched "${PATCHED:-$BUILD/ecl/bin/ecl}"
pass --work "$BUILD/bench"

# The version that the targets are over. Without micromamba it is the system's, which gives no verdict.
set_up_sbcl() {
  local version prefix
  version=$(sed -n 's/^pub const SBCL_VERSION.*"\(.*\)";$/\1/p' bench/src/catalog.rs)
  prefix=$ROOT/build/sbcl-$version
  if [[ ! -x $prefix/bin/sbcl ]] && ! command -v micromamba >/dev/null; then
    echo "There is no micromamba to install SBCL $version with, so this takes the system's." >&2
    command -v sbcl >/dev/null || need_packages sbcl
    command+=(--sbcl)
    return
  fi
  [[ -x $prefix/bin/sbcl ]] ||
    step sbcl "Installing SBCL $version" micromamba create --yes --prefix "$prefix" --channel conda-forge "sbcl=$version"
  pass --sbcl "$prefix/bin/sbcl"
}

case ${1:-} in
  compare | arms)
    command=(run ${RUNS:+"--runs=$RUNS"})
    pass --json "${JSON:-}"
    pass --chart "${CHART:-}"
    [[ $1 != arms ]] || command+=(--arms)
    if [[ ${SBCL:-no} == yes ]]; then
      set_up_sbcl
    elif [[ ${SBCL:-no} != no ]]; then
      pass --sbcl "$SBCL"
    fi
    ;;
  profile)
    ((${#what[@]} == 1)) || die "name one row or program: make profile ROWS=method, or FILE=program.lisp"
    command=(profile)
    case ${ON:-patched} in
      stock) command+=(--on-stock) && { command -v perf >/dev/null || need_packages linux-perf; } ;;
      patched) ;;
      *) die "ON is stock or patched, not $ON" ;;
    esac
    pass --output "${SVG:-}"
    ;;
  codegen)
    [[ ${FILE:-} ]] || die "name a Lisp file: make codegen FILE=file.lisp"
    command=(codegen)
    pass --keep "${KEEP:-}"
    ;;
  *) die "usage: bench/run.sh compare | docs | arms | embedding | profile | codegen" ;;
esac

build_runner
"$RUNNER" list "${what[@]}" >/dev/null
variants=()
[[ ${STOCK:-} ]] || variants+=(stock)
[[ ${PATCHED:-} ]] || variants+=(ecl)
build_ecls "${variants[@]}"
if [[ $1 != codegen ]]; then
  # shellcheck disable=SC2046 # package names
  need_packages binutils $(sed -n 's/^;;;; Debian packages://p' bench/programs/*.lisp)
fi
exec "$RUNNER" "${command[@]}" "${options[@]}" -- "${what[@]}"

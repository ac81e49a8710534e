#!/usr/bin/env bash
# Runs groups of tests side by side, each with its own set-up.
#
#   test.sh [lint] [library] [lisp] [tools]

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$ROOT"
# The tests choose their own settings.
unset PREFIX DESTDIR LIBDIR TREE ROWS FILE CASE RUNS SBCL STOCK PATCHED JSON CHART SVG ON KEEP MINUTES MAKEFLAGS MAKELEVEL

loom() { RUSTFLAGS="--cfg loom" cargo "$1" --locked --target-dir target/loom "${@:2}"; }

test_lint() {
  need_packages build-essential shellcheck
  { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 ||
    step rustup "Installing rustfmt and clippy" rustup component add rustfmt clippy
  step rustfmt "rustfmt" cargo fmt --all --check
  step clippy "clippy" cargo clippy --locked --workspace --all-targets -- -D warnings
  step clippy-loom "clippy, on the model check" loom clippy --lib --tests -- -D warnings
  mapfile -t scripts < <(find scripts ecl-patch bench packaging -name '*.sh')
  beside step shellcheck "shellcheck" shellcheck --external-sources .ci/run "${scripts[@]}"
  beside step embedding "C++ warnings" c++ -Wall -Wextra -Werror -fsyntax-only -Iinclude -Ic-tests/example bench/embedding.cpp
  # The glue needs a configured ECL's headers. The C drivers get the same flags when they are built.
  build_ecls ecl "${also_needed[@]}"
  beside step glue "C warnings, and the order of the layers" ecl-patch/scripts/lint/layers.sh
}

test_library() {
  need_packages build-essential valgrind pkg-config git
  beside step cargo-test "Rust tests, C drivers and the header" cargo test --locked
  beside step loom "Model check" loom test --release --lib
  beside step test-install "Installing and packing the library" scripts/tests/install.sh
}

test_lisp() {
  ecl-patch/tests/run.sh
}

test_tools() {
  need_packages binutils linux-perf cl-yason
  build_ecls stock ecl
  beside step test-apply "Applying the patch" scripts/tests/apply.sh
  beside step test-series "The series of diffs" scripts/tests/series.sh
  beside step test-download "Downloading, through apt and from upstream" scripts/tests/download.sh
  beside step test-patch "The plain patch" scripts/tests/patch.sh
  beside step test-prefix "Installing and uninstalling ECL" scripts/tests/prefix.sh
  beside step test-beside "Jobs side by side" scripts/tests/beside.sh
  beside step test-layers "The check of the layers" scripts/tests/layers.sh
  beside step test-links "The manual's links" scripts/tests/links.sh
  mapfile -t pages < <(grep -l '^<!-- .* -->$' README.md docs/*.md)
  for page in "${pages[@]}"; do
    beside step "test-${page##*/}" "The examples in $page" scripts/tests/examples.sh "$page"
  done
  # Its tests run side by side already.
  joined
  step test-runner "The runner" env GFCACHE_BUILD="$BUILD" cargo test --locked --release -p gfcache-bench
}

(($#)) || die "usage: scripts/test.sh [lint] [library] [lisp] [tools]"
also_needed=()
[[ " $* " != *" lisp "* ]] || also_needed=(stock)
for group; do
  declare -F "test_$group" >/dev/null || die "there is no group of tests named $group"
  "test_$group"
done
joined
echo "Passed: $*"

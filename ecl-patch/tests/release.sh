#!/usr/bin/env bash
# Runs cases that each release compiled on today's build, and has the fuzzer find the first one's faults.
#
#   release.sh [COMMIT]    one release, on the chosen ECL

unset ECL_SRC
# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"

# They wrote formats 1 and 2. The first fits only the snapshot.
FIRST=aede3c7 SECOND=09f0fca
if (($# == 0)); then
  ECL=$SNAPSHOT_ECL "$0" $FIRST
  ECL=$SNAPSHOT_ECL "$0" $SECOND
  ECL=$DEFAULT_ECL exec "$0" $SECOND
fi

commit=$1
build_ecls ecl &
release=$("$ROOT/ecl-patch/scripts/release.sh" "$commit")
wait $!
files=$BUILD/release-$commit-tests
export TRAPS_TIMEOUT=900

native() { compile_cases "$release" "$1.lisp" "$files/$1.fas" && run_cases "$PATCHED_ECL" "$files/$1.fas"; }

bytecodes() {
  compile_cases "$release" "$1.lisp" "$files/$1.fasc" --eval '(ext:install-bytecodes-compiler)' &&
    run_cases "$PATCHED_ECL" "$files/$1.fasc"
}

for name in cases "${CASE_FILES[@]}"; do
  # DEFMETHOD puts in the checks of safe code, so the first release's files have none.
  [[ $commit == "$FIRST" && $name == clos/invoke/standard ]] ||
    beside step "release-${name//\//-}" "$name.lisp, compiled by $commit for $ECL" native "$name"
done
for name in cases runtime/fresh/stale include/released; do
  beside step "release-${name##*/}-bytecodes" "$name.lisp, compiled to bytecodes by the release" bytecodes "$name"
done
joined

step release-plug-in "The release's FASL in a host that uses dlopen" "$TESTS/plug-in.sh" "$BUILD/ecl" "$release" spare

upgrade() {
  local tree=$files/tree
  rm -rf "$tree" && cp -a "$BUILD/source" "$tree" && "$BUILD/release-$commit/ecl-patch/apply.sh" "$tree" &&
    ! make -C "$ROOT" apply TREE="$tree" && make -C "$ROOT" unapply TREE="$tree" &&
    diff -r "$BUILD/source" "$tree" && make -C "$ROOT" apply TREE="$tree"
}
step release-upgrade "Upgrading a tree that the release patched" upgrade
[[ $commit == "$FIRST" ]] || exit 0

# Two of the faults end the process, after the fuzzer has printed the seed.
finds() {
  local output
  ! output=$(TRAPS_ONLY=$1 run_fuzzer "$release") && grep -E '^Seeds: [0-9]' <<<"$output"
}

TRAPS_ONLY=programs-with-own-method-functions \
  step release-calm "The fuzzer on the release, with nothing hostile" run_fuzzer "$release"
for name in among-finalizers on-odd-keys that-are-traced; do
  step "release-$name" "The fuzzer finds a fault of the release in programs-$name" finds "programs-$name"
done

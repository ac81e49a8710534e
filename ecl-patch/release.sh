#!/usr/bin/env bash
# Builds the last release from git history, by its own scripts, as build/release/build/ecl/bin/ecl.

unset ECL ECL_SRC
# shellcheck source=ecl-patch/source.sh
source "$(dirname "$0")/source.sh"

commit=aede3c7
tree=$BUILD/release
need_packages git xz-utils rsync
unpack_source
lock release
if [[ ! -f $tree.id || $(<"$tree.id") != "$commit" ]]; then
  git -C "$ROOT" cat-file -e "$commit^{commit}" 2>/dev/null ||
    die "this needs a git checkout whose history has commit $commit. A shallow one needs 'git fetch --unshallow'."
  rm -rf "$tree" && mkdir -p "$tree/build"
  git -C "$ROOT" archive "$commit" | tar -x -C "$tree"
  echo "$commit" >"$tree.id"
fi
mkdir -p "$tree/build/downloads"
ln -sf "$DOWNLOADS/ecl-$DEFAULT_ECL.tar.xz" "$tree/build/downloads/ecl.tar.xz"
"$tree/ecl-patch/build.sh" ecl

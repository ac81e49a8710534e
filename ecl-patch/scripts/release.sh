#!/usr/bin/env bash
# Builds a release from git history, by its own scripts, for the chosen ECL. Prints where its program is.
#
#   release.sh COMMIT

unset ECL_SRC
# shellcheck source=ecl-patch/scripts/source.sh
source "$(dirname "$0")/source.sh"

commit=${1:?usage: ecl-patch/scripts/release.sh COMMIT}
tree=$BUILD/release-$commit
need_packages git xz-utils rsync
unpack_source
lock "release-$commit-$ECL"
if [[ ! -d $tree ]]; then
  git -C "$ROOT" cat-file -e "$commit^{commit}" 2>/dev/null ||
    die "this needs a git checkout whose history has commit $commit. A shallow one needs 'git fetch --unshallow'."
  rm -rf "$tree.new" && mkdir -p "$tree.new/build/downloads"
  git -C "$ROOT" archive "$commit" | tar -x -C "$tree.new"
  mv "$tree.new" "$tree"
fi
# The first release knows one ECL, and gives its tarball no version.
for name in ecl "ecl-$ECL"; do ln -sf "$DOWNLOADS/ecl-$ECL.tar.xz" "$tree/build/downloads/$name.tar.xz"; done
ECL=$ECL "$tree/ecl-patch/build.sh" ecl >&2
find "$tree/build" -path '*/ecl/bin/ecl'

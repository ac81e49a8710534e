#!/usr/bin/env bash
# Changes the diffs by editing ECL's files.
#
#   edit.sh open    makes build/edit: ECL's source with the diffs applied
#   edit.sh save    writes the diffs back from it
#
# Each of ECL's files belongs to one diff. To add a file to a diff, end the diff with the line
# "+++ b/PATH" and save. A diff's opening text stays as it is.

# shellcheck source=ecl-patch/source.sh
source "$(dirname "$0")/source.sh"

tree=$BUILD/edit
need_packages patch rsync xz-utils
unpack_source
case ${1:-} in
  open)
    [[ ! -e $tree ]] || die "build/edit exists. Save it or remove it first."
    cp -a "$PRISTINE" "$tree"
    cat "$ROOT"/ecl-patch/diffs/*.diff | patch -p1 --silent --no-backup-if-mismatch -d "$tree"
    echo "Edit the files in build/edit, and then run: ecl-patch/edit.sh save"
    ;;
  save)
    [[ -d $tree ]] || die "there is no build/edit. Run: ecl-patch/edit.sh open"
    for diff in "$ROOT"/ecl-patch/diffs/*.diff; do
      {
        sed -E '/^(--- a|\+\+\+ b)\//,$d' "$diff"
        sed -n 's|^+++ b/||p' "$diff" | while read -r file; do
          diff -U1 --label "a/$file" --label "b/$file" "$PRISTINE/$file" "$tree/$file" || (($? == 1))
        done
      } >"$BUILD/edit.diff"
      mv "$BUILD/edit.diff" "$diff"
    done
    ;;
  *) die "usage: ecl-patch/edit.sh open | save" ;;
esac

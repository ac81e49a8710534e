#!/usr/bin/env bash
# Changes one diff by editing ECL's files.
#
#   edit.sh open DIFF    makes build/edit: ECL's source with that diff alone applied
#   edit.sh save DIFF    writes the diff back from it, and removes build/edit
#
# The source is the snapshot's, or that of 24.5.10 for a diff that only it takes. A diff's opening text
# stays as it is, so a new diff starts as a file with only that.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

[[ $# == 2 && -f $2 ]] || die "usage: ecl-patch/scripts/edit.sh open | save ecl-patch/diffs/NAME.diff"
diff=$(absolute "$2")
tree=$ROOT/build/edit
need_packages patch
source_of() { ECL=$1 "$ROOT/ecl-patch/scripts/build.sh" debian; }
base=$(source_of "$SNAPSHOT_ECL") other=$(source_of "$DEFAULT_ECL")
read -r file line < <(sed -n 's/^Only-if: //p' "$diff") || file=
if [[ $diff == *.older.diff ]] || { [[ $file ]] && ! grep -qF -- "$line" "$base/$file"; }; then
  read -r base other <<<"$other $base"
fi

case $1 in
  open)
    [[ ! -e $tree ]] || die "build/edit exists. Save it or remove it first."
    cp -a "$base" "$tree"
    ! grep -q '^--- a/' "$diff" || patch -p1 --silent --fuzz=0 --no-backup-if-mismatch -d "$tree" -i "$diff"
    echo "Edit the files in build/edit, and then run: ecl-patch/scripts/edit.sh save $2"
    ;;
  save)
    [[ -d $tree ]] || die "there is no build/edit. Run: ecl-patch/scripts/edit.sh open $2"
    {
      sed '/^--- a\//,$d' "$diff"
      (cd "$base" && find src contrib -type f | LC_ALL=C sort | xargs -d '\n' cksum) >"$tree/sums"
      (cd "$tree" && find src contrib -type f | LC_ALL=C sort | xargs -d '\n' cksum) | { grep -vxFf - "$tree/sums" || true; } |
        while read -r _ _ file; do
          printf '%s\n' "--- a/$file" "+++ b/$file"
          { diff -U999999 "$base/$file" "$tree/$file" || true; } |
            awk -v other="$other/$file" -f "$ROOT/ecl-patch/scripts/hunks.awk"
        done
    } >"$tree/saved.diff"
    mv "$tree/saved.diff" "$diff"
    rm -r "$tree"
    ;;
  *) die "usage: ecl-patch/scripts/edit.sh open | save ecl-patch/diffs/NAME.diff" ;;
esac

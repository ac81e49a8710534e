#!/usr/bin/env bash
# The one series fits both of Debian's ECLs, and each fix of ECL's own bugs stands alone.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

diffs=$ROOT/ecl-patch/diffs
apply=$ROOT/ecl-patch/apply.sh
tree=$scratch/tree
fits() { patch -p1 --force --fuzz=0 --silent --no-backup-if-mismatch -d "$tree" -i "$@" >/dev/null; }

for version in "$DEFAULT_ECL" 24.5.10; do
  source=$(ECL=$version "$ROOT/ecl-patch/build.sh" debian)
  rm -rf "$tree" "$scratch/whole"
  cp -a "$source" "$tree"
  cp -a "$source" "$scratch/whole"
  says "Put gfcache into" "$apply" "$scratch/whole"

  for fix in "$diffs"/fixes/*.diff; do
    ! grep -qi gfcache "$fix" || die "$fix needs gfcache"
    [[ $fix != *.older.diff ]] || continue
    # 24.5.10 lacks the code that these mend.
    [[ $version == "$DEFAULT_ECL" ]] || ! grep -q '^Only-if: ' "$fix" || continue
    fits "$fix" --dry-run || fix=${fix%.diff}.older.diff
    patch -p1 --force --fuzz=0 --silent --dry-run -d "$source" -i "$fix" || die "$fix does not apply alone to $version"
    fits "$fix"
  done

  # A tree that has the fixes does not get them twice, and keeps them afterwards.
  cp -a "$tree" "$scratch/fixed-$version"
  says "Put gfcache into" "$apply" "$tree"
  diff -r --exclude=series.diff "$scratch/whole" "$tree"
  says "Took gfcache out" "$apply" --undo "$tree"
  diff -r "$scratch/fixed-$version" "$tree"
  says "Took gfcache out" "$apply" --undo "$scratch/whole"
  diff -r "$source" "$scratch/whole"
done

deleted=$(cat "$diffs"/{,fixes/}*.diff | grep -v '^--- a/' | grep -c '^-')
((deleted < 100)) || die "the diffs take out $deleted of ECL's lines. Each is one that upstream may change: use a hook."

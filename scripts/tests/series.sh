#!/usr/bin/env bash
# The one series fits the chosen one of Debian's ECLs, and each fix of ECL's own bugs stands alone.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

diffs=$ROOT/ecl-patch/diffs
apply=$ROOT/ecl-patch/scripts/apply.sh
tree=$scratch/tree
fits() { patch -p1 --force --fuzz=0 --silent --no-backup-if-mismatch -d "$tree" -i "$@" >/dev/null; }
fits_alone() { tree=$source fits "$@" --dry-run; }

source=$("$ROOT/ecl-patch/scripts/build.sh" debian)
cp -a "$source" "$tree"
cp -a "$source" "$scratch/whole"
says "Put gfcache into" "$apply" "$scratch/whole"

for fix in "$diffs"/fixes/*.diff; do
  ! grep -qi gfcache "$fix" || die "$fix needs gfcache"
  [[ $fix != *.older.diff ]] || continue
  ! read -r file line < <(sed -n 's/^Only-if: //p' "$fix") || grep -qsF -- "$line" "$source/$file" || continue
  ! fits_alone "$fix" --reverse || continue
  fits_alone "$fix" || fix=${fix%.diff}.older.diff
  fits_alone "$fix" || die "$fix does not apply alone to $ECL"
  fits "$fix"
done

# A tree that has the fixes does not get them twice, and keeps them afterwards.
cp -a "$tree" "$scratch/fixed"
says "Put gfcache into" "$apply" "$tree"
diff -r --exclude=series.diff "$scratch/whole" "$tree"
says "Took gfcache out" "$apply" --undo "$tree"
diff -r "$scratch/fixed" "$tree"
says "Took gfcache out" "$apply" --undo "$scratch/whole"
diff -r "$source" "$scratch/whole"

# takes_out_fewer COUNT DIFF...
takes_out_fewer() {
  local deleted
  deleted=$(cat "${@:2}" | grep -v '^--- a/' | grep -c '^-' || true)
  ((deleted < $1)) || die "$2 takes out $deleted of ECL's lines. Each is one that upstream may change: use a hook."
}
takes_out_fewer 100 "$diffs"/*.diff
# A fix is for upstream to take, and replaces the lines that are wrong.
for fix in "$diffs"/fixes/*.diff; do takes_out_fewer 100 "$fix"; done

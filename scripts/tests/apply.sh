#!/usr/bin/env bash
# The patch goes into a tree whole or not at all, and comes out again. It needs build/source.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

tree="$scratch/my <ecl> & 'co'"
apply=$ROOT/ecl-patch/apply.sh
cp -a "$BUILD/source" "$tree"
like() { diff -r "$1" "$tree"; }

says "The patch applies" "$apply" --check "$tree"
says "is not in" "$apply" --undo "$tree"
like "$BUILD/source"
says "Put gfcache into" make -C "$ROOT" apply TREE="$tree"
grep -q init_gfcache "$tree/src/c/main.d"
cp -a "$tree" "$scratch/patched"
says "already" "$apply" "$tree"
like "$scratch/patched"

sed -i 's/init_gfcache();/init_mine();/' "$tree/src/c/main.d"
refuses "have been edited" "$apply" --undo "$tree"
sed -i 's/init_mine();/init_gfcache();/' "$tree/src/c/main.d"
like "$scratch/patched"
says "Took gfcache out" make -C "$ROOT" unapply TREE="$tree"
like "$BUILD/source"

# Only the last diff fails here.
sed -i 's/(si::instance-new-stamp class)/(something-else class)/' "$tree/src/clos/change.lsp"
cp -a "$tree" "$scratch/other"
refuses "upstream commit 294da20" "$apply" "$tree"
like "$scratch/other"
refuses "not an ECL source tree" "$apply" "$scratch"
refuses "ECL_SRC names no tarball" make -C "$ROOT" stock ECL_SRC="$scratch/missing"

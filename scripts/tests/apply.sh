#!/usr/bin/env bash
# The patch goes into a tree whole or not at all, and comes out again. It needs a built ECL.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

tree="$scratch/my <ecl> & 'co'"
apply=$ROOT/ecl-patch/scripts/apply.sh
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
# As ECL_SRC, a patched tree still gives an untouched source.
ECL_SRC=$tree bash -c 'source "$1/ecl-patch/scripts/source.sh" && PRISTINE=$2 unpack_source' - "$ROOT" "$scratch/unpacked"
diff -r "$BUILD/source" "$scratch/unpacked"

sed -i 's/init_gfcache();/init_mine();/' "$tree/src/c/main.d"
refuses "have been edited" "$apply" --undo "$tree"
sed -i 's/init_mine();/init_gfcache();/' "$tree/src/c/main.d"
like "$scratch/patched"
says "Took gfcache out" make -C "$ROOT" unapply TREE="$tree"
like "$BUILD/source"

# Only the last diff fails here.
sed -i 's/(defun subclassp (low high)/(defun subclassp (sub super)/' "$tree/src/lsp/predlib.lsp"
cp -a "$tree" "$scratch/other"
refuses "finds no place in src/lsp/predlib.lsp." "$apply" "$tree"
refuses "releases 24.5.10 and 26.5.5, and upstream commit 294da20" "$apply" "$tree"
like "$scratch/other"
rm "$tree/src/c/hash.d"
refuses "finds no place in src/c/hash.d." "$apply" "$tree"
refuses "not an ECL source tree" "$apply" "$scratch"
refuses "ECL_SRC names no tarball" make -C "$ROOT" stock ECL_SRC="$scratch/missing"
refuses "Debian has no ECL 1.0" make -C "$ROOT" stock ECL=1.0 ECL_SRC=
refuses "ECL is a version" make -C "$ROOT" stock ECL=../other

mkdir "$scratch/apple"
printf '#!/bin/sh\necho Darwin\n' | install /dev/stdin "$scratch/apple/uname"
refuses "Apple's arm64" env PATH="$scratch/apple:$PATH" "$apply" "$tree"
refuses "Apple's arm64" env CC="cc -DECL_C_COMPATIBLE_VARIADIC_DISPATCH" "$ROOT/ecl-patch/scripts/lint/layers.sh"

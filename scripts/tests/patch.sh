#!/usr/bin/env bash
# The plain patch is text, gives the tree that `apply` gives, and comes out again. Its `configure` says what it lacks.
# `make package` builds from it.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

need_packages git pkg-config
cd "$scratch"
file=$ROOT/$(PATH=$(path_without cargo rustc) make --no-print-directory -C "$ROOT" patch)
[[ $file == *-gfcache-$VERSION.patch ]]
if LC_ALL=C grep -qP "\\x00|^Binary files|\\Q$ROOT\\E" "$file"; then die "the patch has a binary, or a path of this machine"; fi

for tree in plain git applied; do cp -a "$BUILD/source" "$tree"; done
patch -p1 --silent --fuzz=0 -d plain -i "$file"
(cd git && git apply --whitespace=nowarn "$file")
make -C "$ROOT" apply TREE="$scratch/applied"
diff -r plain git
diff -r -x series.diff -x 'libgfcache.*' -x gfcache.h plain applied
refuses "from a plain patch" make -C "$ROOT" apply TREE="$scratch/plain"
refuses "from a plain patch" make -C "$ROOT" unapply TREE="$scratch/plain"
patch -p1 --silent --reverse -d git -i "$file"
diff -r "$BUILD/source" git

configure() (
  cd plain && PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$scratch/library/lib/pkgconfig \
    ./configure --config-cache --enable-{gmp,boehm,libatomic}=system --enable-manual=no "$@"
)
refuses "libgfcache $VERSION or later is not installed" configure
make -C "$ROOT" install PREFIX="$scratch/library"
refuses "no-such-tool is missing" configure PKG_CONFIG=no-such-tool
says "checking for libgfcache... -L$scratch/library/lib -lgfcache" configure
sed -i 's/^Version: .*/Version: 0.1.0/' library/lib/pkgconfig/gfcache.pc
refuses "libgfcache $VERSION or later is not installed" configure

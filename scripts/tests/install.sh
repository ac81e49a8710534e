#!/usr/bin/env bash
# Installs the library from a clone and from its archive, and builds against it with both gone.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"
cd "$scratch"

files() { (cd "$1" && find . ! -type d | sort | xargs); }
installed="./include/gfcache.h ./lib/libgfcache.a ./lib/libgfcache.so ./lib/libgfcache.so.1 ./lib/pkgconfig/gfcache.pc"

copy_checkout origin
git clone --quiet origin clone
odd="$scratch/a <b> & \"c\" \$(d) 'e'"
make -C clone install DESTDIR="$odd" PREFIX=/opt/gfc
[[ $(files "$odd/opt/gfc") == "$installed" && ! -e clone/build/$ECL/source ]]
grep -qx prefix=/opt/gfc "$odd/opt/gfc/lib/pkgconfig/gfcache.pc"
make -C clone uninstall DESTDIR="$odd" PREFIX=/opt/gfc
[[ -z $(files "$odd") ]]

make -C clone install DESTDIR="$odd" PREFIX=/usr LIBDIR=/usr/lib64
[[ $(files "$odd/usr") == "${installed//lib\//lib64/}" ]]
says "-L/usr/lib64 " env PKG_CONFIG_PATH="$odd/usr/lib64/pkgconfig" pkg-config --keep-system-libs --libs gfcache
make -C clone uninstall DESTDIR="$odd" PREFIX=/usr LIBDIR=lib64
[[ -z $(files "$odd") ]]

# A bad place gets nothing, also where the first files would fit.
mkdir -p bad/{file,folder/lib/libgfcache.a,late/lib/pkgconfig/gfcache.pc.partial}
touch bad/file/lib
refuses "bad/file/lib is not a directory" make -C clone install PREFIX="$scratch/bad/file"
refuses "libgfcache.a is a directory" make -C clone install PREFIX="$scratch/bad/folder"
refuses "Nothing was installed" make -C clone install PREFIX="$scratch/bad/late"
refuses "LIBDIR is a directory within PREFIX" make -C clone install PREFIX="$scratch/bad" LIBDIR=../lib
refuses "bad/file/lib is not a directory" make -C clone install-ecl PREFIX="$scratch/bad/file/lib/ecl"
[[ $(files bad) == ./file/lib && ! -e clone/build/$ECL/source ]]

(cd clone && cargo package --locked --quiet)
make -C clone dist
mkdir archive
tar -C archive --strip-components=1 -xf clone/build/gfcache-*.tar.gz
make -C archive install PREFIX="$scratch/my prefix"
rm -rf origin clone archive
[[ $(files "my prefix") == "$installed" ]]

lib="$scratch/my prefix/lib"
says "[libgfcache.so.1]" readelf -d "$lib/libgfcache.so"
[[ $(readelf -d "$lib/libgfcache.so" | grep NEEDED | grep -Ev 'lib(c|dl|pthread)\.so|\[ld-' || true) == "" ]]
exports=$(nm -D --defined-only --just-symbols "$lib/libgfcache.so")
[[ $exports == *gfc_abi_version* && $(grep -cv '^gfc_' <<<"$exports") == 0 ]]
[[ $(nm -g --defined-only --just-symbols "$lib/libgfcache.a" | sort) == "$(sort <<<"$exports")" ]]

export PKG_CONFIG_PATH=$lib/pkgconfig
[[ $(pkg-config --modversion gfcache) == "$VERSION" && $(grep -m 1 '^## ' "$ROOT/CHANGELOG.md") == "## $VERSION" ]]
# shellcheck disable=SC2162 # pkg-config escapes spaces with backslashes
read -a shared < <(pkg-config --cflags --libs gfcache)
# shellcheck disable=SC2162
read -a static < <(pkg-config --static --cflags --libs gfcache)
cat >main.c <<'END'
#include <gfcache.h>
#include <stdio.h>
int main(void) {
  gfc_config config = {sizeof config, 0, 0};
  gfc_cache *cache;
  gfc_ticket ticket;
  gfc_word key = 7;
  if (gfc_cache_create(&config, &cache) || gfc_cache_ticket(cache, &ticket) ||
      gfc_cache_insert(cache, ticket, &key, 1, 42))
    return 1;
  printf("found %d with %s and %s\n", (int)gfc_probe1(cache, key), GFC_VERSION, gfc_version());
  gfc_cache_destroy(cache);
}
END
cp main.c main.cpp
for compile in "cc main.c" "c++ main.cpp"; do
  $compile -Wall -Wextra -Werror -pedantic -o shared "${shared[@]}"
  says "found 42 with $VERSION and $VERSION" env LD_LIBRARY_PATH="$lib" ./shared
  $compile -Wall -Wextra -Werror -pedantic -o static -static "${static[@]}"
  says "found 42" ./static
done

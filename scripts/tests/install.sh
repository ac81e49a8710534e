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

(cd clone && cargo package --locked --quiet)
make -C clone dist
mkdir archive
tar -C archive --strip-components=1 -xf clone/build/gfcache-*.tar.gz
make -C archive install PREFIX="$scratch/my prefix"
rm -rf origin clone archive
[[ $(files "my prefix") == "$installed" ]]

lib="$scratch/my prefix/lib"
says "[libgfcache.so.1]" readelf -d "$lib/libgfcache.so"
exports=$(nm -D --defined-only --just-symbols "$lib/libgfcache.so")
[[ $exports == *gfc_abi_version* && $(grep -cv '^gfc_' <<<"$exports") == 0 ]]
[[ $(nm -g --defined-only --just-symbols "$lib/libgfcache.a" | sort) == "$(sort <<<"$exports")" ]]

export PKG_CONFIG_PATH=$lib/pkgconfig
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
  printf("found %d\n", (int)gfc_probe1(cache, key));
  gfc_cache_destroy(cache);
}
END
cp main.c main.cpp
for compile in "cc main.c" "c++ main.cpp"; do
  $compile -Wall -Wextra -Werror -pedantic -o shared "${shared[@]}"
  says "found 42" env LD_LIBRARY_PATH="$lib" ./shared
  $compile -Wall -Wextra -Werror -pedantic -o static -static "${static[@]}"
  says "found 42" ./static
done

#!/usr/bin/env bash
# Downloads come through apt, however it names its mirror. Here that is a folder.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

chmod 755 "$scratch"
mkdir -p "$scratch"/{mirror/pool,mirror/dists/test/main/binary-all,lists/partial,cache,empty}
echo "some source" >"$scratch/mirror/pool/a+b.tar"
sum=$(sha256sum <"$scratch/mirror/pool/a+b.tar" | cut -d ' ' -f 1)
printf 'Package: some\nVersion: 1\nArchitecture: all\n' >"$scratch/mirror/dists/test/main/binary-all/Packages"
printf 'file://%s\n' "$scratch/empty" "$scratch/mirror" >"$scratch/mirrors.list"
export APT_CONFIG=$scratch/apt.conf
printf 'Dir::%s "%s";\n' Etc::sourcelist "$scratch/sources.list" Etc::sourceparts "$scratch/empty" \
  Etc::parts "$scratch/empty" State::lists "$scratch/lists" Cache "$scratch/cache" >"$APT_CONFIG"

for uri in "file://$scratch/mirror" "mirror+file://$scratch/mirrors.list"; do
  echo "deb [trusted=yes arch=all lang=none] $uri test main" >"$scratch/sources.list"
  apt-get update
  rm -f "$scratch/got"
  refuses "no Debian mirror gave pool/a+b.tar" fetch_debian pool/a+b.tar "${sum//[0-9]/a}" "$scratch/got"
  refuses "no Debian mirror gave pool/missing" fetch_debian pool/missing "$sum" "$scratch/got"
  [[ ! -e $scratch/got ]]
  fetch_debian pool/a+b.tar "$sum" "$scratch/got"
  says "some source" cat "$scratch/got"
done

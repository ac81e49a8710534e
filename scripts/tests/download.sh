#!/usr/bin/env bash
# Downloads come through apt, however it names its mirror, or else from upstream. Here the mirror is a folder,
# and upstream is a server on loopback.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

need_packages python3 curl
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

mkdir -p "$scratch"/{site,ecl-24.5.10/src/{c,gmp,bdwgc}}
echo upstream >"$scratch/ecl-24.5.10/src/c/main.d"
tar -C "$scratch" -czf "$scratch/site/ecl.tgz" ecl-24.5.10
head -c 100 "$scratch/site/ecl.tgz" >"$scratch/site/cut.tgz"
sum=$(sha256sum <"$scratch/site/ecl.tgz" | cut -d ' ' -f 1)
exec {server}< <(exec python3 -u -m http.server --bind 127.0.0.1 --directory "$scratch/site" 0 2>"$scratch/requests")
server_id=$!
trap 'kill "$server_id" 2>/dev/null; rm -rf "$scratch"' EXIT
read -r -t 60 -u "$server" _ _ _ _ _ port _
site=http://127.0.0.1:$port
export no_proxy=127.0.0.1

# unpack NAME: as a build would, into $scratch/build, with the site's file NAME for upstream's.
unpack() {
  # shellcheck disable=SC2016 # the other shell expands them
  env -u ECL_SRC ECL=24.5.10 bash -c 'source "$0/ecl-patch/scripts/source.sh"
    BUILD=$1 DOWNLOADS=$1/downloads PRISTINE=$1/source UPSTREAM_ECLS=([24.5.10]=$2)
    unpack_source && cat "$PRISTINE/src/c/main.d"' "$ROOT" "$scratch/build" "$site/$1 $sum"
}
# As on Ubuntu, whose mirrors have no such file, and as on Fedora.
for path in "$PATH" "$(path_without apt-get)"; do
  rm -rf "$scratch/build"
  PATH=$path refuses "cut.tgz is damaged" unpack cut.tgz
  PATH=$path refuses "cannot download $site/missing.tgz" unpack missing.tgz
  [[ -z $(ls -A "$scratch/build/downloads") && ! -e $scratch/build/source ]]
  PATH=$path says upstream unpack ecl.tgz
  # Neither the unpacked source nor the tarball is fetched twice, unless that is damaged.
  PATH=$path says upstream unpack missing.tgz
  rm -r "$scratch"/build/source*
  PATH=$path says upstream unpack missing.tgz
  rm -r "$scratch"/build/source* && echo more >>"$scratch/build/downloads/ecl-24.5.10.tgz"
  PATH=$path ECL_URL=$site/ecl.tgz says upstream unpack missing.tgz
done
[[ $(grep -c 'GET /ecl.tgz' "$scratch/requests") == 4 ]]
rm -rf "$scratch/build"
PATH=$(path_without apt-get curl) refuses "missing: curl" unpack ecl.tgz
PATH=$(path_without apt-get rsync patch) refuses "missing: patch rsync" make -C "$ROOT" stock
PATH=$(path_without dpkg-query) refuses "needs Debian" make -C "$ROOT" package

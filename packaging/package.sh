#!/usr/bin/env bash
# Makes build/packages/: a tarball, Debian's packages, their source and their sums. One build of ECL serves all.

# shellcheck source=ecl-patch/scripts/source.sh
source "$(dirname "$0")/../ecl-patch/scripts/source.sh"
# shellcheck source=packaging/licences.sh
source "$ROOT/packaging/licences.sh"
# shellcheck source=packaging/tarball.sh
source "$ROOT/packaging/tarball.sh"
# shellcheck source=packaging/debs.sh
source "$ROOT/packaging/debs.sh"

command -v dpkg-query >/dev/null ||
  die "making packages needs Debian or a system like it, whose libraries and licences go into them. Here, use 'make patch' or 'make install-ecl'."
need_packages debhelper patchelf git jq
lock package
build_ecls package
WORK=$BUILD/work/packages
OUT=$WORK/out
umask 022
rm -rf "$WORK" && mkdir -p "$OUT"

# copy_ecl DIRECTORY LIBRARIES: the built ECL, with nothing in it that leads back here. Its program looks in LIBRARIES.
# shellcheck disable=SC2016 # for the loader
copy_ecl() {
  mkdir -p "$1" && cp -a "$BUILD/package/usr/lib/ecl-gfcache/." "$1"
  chmod -R a+rX,go-w "$1"
  rm "$1"/lib/ecl-*/{TAGS,build-stamp}
  find "$1" -type d -empty -delete
  patchelf --set-rpath "$2" "$1/bin/ecl"
  patchelf --set-rpath '$ORIGIN' "$(realpath "$1/lib/libecl.so")"
  patchelf --set-rpath '$ORIGIN/..' "$1"/lib/ecl-*/ecl_min
  # A module's libraries are loaded before it is.
  patchelf --remove-rpath "$1"/lib/ecl-*/*.fas
}

# As it was built, with changes that are not committed. A tree without git came from this same archive.
pack_source() {
  local file=$OUT/gfcache-$VERSION.tar.gz changed
  if [[ -e $ROOT/.git ]]; then
    changed=$(git -C "$ROOT" stash create)
    git -C "$ROOT" archive --prefix="gfcache-$VERSION/" -o "$file" "${changed:-HEAD}"
  else
    tar -czf "$file" -C "$ROOT" --exclude=./build --exclude=./target --transform="s,^\\.,gfcache-$VERSION," .
  fi
  cp "$ROOT/build/$(release_name).patch" "$OUT"
}

pack_source
# In a shell of their own, where a failed command ends them.
beside make_tarball
beside make_debs
joined
(cd "$OUT" && sha256sum -- * >../SHA256SUMS && mv ../SHA256SUMS .)
rm -rf "$ROOT/build/packages"
mv "$OUT" "$ROOT/build/packages"
rm -rf "$WORK"
cd "$ROOT" && du -h --apparent-size build/packages/*

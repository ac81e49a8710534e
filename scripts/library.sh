#!/usr/bin/env bash
# Installs, removes or packs libgfcache. It needs no ECL.
#
#   [PREFIX=dir] [DESTDIR=dir] library.sh install | uninstall | dist

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

prefix=$(absolute "${PREFIX:-/usr/local}")
to=${DESTDIR:+$(absolute "$DESTDIR")}$prefix
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
soname=libgfcache.so.$(sed -n 's/^#define GFC_ABI_VERSION //p' "$ROOT/include/gfcache.h")

pkg_config_file() {
  # shellcheck disable=SC2001,SC2016 # pkg-config expands these
  printf '%s\n' "prefix=$(sed 's/[ "'\''#\\]/\\&/g' <<<"$prefix")" \
    'includedir=${prefix}/include' 'libdir=${prefix}/lib' '' \
    'Name: gfcache' 'Description: A dispatch cache per generic function' "Version: $version" \
    'Cflags: -I${includedir}' 'Libs: -L${libdir} -lgfcache' 'Libs.private: -lpthread -ldl -lm'
}

case ${1:-} in
  install)
    # Under sudo there is often no cargo, but the user's own build may be current.
    if command -v cargo >/dev/null || [[ ! -f $ARCHIVE ]] ||
      [[ $(find "$ROOT/src" "$ROOT"/Cargo.* -newer "$LIBRARY/libgfcache.so") ]]; then
      build_library
    fi
    mkdir -p "$to/include" "$to/lib/pkgconfig" || die "cannot write to $to. Choose another PREFIX, or use sudo."
    install -m 644 "$ROOT/include/gfcache.h" "$to/include"
    install -m 644 "$ARCHIVE" "$to/lib"
    install -m 755 "$LIBRARY/libgfcache.so" "$to/lib/$soname"
    ln -sf "$soname" "$to/lib/libgfcache.so"
    pkg_config_file | install -m 644 /dev/stdin "$to/lib/pkgconfig/gfcache.pc"
    echo "Installed gfcache $version into $to"
    ;;
  uninstall)
    rm -fv "$to/include/gfcache.h" "$to"/lib/{libgfcache.a,libgfcache.so,pkgconfig/gfcache.pc}
    if [[ -e $to/lib/libecl.so ]] && grep -qF "$soname" "$to/lib/libecl.so"; then
      echo "Kept $to/lib/$soname, which the ECL there needs."
    else
      rm -fv "$to/lib/$soname"
    fi
    ;;
  dist)
    [[ -e $ROOT/.git ]] || die "make dist packs the last commit, so it needs a git clone."
    mkdir -p "$ROOT/build"
    git -C "$ROOT" archive --prefix="gfcache-$version/" -o "$ROOT/build/gfcache-$version.tar.gz" HEAD
    echo "build/gfcache-$version.tar.gz"
    ;;
  *) die "usage: scripts/library.sh install | uninstall | dist" ;;
esac

#!/usr/bin/env bash
# Installs, removes or packs libgfcache. It needs no ECL.
#
#   [PREFIX=dir] [LIBDIR=dir] [DESTDIR=dir] library.sh install | uninstall | dist

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

prefix=$(absolute "${PREFIX:-/usr/local}")
libdir=${LIBDIR:-lib}
libdir=${libdir#"$prefix"/}
[[ $libdir =~ ^[[:alnum:]][[:alnum:]/_+-]*$ ]] || die "LIBDIR is a directory within PREFIX, such as lib64, not $libdir"
to=${DESTDIR:+$(absolute "$DESTDIR")}$prefix
soname=libgfcache.so.$(sed -n 's/^#define GFC_ABI_VERSION //p' "$ROOT/include/gfcache.h")

pkg_config_file() {
  # shellcheck disable=SC2001,SC2016 # pkg-config expands these
  printf '%s\n' "prefix=$(sed 's/[ "'\''#\\]/\\&/g' <<<"$prefix")" \
    'includedir=${prefix}/include' 'libdir=${prefix}/'"$libdir" '' \
    'Name: gfcache' 'Description: A dispatch cache per generic function' "Version: $VERSION" \
    'Cflags: -I${includedir}' 'Libs: -L${libdir} -lgfcache' 'Libs.private: -lpthread -ldl -lm'
}

FILES=(include/gfcache.h "$libdir"/{libgfcache.a,libgfcache.so,pkgconfig/gfcache.pc} "$libdir/$soname")

# write_files SUFFIX
write_files() {
  mkdir -p "$to/include" "$to/$libdir/pkgconfig" &&
    install -T -m 644 "$ROOT/include/gfcache.h" "$to/include/gfcache.h$1" &&
    install -T -m 644 "$ARCHIVE" "$to/$libdir/libgfcache.a$1" &&
    install -T -m 755 "$LIBRARY/libgfcache.so" "$to/$libdir/$soname$1" &&
    ln -sfT "$soname" "$to/$libdir/libgfcache.so$1" &&
    pkg_config_file | install -T -m 644 /dev/stdin "$to/$libdir/pkgconfig/gfcache.pc$1"
}

case ${1:-} in
  install)
    need_writable "$to/include" "$to/$libdir" "$to/$libdir/pkgconfig"
    for file in "${FILES[@]}"; do
      [[ ! -d $to/$file ]] || die "$to/$file is a directory, where the library has a file. Nothing was installed."
    done
    # Under sudo there is often no cargo, but the user's own build may be current.
    if command -v cargo >/dev/null || [[ ! -f $ARCHIVE ]] ||
      [[ $(find "$ROOT/src" "$ROOT"/Cargo.* -newer "$LIBRARY/libgfcache.so") ]]; then
      build_library
    fi
    # No file takes its place until all are written.
    trap '' INT TERM
    write_files .partial || {
      for file in "${FILES[@]}"; do [[ -d $to/$file.partial ]] || rm -f "$to/$file.partial"; done
      die "cannot write the library to $to. Nothing was installed."
    }
    for file in "${FILES[@]}"; do mv -fT "$to/$file.partial" "$to/$file"; done
    echo "Installed gfcache $VERSION into $to"
    ;;
  uninstall)
    rm -fv "$to/include/gfcache.h" "$to/$libdir"/{libgfcache.a,libgfcache.so,pkgconfig/gfcache.pc}
    if [[ -e $to/$libdir/libecl.so ]] && grep -qF "$soname" "$to/$libdir/libecl.so"; then
      echo "Kept $to/$libdir/$soname, which the ECL there needs."
    else
      rm -fv "$to/$libdir/$soname"
    fi
    ;;
  dist)
    [[ -e $ROOT/.git ]] || die "make dist packs the last commit, so it needs a git clone."
    mkdir -p "$ROOT/build"
    git -C "$ROOT" archive --prefix="gfcache-$VERSION/" -o "$ROOT/build/gfcache-$VERSION.tar.gz" HEAD
    echo "build/gfcache-$VERSION.tar.gz"
    ;;
  *) die "usage: scripts/library.sh install | uninstall | dist" ;;
esac

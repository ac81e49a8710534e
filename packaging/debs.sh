# shellcheck shell=bash
# Debian's packages. This lays out their files, and debhelper does the rest by debian/.

debian_changelog() {
  cat <<END
ecl-gfcache ($VERSION) unstable; urgency=medium

  * gfcache $VERSION, on ECL $(name_of_tree "$PRISTINE"). CHANGELOG.md has the upgrade steps.

 -- $1  $(date -R ${SOURCE_DATE_EPOCH:+-d "@$SOURCE_DATE_EPOCH"})
END
}

make_debs() {
  local top=$WORK/debs/gfcache private=/usr/lib/ecl-gfcache page module
  local maintainer="${DEBFULLNAME:-The gfcache authors} <${DEBEMAIL:-maintainers@gfcache.invalid}>"
  mkdir -p "$top" && cd "$top" || exit
  cp -R "$ROOT/packaging/debian" "$ROOT"/{CHANGELOG.md,README.md,docs} .
  debian_changelog "$maintainer" >debian/changelog
  echo "Maintainer: $maintainer" | sed -i '1r /dev/stdin' debian/control

  PREFIX=/usr LIBDIR=lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH) DESTDIR=$top "$ROOT/scripts/library.sh" install >/dev/null
  library_notices >debian/copyright
  cp "$(rust_notices)" rust-library.html

  copy_ecl "$top$private" "$private/lib"
  ecl_notices >debian/ecl-gfcache.copyright
  # They are in that file, and in Debian's common licences.
  rm "$top$private"/lib/ecl-*/{COPYING,LICENSE}
  # Debian wants libc named, and the linker drops it from a module that has only a weak use for it.
  for module in "$top$private"/lib/ecl-*/*.fas; do
    [[ $(patchelf --print-needed "$module") == *libc.so* ]] || patchelf --add-needed libc.so.6 "$module"
  done
  for page in ecl ecl-config; do mv "$top$private/share/man/man1/$page.1" "${page/ecl/ecl-gfcache}.1"; done
  rm -r "${top:?}$private/share"

  step package-debs "Making Debian's packages" env -u MAKEFLAGS -u DESTDIR dpkg-buildpackage --build=binary --no-sign --no-pre-clean
  mv ../*.deb "$OUT"
}

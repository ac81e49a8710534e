# shellcheck shell=bash
# The tarball: ECL with its libraries and their headers, for any place.

# Debian's packages of the headers that ECL's include, each with the library that ECL's compiler links.
declare -A BUNDLED=([libgmp-dev]=libgmp.so [libgc-dev]=libgc.so [libffi-dev]=libffi.so [libatomic-ops-dev]='')

# bundle_library FILE DIRECTORY: under its soname, and under the name that the linker looks for.
bundle_library() {
  local soname
  soname=$(patchelf --print-soname "$1")
  install -m 755 "$1" "$2/$soname"
  ln -s "$soname" "$2/${1##*/}"
}

bundle_headers() {
  local file name
  dpkg-query -L "$1:$(dpkg --print-architecture)" | grep '^/usr/include/.*\.h$' | while read -r file; do
    name=${file#/usr/include/}
    install -D -m 644 "$file" "$2/${name#"$(cc -print-multiarch)"/}"
  done
}

newest_glibc() {
  find "$1" -type f -perm -u+x -exec objdump -p {} + 2>/dev/null | grep -o 'GLIBC_[0-9.]*[0-9]' | sort -V | tail -n 1 | cut -d _ -f 2 || true
}

make_tarball() {
  local top package licences
  top=$WORK/tarball/$(release_name)
  # shellcheck disable=SC2016 # for the loader
  copy_ecl "$top" '$ORIGIN/../lib'
  bundle_library "$LIBRARY/libgfcache.so" "$top/lib"
  install -m 644 "$ROOT/include/gfcache.h" "$top/include"
  for package in "${!BUNDLED[@]}"; do
    bundle_headers "$package" "$top/include"
    [[ -z ${BUNDLED[$package]} ]] || bundle_library "$(cc -print-file-name="${BUNDLED[$package]}")" "$top/lib"
  done
  # The names of functions stay, for backtraces and profilers.
  strip --strip-debug -D "$top/bin/ecl" "$(realpath "$top/lib/libecl.so")" "$top"/lib/ecl-*/{*.fas,*.a,dpp,ecl_min}

  # In ECL's own directory, so that they go with each program that is shipped.
  licences=$(echo "$top"/lib/ecl-*)/licences
  mkdir "$licences"
  ln -sr "$licences" "$top/licences"
  cp "$(rust_notices)" "$licences/rust-library.html"
  {
    echo "The licences and the sources of all that is here. Each text of /usr/share/common-licenses is beside this file."
    ecl_notices
    library_notices
    mapfile -t packages < <(printf '%s\n' "${!BUNDLED[@]}" | sort)
    debian_notices "${packages[@]}"
  } >"$licences/NOTICES"
  grep -o '/usr/share/common-licenses/[[:alnum:].-]*[[:alnum:]]' "$licences/NOTICES" | sort -u | xargs cp -t "$licences"
  sed "s/@VERSION@/$VERSION/; s/@ECL@/$(name_of_tree "$PRISTINE")/; s/@GLIBC@/$(newest_glibc "$top")/" "$ROOT/packaging/README.in" >"$top/README"
  cp "$ROOT/CHANGELOG.md" "$top"
  chmod -R a+rX "$top"
  tar -czf "$OUT/$(release_name)-$(uname -m).tar.gz" -C "${top%/*}" --sort=name --owner=0 --group=0 --numeric-owner "$(release_name)"
}

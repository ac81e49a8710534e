# shellcheck shell=bash
# The notices of all that goes into a package, and where its source is. Each text is read from that source.
# As in Debian, a notice names the long licences by their places in /usr/share/common-licenses.

heading() { printf '\n\n%s\n%s\n\n' "$1" "${1//?/=}"; }

# The notices of Rust's standard library, and of the crates in that.
rust_notices() {
  local file
  file=$(rustc --print sysroot)/share/doc/rust/COPYRIGHT-library.html
  [[ -f $file ]] || die "this Rust has no $file, which the packages must carry. Use one from rustup."
  echo "$file"
}

library_notices() {
  local name release folder
  heading "gfcache $VERSION"
  cat <<END
Source: gfcache-$VERSION.tar.gz, which is made and published with this package.
The library is under the licence below, or at your choice under
/usr/share/common-licenses/Apache-2.0.

END
  cat "$ROOT/LICENSE-MIT"
  cargo tree --locked --manifest-path "$ROOT/Cargo.toml" -e normal --prefix none | sed 1d | sort -u |
    while read -r name release _; do
      heading "The Rust crate $name ${release#v}, in the library"
      printf 'Source: the crate of that name and version, which "cargo vendor" gets.\n\n'
      folder=$(cargo metadata --quiet --locked --manifest-path "$ROOT/Cargo.toml" --format-version 1 --filter-platform "$(rustc --print host-tuple)" |
        jq -r --arg name "$name" --arg version "${release#v}" \
          '.packages[] | select(.name == $name and .version == $version) | .manifest_path | rtrimstr("/Cargo.toml")')
      cat "$folder/LICENSE-MIT" 2>/dev/null || cat "$folder/LICENSE" || die "the crate $name has no licence file"
    done
  heading "Rust's standard library, in the library"
  cat <<END
Source: https://github.com/rust-lang/rust, as of $(rustc --version).
Its notices are in rust-library.html, beside this file.
END
  heading "GCC's unwinder, in the library"
  cat <<END
Source: https://gcc.gnu.org, version $(cc -dumpfullversion).
It is under /usr/share/common-licenses/GPL-3 with the GCC Runtime Library
Exception, which sets no terms for a program that is compiled with it.
END
}

# The opening comments of ECL's Lisp files that have terms of their own, and its modules' licence files.
own_terms() (
  local file
  cd "$PRISTINE" || exit
  find src/{lsp,clos,cmp} contrib/{asdf,bytecmp,deflate,ecl-cdb,ecl-curl,encodings,package-locks,quicklisp,serve-event,sockets} \
    -name '*.l*sp' -o -name 'COPYING*' -o -name 'LICENSE*' | LC_ALL=C sort | while read -r file; do
    text=$(sed '/^(in-package\|^(defpackage\|^(cl:\|^#+/,$d' "$file" | grep '^;' || true)
    [[ $file == *sp ]] || text=$(<"$file")
    if grep -qiE 'copyright|licen[cs]e|public domain' <<<"$text" && ! grep -qE 'file .*(LICENSE|Copyright)|GNU (Library|Lesser)' <<<"$text"; then
      heading "In ECL: $file"
      echo "$text"
    fi
  done
)

ecl_notices() {
  local sum debian=${DEBIAN_ECLS[$ECL]:-} upstream=${UPSTREAM_ECLS[$ECL]:-} origin="the packager's own copy"
  sum=$(<"$PRISTINE.id")
  [[ $sum != "${debian#* }" ]] || origin="Debian's ecl_${debian% *}.orig.tar.xz, whose SHA-256 is"$'\n'$sum
  [[ $sum != "${upstream#* }" ]] || origin="${upstream% *}, whose SHA-256 is"$'\n'$sum
  heading "ECL $(name_of_tree "$PRISTINE"), with the patch of gfcache $VERSION"
  cat <<END
Source of ECL: https://ecl.common-lisp.dev. This one is built from
$origin.
Source of the patch: $(release_name).patch and gfcache-$VERSION.tar.gz,
which are made and published with this package.

Both are under /usr/share/common-licenses/LGPL-2.1, or any later version.
The patch is $(grep -m 1 '^Copyright' "$ROOT/LICENSE-MIT").
ECL's tables of characters are made from the data of Unicode, Inc., under
https://www.unicode.org/license.txt.
END
  own_terms
  heading "The rest of ECL"
  cat "$PRISTINE/LICENSE"
}

# debian_notices PACKAGE...: of libraries that are copied from this machine.
debian_notices() {
  local package
  for package; do
    heading "$package"
    # shellcheck disable=SC2016 # dpkg expands them
    dpkg-query -W -f 'Source: "apt-get source ${source:Package}=${source:Version}" on '"$(os_release PRETTY_NAME)"'.\n\n' \
      "$package:$(dpkg --print-architecture)"
    cat "/usr/share/doc/$package/copyright" || die "this machine keeps no licence of $package, which the tarball must carry."
  done
}

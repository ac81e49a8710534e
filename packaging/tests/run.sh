#!/usr/bin/env bash
# Makes the packages, checks what is in them, and has roots.sh use each.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/../../scripts/tests/check.sh"

need_packages debootstrap debian-archive-keyring lintian
"$ROOT/packaging/package.sh"
cd "$ROOT/build/packages"
tarball=$(echo ./*-"$(uname -m)".tar.gz)

check_contents() {
  local package name top
  sha256sum --quiet --check --strict SHA256SUMS
  [[ $(cut -c 67- SHA256SUMS | sort) == "$(find . -type f ! -name SHA256SUMS -printf '%P\n' | sort)" ]]
  # Its own verdict would count the override that it shows.
  lintian --fail-on none --show-overrides ./*.deb | tee "$scratch/lintian"
  [[ $(grep '^[EWO]:' "$scratch/lintian") =~ ^'O: ecl-gfcache: unstripped-binary-or-object '[^$'\n']*libecl[^$'\n']*$ ]] ||
    die "lintian must find nothing but the names that libecl keeps"
  for package in libgfcache1 libgfcache-dev ecl-gfcache; do
    [[ $(dpkg-deb --field "$package"_*.deb Version) == "$VERSION" ]]
    dpkg-deb --extract "$package"_*.deb "$scratch/debs"
    says "gfcache-$VERSION.tar.gz" cat "$scratch/debs/usr/share/doc/$package/copyright"
  done
  tar -xf "$tarball" -C "$scratch"
  top=$(echo "$scratch"/ecl-*)
  for name in "The rest of ECL" contrib/asdf src/lsp/loop.lsp "gfcache $VERSION" "crate xxhash-rust" "Boost Software License" \
    "source gmp=" "source libgc=" "source libffi=" "source libatomic-ops="; do
    grep -qF "$name" "$top/licences/NOTICES" || die "the tarball's notices lack '$name'"
  done
  ls "$top"/licences/{LGPL-2.1,LGPL-3,GPL-3,Apache-2.0,rust-library.html} >/dev/null
  says "glibc 2." cat "$top/README"
  # A library of the machine that built it would come before the user's.
  find "$top" "$scratch/debs" -type f -exec readelf -d {} + 2>/dev/null | grep -E '\((RUNPATH|RPATH)\)' >"$scratch/paths" || true
  [[ -s $scratch/paths ]]
  # shellcheck disable=SC2016 # for the loader
  ! grep -Ev '\[(\$ORIGIN[./lib]*|/usr/lib/ecl-gfcache/lib)\]' "$scratch/paths" || die "a package looks for libraries there"
}

# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
[[ $mirror ]] || die "apt knows no mirror of Debian to make a root from. On Debian, run 'apt-get update'."
suite=${SUITE:-$(os_release VERSION_CODENAME)}
echo "The packages' sums, licences and lintian" >&2
beside check_contents
((EUID == 0)) || sudo true || die "making a root needs sudo."
beside step test-package-roots "The packages in clean roots of Debian $suite" \
  as_root unshare --mount --pid --fork --mount-proc "$ROOT/packaging/tests/roots.sh" "$suite" "$mirror" "$PWD/$tarball"
joined
echo "Passed: packages"

# shellcheck shell=bash
# The pinned ECLs, and an untouched copy of the chosen one's source under build/.

# First, since the bash of macOS cannot read the rest.
if [[ $(uname -s) == Darwin ]]; then
  echo "error: gfcache needs an ELF platform. Apple's arm64 also passes variadic arguments on the stack." >&2
  exit 1
fi

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"
# shellcheck source=ecl-patch/scripts/identity.sh
source "$ROOT/ecl-patch/scripts/identity.sh"

# Debian's version and the sum of its tarball.
declare -A DEBIAN_ECLS=(
  [294da20]="24.5.10.20250914.git294da20+dfsg 6a06bbd5248ba9128b84b7a25833f9db7f6df0ad3795b63574c328192755b6c4"
  [24.5.10]="24.5.10+ds 2f6b3ec0b458e46eaf8320c1a87d7eb74a90757145149121fcf4285fc6564dc4"
)
# For machines with no Debian mirror: where upstream has a release, and its sum.
declare -A UPSTREAM_ECLS=(
  [24.5.10]="https://common-lisp.net/project/ecl/static/files/release/ecl-24.5.10.tgz e4ea65bb1861e0e495386bfa8bc673bd014e96d3cf9d91e9038f91435cbe622b"
)
# shellcheck disable=SC2034 # for the scripts that source this one
TESTED_ECLS="releases 24.5.10 and 26.5.5, and upstream commit 294da20, which lies between them"
PRISTINE=$BUILD/source

# Prints the path of the chosen ECL's tarball, which it downloads from Debian, or else from upstream.
tarball_of_ecl() {
  local version debian_sum url sum debian=$DOWNLOADS/ecl-$ECL.tar.xz upstream=$DOWNLOADS/ecl-$ECL.tgz
  read -r version debian_sum <<<"${DEBIAN_ECLS[$ECL]}"
  read -r url sum <<<"${UPSTREAM_ECLS[$ECL]:-}"
  from_debian() {
    fetch_debian "pool/main/e/ecl/ecl_$version.orig.tar.xz" "$debian_sum" "$debian" \
      "Set ECL_SRC to a tarball or directory of ECL $version." && echo "$debian"
  }
  if [[ -z $url ]] || has_sum "$debian" "$debian_sum"; then
    from_debian
  elif has_sum "$upstream" "$sum" || [[ ${ECL_URL:-} ]] || ! from_debian 2>"$BUILD/logs/download.log"; then
    fetch_url "${ECL_URL:-$url}" "$sum" "$upstream" "Try again, name a mirror with ECL_URL, or set ECL_SRC to a copy of ECL $ECL." &&
      echo "$upstream"
  fi
}

# Fills $PRISTINE from a download, or from the tarball or directory that ECL_SRC names.
unpack_source() (
  local origin=${ECL_SRC:-} identity
  lock "source-$ECL"
  mkdir -p "$BUILD/logs"
  if [[ -z $origin ]]; then
    [[ ${DEBIAN_ECLS[$ECL]:-} ]] ||
      die "Debian has no ECL $ECL. Choose one of ${!DEBIAN_ECLS[*]}, or name its source with ECL_SRC."
    [[ -f $PRISTINE.id && "${DEBIAN_ECLS[$ECL]} ${UPSTREAM_ECLS[$ECL]:-} " == *" $(<"$PRISTINE.id") "* ]] && return
    echo "Getting ECL $ECL" >&2
    origin=$(tarball_of_ecl) || exit
  fi
  if [[ -d $origin ]]; then
    identity=$(cd "$origin" && find . -type f -printf '%p %s %T@\n' | sort | sha256sum)
  elif [[ -f $origin ]]; then
    identity=$(sha256sum <"$origin")
  else
    die "ECL_SRC names no tarball or directory: $origin"
  fi
  identity=${identity%% *}
  [[ -f $PRISTINE.id && $(<"$PRISTINE.id") == "$identity" ]] && return
  rm -rf "$PRISTINE.new"
  mkdir -p "$PRISTINE.new"
  if [[ -d $origin ]]; then
    need_tools rsync
    rsync -rlpt --exclude=/build --exclude=/.git -- "$origin/" "$PRISTINE.new"
  else
    tar -x --no-same-owner --strip-components=1 -C "$PRISTINE.new" --force-local -f "$origin" ||
      die "cannot unpack $origin"
  fi
  cd "$PRISTINE.new"
  [[ -f src/c/main.d ]] || die "$origin is not ECL's source: it has no src/c/main.d"
  # The stock build needs it without the patch, and the others need today's.
  "$ROOT/ecl-patch/scripts/apply.sh" --undo . >/dev/null
  # Debian strips the bundled libraries, which `configure` still looks into.
  [[ -d src/gmp ]] || {
    install -D -t src/gmp src/config.guess src/config.sub
    cp src/install.sh src/gmp/install-sh
  }
  [[ -d src/bdwgc ]] || install -D src/install.sh src/bdwgc/install-sh
  rm -rf "$PRISTINE" "$PRISTINE.id"
  mv "$PRISTINE.new" "$PRISTINE"
  echo "$identity" >"$PRISTINE.id"
)

# What the files of a release are called, once the source is unpacked.
release_name() { echo "ecl-$(name_of_tree "$PRISTINE")-gfcache-$VERSION"; }

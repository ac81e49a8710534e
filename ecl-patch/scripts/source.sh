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
# shellcheck disable=SC2034 # for the scripts that source this one
TESTED_ECLS="releases 24.5.10 and 26.5.5, and upstream commit 294da20, which lies between them"
PRISTINE=$BUILD/source

# Fills $PRISTINE from Debian, or from the tarball or directory that ECL_SRC names.
unpack_source() (
  local origin=${ECL_SRC:-} identity version
  lock "source-$ECL"
  if [[ -z $origin ]]; then
    [[ ${DEBIAN_ECLS[$ECL]:-} ]] ||
      die "Debian has no ECL $ECL. Choose one of ${!DEBIAN_ECLS[*]}, or name its source with ECL_SRC."
    read -r version identity <<<"${DEBIAN_ECLS[$ECL]}"
  elif [[ -d $origin ]]; then
    identity=$(cd "$origin" && find . -type f -printf '%p %s %T@\n' | sort | sha256sum)
  elif [[ -f $origin ]]; then
    identity=$(sha256sum <"$origin")
  else
    die "ECL_SRC names no tarball or directory: $origin"
  fi
  identity=${identity%% *}
  [[ -f $PRISTINE.id && $(<"$PRISTINE.id") == "$identity" ]] && return
  if [[ -z $origin ]]; then
    origin=$DOWNLOADS/ecl-$ECL.tar.xz
    fetch_debian "pool/main/e/ecl/ecl_$version.orig.tar.xz" "$identity" "$origin" \
      "Set ECL_SRC to a tarball or directory of ECL $version."
  fi
  rm -rf "$PRISTINE.new"
  mkdir -p "$PRISTINE.new"
  if [[ -d $origin ]]; then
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

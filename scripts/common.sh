# shellcheck shell=bash
# Shared by the project's scripts: errors, logged steps, packages and downloads.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# shellcheck disable=SC2034 # for the scripts that source this one
VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")

# ECL names ECL's version. Each has a folder of its own under build/.
DEFAULT_ECL=24.5.10
# shellcheck disable=SC2034 # for the scripts that source this one
SNAPSHOT_ECL=294da20 GIVEN_ECL=${ECL:-}
ECL=${ECL:-$DEFAULT_ECL}
[[ $ECL =~ ^[0-9][[:alnum:]._+-]*$ ]] || die "ECL is a version such as 24.5.10, not $ECL"
BUILD=$ROOT/build/$ECL
# shellcheck disable=SC2034 # for the scripts that source this one
DOWNLOADS=$ROOT/build/downloads

# absolute PATH: also expands a leading tilde, which not every shell does after `make NAME=`.
absolute() {
  realpath -ms -- "${1/#\~\//$HOME/}"
}

# need_writable DIRECTORY...: each is a directory that we may write to, or can be made one.
need_writable() {
  local directory up
  for directory; do
    up=$directory
    while [[ ! -e $up && ! -h $up ]]; do up=$(dirname "$up"); done
    [[ -d $up ]] || die "cannot install into $directory, since $up is not a directory. Nothing was changed."
    [[ -w $up && -x $up ]] || die "cannot write to $up. Choose another PREFIX, or use sudo. Nothing was changed."
  done
}

# need_tools PROGRAM...
need_tools() {
  local tool missing=()
  for tool; do command -v "$tool" >/dev/null || missing+=("$tool"); done
  ((${#missing[@]} == 0)) || die "this needs programs that are missing: ${missing[*]}. Install them, and run it again."
}

# lock NAME: waits until no other run holds NAME, and holds it until this shell ends.
lock() {
  local fd
  mkdir -p "$ROOT/build/locks"
  exec {fd}>"$ROOT/build/locks/$1"
  flock "$fd"
}

# step NAME TITLE COMMAND...: runs a long command into $BUILD/logs/NAME.log, showing progress.
step() {
  local log=$BUILD/logs/$1.log title=$2 start=$SECONDS ticker status=0
  shift 2
  mkdir -p "$BUILD/logs"
  printf '%s (log: %s)\n' "$title" "${log#"$ROOT"/}" >&2
  (
    # `read` on a pipe that nobody writes is a sleep that leaves no child behind.
    exec 3<> <(:)
    while ! read -r -t 30 -u 3 && kill -0 $$ 2>/dev/null; do
      printf '  %s: %d s, %d lines logged\n' "$title" $((SECONDS - start)) "$(wc -l <"$log")" >&2
    done
  ) >/dev/null &
  ticker=$!
  "$@" >"$log" 2>&1 </dev/null || status=$?
  kill "$ticker" 2>/dev/null || true
  wait "$ticker" 2>/dev/null || true
  if ((status != 0)); then
    tail -n 40 "$log" >&2
    die "$title failed with status $status. Above is the end of $log."
  fi
}

# beside COMMAND...: runs it in the background, as soon as a core is free. `joined` waits for all, and fails if one did.
# Jobs report through a pipe, since `wait` forgets a job once its process id is used again, as happens in a long run.
beside_running=0 beside_failed=0
beside() {
  ((beside_running < $(nproc))) || one_job_ends
  ((beside_failed == 0)) || joined
  ((beside_running)) || exec {beside_pipe}<> <(:)
  # A script's background jobs ignore Ctrl-C.
  trap 'kill 0' INT
  report_job "$@" &
  beside_running=$((beside_running + 1))
}

report_job() {
  beside_running=0 beside_result=1
  trap 'echo "$beside_result" >&"$beside_pipe"' EXIT
  ("$@")
  beside_result=$?
}

one_job_ends() {
  local result
  read -r -u "$beside_pipe" result
  beside_running=$((beside_running - 1))
  ((result == 0)) || beside_failed=1
  ((beside_running)) || exec {beside_pipe}>&-
}

joined() {
  while ((beside_running)); do one_job_ends; done
  trap - INT
  ((beside_failed == 0)) || exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need_packages DEBIAN-PACKAGE...: installs those that are missing, or names them without apt.
need_packages() (
  if ! command -v apt-get >/dev/null; then
    printf 'There is no apt here. This step needs the equivalents of: %s\n' "$*" >&2
    return
  fi
  lock apt
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo true || die "sudo failed. Install these as root: ${missing[*]}"
  step apt-update "Updating the package lists" as_root apt-get update
  step apt-install "Installing ${missing[*]}" \
    as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}"
)

# os_release NAME: that field of this system's description.
os_release() {
  sed -n "s/^$1=//p" /etc/os-release | tr -d '"'
}

has_sum() {
  [[ -f $1 && $(sha256sum <"$1") == "$2 "* ]]
}

apt_mirrors() {
  # shellcheck disable=SC2016 # apt expands it
  apt-get indextargets --format '$(REPO_URI)' | sort -u
}

# fetch_debian POOL-PATH SHA256 FILE: downloads from the first of apt's mirrors that has it.
fetch_debian() (
  local path=$1 sum=$2 file=$3 mirror failures=
  lock download
  has_sum "$file" "$sum" && return
  command -v apt-get >/dev/null || die "there is no apt to name a Debian mirror. Save $path as $file."
  [[ $(apt_mirrors) ]] || step apt-update "Updating the package lists" as_root apt-get update
  mkdir -p "$(dirname "$file")"
  printf 'Downloading %s\n' "${path##*/}" >&2
  for mirror in $(apt_mirrors); do
    rm -f "$file.part"
    failures+=$(/usr/lib/apt/apt-helper -qq download-file "$mirror$path" "$file.part" "SHA256:$sum" 2>&1)$'\n' &&
      mv "$file.part" "$file" && return
  done
  printf '%s' "$failures" >&2
  die "no Debian mirror gave $path. ${4:-Save it as $file.}"
)

# fetch_url URL SHA256 FILE ADVICE
fetch_url() (
  local url=$1 sum=$2 file=$3
  lock download
  has_sum "$file" "$sum" && return
  command -v curl >/dev/null || need_packages curl ca-certificates
  need_tools curl
  mkdir -p "$(dirname "$file")"
  trap 'rm -f "$file.part"' EXIT
  printf 'Downloading %s\n' "$url" >&2
  curl --fail --location --silent --show-error --globoff --connect-timeout 20 --speed-time 60 --output "$file.part" --url "$url" ||
    die "cannot download $url. $4"
  has_sum "$file.part" "$sum" || die "the download of $url is damaged: its SHA-256 is not $sum. It was deleted. $4"
  mv "$file.part" "$file"
)

# Builds libgfcache as it ships: $LIBRARY/libgfcache.so and $ARCHIVE. GFCACHE_CROSS names another
# processor to build it for, with Debian's cross tools.
LIBRARY=$ROOT/target/${GFCACHE_CROSS:+$GFCACHE_CROSS-unknown-linux-gnu/}dist
ARCHIVE=$LIBRARY/static/libgfcache.a
build_library() (
  command -v cargo >/dev/null || die "cargo is missing. Install Rust 1.89 or later."
  command -v cc >/dev/null || need_packages build-essential
  need_tools cc ld nm objcopy ar
  lock library
  tools=${GFCACHE_CROSS:+$GFCACHE_CROSS-linux-gnu-} options=(--)
  if [[ $tools ]]; then
    options=(--target "$GFCACHE_CROSS-unknown-linux-gnu" -- "-Clinker=${tools}gcc")
  elif [[ $(uname -m) == x86_64 ]]; then
    # Intel's Skylake family decodes a jump anew each time if it touches a 32-byte boundary.
    options+=(-Cllvm-args=-x86-branches-within-32B-boundaries)
  fi
  # With GCC's unwinder in it, the shared library needs nothing but libc.
  options+=("-lstatic:-bundle=gcc_eh")
  # Without the rlib, which would turn link-time optimization off.
  cargo rustc --quiet --locked --lib --crate-type cdylib,staticlib --profile dist \
    --manifest-path "$ROOT/Cargo.toml" --target-dir "$ROOT/target" "${options[@]}"
  [[ ! $ARCHIVE -nt $LIBRARY/libgfcache.a ]] || return 0
  # One object that exports only our names, so it clashes with no other Rust library. The bitcode
  # goes too: `ar` with an older LLVM's plugin leaves an object that has any out of the index.
  mkdir -p "${ARCHIVE%/*}" && cd "${ARCHIVE%/*}"
  mapfile -t keep < <("${tools}nm" -D --defined-only ../libgfcache.so | awk '{ print "-u" $3 }')
  "${tools}ld" -r --gc-sections --force-group-allocation "${keep[@]}" ../libgfcache.a -o libgfcache.o
  "${tools}objcopy" --wildcard --keep-global-symbol='gfc_*' -R .llvmbc -R .llvmcmd --strip-debug libgfcache.o
  "${tools}ar" rcsD "$ARCHIVE" libgfcache.o
)

# shellcheck disable=SC2034 # for the scripts that source this one
RUNNER=$ROOT/target/release/gfcache-bench
build_runner() {
  build_library
  step runner "Building the runner" \
    cargo build --locked --release -p gfcache-bench --manifest-path "$ROOT/Cargo.toml" --target-dir "$ROOT/target"
}

# build_ecls VARIANT...: builds them side by side, since parts of a build use one core.
build_ecls() (
  beside_running=0
  for variant; do beside "$ROOT/ecl-patch/scripts/build.sh" "$variant" >&2; done
  joined
)

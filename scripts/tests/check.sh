# shellcheck shell=bash
# What the shell tests share: a scratch directory, and checks that end the test when they fail.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
unset MAKEFLAGS MAKELEVEL LD_LIBRARY_PATH

# path_without PROGRAM...: prints a PATH that has all the others.
path_without() {
  local folder directory directories
  folder=$(mktemp -d -p "$scratch")
  IFS=: read -ra directories <<<"$PATH"
  for directory in "${directories[@]}"; do
    [[ ! -d $directory ]] || find "$directory/" -mindepth 1 -maxdepth 1 -exec ln -s -t "$folder" {} + 2>/dev/null || true
  done
  rm -f "${@/#/$folder/}"
  echo "$folder"
}

# says TEXT COMMAND...: the command succeeds and prints TEXT.
says() {
  local output
  output=$("${@:2}" 2>&1) || die "'${*:2}' failed: $output"
  [[ $output == *"$1"* ]] || die "'${*:2}' did not say '$1' but: $output"
}

# refuses TEXT COMMAND...: the command fails and prints TEXT.
refuses() {
  local output
  ! output=$("${@:2}" 2>&1) || die "'${*:2}' did not fail: $output"
  [[ $output == *"$1"* ]] || die "'${*:2}' did not say '$1' but: $output"
}

# state_of DIRECTORY: all that is in it, with each file's mode, time and sum.
state_of() {
  find "$1" -type d -printf '%p %m\n' -o -printf '%p %y %m %T@ %l\n' | sort
  find "$1" -type f -exec cksum {} + | sort
}

# copy_checkout DIRECTORY: the project's files as they are now, committed in a repository of their own.
copy_checkout() {
  need_packages git
  mkdir -p "$1"
  tar -C "$ROOT" --exclude=./build --exclude=./target --exclude=./.git -c . | tar -C "$1" -x
  git -C "$1" init --quiet
  git -C "$1" add --all
  git -C "$1" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit --quiet --no-verify -m Copy
}

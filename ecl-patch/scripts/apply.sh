#!/usr/bin/env bash
# Puts gfcache into an ECL source tree, or takes it out. It does all of that or nothing.
#
#   apply.sh [--check | --undo | --no-library] TREE
#
# With --no-library the tree gets only text, and its `configure` looks for an installed libgfcache.
# "The series" in docs/architecture.md says how each diff is chosen.

# shellcheck source=ecl-patch/scripts/source.sh
source "$(dirname "$0")/source.sh"

mode=apply
case ${1:-} in
  --check | --undo | --no-library) mode=${1#--} && shift ;;
esac
(($# == 1)) || die "usage: ecl-patch/scripts/apply.sh [--check | --undo | --no-library] TREE"
tree=$(absolute "$1")
[[ -f $tree/src/c/main.d ]] || die "$tree is not an ECL source tree: it has no src/c/main.d"
need_packages patch
need_tools patch diff
here=$ROOT/ecl-patch
FOLDERS=(boot compat runtime clos compiler tools)
# The tree keeps what was changed in it, so that any later gfcache can undo that.
record=$tree/src/c/gfcache/series.diff
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

files_of() { sed -n 's|^+++ b/||p; s/^Or-in: //p' "$@" | sort -u; }

# copy DIRECTORY FILE...: those of the tree's FILEs that exist.
copy() {
  local file
  mkdir "$1"
  for file in "${@:2}"; do
    [[ ! -f $tree/$file ]] || install -D -m 644 "$tree/$file" "$1/$file"
  done
}

# try DIFF [OPTION...]: on the copies in $scratch/b.
try() {
  patch -p1 --force --fuzz=0 --no-backup-if-mismatch -r - -d "$scratch/b" -i "$@" >"$scratch/log" 2>&1
}

# Whether the tree has the line that DIFF is only for, if it names one.
is_needed() {
  local file line
  ! read -r file line < <(sed -n 's/^Only-if: //p' "$1") || grep -qsF -- "$line" "$tree/$file"
}

# put DIFF: it or its alternative.
put() {
  local choice moved choices=("$1")
  is_needed "$1" || return 0
  [[ ! -f ${1%.diff}.older.diff ]] || choices+=("${1%.diff}.older.diff")
  moved=$(sed -n 's/^Or-in: //p' "$1")
  if [[ $moved ]]; then
    sed -E "s,^(--- a|[+]{3} b)/.*,\\1/$moved," "$1" >"$scratch/moved.diff"
    choices+=("$scratch/moved.diff")
  fi
  for choice in "${choices[@]}"; do
    # The tree has a fix already if that comes out again.
    [[ $1 != "$here"/diffs/fixes/* ]] || ! try "$choice" --reverse --dry-run || return 0
  done
  for choice in "${choices[@]}"; do
    try "$choice" --dry-run && try "$choice" && return
  done
  try "$1" --dry-run || true
  die "the patch does not fit $tree. Nothing was changed.
${1#"$ROOT"/} finds no place in $(unfit_files "$1" | xargs).
The tested versions of ECL are $TESTED_ECLS."
}

unfit_files() {
  local file
  for file in $(sed '/^Or-in: /d' "$1" | files_of); do [[ -f $tree/$file ]] || echo "$file"; done
  awk '/^checking file / { file = $3 } /^Hunk .* FAILED/ && !seen[file]++ { print file }' "$scratch/log"
}

# commit FILE...: from $scratch/b.
commit() {
  local file
  for file in "$@" src/c src/clos; do
    [[ -w $tree/$file ]] || die "cannot write $tree/$file. Nothing was changed."
  done
  trap '' INT TERM
  for file; do cat "$scratch/b/$file" >"$tree/$file"; done
}

export LC_ALL=C
[[ -f $record || ! -d $tree/src/c/gfcache ]] ||
  die "$tree has gfcache from a plain patch. Take it out with 'patch -p1 -R' and that file. Nothing was changed."
if [[ $mode == undo ]]; then
  [[ -f $record ]] || { echo "gfcache is not in $tree." && exit; }
  mapfile -t files < <(files_of "$record")
  copy "$scratch/b" "${files[@]}"
  try "$record" --reverse --silent || {
    cat "$scratch/log" >&2
    die "the patched lines of $tree have been edited since. Nothing was changed."
  }
  commit "${files[@]}"
  rm -r "$tree/src/c/gfcache" "$tree"/src/clos/gfcache-*.lsp
  echo "Took gfcache out of $tree. Run 'make distclean' there before you build it again."
  exit
fi

version="Sources: $VERSION $(cd "$here" && find "${FOLDERS[@]}" diffs include -type f | sort | xargs sha256sum | sha256sum)"
if [[ -f $record ]]; then
  [[ $(head -n 1 "$record") == "$version" ]] ||
    die "$tree has another version of gfcache. Take it out first: make unapply TREE=dir"
  echo "The gfcache patch is already in $tree."
  exit
fi

series=("$here"/diffs/fixes/*.diff "$here"/diffs/*.diff)
mapfile -t files < <(files_of "${series[@]}")
copy "$scratch/a" "${files[@]}"
cp -R "$scratch/a" "$scratch/b"
for diff in "${series[@]}"; do [[ $diff == *.older.diff ]] || put "$diff"; done
[[ $mode != check ]] || { echo "The patch applies to $tree." && exit; }

for file in "${files[@]}"; do
  [[ ! -f $scratch/a/$file ]] ||
    diff -U2 --label "a/$file" --label "b/$file" "$scratch"/{a,b}/"$file" || (($? == 1))
done >"$scratch/changes"
mapfile -t files < <(files_of "$scratch/changes")

[[ $mode == no-library ]] || build_library
identity_header "$tree" >"$scratch/gfcache-identity.h"
commit "${files[@]}"
install -D -m 644 -t "$tree/src/c/gfcache" "$here"/include/* "$scratch/gfcache-identity.h"
cp -R --no-preserve=mode "${FOLDERS[@]/#/$here/}" "$tree/src/c/gfcache"
if [[ $mode != no-library ]]; then
  # The tree gets its own copy of the library, so it builds without this checkout or Rust.
  install -m 644 -t "$tree/src/c/gfcache" "$ROOT/include/gfcache.h" "$ARCHIVE"
  install "$LIBRARY/libgfcache.so" "$tree/src/c/gfcache/libgfcache.so.1"
fi
# ECL names a Lisp file's object by the base name alone, and its CLOS has some of ours.
for file in "$tree"/src/c/gfcache/{compat/classes,{runtime/*,clos/*,tools}/*}.lsp; do
  mv "$file" "$tree/src/clos/gfcache-$(basename "${file%/*}")-${file##*/}"
done
echo "$version" | cat - "$scratch/changes" >"$record"
echo "Put gfcache into $tree. Configure and build it from clean."

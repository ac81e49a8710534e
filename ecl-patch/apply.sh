#!/usr/bin/env bash
# Puts gfcache into an ECL source tree, or takes it out. It does all of that or nothing.
#
#   apply.sh [--check | --undo] TREE

# shellcheck source=ecl-patch/source.sh
source "$(dirname "$0")/source.sh"

mode=apply
case ${1:-} in
  --check | --undo) mode=${1#--} && shift ;;
esac
(($# == 1)) || die "usage: ecl-patch/apply.sh [--check | --undo] TREE"
tree=$(absolute "$1")
[[ -f $tree/src/c/main.d ]] || die "$tree is not an ECL source tree: it has no src/c/main.d"
need_packages patch
here=$ROOT/ecl-patch
# The tree keeps the series that it was given, so that any later gfcache can undo it.
record=$tree/src/c/gfcache/series.diff

# try SERIES [--reverse]: patches copies of the files that SERIES names, in $scratch/tree.
try() {
  rm -rf "$scratch/tree" && mkdir "$scratch/tree"
  mapfile -t files < <(sed -n 's|^+++ b/||p' "$1")
  (cd "$tree" && cp -L --preserve=mode --parents -t "$scratch/tree" -- "${files[@]}") 2>"$scratch/log" &&
    patch -p1 --force --fuzz=0 --silent --no-backup-if-mismatch -d "$scratch/tree" -i "$1" "${@:2}" \
      >"$scratch/log" 2>&1
}

commit() {
  local file
  for file in "${files[@]}" src/c src/clos; do
    [[ -w $tree/$file ]] || die "cannot write $tree/$file. Nothing was changed."
  done
  trap '' INT TERM
  for file in "${files[@]}"; do cat "$scratch/tree/$file" >"$tree/$file"; done
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
{
  echo "Sources: $(cd "$here" && find c include lisp -type f | LC_ALL=C sort | xargs sha256sum | sha256sum)"
  cat "$here"/diffs/*.diff
} >"$scratch/series"

if [[ $mode == undo ]]; then
  [[ -f $record ]] || { echo "gfcache is not in $tree." && exit; }
  try "$record" --reverse || {
    cat "$scratch/log" >&2
    die "the patched lines of $tree have been edited since. Nothing was changed."
  }
  commit
  rm -r "$tree/src/c/gfcache" "$tree"/src/clos/gfcache-*.lsp
  echo "Took gfcache out of $tree. Run 'make distclean' there before you build it again."
  exit
fi

if [[ -f $record ]]; then
  cmp -s "$record" "$scratch/series" ||
    die "$tree has another version of gfcache. Take it out first, with --undo."
  echo "The gfcache patch is already in $tree."
  exit
fi

try "$scratch/series" || {
  cat "$scratch/log" >&2
  die "the patch does not apply to $tree. Nothing was changed.
It is made for Debian's snapshot $ECL_SNAPSHOT of ECL, upstream commit ${ECL_SNAPSHOT##*git}.
That is later than release 24.5.10, although it gives the same version number."
}
[[ $mode == apply ]] || { echo "The patch applies to $tree." && exit; }

# The tree gets its own copy of the library, so it builds without this checkout or Rust.
build_library
commit
install -D -m 644 -t "$tree/src/c/gfcache" "$ROOT/include/gfcache.h" "$here"/include/* "$ARCHIVE"
cp -R --no-preserve=mode "$here"/c/* "$tree/src/c/gfcache"
install "$LIBRARY/libgfcache.so" "$tree/src/c/gfcache/libgfcache.so.1"
# ECL names a Lisp file's object and its initializer by the base name alone.
for file in "$here"/lisp/*/*.lsp; do install -m 644 "$file" "$tree/src/clos/gfcache-${file##*/}"; done
cp "$scratch/series" "$record"
echo "Put gfcache into $tree. Configure and build it from clean."

#!/usr/bin/env bash
# Writes the series and our files, for the chosen ECL, as one plain patch. Prints where it is. It needs no Rust.

# shellcheck source=ecl-patch/scripts/source.sh
source "$(dirname "$0")/source.sh"

need_packages patch xz-utils
unpack_source
file=build/$(release_name).patch
scratch=$(mktemp -d -p "$BUILD")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
ln -s "$PRISTINE" a
cp -a "$PRISTINE" b
"$ROOT/ecl-patch/scripts/apply.sh" --no-library b >/dev/null
# `patch -R` needs no record.
rm b/src/c/gfcache/series.diff

{
  cat <<END
Put gfcache $VERSION under ECL $(name_of_tree a)

Apply it with \`patch -p1' at the top of ECL's source. ECL's configure then needs
libgfcache $VERSION or later, which it finds by \`pkg-config gfcache'.

It is under ECL's licence, LGPL-2.1-or-later. \`make patch' writes it from
gfcache-$VERSION.tar.gz, where each diff in ecl-patch/diffs/ gives its reason.

END
  find b -type f -printf '%P\n' | LC_ALL=C sort | while read -r name; do
    old=a/$name
    [[ -f $old ]] || old=/dev/null
    diff -u --label "$old" --label "b/$name" "$old" "b/$name" || (($? == 1))
  done
} >written
mv written "$ROOT/$file"
echo "$file"

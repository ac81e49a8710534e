#!/usr/bin/env bash
# Installing, reinstalling and uninstalling the patched ECL leave a prefix as it was. The built ECL
# stands for the staged one.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

prefix="$scratch/top/my <ecl> & 'co'"
put() { "$ROOT/ecl-patch/scripts/prefix.sh" install "$BUILD/ecl" "$prefix"; }
take() { make -C "$ROOT" uninstall-ecl PREFIX="$prefix"; }
library() { make -C "$ROOT" "$1" PREFIX="$prefix" >/dev/null; }

round_trip() {
  local before
  before=$(state_of "$scratch")
  put && put
  cmp "$BUILD/ecl/lib/libecl.so" "$prefix/lib/libecl.so"
  says "Took the patched ECL out" take
  [[ $(state_of "$scratch") == "$before" ]] || die "$1 is not as it was"
}

round_trip "a prefix that did not exist"
says "is not in" take
mkdir -p "$prefix/bin" "$prefix/share/empty"
echo mine >"$prefix/bin/mine"
round_trip "a prefix with other things"
cp -a "$BUILD/stock/." "$prefix"
round_trip "a prefix with stock ECL"
library install
round_trip "a prefix with the library"
library uninstall

# What came after our ECL stays, and what ours replaced is not lost.
put
library install
echo edited >"$prefix/bin/ecl-config"
says "bin/ecl-config, which has changed" take
says edited cat "$prefix/bin/ecl-config"
cmp "$BUILD/stock/bin/ecl-config" "$prefix/bin/ecl-config.before-gfcache"
[[ -e $prefix/lib/libgfcache.so ]]

rm "$prefix/bin/ecl" && mkdir "$prefix/bin/ecl"
before=$(state_of "$scratch")
refuses "bin/ecl is a directory" put
[[ $(state_of "$scratch") == "$before" ]]
rmdir "$prefix/bin/ecl"

cp -a "$BUILD/ecl/." "$prefix"
refuses "no record of its files" take

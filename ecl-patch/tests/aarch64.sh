#!/usr/bin/env bash
# Cross-builds the library and the patched ECL for aarch64, and runs the C drivers and the cases under
# qemu. That keeps the order of x86's loads and stores, so it tests all but the ordering.

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"
# shellcheck source=ecl-patch/scripts/cross.sh
source "$ROOT/ecl-patch/scripts/cross.sh"

need_packages qemu-user
build_ecls aarch64
qemu=(qemu-aarch64 -L "/usr/$TRIPLE")
programs=$BUILD/emulated

# drive SOURCE...: against the library that the ECL has.
drive() {
  "$TRIPLE-gcc" -std=c99 -O2 -Wall -Wextra -pedantic -Werror -I"$ROOT/include" "$@" -pthread \
    "$BUILD/aarch64/lib/libgfcache.so.1" "-Wl,-rpath,$BUILD/aarch64/lib" -o "$programs/driver" &&
    "${qemu[@]}" "$programs/driver"
}

mkdir -p "$programs/bin"
for driver in "$ROOT"/c-tests/*.c; do
  step "aarch64-$(basename "$driver" .c)" "The driver ${driver##*/}" drive "$driver"
done
step aarch64-example "The C example" drive "$ROOT"/c-tests/example/*.c
step aarch64-glue "C warnings in the glue" env CC="$TRIPLE-gcc -isystem $CROSS/root/usr/include -isystem $CROSS/root/usr/include/$TRIPLE" \
  NM="$TRIPLE-nm" VARIANT=aarch64 "$ROOT/ecl-patch/scripts/lint/layers.sh"

# The cases start other ECLs by their own program's name.
printf '#!/bin/sh\nexec %s -0 %s %s "$@"\n' "${qemu[*]}" "$programs/bin/ecl" "$BUILD/aarch64/bin/ecl" >"$programs/bin/ecl"
chmod +x "$programs/bin/ecl"
export TRAPS_TIMEOUT=1800
for name in cases runtime/fresh/stale clos/invoke/methods clos/object/keys clos/object/atomics compiler/float-results \
  compiler/word-results compiler/keywords; do
  step "aarch64-${name##*/}" "The cases in $name.lisp, each way" both_ways "$programs/bin/ecl" "$name.lisp"
done
step aarch64-static-tls "A host that has used up its static TLS" \
  env CC="$TRIPLE-gcc" EMULATOR="${qemu[*]}" "$TESTS/plug-in.sh" "$BUILD/aarch64" "$programs/bin/ecl"
echo "Passed on aarch64."

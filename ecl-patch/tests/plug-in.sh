#!/usr/bin/env bash
# Loads libecl and a FASL into a host with dlopen, with static TLS to spare and with none.
#
#   [CC=cc] [EMULATOR=command] plug-in.sh PREFIX COMPILER [spare]
#
# COMPILER is the ECL that makes the FASL. With `spare`, only the first kind of host runs.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/../../scripts/tests/check.sh"

hosts=$ROOT/ecl-patch/tests/hosts
cd "$scratch"
"${CC:-cc}" -O2 -Wall -Wextra -Werror "$hosts/plug-in.c" -o host -ldl
"$2" --norc -q -o "$scratch/plug-in.fas" --compile "$hosts/plug-in.lisp" </dev/null
read -ra host <<<"${EMULATOR:-} ./host $1/lib/libecl.so $scratch/plug-in.fas"
answer="(100000 100001 100002 100003)"

says "TLS is static" "${host[@]}"
says "$answer" "${host[@]}"
[[ ${3:-} != spare ]] || exit 0

echo '__thread long word __attribute__((tls_model("initial-exec"))); long *address(void) { return &word; }' |
  "${CC:-cc}" -shared -fPIC -x c - -o filler.so
for i in {1..400}; do cp filler.so "filler$i.so"; done
says "TLS is dynamic" "${host[@]}" ./filler?*.so
says "$answer" "${host[@]}" ./filler?*.so
# There, calls take other entry points.
says " passed, 0 failed" env TRAPS_FILE=cases.lisp "${host[@]/%"$scratch/plug-in.fas"/"$hosts/../harness.lisp"}" ./filler?*.so

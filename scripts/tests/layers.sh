#!/usr/bin/env bash
# The check of the layers notices each way of using a later one.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

cp -R "$ROOT/ecl-patch/c" "$scratch/c"
echo '#include "dispatch/dispatch.h"' >"$scratch/c/object/includes.c"
printf '#include "port/port.h"\nbool calls(cl_object x) { return gfcache_is_method(x); }\n' >"$scratch/c/port/calls.c"
output=$(! "$ROOT/ecl-patch/scripts/layers.sh" "$scratch/c" 2>&1)
says "object includes a header of dispatch" echo "$output"
says "port uses gfcache_is_method, of invoke" echo "$output"

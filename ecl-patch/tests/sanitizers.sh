#!/usr/bin/env bash
# Runs the cases with the glue built under ASan and UBSan. ASan does not see into the collector's heap.

# shellcheck source=ecl-patch/tests/relink.sh
source "$(dirname "$0")/relink.sh"

build_ecls ecl
libraries=$BUILD/sanitized
mkdir -p "$libraries"
# ECL aligns its symbols less than the union that it reaches them through, and shifts negative fixnums.
checks="-O1 -g -fsanitize=address,undefined -fno-sanitize=alignment,shift-base -fno-sanitize-recover=all"
step sanitized "Building the glue under ASan and UBSan" relink "$libraries" "$checks" "$ROOT"/ecl-patch/{boot,runtime/*,clos/*,tools}/*.c
LD_LIBRARY_PATH=$libraries ldd "$PATCHED_ECL" | grep libasan >/dev/null || die "ECL does not load the libecl in $libraries"

# ECL takes a masked interrupt by a segmentation fault, and the collector scans only the real stack.
export ASAN_OPTIONS=handle_segv=0:use_sigaltstack=0:detect_stack_use_after_return=0:detect_leaks=0
export UBSAN_OPTIONS=print_stacktrace=1 TRAPS_TIMEOUT=900
# ASan doubles the glue's frames, and some cases recurse nearly as deep as the usual 8 MB allow.
ulimit -S -s 24576
# The C compiler is not under test, and takes much longer with ASan's allocator.
printf '#!/bin/sh\nunset LD_PRELOAD\nexec %s "$@"\n' "$(command -v gcc)" >"$libraries/gcc" && chmod +x "$libraries/gcc"
sanitized() { PATH=$libraries:$PATH LD_PRELOAD=$(cc -print-file-name=libasan.so) LD_LIBRARY_PATH=$libraries "$@"; }

for name in cases "${CASE_FILES[@]}"; do
  beside step "sanitized-${name//\//-}" "The cases in $name.lisp, each way" sanitized both_ways "$PATCHED_ECL" "$name.lisp"
done
joined

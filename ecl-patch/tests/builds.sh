#!/usr/bin/env bash
# Tests the other ways to build the patched ECL.
#
#   builds.sh [no-threads] [static] [clang] [cxx] [no-ieee] [installed]

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"

# The cases, compiled into a program that reports and exits.
linked_cases() (
  mkdir -p "$BUILD/static-tests" && cd "$BUILD/static-tests" && rm -f cases &&
    cp "$TESTS"/{language,cases}.lisp . &&
    "$BUILD/static/bin/ecl" --norc --load language.lisp --eval '(require :cmp)' --eval '
      (c:build-program "cases" :lisp-files (loop for name in (list "language" "cases")
                                                 collect (compile-file name :system-p t))
                               :epilogue-code (quote (traps::finish)))' --eval '(ext:quit)' </dev/null &&
    ./cases </dev/null | tee /dev/stderr | grep -E '^[1-9][0-9]* passed, 0 failed$' >/dev/null &&
    ! ldd cases | grep -E 'libecl|libgfcache'
)

(($#)) || set -- no-threads static clang cxx no-ieee installed
mapfile -t variants < <(printf '%s\n' "$@" | grep -vx installed)
build_ecls "${variants[@]}"
for build; do
  case $build in
    no-threads)
      for name in cases "${CASE_FILES[@]}"; do
        # Each case of these two starts a thread.
        [[ $name == runtime/fresh/stress || $name == runtime/fresh/hierarchies ]] ||
          beside step "no-threads-${name//\//-}" "$name.lisp without threads" both_ways "$BUILD/no-threads/bin/ecl" "$name.lisp"
      done
      STOCK_ECL=$BUILD/no-threads/bin/ecl step no-threads-fuzz "The fuzzer without threads" run_fuzzer "$BUILD/no-threads/bin/ecl"
      ;;
    static)
      step test-static "The cases on the static build" run_cases "$BUILD/static/bin/ecl" cases.lisp
      step test-linked "The cases in a static program" linked_cases
      TRAPS_ONLY=stand-alone-program-has-sites \
        step test-linked-sites "A static program's sites" run_cases "$BUILD/static/bin/ecl" clos/site/files.lisp
      ;;
    clang | cxx | no-ieee)
      for name in cases clos/site/calls clos/invoke/methods clos/construct/constructors clos/object/atomics standard/arrays; do
        beside step "$build-${name##*/}" "$name.lisp on the build '$build'" both_ways "$BUILD/$build/bin/ecl" "$name.lisp"
      done
      step "$build-plug-in" "A host that uses dlopen" "$TESTS/plug-in.sh" "$BUILD/$build" "$BUILD/$build/bin/ecl"
      ;;
    installed) step test-installed "An installed ECL, with its checkout gone" "$ROOT/scripts/tests/install-ecl.sh" ;;
  esac
done
joined
echo "Passed: $*"

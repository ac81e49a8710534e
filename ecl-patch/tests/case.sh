#!/usr/bin/env bash
# Runs one FILE of cases, or one CASE, each way.
#
#   FILE=clos/site/calls case.sh
#   CASE=name case.sh

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"

[[ ${FILE:-}${CASE:-} ]] || die "name a file of cases, or one case: make case FILE=clos/site/calls, or CASE=name"
if [[ ${FILE:-} ]]; then
  file=$(absolute "$FILE")
  [[ -f $file ]] || file=$TESTS/${FILE%.lisp}.lisp
  [[ -f $file ]] || die "there is no file $FILE, here or in ${TESTS#"$ROOT"/}"
fi
if [[ ${CASE:-} ]]; then
  file=$(file_of_case "$CASE" "${file:-$TESTS}") || die "there is no case $CASE${FILE:+ in $FILE}"
  export TRAPS_ONLY=$CASE
fi
"$ROOT/ecl-patch/scripts/build.sh" quick >&2
! grep -q STOCK_ECL "$file" || build_ecls stock
case $file in
  "$TESTS"/fuzz.lisp) run_fuzzer "$PATCHED_ECL" ;;
  "$TESTS"/word-programs.lisp | "$TESTS"/stock.lisp | "$TESTS"/planted.lisp | "$TESTS"/swank.lisp) run_cases "$PATCHED_ECL" "$file" ;;
  *) both_ways "$PATCHED_ECL" "${file#"$TESTS"/}" ;;
esac

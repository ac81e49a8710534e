#!/usr/bin/env bash
# Runs a page's examples from the project's root, with a home directory of their own. Its folder
# ecl is the patched ECL, unless one is installed there.
#
#   examples.sh PAGE [HOME]
#
# A comment on the line before a code block says what the block is:
#   <!-- save NAME -->   a file in the home directory
#   <!-- run -->         commands, which must succeed
#   <!-- lisp -->        forms for the patched ECL, which must signal no error
#   <!-- prints -->      lines that the last commands or forms must have printed; "..." stands for any text

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"
cd "$ROOT"
export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup} HOME=${2:-$scratch}

unset XDG_CACHE_HOME
[[ -e $HOME/ecl ]] || ln -s "$BUILD/ecl" "$HOME/ecl"

use_block() {
  [[ $ECL == "$DEFAULT_ECL" ]] || sed -i "s,\bbuild/\(ecl\|stock\)/,${BUILD#"$ROOT"/}/\1/,g" "$scratch/block"
  case $1 in
    "save "*) install -D -m 644 "$scratch/block" "$HOME/${1#save }" ;;
    run) bash -ex "$scratch/block" 2>&1 </dev/null | tee "$scratch/output" ;;
    lisp) "$BUILD/ecl/bin/ecl" --norc --shell "$scratch/block" 2>&1 </dev/null | tee "$scratch/output" ;;
    prints)
      while read -r wanted; do
        # shellcheck disable=SC2016 # a bracket expression
        pattern=$(sed 's/[][\.*^$]/\\&/g; s/\\\.\\\.\\\./.*/g' <<<"$wanted")
        grep -q -- "$pattern" "$scratch/output" || die "the example did not print: $wanted"
      done <"$scratch/block"
      ;;
    *) die "unknown kind of example: $1" ;;
  esac
}

count=0
while IFS= read -r line; do
  [[ $line =~ ^'<!-- '(.*)' -->'$ ]] || continue
  kind=${BASH_REMATCH[1]}
  read -r line
  [[ $line == '```'* ]] || die "no code block follows '$kind'"
  while IFS= read -r line && [[ $line != '```' ]]; do printf '%s\n' "$line"; done >"$scratch/block"
  use_block "$kind"
  count=$((count + 1))
done <"$1"
((count)) || die "$1 has no examples"

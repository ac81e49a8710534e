#!/usr/bin/env bash
# Each link of the manual leads to a file, and to a heading of that.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"
cd "$ROOT"

anchors() { sed -n 's/^#* //p' "$1" | tr '[:upper:]' '[:lower:]' | tr -cd '[:alnum:] \n-' | tr ' ' -; }

broken=()
while IFS=: read -r page link; do
  link=${link:2:-1}
  file=${link%%#*}
  file=${file:+$(dirname "$page")/$file}
  [[ -e ${file:=$page} ]] && [[ $link != *#* || $'\n'$(anchors "$file")$'\n' == *$'\n'"${link#*#}"$'\n'* ]] || broken+=("$page: $link")
done < <(grep -o '](\([^):]*\))' ./*.md docs/*.md)
((${#broken[@]} == 0)) || die "these links lead nowhere:$(printf '\n%s' "${broken[@]}")"

# shellcheck shell=bash
# Which ECL a source tree or a prefix holds. Its version does not tell, since each commit after a
# release has that release's number. So this goes by what compiled files depend on. No diff may change those lines.

# The sum of the headers, and that of the headers with the table of symbols, which is not installed.
declare -A KNOWN_ECLS=(
  [24.5.10]="1cd2d5e82791 bec02069102a"
  [294da20]="1eb9fcff2d59 5aad7b50c2cc"
  [26.5.5]="df4936875538 bd8be0870bf0"
)

# sum_of_ecl HEADERS [FILE]
sum_of_ecl() {
  sed -n '/^extern ECL_API/p; /^struct cl_env_struct {/,/^}/p' "$1/external.h" | cat - "$1/object.h" "${@:2}" |
    sha256sum | cut -c 1-12
}

# known_ecl SUM: its name, if it has one.
known_ecl() {
  local name
  for name in "${!KNOWN_ECLS[@]}"; do
    [[ " ${KNOWN_ECLS[$name]} " != *" $1 "* ]] || echo "$name"
  done
}

sum_of_tree() { sum_of_ecl "$1/src/h" "$1/src/c/symbols_list.h"; }

# name_of_tree TREE: its name, or else its version with its sum.
name_of_tree() {
  known_ecl "$(sum_of_tree "$1")" | grep . ||
    echo "$(sed -n 's/^AC_INIT(\[ecl\],\[\([0-9.]*\).*/\1./p' "$1/src/configure.ac")$(sum_of_tree "$1")"
}

# identity_header TREE: the text of gfcache-identity.h.
identity_header() {
  printf '%s\n' "/* gfcache-identity.h - which ECL and which gfcache this is. It is generated. */" \
    "#define ECL_GFCACHE_ECL_NAME _on_ECL_$(name_of_tree "$1" | tr . _)" \
    "#define ECL_GFCACHE_ECL_SUM \"$(sum_of_tree "$1")\"" "#define ECL_GFCACHE_VERSION \"$VERSION\""
}

# installed_ecl PREFIX: prints its name, or nothing if there is none. Fails on one that has no name.
installed_ecl() {
  [[ -e $1/bin/ecl || -e $1/include/ecl/object.h ]] || return 0
  [[ -f $1/include/ecl/object.h ]] && known_ecl "$(sum_of_ecl "$1/include/ecl")" | grep .
}

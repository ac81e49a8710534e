#!/usr/bin/env bash
# Compiles the glue with warnings as errors, and fails if a layer uses one that comes after it.
# It needs the headers of a configured ECL, from the build of the patched one or of another VARIANT.
#
#   [CC=cc NM=nm VARIANT=ecl] layers.sh [DIRECTORY]    by default ecl-patch/c

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

# The library comes before these, and gfcache-ecl.h after them.
LAYERS=(port fresh object invoke dispatch site raw construct tools)

glue=$(absolute "${1:-$ROOT/ecl-patch/c}")
objects=$(mktemp -d)
trap 'rm -rf "$objects"' EXIT
flags=(-O2 -Wall -Wextra -Werror -I"$ROOT/include" -I"$ROOT/ecl-patch/include" -I"$glue" -isystem "$BUILD/work/${VARIANT:-ecl}/build"
  -isystem "$BUILD/source/src/c" -DECL_BUILD -DECL_API -DECL_NO_LEGACY -D_GNU_SOURCE)
read -ra cc <<<"${CC:-cc}"
nm=${NM:-nm}
faults=0
fault() { echo "$*" >&2 && faults=$((faults + 1)); }

for folder in "$glue"/*/ "$ROOT"/ecl-patch/lisp/*/; do
  [[ " ${LAYERS[*]} " == *" $(basename "$folder") "* ]] || fault "$folder is no layer"
done
! grep -rlE '\b(ecl|cl)_[a-z]|ECL_' "$ROOT/src" || fault "the library uses ECL"
"${cc[@]}" "${flags[@]}" -fsyntax-only "$glue/init.c"
"${cc[@]}" "${flags[@]}" -fsyntax-only -include ecl/ecl.h -x c "$ROOT"/ecl-patch/include/*.h

for layer in "${LAYERS[@]}"; do
  grep -q '^ \* Invariants:$' "$glue/$layer/$layer.h" || fault "$layer/$layer.h states no invariants"
  mkdir "$objects/$layer"
  (cd "$objects/$layer" && "${cc[@]}" "${flags[@]}" -MMD -c "$glue/$layer"/*.c)
done

# Headers show what is inline, and symbols what a file declares by itself or ECL's headers declare.
for ((i = 0; i < ${#LAYERS[@]}; i++)); do
  layer=${LAYERS[i]}
  for later in "${LAYERS[@]:i+1}"; do
    ! grep -q "\(^\| \|/\)$later/[a-z]*\.h" "$objects/$layer"/*.d || fault "$layer includes a header of $later"
    for name in $(comm -12 <("$nm" -uj "$objects/$layer"/*.o | sort -u) <("$nm" -gj --defined-only "$objects/$later"/*.o | sort -u) |
      grep -v ':$'); do
      fault "$layer uses $name, of $later"
    done
  done
  ! grep -q 'gfcache-ecl\.h' "$objects/$layer"/*.d || fault "$layer includes a header of include"
done
((faults == 0)) || die "the layers are out of order"

#!/usr/bin/env bash
# Compiles the glue with warnings as errors, and checks the floor plan of docs/architecture.md, for C and Lisp alike.
# It needs the build of the patched ECL. The headers may be those of another VARIANT.
#
#   [CC=cc NM=nm VARIANT=ecl] layers.sh [DIRECTORY]    by default ecl-patch

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../../scripts/common.sh"

# Each may use those before it. The compiler stands apart, and boot/ starts them all.
LAYERS=(compat runtime/{thread,heap,fresh,library} clos/{object,invoke,dispatch,site,construct} compiler tools boot)

here=$ROOT/ecl-patch/scripts/lint
cd "${1:-$ROOT/ecl-patch}"
objects=$(mktemp -d)
trap 'rm -rf "$objects"' EXIT
flags=(-O2 -Wall -Wextra -Werror -I"$ROOT/include" -Iinclude -I. -isystem "$BUILD/work/${VARIANT:-ecl}/build"
  -isystem "$BUILD/work/${VARIANT:-ecl}/src/c" -DECL_BUILD -DECL_GFCACHE_BUILD -DECL_API -DECL_NO_LEGACY -D_GNU_SOURCE
  -DGFCACHE_LIBDIR='"/usr/local/lib"')
read -ra cc <<<"${CC:-cc}"
export LC_ALL=C
faults=0
fault() { echo "$*" >&2 && faults=$((faults + 1)); }
sources() { find compat runtime clos compiler tools boot -name "$1" ! -name load.lsp ! -name files.lsp | sort; }
listed() { sed '/^#/d; /^$/d' "$@"; }

! grep -rlE '\b(ecl|cl)_[a-z]|ECL_' "$ROOT/src" || fault "the library uses ECL"
for layer in runtime/* clos/* tools; do
  grep -qs '^ \* Invariants:$' "$layer/${layer#*/}.h" || fault "$layer/${layer#*/}.h states no invariants"
done
for header in include/gfcache-*.h; do "${cc[@]}" "${flags[@]}" -fsyntax-only -include ecl/ecl.h -x c "$header"; done

# Headers show what is inline, and symbols what a file declares by itself or ECL's headers declare.
c_facts() {
  local object=$objects/${1//\//-}
  "${cc[@]}" "${flags[@]}" -MMD -c "$1" -o "$object.o"
  {
    "${NM:-nm}" -g "$object.o" | awk -v file="$1" '{ print (NF == 2 ? "uses" : "defines"), file, $NF }'
    tr ' ' '\n' <"$object.d" | sed -En "s,^(\./)?((compat|runtime|clos|tools)/.*\.h)$,includes $1 \2,p"
  } >"$object.facts"
}
for file in $(sources '*.c'); do beside c_facts "$file"; done
joined
sources '*.lsp' | "$BUILD/ecl/bin/ecl" --norc --shell "$here/names.lisp" >"$objects/lisp.facts"
{
  cat "$objects"/*.facts
  sed -n 's/^FOR_LISP("\([^"]*\)", \([a-z_]*\),.*/means \1 \2/p' include/for-lisp.h
  sources '*.h' | xargs grep -ohE 'X\([a-z_0-9]+, "[^"]+"' | sed 's/X(\(.*\), "\(.*\)"/means gfcache_symbol_\1 \2/'
  grep -ohE '[[:alnum:]_+*-]+' include/* | sed 's/^/shown /'
  listed diffs/replaced.txt | awk '{ print "replaces", $1 }'
  listed "$here/cycles.txt" | awk '/^[a-z]/ { for (i = 2; i <= NF; i++) print "cycle", $1, $i }'
} >"$objects/all"

awk -v LAYERS="${LAYERS[*]}" -f "$here/order.awk" "$objects/all" >"$objects/within" || faults=$((faults + 1))
if ! cut -d ' ' -f 1,2 "$objects/within" | tsort >/dev/null 2>"$objects/loops"; then
  fault "some files of one folder use each other in a cycle, by these uses:"
  sed 's/^tsort: //' "$objects/loops" | awk 'NR == FNR { loops += / loop/; in_loop[loops, $1] = 1; next }
    { for (i = 1; i <= loops; i++) if ((i, $1) in in_loop && (i, $2) in in_loop) print "  " $1, "uses", $3 ", of", $2 }' \
    - "$objects/within" | sort -u >&2
fi

# An upstream change to a function that we replace applies cleanly and does nothing. So each must be on the list.
{
  find "$BUILD/source/src/c" -name '*.d' -exec sed -En 's/^([A-Za-z_0-9]+) ?\(.*/\1/p; s/^@\(defun ([^ ]*:)?([^ ]+).*/\U\2/p' {} +
  sed -En 's/^ *\(def(un|macro|method|generic) +([a-z]+::?)?([^ ()]+).*/\U\3/p; s,^ *\(def(un|method) +\(setf ([^ ()]+).*,\USETF/\2,p' \
    "$BUILD"/source/src/{clos,lsp}/*.lsp
} | sort -u >"$objects/ecl"
awk '$1 == "defines" || $1 == "extends" { print $3 } $1 == "means" && $2 !~ /^gfcache_/ { print $2 }' "$objects/all" | sort -u >"$objects/ours"
listed diffs/replaced.txt | awk '{ print $1 }' | sort >"$objects/listed"
for name in $(comm -12 "$objects"/{ecl,ours} | comm -23 - "$objects/listed"); do fault "diffs/replaced.txt lacks $name"; done
for name in $(comm -13 "$objects"/{ours,listed}); do fault "diffs/replaced.txt has $name, which we do not define"; done
((faults == 0)) || die "the floor plan does not hold"

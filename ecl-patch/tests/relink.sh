# shellcheck shell=bash
# A libecl with other objects in place of some of the glue's. LD_LIBRARY_PATH puts it under the patched ECL.

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "${BASH_SOURCE[0]}")/cases.sh"

# relink DIRECTORY FLAGS C-FILE...
relink() {
  local work=$BUILD/work/ecl/build directory=$1 flags object others=()
  read -ra flags <<<"$2"
  for object in "$work"/c/gfcache/{*,*/*}/*.o; do
    # An object outlasts its source.
    [[ -f $work/../src/$(dirname "${object#"$work"/}")/$(basename -s .o "$object").c ]] || continue
    [[ " ${*:3} " == *"/$(basename "${object%/*}")/$(basename -s .o "$object").c "* ]] || others+=("$object")
  done
  cc "${flags[@]}" -fPIC -shared -I"$ROOT/include" -I"$ROOT/ecl-patch/include" -I"$ROOT/ecl-patch" -I"$work" -I"$BUILD/work/ecl/src/c" \
    -DECL_BUILD -DECL_GFCACHE_BUILD -DECL_API -DECL_NO_LEGACY -D_GNU_SOURCE -DGFCACHE_LIBDIR="\"$BUILD/ecl/lib\"" \
    -o "$directory/$(objdump -p "$work/libecl.so" | awk '$1 == "SONAME" { print $2 }')" \
    "${@:3}" "${others[@]}" "$work"/{c/main.o,c/all_symbols2.o,liblsp.a,libeclmin.a,libgfcache.so.1} \
    -latomic_ops -lgmp -lgc -lffi -lpthread -ldl -lm &&
    cp "$work/libgfcache.so.1" "$directory"
}

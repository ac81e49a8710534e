#!/usr/bin/env bash
# Takes out each invalidation in turn, and the ticket check, and expects a case to fail.
# Each mutant is one changed file, linked into a libecl or libgfcache of its own.

# shellcheck source=ecl-patch/tests/cases.sh
source "$(dirname "$0")/cases.sh"

build_ecls ecl
work=$BUILD/work/ecl/build
mutant=$BUILD/mutant
survivors=0

build_glue() {
  cc -O2 -fPIC -c -o "$mutant/changed.o" -I"$ROOT/include" -I"$work" -I"$BUILD/source/src/c" \
    -DECL_BUILD -DECL_API -DECL_NO_LEGACY -D_GNU_SOURCE "$mutant/$1" &&
    cc -shared -o "$mutant/$(objdump -p "$work/libecl.so" | awk '$1 == "SONAME" { print $2 }')" \
      "$mutant/changed.o" "$work"/{c/main.o,c/all_symbols2.o,liblsp.a,libeclmin.a,libgfcache.so.1} \
      -latomic_ops -lgmp -lgc -lffi -lpthread -ldl -lm &&
    cp "$work/libgfcache.so.1" "$mutant"
}

build_rust() {
  cargo build --locked --release --manifest-path "$mutant/Cargo.toml" --target-dir "$ROOT/target/mutant" &&
    cp "$ROOT/target/mutant/release/libgfcache.so" "$mutant/libgfcache.so.1"
}

# The first case that fails. A crash or a hang counts as one.
first_failure() {
  local name output
  for name in stale cases package stress; do
    output=$(LD_LIBRARY_PATH=$mutant TRAPS_TIMEOUT=60 run_cases "$PATCHED_ECL" "$name.lisp") || {
      echo "$name.lisp: $(awk '$1 == "FAIL" { print $2; found = 1; exit } END { if (!found) print "a crash" }' <<<"$output")"
      return
    }
  done
}

# mutate WHAT FILE SED-SCRIPT
mutate() {
  local caught
  rm -rf "$mutant" && mkdir -p "$mutant"
  tar -C "$ROOT" -c Cargo.toml Cargo.lock build.rs src bench/Cargo.toml bench/src ecl-patch/c | tar -C "$mutant" -xm
  sed -i "$3" "$mutant/$2"
  [[ -z $3 ]] || ! cmp -s "$ROOT/$2" "$mutant/$2" || die "the mutation '$1' no longer changes $2"
  if [[ $2 == *.rs ]]; then step mutant "$1" build_rust; else step mutant "$1" build_glue "$2"; fi
  caught=$(first_failure)
  if [[ -z $3 ]]; then
    [[ -z $caught ]] || die "with nothing changed, $caught fails"
  elif [[ $caught ]]; then
    echo "  caught by $caught"
  else
    echo "  SURVIVED"
    survivors=$((survivors + 1))
  fi
}

c=ecl-patch/c
mutate "No change" $c/site.c ''
mutate "A definition spares the caches that depend on it" $c/definition.c '/gfcache_invalidate_dependents(watch)/d'
mutate "A definition spares the function's own cache" $c/definition.c 's/gfcache_invalidate(own);/;/'
mutate "A method of a protocol spares its users" $c/definition.c 's/mark(env, state->protocol, NULL, NULL);/;/'
mutate "A class spares its subclasses" $c/definition.c 's/mark_class(env, ECL_CONS_CAR(subclasses));/;/'
mutate "A new stamp spares the caches" $c/class.c '/gfcache_invalidate_dependents/d'
mutate "A new discriminating function spares the cache" $c/funcallable.c '/gfcache_invalidate(&state->site)/d'
mutate "An accessor keeps its locations beside methods" $c/miss.c '/gfcache_invalidate(call->miss.site)/d'
mutate "Clearing one cache does nothing" $c/funcallable.c '/gfcache_invalidate(&GF_STATE(what)->site)/d'
mutate "Clearing all caches does nothing" $c/funcallable.c '/gfcache_invalidate_all(env)/d'
mutate "Naming a class spares the type names" $c/names.c '/gfcache_forget_types/d'
mutate "DEFTYPE spares the type names" $c/type.c '/^    gfcache_forget_types/d'
mutate "An invalidation keeps the effective methods" $c/site.c '/site->memo = ECL_NIL/d'
mutate "A miss does not wait for a definition" $c/site.c 's/while (__atomic_load_n(&watch->changing, __ATOMIC_SEQ_CST))/while (0)/'
mutate "An invalidation keeps the only slot" src/cache.rs 's/self.only_slot.store(.*;/if !new.is_empty() { & }/'
mutate "An insert ignores its ticket" src/cache.rs 's/let idle = ticket/let ticket = self.invalidations(); &/'
((survivors == 0)) || die "$survivors mutants passed every case"

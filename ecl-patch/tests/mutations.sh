#!/usr/bin/env bash
# Takes out each invalidation in turn, and other guards, and expects the case that it names to get a
# wrong answer. Each mutant is one changed file, linked into a libecl or libgfcache of its own.

# shellcheck source=ecl-patch/tests/relink.sh
source "$(dirname "$0")/relink.sh"

build_ecls ecl
mutant=$BUILD/mutant
survivors=0
export TRAPS_TIMEOUT=60

build_rust() {
  cargo build --locked --release --manifest-path "$mutant/Cargo.toml" --target-dir "$ROOT/target/mutant" &&
    cp "$ROOT/target/mutant/release/libgfcache.so" "$mutant/libgfcache.so.1"
}

# mutate WHAT CASE FILE SED-SCRIPT
mutate() {
  local cases output
  cases=$(grep -lx "(defcase $2" "$TESTS"/{,*/}*.lisp) || die "there is no case $2"
  TRAPS_ONLY=$2 run_cases "$PATCHED_ECL" "$cases" >/dev/null || die "$2 fails with nothing changed"
  rm -rf "$mutant" && mkdir -p "$mutant"
  tar -C "$ROOT" -c Cargo.toml Cargo.lock build.rs src bench/Cargo.toml bench/src ecl-patch/c | tar -C "$mutant" -xm
  sed -i "$4" "$mutant/$3"
  ! cmp -s "$ROOT/$3" "$mutant/$3" || die "the mutation '$1' no longer changes $3"
  if [[ $3 == *.rs ]]; then step mutant "$1" build_rust; else step mutant "$1" relink "$mutant" -O2 "$mutant/$3"; fi
  output=$(LD_LIBRARY_PATH=$mutant TRAPS_ONLY=$2 run_cases "$PATCHED_ECL" "$cases") || true
  # A hang, a crash or an error outside the checks proves nothing about them.
  if grep "^FAIL $2 got " <<<"$output" | grep -Ev 'want :COMPLETION$|SEGMENTATION-VIOLATION|STACK-OVERFLOW'; then
    return
  fi
  printf '  NOT CAUGHT by %s, which ended with: %s\n' "$2" "$(tail -n 2 <<<"$output")"
  survivors=$((survivors + 1))
}

c=ecl-patch/c
mutate "A definition spares the caches that depend on it" precedence-changes-under-an-eql-method \
  $c/fresh/definition.c '/gfcache_invalidate_dependents(watch)/d'
mutate "A definition spares the function's own cache" method-is-in-before-its-specializer-is-told \
  $c/fresh/definition.c 's/gfcache_invalidate(own);/;/'
mutate "A method of a protocol spares its users" dispatch-protocol-gains-a-method \
  $c/fresh/definition.c 's/mark(env, state->protocol, NULL, NULL);/;/'
mutate "A class spares its subclasses" subclass-is-new-once-its-superclass-is-seen-to-be \
  $c/fresh/definition.c 's/mark_class(env, ECL_CONS_CAR(subclasses));/;/'
mutate "A definition holds no finalizer" finalizer-waits-for-the-end-of-a-definition \
  $c/fresh/definition.c '/gfcache_holding_finalizers = true/d'
mutate "A new stamp spares the caches" instances-made-obsolete-are-updated-once \
  $c/object/class.c '/gfcache_invalidate_dependents/d'
mutate "A new discriminating function spares the cache" reinstalled-discriminator-asks-for-the-methods-again \
  $c/dispatch/funcallable.c '/gfcache_invalidate(&state->site)/d'
mutate "Clearing one cache does nothing" clearing-forgets-a-change-that-no-protocol-saw \
  $c/dispatch/funcallable.c '/gfcache_invalidate(&GF_STATE(what)->site)/d'
mutate "Clearing all caches does nothing" clearing-forgets-a-change-that-no-protocol-saw \
  $c/dispatch/funcallable.c '/gfcache_invalidate_all(env)/d'
mutate "An accessor keeps its locations beside methods" reader-stops-missing-when-one-class-has-slot-methods \
  $c/dispatch/miss.c '/gfcache_invalidate(call->miss.site)/d'
mutate "A miss trusts the hash of an EQL object" wrong-hash-poisons-no-entry \
  $c/dispatch/miss.c 's/if (keys_agree(call, keys, length))/if (true)/'
mutate "A NaN hashes by its bits" nans-are-one-key-of-a-hash-table-and-one-specializer \
  $c/object/key.c 's/return double_is_nan(ecl_double_float(x));/return false;/'
mutate "Naming a class spares the type names" type-name-changes-its-meaning \
  $c/object/names.c '/gfcache_forget_types/d'
mutate "DEFTYPE spares the type names" type-name-changes-its-meaning \
  $c/object/type.c '/^    gfcache_forget_types/d'
mutate "Tracing a protocol spares its users" slot-protocol-can-be-traced \
  $c/dispatch/protocol.c '/gfcache_invalidate_dependents/d'
mutate "A traced function counts as the system's" slot-protocol-can-be-traced \
  $c/dispatch/protocol.c 's/return LOAD(\*member->binding) != member->function;/return false;/'
mutate "Valid initargs do not depend on their methods" make-instance-method-leaves-initargs-checked \
  $c/construct/construct.c '/gfcache_protocol(CONSTRUCTION_PROTOCOL)/d'
mutate "An invalidation keeps the effective methods" combination-and-lambda-list-change \
  $c/fresh/site.c '/site->memo = ECL_NIL/d'
mutate "A miss does not wait for a definition" subclass-is-new-once-its-superclass-is-seen-to-be \
  $c/fresh/site.c 's/while (__atomic_load_n(&watch->changing, __ATOMIC_SEQ_CST))/while (0)/'
mutate "A method function keeps a link whose next method has another function" method-function-follows-its-next-methods \
  $c/invoke/method.c 's/|| gfcache_function_of(method) != ECL_CONS_CDR(ECL_CONS_CAR(tail))//'
mutate "An instance in flux keeps its old stamp" instance-in-flux-is-not-taken-for-obsolete \
  $c/object/flux.c '/STORE(x->instance.stamp, 0)/d'
mutate "Other threads do not wait for an instance in flux" other-thread-sees-no-new-slot-before-its-initform \
  $c/object/flux.c '/FLAGS(x) |= IN_FLUX/d'
mutate "A switch ignores the one that overtook it" update-that-was-overtaken-keeps-no-old-value \
  $c/object/flux.c 's/x->instance.slots == view->instance.slots && //'
mutate "A switch ignores the one inside it" class-changes-again-during-the-change \
  $c/object/flux.c 's/if (x->instance.slots == new->instance.slots)/if (true)/'
mutate "A switch does not lengthen the instance" values-survive-one-update-after-another \
  $c/object/flux.c '/^        STORE(x->instance.length/d'
mutate "A switch gives no new stamp" updated-instance-is-cached-again \
  $c/object/flux.c '/STORE(x->instance.stamp, new->instance.stamp)/d'
mutate "A switch holds no finalizer" finalizer-waits-for-the-end-of-an-update \
  $c/object/flux.c '/gfcache_holding_finalizers = true/d'
mutate "An invalidation keeps the only slot" accessor-moves-to-another-slot \
  src/cache.rs 's/self.only_slot.store(.*;/if !new.is_empty() { & }/'
mutate "An insert ignores its ticket" answer-found-before-a-definition-is-not-kept \
  src/cache.rs 's/let idle = ticket/let ticket = self.invalidations(); &/'
((survivors == 0)) || die "$survivors mutants were not caught by their cases"

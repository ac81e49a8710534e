#!/usr/bin/env bash
# Takes out each invalidation in turn, and other guards, and expects the case that it names to get a wrong answer.
# Each mutant is one changed file: linked into a libecl or libgfcache of its own, a header that the case compiles
# against, or Lisp that is loaded over the ECL's own.
#
#   mutations.sh [PATTERN]    only the mutants whose file matches

# shellcheck source=ecl-patch/tests/relink.sh
source "$(dirname "$0")/relink.sh"

build_ecls ecl
mutant=$BUILD/mutant
survivors=0 pattern=${1:-}
export TRAPS_TIMEOUT=60

build_rust() {
  cargo build --locked --release --manifest-path "$mutant/Cargo.toml" --target-dir "$ROOT/target/mutant" &&
    cp "$ROOT/target/mutant/release/libgfcache.so" "$mutant/libgfcache.so.1"
}

# The cases' own compilations get the header, through a gcc that comes first on the PATH.
build_header() {
  mkdir "$mutant/ecl" && cp "$ROOT"/ecl-patch/include/*.h "$mutant/ecl" && cp "$mutant/$1" "$mutant/ecl" &&
    printf '#!/bin/sh\nexec %s -I%s "$@"\n' "$(command -v gcc)" "$mutant" >"$mutant/gcc" && chmod +x "$mutant/gcc"
}

# load_first FILE: the mutant's ECL loads its copy of that Lisp, or of the whole compiler.
load_first() {
  local files=("$mutant"/ecl-patch/runtime/{thread/masks,fresh/definition}.lsp "$mutant/$1")
  [[ $1 != */compiler/* ]] || files=("$mutant/ecl-patch/compiler/load.lsp")
  printf '(handler-bind ((package-error (function continue))) (load "%s" :verbose nil))\n' "${files[@]}" >"$mutant/first.lisp"
}

# mutate WHAT CASE FILE SED-SCRIPT
mutate() {
  local cases output
  [[ $3 == *${pattern}* ]] || return 0
  cases=$(file_of_case "$2") || die "there is no case $2"
  rm -rf "$mutant" && mkdir -p "$mutant"
  tar -C "$ROOT" --hard-dereference -c Cargo.toml Cargo.lock build.rs src bench/Cargo.toml bench/src ecl-patch/{compat,runtime,compiler} "$3" |
    tar -C "$mutant" -xm
  : >"$mutant/first.lisp"
  [[ $3 != *.lsp ]] || load_first "$3"
  TRAPS_ONLY=$2 run_cases "$PATCHED_ECL" "$cases" --load "$mutant/first.lisp" >/dev/null || die "$2 fails with nothing changed"
  sed -i "$4" "$mutant/$3"
  ! cmp -s "$ROOT/$3" "$mutant/$3" || die "the mutation '$1' no longer changes $3"
  case $3 in
    *.rs) step mutant "$1" build_rust ;;
    *.h) step mutant "$1" build_header "$3" ;;
    *.c) step mutant "$1" relink "$mutant" -O2 "$mutant/$3" ;;
    *) echo "$1" ;;
  esac
  output=$(PATH=$mutant:$PATH LD_LIBRARY_PATH=$mutant TRAPS_ONLY=$2 run_cases "$PATCHED_ECL" "$cases" --load "$mutant/first.lisp") || true
  # A hang, a crash or an error outside the checks proves nothing about them.
  if grep "^FAIL $2 got " <<<"$output" | grep -Ev 'want :COMPLETION$|SEGMENTATION-VIOLATION|STACK-OVERFLOW'; then
    return
  fi
  printf '  NOT CAUGHT by %s, which ended with: %s\n' "$2" "$(tail -n 2 <<<"$output")"
  survivors=$((survivors + 1))
}

p=ecl-patch
mutate "A mark spares the caches that depend on it" precedence-changes-under-an-eql-method \
  src/fresh/domain.rs 's/Some(cache) => cache.forget(set.stamp(), search),/Some(_) => drop(search),/'
mutate "A mark spares the caches that depend on it wholly" initforms-and-defaults-of-a-superclass-change \
  src/fresh/domain.rs 's/Some(cache) if wholly => cache.invalidate(),/Some(_) if wholly => {}/'
mutate "A mark empties whole caches" redefining-one-class-keeps-the-entries-of-others \
  src/fresh/domain.rs 's/Some(cache) if wholly =>/Some(cache) if wholly || true =>/'
mutate "A mark spares the watch's own cache" old-answer-goes-at-the-mark \
  src/fresh/domain.rs 's/^                cache.invalidate();/let _ = cache;/'
mutate "An EQL key does not mention its class" entry-of-an-eql-object-goes-with-its-class \
  src/stamp.rs 's/(key >> EQL_BITS) % SERIAL_LIMIT/0/'
mutate "A forgotten entry stays the only slot" only-class-of-a-reader-gets-another-layout \
  src/cache.rs '/self.only_slot.store(NO_ONLY_SLOT/d'
mutate "A marked watch is cached" half-redefined-class-is-still-the-old-one \
  src/fresh/reading.rs 's/if own.is_some() || marks().next().is_some() {/if false {/'
mutate "An overlapping commit leaves the snapshot" second-definition-of-a-parked-function-goes-ahead \
  src/fresh/definition.rs 's/other.snapshot.set(0)/drop(other.snapshot.get())/'
mutate "An invalidation keeps the only slot" only-class-of-a-reader-gets-a-slot-method \
  src/cache.rs 's/self.only_slot.store(new.only_slot.*;/if !new.is_empty() { & }/'
mutate "An insert ignores its ticket" answer-found-before-a-definition-is-not-kept \
  src/cache.rs 's/let idle = ticket/let ticket = self.invalidations(); &/'
mutate "A definition holds no finalizer" finalizer-waits-for-the-end-of-a-definition \
  $p/runtime/heap/finalizer.c 's/ && gfcache_is_in_extent(env))/ \&\& false)/'
mutate "A switch holds no finalizer" finalizer-waits-for-the-end-of-an-update \
  $p/runtime/heap/finalizer.c 's/ && gfcache_is_in_extent(env))/ \&\& false)/'
mutate "The debugger is part of a definition" debugger-publishes-nothing-and-continue-resumes \
  $p/runtime/fresh/definition.c 's/ && innermost->suspension == ECL_SYM_VAL(env, SYM(suspension))//'
mutate "A handler is part of a definition" handler-defines-by-itself-and-sees-the-change-so-far \
  $p/runtime/fresh/definition.c 's/ && innermost->handled == ECL_SYM_VAL(env, SYM(handled))//'
mutate "An interrupt is part of a definition" interrupt-defines-by-itself-and-sees-the-old \
  $p/runtime/thread/intrusion.c 's/suspends = thread->extent != NULL/suspends = false/'
mutate "Dependents are told before the commit" blocked-dependent-stops-no-call \
  $p/runtime/fresh/definition.c 's/if (definition == NULL)/if (true)/'
mutate "A commit keeps the answers of SUBTYPEP" subtypes-are-old-until-the-commit \
  $p/runtime/fresh/definition.c 's/has_marks = true/has_marks = false/'
mutate "A jump leaves no extent" dependents-are-told-in-order-also-after-a-jump \
  $p/runtime/thread/extent.c 's/^    gfcache_leave(env, thread->extent);/thread->extent = thread->extent->outer;/'
mutate "A dead class keeps its entries" entries-of-dead-classes-go-before-a-table-grows \
  $p/runtime/fresh/weak.c '/gfc_watch_empty(/d'
mutate "The caches pass their share" entries-of-living-classes-stay-within-the-share \
  $p/runtime/fresh/budget.c 's/trim(all, count, gfcache_share() \/ 2)/trim(all, count, SIZE_MAX)/'
mutate "A class spares its subclasses" subclass-is-claimed-with-its-superclass \
  $p/clos/object/class.c 's/todo = CONS(ECL_CONS_CAR(subclasses), todo);/;/'
mutate "A class leaves no snapshot" subclass-is-new-once-its-superclass-is-seen-to-be \
  $p/clos/object/class.c 's/claim->library.snapshot = .*/;/'
mutate "A new stamp spares the caches" instances-made-obsolete-are-updated-once \
  $p/clos/object/layout.c '/gfcache_mark_class(env, class)/d'
mutate "An overtaken finalization stands" overtaken-finalization-leaves-nothing-stale \
  $p/clos/object/layout.c 's/ || info->finalizing == THIS_ENV/ || true/'
mutate "A new class has its name before the commit" new-names-appear-with-the-commit \
  $p/clos/object/names.c '/claim->library.snapshot = /d'
mutate "Naming a class spares the type names" type-name-changes-its-meaning \
  $p/clos/object/names.c '/gfcache_name_changed/d'
mutate "DEFTYPE spares the type names" type-name-changes-its-meaning \
  $p/runtime/fresh/name.c '/^    gfcache_name_changed(CLASS_NAMES/d'
mutate "An open name is cached as a type" type-name-is-old-until-the-commit \
  $p/runtime/fresh/name.c 's/ && gfcache_open_name(space, name))/ \&\& false)/'
mutate "A NaN hashes by its bits" nans-are-one-key-of-a-hash-table-and-one-specializer \
  $p/runtime/library/hashing.c 's/0x7FF << 53 ? 0/0x7FF << 53 ? gfcache_mix(bits)/'
mutate "A name is told of only once" type-site-follows-its-name \
  $p/runtime/fresh/name.c 's/asked != LOAD(watch->told)/asked \&\& !LOAD(watch->told)/'
mutate "A write by position is not made again" write-by-position-follows-its-slot-anywhere \
  $p/clos/object/position.c 's/^    write_again(x, found.slotds, index, value);/(void)write_again;/'
mutate "An atomic operation does not look at the slots" switch-lands-anywhere-in-an-atomic-operation \
  $p/clos/object/swap.c 's/if (__atomic_load_n(&x->instance.slots, __ATOMIC_SEQ_CST) == slots)/if (slots)/'
mutate "A shared list is not checked before it is replaced" list-that-changes-meanwhile-is-read-again \
  $p/clos/object/lists.c 's/ && \*access.place == old//'
mutate "An instance moves back to an older layout" instance-of-an-uncommitted-layout-never-moves-back \
  $p/clos/object/migration.c 's/view->stamp < layout->stamp/view->stamp != layout->stamp/'
mutate "An instance in migration keeps its old stamp" kept-slot-is-found-in-the-new-layout \
  $p/clos/object/migration.c '/STORE(x->instance.stamp, 0)/d'
mutate "Other threads do not wait for an added slot" other-thread-sees-no-new-slot-before-its-initform \
  $p/clos/object/locate.c 's/if (intent != READ ||/if (true ||/'
mutate "Other threads wait for any unbound slot" kept-slot-is-readable-during-change-class \
  $p/clos/object/locate.c 's/ || !ecl_member_eq(name_of(slotd), view.pending)//'
mutate "A switch ignores the one that overtook it" update-that-was-overtaken-keeps-no-old-value \
  $p/clos/object/migration.c 's/migration->x->instance.slots == migration->old->instance.slots && //'
mutate "A switch ignores the one around it" class-changes-again-during-the-change \
  $p/clos/object/migration.c 's/take_off_list(outer);/;/'
mutate "A switch does not lengthen the instance" values-survive-one-update-after-another \
  $p/clos/object/migration.c '/^  STORE(x->instance.length/d'
mutate "A switch gives no new stamp" updated-instance-is-cached-again \
  $p/clos/object/migration.c '/STORE(x->instance.stamp, migration->new->instance.stamp)/d'
mutate "A method function keeps a link whose next method has another function" method-function-follows-its-next-methods \
  $p/clos/invoke/method.c 's/|| gfcache_function_of(method) != ECL_CONS_CDR(ECL_CONS_CAR(tail))//'
mutate "A function leaves no snapshot" half-replaced-method-is-still-the-old-one \
  $p/clos/dispatch/change.c '/claim->library.snapshot = /d'
mutate "A new function has its name before the commit" new-names-appear-with-the-commit \
  $p/clos/dispatch/change.c 's/snapshot.uncommitted, name)/snapshot.uncommitted, ECL_NIL)/'
mutate "A method of a protocol spares its users" dispatch-protocol-gains-a-method \
  $p/clos/dispatch/change.c 's/mark_protocol(env, state->protocol);/;/'
mutate "A definition owns its protocol" methods-of-a-protocol-wait-for-no-other-function-of-it \
  $p/clos/dispatch/change.c 's/NULL, false, sizeof/NULL, true, sizeof/'
mutate "A marked function has its new entry point" old-lambda-list-holds-until-the-commit \
  $p/clos/dispatch/entry.c 's/: state->marks ?/: false ?/'
mutate "A new discriminating function spares the cache" reinstalled-discriminator-asks-for-the-methods-again \
  $p/clos/dispatch/funcallable.c '/gfcache_invalidate(&state->holder)/d'
mutate "Clearing one cache does nothing" clearing-forgets-a-change-that-no-protocol-saw \
  $p/clos/dispatch/funcallable.c '/gfcache_invalidate(&GF_STATE(what)->holder)/d'
mutate "Clearing all caches does nothing" clearing-forgets-a-change-that-no-protocol-saw \
  $p/clos/dispatch/funcallable.c '/gfcache_invalidate_all(env)/d'
mutate "An accessor keeps its locations beside methods" reader-stops-missing-when-one-class-is-combined \
  $p/clos/dispatch/miss.c '/gfcache_invalidate(&state->holder)/d'
mutate "An accessor among methods does not depend on the slot protocol" accessor-among-other-methods-follows-its-slot \
  $p/clos/dispatch/placed.c 's/gfcache_locate(miss, x/gfcache_locate(({ static struct miss m; gfcache_begin_miss(\&m, miss->env, NULL, NULL); \&m; }), x/'
mutate "An accessor among methods trusts the choice of it" accessor-among-other-methods-checks-its-instance \
  $p/clos/dispatch/placed.c 's/ && stamp == self->stamp//'
mutate "A miss trusts the hash of an EQL object" wrong-hash-poisons-no-entry \
  $p/clos/dispatch/miss.c 's/if (keys_agree(call, keys, length))/if (true)/'
mutate "An invalidation keeps the effective methods" clearing-forgets-the-effective-methods \
  $p/clos/dispatch/miss.c 's/cacheable && end == ticket && function/function/'
mutate "Tracing a protocol spares its users" slot-protocol-can-be-traced \
  $p/clos/object/protocol.c 's/gfcache_tie_name(symbol, .*/;/'
mutate "A traced function counts as the system's" slot-protocol-can-be-traced \
  $p/clos/object/protocol.c 's/return LOAD(\*member->binding) != member->function;/return false;/'
mutate "Valid initargs do not depend on their methods" valid-initarg-goes-with-its-method \
  $p/clos/construct/plan.c '/gfcache_read(&self->miss, gfcache_protocol(CONSTRUCTION_PROTOCOL)/d'
mutate "A constructor does not depend on the protocol's methods" warm-constructor-obeys-each-later-method \
  $p/clos/construct/plan.c '/gfcache_read(&self->miss, gfcache_protocol(CONSTRUCTION_PROTOCOL)/d'
mutate "A constructor passes over the methods of MAKE-INSTANCE on a name" compiled-constructor-obeys-a-method-on-its-name \
  $p/clos/construct/extension.c 's/^  return names;/  return ECL_NIL;/'
mutate "A constructor passes over the methods of ALLOCATE-INSTANCE" warm-constructor-obeys-each-later-method \
  $p/clos/construct/plan.c 's/&& gfcache_allocates_plainly(self->class)//'
mutate "A constructor passes over a traced function" warm-constructor-obeys-tracing-and-a-discriminating-function \
  $p/clos/construct/extension.c 's/!gfcache_is_rebound(member) && //'
mutate "A new discriminating function spares the constructors" warm-constructor-obeys-tracing-and-a-discriminating-function \
  $p/clos/dispatch/funcallable.c '/gfcache_forget_protocol/d'
mutate "A constructor goes on after an initform has changed its class" initform-may-redefine-signal-or-jump \
  $p/clos/construct/make.c 's/^    if (!gfcache_is_current(&plan->plan)) {/    if (false) {/'
mutate "A constructor goes on after a default has changed the protocol" default-initarg-may-extend-the-protocol \
  $p/clos/construct/make.c 's/ && !gfcache_is_current(&plan->plan))/ \&\& false)/'
mutate "A constructor takes a shared slot for bound" unfilled-slot-is-unbound-and-a-shared-one-is-filled-once \
  $p/clos/construct/fill.c 's/ && LOAD(\*step->shared) != ECL_UNBOUND//'
mutate "Any closure passes for a constant initform" initforms-are-evaluated-for-each-instance \
  $p/clos/construct/plan.c 's/ && function->cclosure.entry == constants.2.->cfun.entry/ || ecl_t_of(function) == t_bclosure/'
mutate "Retired slots keep their values" value-dropped-after-a-switch-dies \
  $p/runtime/heap/roots.c 's/STORE(first->words.i., ECL_UNBOUND);/;/'
mutate "The old instance keeps the retired slots" old-instance-keeps-its-values-through-collections \
  $p/clos/object/migration.c '/old->instance.slots = INLINE_SLOTS(old)/d'
mutate "A read believes retired slots" slots-are-retired-anywhere-in-a-read \
  $p/clos/object/access.c 's/gfcache_is_void(x, access.slots, \(.*\)));$/(\1, false));/'
mutate "An ended thread keeps its free lists" ended-threads-give-their-blocks-back \
  $p/runtime/heap/blocks.c '/leave, lists/{n;d}'
mutate "An interrupt gets at a free list that is in use" interrupt-gets-a-block-of-its-own \
  $p/clos/construct/make.c 's/^#include "clos.construct.construct.h"/#include <ecl\/ecl.h>\n#undef ecl_disable_interrupts_env\n#define ecl_disable_interrupts_env(env) (void)(env)\n&/'
mutate "An invalidation leaves the site attached" warm-site-sees-methods-come-and-go \
  src/cache.rs 's/^        self.lead_site(new);/if !new.is_empty() { & }/'
mutate "A site stays on a table that has grown" warm-site-sees-its-class-change-after-its-table-has-grown \
  src/cache.rs 's/^        self.lead_site(new);/if new.is_empty() { & }/'
mutate "Binding a name spares its sites" warm-site-sees-its-name-bound-anew \
  $p/runtime/fresh/name.c 's/gfc_site_detach(dependent->cache);/;/'
mutate "Binding a name detaches its sites only beforehand" site-that-attaches-during-a-binding-is-detached \
  $p/runtime/fresh/name.c '/^gfcache_bound_function/,/^}/ { /gfcache_name_changed/d }'
mutate "A site does not check its name when it is filled" name-bound-by-a-finalizer-while-a-site-attaches-is-seen \
  $p/clos/site/state.c 's/if (function == OBJNULL ||/if (true ||/'
mutate "A site passes over a discriminating function" warm-site-obeys-a-discriminating-function \
  $p/clos/site/call.c 's/!Null(LOAD(own->function)) || //; s/!Null(LOAD(GF_STATE(function)->function))/false/'
mutate "A site does not count its arguments" site-with-the-wrong-count-of-arguments-signals \
  $p/clos/site/call.c 's/if (state->arguments < required || /if (false \&\& /'
mutate "A site trusts the compiler's keys" wrong-guess-only-costs-time \
  $p/clos/site/call.c 's/gfc_site_holds_calls(attached, required, state->keys)/true/'
mutate "An EQL site trusts the compiler's key" wrong-guess-of-an-eql-key-only-costs-time \
  $p/clos/site/call.c 's/ && specialized == state->keys//'
mutate "A writer's site takes a reader's table" writer-that-is-bound-to-a-reader-is-called \
  $p/clos/site/call.c 's/ && LOAD(own->mode) == .*;/;/'
mutate "A question does not depend on its class" type-site-follows-the-hierarchy \
  $p/clos/site/question.c 's/gfcache_read_class(miss, class, ITS_ENTRIES, &view);/gfcache_view_class(class, \&view);/'
mutate "A question does not depend on its name" type-site-follows-its-name \
  $p/clos/site/question.c 's/gfcache_depend_on_name(&miss, name);/;/'
mutate "An open name is cached at a site" class-name-at-a-site-is-old-until-the-commit \
  $p/runtime/fresh/name.c 's/ && gfcache_open_name(space, name))/ \&\& false)/'
mutate "No built-in object is of any type" type-site-of-a-built-in-class-asks-about-each-object \
  $p/clos/site/question.c 's/(is_for_instances(name) ?/(true ?/'
mutate "A structure's site takes any instance" structure-site-checks-its-argument \
  $p/clos/site/question.c 's/return has_ancestor(view.cpl, ECL_CONS_CAR(name)) ?/return true ?/'
mutate "A question passes over what its name is bound to" question-that-stock-asks-by-name-goes-by-the-name \
  $p/clos/site/ask.c 's/= function == functions\[state->kind\] ? gfcache_question/= true ? gfcache_question/'
h=ecl-patch/include/gfcache-sites.h
mutate "A hit ignores its key" site-tells-classes-apart \
  $h 's/_ECL_FROM("cmp", "32", "%\[entry\]", "%\[key\]")$/_ECL_OP("cmp", "%[key]", "%[key]")/'
mutate "A hit in C ignores its key" site-tells-classes-apart \
  $h 's/ecl_likely(entry\[4\] == key) ? value : 0/value/'
mutate "A hit ignores its second key" site-tells-classes-apart \
  $h 's/"jne 1f;" _ECL_FROM("cmp", "40", "%\[entry\]", "%\[second\]")//'
mutate "A write always goes to the usual place" site-tells-classes-apart \
  $h 's/_ECL_OP("cmp", "%\[key\]", "%\[found\]") "jne 1f;"//'
mutate "A hit takes a keyword for any symbol" site-tells-built-in-and-eql-arguments-apart \
  $h '/"%\[end\]+1"/d'
mutate "A read does not look whether its slot is bound" site-signals-with-restarts \
  $h 's/"1:" _ECL_OP("cmp", "%\[unbound\]", "%\[value\]")/"or %[x], %[key]; jmp 2f; 1: xor %[key], %[key]; 2:"/'
mutate "A hit does not check the stack" site-signals-as-soon-as-the-stack-is-full \
  $h '/ecl_cs_check(cl_env_copy/s/ecl_cs_check.*;//'
mutate "A read does not look at the slots again" switch-lands-anywhere-in-a-hit \
  $h 's/"je 1f;" _ECL_ASM_SLOTS("cmp") "jne 1f;"/"je 1f;"/'
mutate "A write does not look at the slots before its store" switch-lands-anywhere-in-a-hit \
  $h '/"%\[usual\]"/s/_ECL_ASM_SLOTS("cmp")//'
mutate "A write does not look at the slots after its store" switch-lands-anywhere-in-a-hit \
  $h '/mov {%\[value\]/s/_ECL_ASM_SLOTS("cmp")//'
mutate "A hit in C does not look at the slots again" switch-lands-anywhere-in-a-hit \
  $h 's/ || ecl_unlikely(x->instance.slots != \*slots)//'
mutate "A write in C does not look at the slots after its store" switch-lands-anywhere-in-a-hit \
  $h 's/if (ecl_likely(x->instance.slots == slots))/if (1)/'
mutate "A hit believes that a retired slot is unbound" slots-are-retired-anywhere-in-a-read \
  $h 's/if (ecl_likely(x->instance.slots == slots))/if (1)/'
mutate "A call on pairs passes over a discriminating function" discriminator-calls-the-standard-one \
  $p/clos/site/pairs.c 's/ || !Null(LOAD(GF_STATE(gf)->function))//'
mutate "A call on pairs gives a tag to any unboxed entry point" method-keeps-its-argument \
  $p/clos/site/pairs.c 's/if (function->d.padding2 & 1 << i)/if (true)/'
h=ecl-patch/include/gfcache-floats.h
mutate "A site gives a tag to any unboxed entry point" method-keeps-its-argument \
  $h 's/ && ((unsigned char)function->d.padding2 & pairs) == pairs//'
mutate "A boxed result leaves the count of values" every-caller-gets-one-box \
  $h '/env->nvalues = 1/d'
mutate "An unboxed key has no value" eql-methods-see-unboxed-keys \
  $h 's/DFVAL = carried/DFVAL = 0/'
mutate "Portable arithmetic keeps the order of two NaNs" same-nan-wins \
  $h 's/(own) != (widened)/0/'
mutate "Any vector of floats passes for a simple one" array-is-checked \
  $p/include/gfcache-words.h 's/!(a)->array.flags && //'
mutate "A profile leaves sites attached" every-kind-of-site-is-counted-and-then-attaches-again \
  $p/clos/dispatch/observer.c 's/gfc_site_detach(state->holder.cache);/;/'
mutate "A profile leaves warm constructors" each-construction-is-counted-once \
  $p/clos/dispatch/observer.c '/gfcache_forget_protocol/d'
mutate "A profile's end brings back the old discriminating function" definitions-inside-a-profile-take-effect-and-last \
  $p/clos/dispatch/observer.c 's/->function, wrapper->function);/->function, ECL_NIL);/'
mutate "A profile passes over cold functions" cold-new-and-anonymous-functions-are-counted \
  $p/clos/dispatch/miss.c 's/if (ecl_unlikely(LOAD(gfcache_observer) != NULL) /if (false /'
k=ecl-patch/compiler
mutate "A collection takes back the free blocks that have no pointers" free-blocks-without-pointers-outlast-a-collection \
  $p/runtime/heap/blocks.c 's/count < LONGEST_LIST/granules != 27/'
mutate "A heap that is full early grows" unused-parts-of-pages-do-not-grow-the-heap \
  $p/runtime/heap/spacing.c 's|larger(bytes / 2, LEAST)|bytes - bytes / 8|'
mutate "The collector's bounds cover libecl" collector-looks-up-no-symbol-of-libecl \
  $p/runtime/heap/bounds.c '/GC_greatest_plausible_heap_addr = /d'
mutate "A site keeps a plan that has been dropped" plan-at-a-site-follows-its-class \
  $p/clos/construct/make.c 's/ != ECL_T || !gfcache_is_current(&plan->plan)))/ != ECL_T))/'
mutate "A site keeps the plan of another class" plan-at-a-site-follows-its-class \
  $p/clos/construct/make.c 's/ || plan->plan.stamp != LOAD(class->instance.class_stamp)//'
mutate "ECL's condition holds an object of the stack" systems-condition-has-a-copy \
  $p/runtime/library/lasting.c 's/home == cl_core.lisp_package || //'
mutate "A copy has the parts of its original" systems-condition-has-a-copy \
  $p/runtime/library/lasting.c '/ECL_RPLACD(twin/d'
mutate "The user's condition holds a copy" users-condition-has-the-object-itself \
  $p/runtime/library/lasting.c 's/RETURN_TRUTH(home == /RETURN_TRUTH(!Null(home) || home == /'
mutate "A restart holds a closure of the stack" restart-outlives-its-extent \
  $p/runtime/library/lasting.c 's/CONS(moved(env, ECL_CONS_CAR(tail)), arguments)/CONS(ECL_CONS_CAR(tail), arguments)/'
mutate "A restart copies the user's closure" restart-outlives-its-extent \
  $p/runtime/library/lasting.c 's/ || !x->cclosure.padding//'
mutate "The debugger hands out an object of the stack" debugger-has-a-copy \
  $p/runtime/library/lasting.c 's/RETURN_ONE(THIS_ENV, gfcache_lasting(x))/RETURN_ONE(THIS_ENV, x)/'
mutate "The last of two equal keywords wins" callee-parses-as-the-standard-says \
  $p/runtime/library/keywords.c 's/ || !Null(place.count.)//'
mutate "A list that APPLY does not spread lies on the stack" rest-list-that-may-escape-outlives-its-function \
  $k/uses.lsp 's/((read &rest kept &last read) apply)/((\&rest read) apply)/'
mutate "A tail of a list is not that list" tail-of-a-rest-list-is-the-list \
  $k/uses.lsp 's/((shared) cdr/((read) cdr/'
mutate "Any keyword's value is only read" tail-of-a-rest-list-is-the-list \
  $k/uses.lsp "s/'(:key :test :test-not)/'(:key :initial-value)/"
mutate "A call by name goes to ECL's own function" later-definition-may-keep-the-closure \
  $k/uses.lsp 's/ (not (called-by-name-p name node))//'
mutate "A call by name goes to the function of its file" later-definition-may-keep-the-closure \
  $k/passes/escapes.lsp 's/(and direct-p (first/(and (first/'
mutate "A parameter keeps nothing" closure-that-may-escape-is-in-the-heap \
  $k/passes/escapes.lsp '/(tie argument (holder-of var))/d'
mutate "A cell in the heap holds an object of the stack" closure-that-may-escape-is-in-the-heap \
  $k/passes/escapes.lsp '/(tie (holder-of var) cell)/d'
mutate "A closure in the heap has cells on the stack" closure-that-may-escape-is-in-the-heap \
  $k/passes/escapes.lsp '/(tie \*cell\* object)/d'
mutate "A cell in the heap leads to one on the stack" closure-that-may-escape-is-in-the-heap \
  $k/passes/escapes.lsp 's/(tie (shiftf \*cell\* cell) cell)/(setf *cell* cell)/'
mutate "An outer variable may hold an inner closure" closure-outlives-its-turn-of-a-loop \
  $k/lifetimes.lsp 's/(holder (holder-reach destination))/(holder (if (minusp (holder-reach destination)) +escaped+ +innermost+))/'
mutate "A declaration covers what another variable has" declaration-covers-only-what-nothing-else-has \
  $k/passes/escapes.lsp 's/(:declared +escaped+) //'
mutate "Safe code believes DYNAMIC-EXTENT" declaration-covers-only-what-nothing-else-has \
  $k/lifetimes.lsp "s/'safety env) 3/'safety env) 4/"
mutate "A loop of tail calls has places" loop-of-tail-calls-stays-flat \
  $k/lifetimes.lsp 's/(and places (leads-to-p callee fun))/(and places callee nil)/'
mutate "A function has any number of places" stack-frame-of-a-long-function-is-bounded \
  $k/lifetimes.lsp 's/bytes+ 8192/bytes+ 8192000/'
mutate "A restart's closure has variables of its own" restart-outlives-its-extent \
  $k/passes/escapes.lsp 's/(extend (uses-of fun) +kept+)/nil/'
mutate "A parsed call takes any keyword" other-calls-of-a-local-function-stay \
  $k/passes/keywords.lsp 's/(and (keywordp key) (member key keys))/(or (keywordp key) (member key keys))/'
mutate "A parsed constructor goes by no name" parsed-constructor-follows-its-name \
  $k/passes/keywords.lsp 's/(eq (function-cell ,name) (si:cons-car ,known))/(si:cons-car ,known)/'
mutate "A parsed constructor checks no type" constructor-is-parsed-at-its-calls \
  $k/passes/keywords.lsp 's/unless (eq type t)$/unless type/'
mutate "A function has no budget" long-function-of-calls-grows-as-on-stock \
  $k/budget.lsp 's/(<= (+ (spend 0) cost) (budget))/t/'
mutate "Calls on pairs have no end" long-function-of-floats-grows-as-on-stock \
  $k/budget.lsp 's/calls\* 225/calls* 22500/'
mutate "A variable is a pair however often it is used" long-function-of-floats-grows-as-on-stock \
  $k/passes/unbox.lsp 's/pairs+ 300/pairs+ 30000/'
mutate "Long code has the whole budget" very-long-code-has-fewer-sites \
  $k/budget.lsp 's/code+ 400/code+ 40000/'
mutate "Top-level code has a budget" code-that-runs-once-has-no-sites \
  $k/budget.lsp 's/(or (null \*function\*) (note/(or (note/'
mutate "Loops have no account of their own" loop-keeps-its-budget-after-long-code \
  $k/passes/survey.lsp 's/(note (tag-var (first args)) :loop) t/(note (tag-var (first args)) :loop) nil/'
mutate "A function with a loop is cold" only-what-defines-is-left-unoptimized \
  $k/passes/survey.lsp 's/(not (note \*function\* :loops))/t/'
mutate "A join is sure of its last float" join-may-give-any-of-its-values \
  $k/passes/unbox.lsp 's/(member (sink-sure sink) (list :unwritten kind))/t/'
mutate "An assigned pair is not copied when it is read" pair-variable-behaves-as-any-other \
  $k/emit/values.lsp 's/(if assigned-p$/(if nil/'
mutate "A check of a float ignores its range" declarations-are-checked \
  $k/emit/values.lsp "s/unless (eq bound '\*)/when nil/"
mutate "A negative number has a real root" root-of-a-negative-float-is-complex \
  $k/emit/operations.lsp 's/(c "__builtin_isgreaterequal(~A,0.0)" a)/"1"/'
mutate "The first of two NaNs always wins" same-nan-wins \
  $k/emit/operations.lsp "s/(and (member name '(+ \*))/(and nil/"
mutate "An inlined method has no guard" inlined-method-is-called-only-where-it-applies \
  $k/emit/entry-points.lsp 's/if (_ECL_IS_METHOD(~A,~A))/if (~A \&\& ~A)/'
mutate "A site stands for a call by name without saying so" question-that-stock-asks-by-name-goes-by-the-name \
  $k/passes/sites.lsp 's/:by-name by-name//'
mutate "A method's boxes are not noted" each-box-is-explained \
  $k/passes/boxes.lsp 's/(note-cause :argument)/nil/'
mutate "An assignment leaves a variable's fact" assignment-forgets-a-range \
  $k/passes/infer.lsp '/^             (forget var)$/d'
mutate "A variable that a closure assigns is followed" closure-forgets-a-range \
  $k/passes/infer.lsp "s/(not (member (var-kind var) '(c::lexical c::closure)))/t/"
mutate "Safe code believes a declaration" unchecked-declaration-is-only-a-guess \
  $k/passes/infer.lsp 's/(declared-fact node) (trusting-p node))/(declared-fact node))/'
mutate "An adjustable array keeps its dimensions" dimensions-last-only-in-a-simple-array \
  $k/formulas.lsp 's/(and (shape-p a) (shape-simple a) (rank-of a)/(and (shape-p a) (rank-of a)/; s/^(defun access-shape/(defun narrowed (a b) (meet a b))\n&/'
mutate "A right shift takes only low bits" masked-product-wraps \
  $k/terms.lsp 's/(and low-p (range-p counts) (natural-p counts))/low-p/'
mutate "A call joins an expression though an effect follows" calls-share-one-fallback \
  $k/expressions.lsp 's/(quiet-p (leaf-node leaf))/leaf/'
mutate "A closure's CALL-NEXT-METHOD reads a frame that has ended" state-used-only-by-a-closure-stays \
  $p/clos/invoke/dead-state.lsp 's/(note :same :same-later) (note :same)/(note :same) (note :same)/'
mutate "A class keeps its old accessors" accessor-moves-to-another-slot \
  $p/clos/dispatch/accessors.lsp 's/(when old (remove-accessor-methods (cdr old)))/old/'
mutate "An accessor is renewed behind the program's back" dependent-of-a-reader-is-told-of-its-new-method \
  $p/clos/dispatch/accessors.lsp 's/(and gf (unobserved-p gf))/gf/'
l=$p/runtime/library
mutate "An answer about types outlives a DEFTYPE" a-later-deftype-is-seen \
  $l/memo.c '/__atomic_fetch_add(&types_defined/d'
mutate "An answer about types outlives a class's name" a-later-class-or-structure-is-seen \
  $l/memo.c 's/{gfcache_visible_epoch(), LOAD/{ECL_T, LOAD/'
mutate "An answer shares conses with its type" a-type-may-change-in-place \
  $l/memo.c 's/i < 2 && may_share/i < 0 \&\& may_share/'
mutate "An object in a type is copied" objects-in-a-type-are-compared-by-eql \
  $l/memo.c 's/ && head != SYM(member)//'
mutate "An answer outlives the class of an object in its type" what-depends-on-an-object-is-not-remembered \
  $l/memo.c 's/spoiled == LOAD(spoilers)/spoiled + 1/'
mutate "An answer keeps an instance alive" no-answer-keeps-a-class-or-an-object-alive \
  $l/memo.c 's/ECL_INSTANCEP(x) ? hidden(x) : x/x/'
mutate "A walk meets the keys that it adds" a-walk-meets-each-entry-once-whatever-is-added-or-removed \
  $l/table-walks.c 's/walk = {table, 0, LAST(table)}/walk = {table, 0, LAST(table) + 1}/'
mutate "A weak table grows for its dead" a-weak-table-makes-room-by-dropping-its-dead \
  $l/tables.c 's/table->hash.entries < size \/ 2/false/'
mutate "A float hashes apart from its integer" keys-that-are-the-same-by-the-test-hash-alike \
  $l/hashing.c 's/value == (cl_fixnum)value/false/'
mutate "A stream of FORMAT's stays open on the thread's buffer" a-method-that-keeps-formats-stream-cannot-spoil-later-text \
  $l/string-streams.c '/ops->close(stream);/d; s/STRING_OUTPUT_STRING(stream) = (cl_object)&nothing/(void)nothing/'
((survivors == 0)) || die "$survivors mutants were not caught by their cases"

# gfcache's front door. `make help` lists the targets. Each does its own set-up.
# ECL=294da20 or ECL_SRC=dir chooses another ECL for any of them.

PREFIX ?= /usr/local

# Other tools read the path of a program from ECL in the environment. That is not a version.
ifeq ($(origin ECL)$(filter 0% 1% 2% 3% 4% 5% 6% 7% 8% 9%,$(value ECL)),environment)
ECL :=
endif

# Users' values reach the scripts unexpanded and through the environment, so they stay text.
SETTINGS := PREFIX DESTDIR LIBDIR ECL ECL_SRC ECL_URL SUITE TREE ROWS FILE CASE RUNS SBCL STOCK PATCHED JSON CHART SVG ON KEEP MINUTES
$(foreach name,$(SETTINGS),$(eval override export $(name) := $$(value $(name))))

.PHONY: $(shell sed -n 's/^\([a-z0-9-]*\):.*/\1/p' Makefile)

help: ## Lists the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile | expand -t 16

ecl: ## Builds the patched ECL as build/ecl/bin/ecl
	@ecl-patch/scripts/build.sh ecl
stock: ## Builds stock ECL as build/stock/bin/ecl
	@ecl-patch/scripts/build.sh stock
install-ecl: ## Installs the patched ECL into PREFIX
	@ecl-patch/scripts/build.sh install "$$PREFIX"
uninstall-ecl: ## Removes it, and puts back what it replaced
	@ecl-patch/scripts/build.sh uninstall "$$PREFIX"
apply: ## Puts the patch into your own ECL source, in TREE
	@ecl-patch/scripts/apply.sh "$${TREE:?name your ECL source: make apply TREE=dir}"
unapply: ## Takes it out again
	@ecl-patch/scripts/apply.sh --undo "$${TREE:?name your ECL source: make unapply TREE=dir}"
patch: ## Writes the series as one plain patch, for an installed library, into build/
	@ecl-patch/scripts/patch.sh
package: ## Makes a tarball and Debian packages in build/packages/
	@packaging/package.sh

install: ## Installs the library alone into PREFIX, under DESTDIR
	@scripts/library.sh install
uninstall: ## Removes it
	@scripts/library.sh uninstall
dist: ## Packs the committed source into build/
	@scripts/library.sh dist
header: ## Regenerates include/gfcache.h
	@GFC_WRITE_HEADER=1 cargo test --locked --quiet --test header matches_the_source

bench: ## Compares the two ECLs on whole programs, on ROWS, on ROWS=all, or on your program in FILE
	@bench/run.sh compare
bench-docs: ## Measures all rows beside SBCL, and writes the manual's tables and its chart from them
	@bench/run.sh docs
bench-arms: ## Shows what each step of the design is worth
	@bench/run.sh arms
bench-embedding: ## Times the C example beside C++'s own dispatch
	@bench/run.sh embedding
bench-package: ## Times the tarball's first use, and its programs beside the ECL built in place
	@bench/package.sh
bench-profile: ## Measures the profiler: its cost, its sum, and whether it agrees with perf
	@bench/profiler.sh
profile: ## Profiles one of the ROWS or your FILE, and draws a flame graph
	@bench/run.sh profile
codegen: ## Shows the C and the assembly that each ECL makes of FILE
	@bench/run.sh codegen

test: ## Runs the next four
	@scripts/test.sh lint library lisp tools
lint: ## Checks formats, warnings, scripts and the order of the layers
	@scripts/test.sh lint
test-library: ## Tests the library, from Rust and C, and its installation
	@scripts/test.sh library
test-lisp: ## Tests the patched ECL
	@scripts/test.sh lisp
test-tools: ## Tests the runner, the patch script and the docs' examples
	@scripts/test.sh tools
case: ## Runs one FILE of cases, or one CASE. After an edit of a pass it rebuilds only the compiler
	@ecl-patch/tests/case.sh
test-suites: ## Runs others' suites on both ECLs, and compares them test by test
	@ecl-patch/tests/suites.sh
test-compiled: ## Runs the ANSI suite compiled natively, and compares that with bytecodes
	@ecl-patch/tests/compiled.sh
test-random: ## Runs the ANSI suite's random programs through the native compiler
	@ecl-patch/tests/random.sh
test-maxima: ## Builds Maxima from Debian's source, and runs its tests
	@ecl-patch/tests/maxima.sh
test-builds: ## Tests an installed ECL, and those built without threads, static, by Clang, as C++ and without IEEE floats
	@ecl-patch/tests/builds.sh
test-packages: ## Tests each package in a clean Debian root, of this machine's release or of SUITE
	@packaging/tests/run.sh
test-versions: ## Builds snapshot 294da20, and runs the Lisp tests, the patch script's and others' suites on it
	@$(MAKE) --no-print-directory test-lisp test-suites ECL=294da20 ECL_SRC=
	@ECL=294da20 scripts/tests/series.sh
	@ecl-patch/tests/versions.sh
test-aarch64: ## Cross-builds for aarch64, and runs the C drivers and the cases under qemu
	@ecl-patch/tests/aarch64.sh
test-sanitizers: ## Runs the cases with the glue under ASan and UBSan
	@ecl-patch/tests/sanitizers.sh
test-release: ## Builds each release, and runs the files that it compiles on today's build
	@ecl-patch/tests/release.sh
test-mutations: ## Takes out each invalidation in turn, and expects a named case to fail
	@ecl-patch/tests/mutations.sh
stress: ## Runs the stress test for 10 MINUTES
	@ecl-patch/tests/stress.sh

clean: ## Removes all that was downloaded or built
	rm -rf build target

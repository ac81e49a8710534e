#!/usr/bin/env bash
# The profiler's figures beside its targets, on the programs that ROWS names, or on all of them and Maxima.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"
cd "$ROOT"

read -ra names <<<"${ROWS:-$(basename -a -s .lisp bench/programs/*.lisp | grep -vx loader | xargs) maxima}"
for name in "${names[@]}"; do
  [[ $name == maxima || ($name != loader && -f bench/programs/$name.lisp) ]] || die "there is no program $name"
done
build_ecls ecl
# shellcheck disable=SC2046 # package names
need_packages linux-perf $(sed -n 's/^;;;; Debian packages://p' bench/programs/*.lisp)
here=$BUILD/bench-profile
[[ $here/built -nt $BUILD/ecl/lib/libecl.so ]] || { rm -rf "$here" && mkdir "$here" && touch "$here/built"; }
export XDG_CACHE_HOME=$here PERF_DATA=$here/perf.data

# shellcheck disable=SC2016 # Maxima's names
maxima() {
  sh "$BUILD/maxima/maxima-local" --lisp=ecl --userdir="$here" --very-quiet --batch-string=':lisp (progn (load "bench/profiler.lisp") (funcall (quote cl-user::judge-profiler) (lambda () (meval #$run_testsuite(tests=["rtest15","rtest_taylor","rtest_limit"])$) 0)))'
}

echo "| Program | Time while it samples, at most 1.05 | Its sum over the CPU time, within 10% | The top three, beside perf's | Their shares in percent, ours and perf's |"
echo "| --- | ---: | ---: | --- | --- |"
for NAME in "${names[@]}"; do
  export NAME
  if [[ $NAME == maxima ]]; then
    ecl-patch/tests/maxima.sh --build >&2
    maxima
  else
    "$BUILD/ecl/bin/ecl" --norc --nodebug --load bench/profiler.lisp --load "bench/programs/$NAME.lisp"
  fi >"$here/$NAME.log" 2>&1 </dev/null || true
  grep "^| $NAME |" "$here/$NAME.log" || die "$NAME was not measured: $(tail -n 15 "$here/$NAME.log")"
done
rm -f "$PERF_DATA"{,.old}

#!/usr/bin/env bash
# The tarball's figures beside their targets: its size, the time to its first compiled method, and its speed.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

need_packages jq
"$ROOT/packaging/package.sh" >&2
tarball=$(echo "$ROOT"/build/packages/*-"$(uname -m)".tar.gz)
here=$BUILD/bench-package
rm -rf "$here" && mkdir "$here" && cd "$here"
echo '(defmethod twice ((x number)) (* 2 x))' >twice.lisp

slowest=0
for _ in 1 2 3 4 5; do
  rm -rf ecl twice.fas && mkdir ecl
  start=${EPOCHREALTIME/[.,]/}
  tar -xf "$tarball" -C ecl --strip-components=1
  answer=$(ecl/bin/ecl --norc --eval '(progn (load (compile-file "twice.lisp")) (print (twice 21)) (ext:quit))' </dev/null)
  taken=$((${EPOCHREALTIME/[.,]/} - start))
  [[ $answer == *$'\n42 ' ]] || die "the tarball's ECL printed: $answer"
  ((taken < slowest)) || slowest=$taken
done

# The ECL that is built in place stands where stock does. The runner's own targets are not for that.
build_ecls ecl
ROWS=${ROWS:-programs core} RUNS=${RUNS:-9} STOCK=$BUILD/ecl/bin/ecl PATCHED=$here/ecl/bin/ecl JSON=$here/results.json \
  SBCL=no FILE='' CHART='' "$ROOT/bench/run.sh" compare >table.md

# Noise only adds time, so each build's best process counts.
jq -r --argjson slowest "$slowest" --argjson bytes "$(stat -c %s "$tarball")" '
  def places(n): . * pow(10; n) | round / pow(10; n);
  def verdict(met): if met then "" else ", **missed**" end;
  [.rows[] | select(.name | endswith("-floor") | not) | {name, ratio: ((.figures[1].runs | min) / (.figures[0].runs | min))}]
  | sort_by(.ratio) | (map(.ratio | log) | add / length | exp) as $mean
  | "| What | Measured | Target |", "| --- | ---: | --- |",
    "| Size of the tarball | \($bytes / 1e6 | places(1)) MB | |",
    "| From the tarball to a compiled method, the slowest of 5 | \($slowest / 1e6 | places(2)) s | Under 10 s\(verdict($slowest < 1e7)) |",
    "| Its time over that of the ECL built in place, the geometric mean of \(length) rows | \($mean | places(3)) | 1.03\(verdict($mean <= 1.03)) |",
    "| The best row, `\(first.name)` | \(first.ratio | places(2)) | |",
    "| The worst row, `\(last.name)` | \(last.ratio | places(2)) | |"' results.json

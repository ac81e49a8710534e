# Checks the order of the layers. It prints each fault to standard error, and to standard output each use within
# a folder, for tsort. LAYERS has the folders in their order. It reads these facts:
#
#   defines FILE NAME    uses FILE NAME    includes FILE HEADER
#   means NAME OTHER     a C function's name in Lisp, or a Lisp symbol's in C
#   shown NAME           include/ has it, so the compiler may use it
#   replaces NAME        it is ECL's own, which any layer may call
#   cycle USER USED      a use that cycles.txt allows

function folder(file) { sub(/\/[^\/]*$/, "", file); return file }
# A C file and a Lisp file of one name are one unit.
function unit(file) { sub(/\.[a-z]*$/, "", file); return file }
function fault(text) { if (!said[text]++) print text >"/dev/stderr"; faults++ }

function check(user, used, what,    from, to) {
  from = folder(user); to = folder(used)
  if (from ~ /^compiler/ && to ~ /^(compiler|compat)/ || from == to) {
    if (unit(user) == unit(used) || used ~ /\.h$/) return
    if ((unit(user), unit(used)) in cycle) needed[unit(user), unit(used)] = 1
    else print unit(user), unit(used), what
  } else if (from ~ /^compiler/ || user == "compat/compiler.lsp") {
    if (!(what in shown)) fault(user " uses " what ", of " used ", which include/ does not name")
  } else if (rank(to) > rank(from)) {
    fault(user " uses " what ", of " used)
  }
}

function rank(name) {
  sub(/^compiler\/.*/, "compiler", name)
  if (!index(" " LAYERS " ", " " name " ")) fault(name " is no layer")
  return index(" " LAYERS " ", " " name " ")
}

$1 == "defines" { home[$3] = $2; rank(folder($2)) }
$1 == "uses" { uses[$2, $3] = 1 }
$1 == "includes" { check($2, $3, "a header") }
$1 == "means" { means[$2] = $3 }
$1 == "shown" { shown[$2] = 1 }
$1 == "replaces" { replaced[$2] = 1 }
$1 == "cycle" { cycle[$2, $3] = 1 }

END {
  for (key in uses) {
    split(key, use, SUBSEP)
    name = use[2]
    # The collector's header renames the threads' functions.
    if (name ~ /^GC_/ && name !~ /^GC_pthread_/ && folder(use[1]) != "runtime/heap") fault(use[1] " calls the collector's " name)
    while (name in means && !(name in replaced)) name = means[name]
    if (name in home && !(name in replaced)) check(use[1], home[name], use[2])
  }
  for (key in cycle) if (!(key in needed)) { sub(SUBSEP, " ", key); fault("cycles.txt lists " key ", which is no use") }
  exit faults > 0
}

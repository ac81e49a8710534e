# Cuts a diff of one whole file into hunks, each with the least context that leaves it one place to go.
#
#   diff -U999999 OLD NEW | awk -v other=FILE -f hunks.awk
#
# OTHER is OLD in Debian's other ECL. If it can, a hunk gets one place there too. `patch` takes a
# hunk with less context after than before for the end of the file, so none has.

function lines(from, to, skipped,    i, all) {
  all = "\n"
  for (i = from; i <= to; i++) if (mark[i] != skipped) all = all text[i] "\n"
  return all
}

function places(part, whole,    at) {
  at = index(whole, part)
  return !at ? 0 : index(substr(whole, at + 1), part) ? 2 : 1
}

function fits(from, to, in_other,    part) {
  part = lines(from, to, "+")
  return part ~ /[a-zA-Z][a-zA-Z][a-zA-Z].*[a-zA-Z][a-zA-Z][a-zA-Z]/ && places(part, old) == 1 &&
    places(lines(from, to, "-"), new) == 1 && places(part, elsewhere) == in_other
}

function count(from, to, skipped,    i, n) {
  for (i = from; i <= to; i++) n += mark[i] != skipped
  return n + 0
}

# Prints the changes FIRST to LAST, with context from FLOOR to CEILING. Returns its last line, or 0.
function hunk(first, last, floor, ceiling,    in_other, size, before, from, to, i) {
  for (in_other = 1; in_other >= 0; in_other--)
    for (size = 1; size <= 10; size++)
      for (before = 0; before <= size / 2; before++) {
        from = first - before
        to = last + size - before
        if (last == total) to = last
        if (from < floor || to > ceiling || !fits(from, to, in_other)) continue
        printf "@@ -%d,%d +%d,%d @@\n", count(1, from - 1, "+") + 1, count(from, to, "+"),
          count(1, from - 1, "-") + 1, count(from, to, "-")
        for (i = from; i <= to; i++) print mark[i] text[i]
        return to
      }
  return 0
}

NR > 3 { mark[++total] = substr($0, 1, 1); text[total] = substr($0, 2) }

END {
  old = lines(1, total, "+")
  new = lines(1, total, "-")
  elsewhere = "\n"
  while ((getline line <other) > 0) elsewhere = elsewhere line "\n"
  for (last = 1; last <= total; last++) {
    if (mark[last] == " ") continue
    if (!first) first = last
    if (mark[last + 1] ~ /[-+]/) continue
    for (ceiling = last; mark[ceiling + 1] == " "; ceiling++) continue
    # Without room for its context, a change joins the next one.
    if (end = hunk(first, last, done + 1, ceiling)) { done = end; first = 0 }
  }
  if (first) { print "no context gives this change one place: " text[first] >"/dev/stderr"; exit 1 }
}

;;;; All the ANSI tests, from a copy of them in the current directory.

(load "gclload1.lsp")
(load "gclload2.lsp")

(let ((*package* (find-package "CL-TEST")))
  (rt:do-tests))

(report-suite rt::*passed-tests* rt::*failed-tests*)

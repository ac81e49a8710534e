;;;; The ANSI tests for objects and conditions, from a copy of them in the current directory.

(load "gclload1.lsp")
(load "load-objects.lsp")
(load "load-conditions.lsp")

(let ((*package* (find-package "CL-TEST")))
  (rt:do-tests))

(report-suite rt::*passed-tests* rt::*failed-tests*)

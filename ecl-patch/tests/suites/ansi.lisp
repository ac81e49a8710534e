;;;; All the ANSI tests, from a copy of them in the current directory.

(load "gclload1.lsp")
(load "gclload2.lsp")

;;; No LOOP: as bytecodes it keeps a frame across the tests, and the snapshot's stock ECL loses that in one of them.
(let ((*package* (find-package "CL-TEST"))
      (passed '())
      (failed '()))
  (mapc (lambda (entry)
          (seed-next-test)
          (if (rt::do-entry entry)
              (push (rt::name entry) passed)
              (push (rt::name entry) failed)))
        (remove-if #'rt::has-disabled-note (rest rt::*entries*)))
  (report-suite passed failed))

;;;; All the ANSI tests, from a copy of them in the current directory.

(load "gclload1.lsp")
(load "gclload2.lsp")

(loop with *package* = (find-package "CL-TEST")
      for entry in (remove-if #'rt::has-disabled-note (rest rt::*entries*))
      for index from 1
      do (seed-test index)
      if (rt::do-entry entry) collect (rt::name entry) into passed
      else collect (rt::name entry) into failed
      finally (report-suite passed failed))

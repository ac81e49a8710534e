;;;; classes.lsp - what ECL's versions do differently with classes
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun environments-have-classes-p ()
  "Whether the environment of a compiler keeps classes of its own."
  (fboundp (find-symbol "PROCLAIM-CLASS" "SI")))

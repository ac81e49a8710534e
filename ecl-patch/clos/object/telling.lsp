;;;; telling.lsp - telling the MOP's dependents of a change
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun update-dependents (object initargs)
  "Tells them after the commit, since one that blocked would hold the definition open."
  (when *clos-booted*
    (map-dependents object #'(lambda (dependent)
                               (after-commit #'(lambda () (apply #'update-dependent object dependent initargs)))))))

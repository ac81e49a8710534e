;;;; constant-functions.lsp - making a function only once, if it closes over nothing
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (lambda (l) (remove-if (lambda (x) (eq x 0)) l))   =>   the same, and the inner function is noted to be constant
;;;;
;;;; ECL makes a new one at each evaluation. A method's function stays its own, since caches go by its identity.

(in-package "GFCACHE-COMPILER")

(defun constant-functions (node)
  (when (and (eq (c1form-name node) 'locals) (not (once-p)))
    (dolist (fun (first (c1form-args node)))
      (setf (note fun :constant) (not (or (fun-closure fun) (note fun :method) (note fun :cold))))))
  (map-children #'constant-functions node))

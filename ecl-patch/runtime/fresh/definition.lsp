;;;; definition.lsp - marking a change, so that no cache outlives it
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(eval-when (:compile-toplevel :execute)
  (defmacro with-definition ((&optional object &key (if t)) &body body)
    "Runs BODY, which changes OBJECT: a generic function, or a class with its subclasses.
Calls in other threads see all of the outermost such change or none of it. Unless IF is true,
it only runs BODY."
    `(let ((body #'(lambda () ,@body)))
       (if ,if (gfcache-call-with-definition ,object body) (funcall body)))))

(defun update-dependents (object initargs)
  "Tells them after the commit, since one that blocked would hold the definition open."
  (when *clos-booted*
    (map-dependents object #'(lambda (dependent)
                               (after-commit #'(lambda () (apply #'update-dependent object dependent initargs)))))))

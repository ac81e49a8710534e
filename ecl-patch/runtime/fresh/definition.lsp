;;;; definition.lsp - marking a change, so that no cache outlives it
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(eval-when (:compile-toplevel :execute)
  (defmacro with-definition ((&optional marking &key (if t)) &body body)
    "Runs the form MARKING, which marks what will change, and then BODY. Calls in other threads see all of the
outermost such change or none of it. Unless IF is true, it only runs BODY."
    (if (eq if t)
        `(gfcache-call-with-definition nil #'(lambda () ,marking ,@body))
        `(flet ((body () ,@body))
           (if ,if (with-definition (,marking) (body)) (body))))))

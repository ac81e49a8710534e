;;;; definition.lsp - marking a change, so that no cache outlives it
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(eval-when (:compile-toplevel :execute)
  (defmacro with-definition ((&optional object) &body body)
    "Runs BODY, which changes OBJECT: a generic function, or a class with its subclasses.
Calls in other threads see all of the outermost such change or none of it."
    `(gfcache-call-with-definition ,object #'(lambda () ,@body))))

;;; The kinds of method function, as c/gfcache/method.c describes them.
(eval-when (:compile-toplevel :load-toplevel :execute)
  (defconstant +plain-method+ 0)
  (defconstant +linked-method+ 1)
  (defconstant +framed-method+ 2)
  (defconstant +special-method+ 3)
  (defconstant +two-argument-method+ 4)
  (defconstant +checked-method+ 5))

(defun plain-method-function (direct-function)
  (gfcache-method-function +plain-method+ direct-function))

;;;; dependents.lsp - the MOP's lists of dependents, which threads may change at once
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

;;; These replace ECL's methods.
(macrolet ((define (name class change)
             `(defmethod ,name ((object ,class) dependent)
                (change-slot object 'dependents #'(lambda (all) (,change dependent all))))))
  (define add-dependent class adjoin)
  (define add-dependent generic-function adjoin)
  (define remove-dependent class remove)
  (define remove-dependent standard-generic-function remove))

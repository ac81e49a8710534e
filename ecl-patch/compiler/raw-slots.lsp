;;;; raw-slots.lsp - guessing from a slot's declared type that a read gives a float
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; Nothing holds a slot to that type, and another class may have the same reader. So it is never more than a guess.

(in-package "COMPILER")

(defvar *raw-specializers* '() "The names of those of the method that is being rewritten.")

(defun raw-kind-among (types node)
  "The compiler has no reason of its own to refuse a slot's type."
  (some #'(lambda (type) (raw-float-p (ignore-errors (raw-type-kind type (gfcache-type-env node))))) types))

(defun raw-reader-types (name)
  (let ((place (si:get-sysprop name 'si::structure-access))
        (function (and (fboundp name) (fdefinition name))))
    (append (gethash name (gfcache-file-table :reader-types))
            (and place (symbolp (car place))
                 (list (third (find name (si:get-sysprop (car place) 'si::structure-slot-descriptions) :key #'sixth))))
            (and (si:instancep function) (typep function 'standard-generic-function)
                 (loop for method in (clos:generic-function-methods function)
                       when (typep method 'clos:standard-reader-method)
                         collect (clos:slot-definition-type (clos:accessor-method-slot-definition method)))))))

(defun raw-slot-types (name)
  (labels ((types (class)
             (and (typep class 'standard-class)
                  (append (loop for slot in (clos:class-direct-slots class)
                                when (eq (clos:slot-definition-name slot) name) collect (clos:slot-definition-type slot))
                          (loop for super in (clos:class-direct-superclasses class) append (types super))))))
    (append (gethash name (gfcache-file-table :slot-types))
            (loop for specializer in *raw-specializers* when (symbolp specializer) append (types (find-class specializer nil))))))

(defun raw-slot-kind (node)
  "If NODE reads a slot that is declared to hold a float, its kind."
  (multiple-value-bind (name args) (gfcache-call-parts node)
    (cond ((not (and name (symbolp name))) nil)
          ((and (eq name 'slot-value) (= (length args) 2))
           (raw-kind-among (raw-slot-types (nth-value 1 (c1form-constant-p (second args)))) node))
          ((= (length args) 1)
           (values (raw-remembering (name :slot) (raw-kind-among (raw-reader-types name) node)))))))

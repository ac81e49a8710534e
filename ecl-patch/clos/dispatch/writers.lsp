;;;; writers.lsp - the writers of metaobjects that CLOS exports, as definitions
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun change-function (gf write &aux (is-part (being-defined-p gf)))
  "A definition of GF sees to its dispatch by itself. One that is still being initialized has none."
  (with-definition ((mark-function gf))
    (prog1 (funcall write)
      (when (and (not is-part) (slot-boundp gf 'methods) (or (generic-function-methods gf) (plain-function-p gf)))
        (compute-g-f-spec-list gf)
        (set-generic-function-dispatch gf)))))

(defun change-method (method write)
  (let ((gf (and (slot-boundp method 'the-generic-function) (method-generic-function method))))
    (if gf (change-function gf write) (funcall write))))

(defun change-specializer (specializer write)
  (with-definition ()
    (prog1 (funcall write)
      (dolist (gf (specializer-direct-generic-functions specializer))
        (change-function gf #'values)))))

(defun change-class-slot (class write)
  (with-definition ((mark-class class))
    (funcall write)))

(defun change-slot-definition (slotd write)
  "It does not know its class."
  (prog1 (funcall write)
    (when (published-slot-p slotd)
      (si:clear-gfun-hash t))))

;;; A method around each would cost the start-up more.
(loop for (change . names)
        in '((change-function generic-function-methods generic-function-lambda-list generic-function-method-combination
              generic-function-argument-precedence-order generic-function-declarations)
             (change-method method-function method-specializers method-lambda-list accessor-method-slot-definition)
             (change-specializer eql-specializer-object)
             (change-class-slot class-slots class-precedence-list class-default-initargs class-finalized-p)
             (change-slot-definition slot-definition-name slot-definition-initargs slot-definition-initfunction
              slot-definition-allocation slot-definition-location))
      do (dolist (name names)
           (let ((gf (fdefinition (list 'setf name))))
             (dolist (method (generic-function-methods gf))
               (let ((change (fdefinition change))
                     (writer (link-method method '())))
                 (setf (slot-value method 'the-function)
                       (plain-method-function
                        #'(lambda (value object)
                            (funcall change object #'(lambda () (funcall writer value object))))))))
             (set-generic-function-dispatch gf))))

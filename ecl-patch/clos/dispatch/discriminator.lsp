;;;; discriminator.lsp - what a generic function runs, and its spec list
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun std-compute-discriminating-function (gf)
  (values (standard-discriminator gf) t))

(defun set-generic-function-dispatch (gf)
  (declare (notinline compute-discriminating-function))
  (set-funcallable-instance-function gf (compute-discriminating-function gf)))

(defun std-compute-applicable-methods (gf args)
  (applicable-methods gf args))

(defun methods-spec-list (methods &aux (spec-list '()) (top (find-class t)))
  "For each required argument: whether a class other than T specializes it, and then its EQL objects."
  (with-early-accessors (+eql-specializer-slots+ +standard-method-slots+)
    (dolist (method methods spec-list)
      (unless spec-list
        (setq spec-list (loop for nil in (method-specializers method) collect (list nil))))
      (loop for specializer in (method-specializers method)
            for column in spec-list
            do (cond ((eql-specializer-flag specializer) (push (eql-specializer-object specializer) (cdr column)))
                     ((not (eq specializer top)) (setf (car column) t)))))))

(defun reordering-function (lambda-list order)
  "A function that puts a list of required arguments into ORDER, or NIL if they are in it."
  (when (consp lambda-list)
    (let ((required (rest (si::process-lambda-list lambda-list t))))
      (unless (equal order required)
        (let ((positions (loop for name in order collect (position name required))))
          #'(lambda (arguments) (loop for position in positions collect (nth position arguments))))))))

(defun compute-g-f-spec-list (gf &optional (change #'identity))
  "Gives GF what CHANGE makes of its methods, together with their spec list."
  (with-early-accessors (+standard-generic-function-slots+)
    (loop for old = (generic-function-methods gf)
          for new = (funcall change old)
          until (swap-methods gf old new (methods-spec-list new)))
    (setf (generic-function-a-p-o-function gf)
          (reordering-function (generic-function-lambda-list gf) (generic-function-argument-precedence-order gf))))
  (si:clear-gfun-hash gf))

;;;; checks.lsp - leaving one branch of each check of a type
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (checked-value fixnum VALUE CHECKED)   =>   VALUE if its type is known, or else CHECKED
;;;;
;;;; ECL keeps a checked form twice, and chooses as it writes the C. Chosen now, the other copy spends no budget.
;;;; A check for a float stays, since UNBOX has a node for it. One for a vector of floats gets a quick test before it.

(in-package "GFCACHE-COMPILER")

(defconstant +cost-of-a-vector-check+ 1)

(defun quick-vector-check (assertion)
  (multiple-value-bind (variable type-node) (assertion-parts assertion)
    (let ((type (and type-node (constant-of type-node) (expand-type (constant-of type-node) assertion))))
      (if (and (consp type) (eq (first type) 'simple-array) (member (second type) '(double-float single-float))
               (typep (third type) '(or (eql 1) (cons (or (eql *) fixnum) null)))
               (afford-p +cost-of-a-vector-check+))
          (make-node 'vector-check assertion (if (eq (second type) 'double-float) :double :float)
                     (if (typep (third type) '(cons fixnum)) (first (third type)) -1) variable assertion)
          assertion))))

(defun checks (node &aux (args (c1form-args node)))
  (case (c1form-name node)
    (ext:checked-value
     (let ((assertion (assertion-of node)))
       (when assertion
         (setf (note assertion :assertion) t))
       (cond ((subtype-p (c1form-primary-type (second args)) (first args) node) (checks (second args)))
             ;; ECL may yet put a variable of a known type in place of this one.
             ((or (variable-of (second args)) (float-check node)) (map-children #'checks node))
             (t (let ((checked (checks (third args))))
                  (setf (note checked :checked) t)
                  checked)))))
    (ffi:c-inline
     (map-children #'checks node)
     (if (setf (note node :assertion) (or (note node :assertion) (assertion-of node))) (quick-vector-check node) node))
    (t (map-children #'checks node))))

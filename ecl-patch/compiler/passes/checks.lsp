;;;; checks.lsp - leaving one branch of each check of a type
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (checked-value fixnum VALUE CHECKED)   =>   VALUE if its type is known, or else CHECKED
;;;;
;;;; ECL keeps a checked form twice, and the body of DOTIMES too, and chooses as it writes the C. Chosen now, the other
;;;; copy spends no budget. A check for a float stays, since UNBOX has a node for it.

(in-package "GFCACHE-COMPILER")

(defun choose-clause (node)
  (destructuring-bind (var clauses) (c1form-args node)
    (second (find-if #'(lambda (type) (or (member type '(t otherwise)) (subtype-p (c::var-type var) type node))) clauses :key #'first))))

(defun checks (node &aux (args (c1form-args node)))
  (case (c1form-name node)
    (ext:checked-value
     (cond ((subtype-p (c1form-primary-type (second args)) (first args) node) (checks (second args)))
           ((float-check node) (map-children #'checks node))
           (t (let ((checked (checks (third args))))
                (setf (note checked :checked) t)
                checked))))
    (ext:compiler-typecase (checks (or (choose-clause node) (c::c1nil))))
    (t (map-children #'checks node))))

;;;; construct.lsp - giving the standard methods of the initialization protocol their plans
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(setf (fdefinition 'initarg-keywords) #'cached-initarg-keywords)

(start-plans (constantly nil) (constantly t) (constantly 0))

(flet ((use-plans (name specializers &optional (kind name))
         (let* ((gf (fdefinition name))
                (method (find-method gf '() (mapcar #'find-class specializers))))
           (setf (method-function method)
                 (plain-method-function (construction-function kind (link-method method '()))))
           (si:clear-gfun-hash gf))))
  (use-plans 'make-instance '(symbol) nil)
  (use-plans 'make-instance '(class))
  (use-plans 'allocate-instance '(class))
  (use-plans 'initialize-instance '(t))
  (use-plans 'reinitialize-instance '(t))
  (use-plans 'shared-initialize '(t t))
  (use-plans 'update-instance-for-different-class '(standard-object standard-object)))

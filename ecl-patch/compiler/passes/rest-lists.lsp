;;;; rest-lists.lsp - keeping a &REST list on the C stack, where it is only passed to APPLY
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (lambda (f &rest more) (apply f 0 more))   =>   the same, and MORE has dynamic extent
;;;;
;;;; APPLY spreads the list and keeps none of it, so nothing can hold it after its function has returned.

(in-package "GFCACHE-COMPILER")

(defun spreads-p (call node)
  "Whether CALL is one of ECL's own APPLY, with NODE as the last of its arguments and not the function."
  (multiple-value-bind (name args) (call-parts call)
    (and (eq name 'apply) (inline-possible 'apply (c1form-env call)) (eq node (first (last (rest args)))))))

(defun rest-lists (node)
  (when (eq (c1form-name node) 'lambda)
    (destructuring-bind (required optional var keys-p keywords others-p) (first (c1form-args node))
      (declare (ignore required optional keywords))
      (when (and var
                 ;; It has no keywords, or allows others, as every method does.
                 (or (not keys-p) others-p)
                 (not (c::policy-debug-variable-bindings (c1form-env node)))
                 (eq (var-kind var) :object)
                 (null (var-set-nodes var))
                 (var-read-nodes var)
                 (loop for (use parent) in (var-read-nodes var) always (and parent (spreads-p parent use))))
        (setf (note var :dynamic-extent) t))))
  (map-children #'rest-lists node))

;;;; open-code.lsp - doing the work of ECL's small functions inline
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (+ sum (car tail))   =>   (expression (+ (require FIXNUM _) (require FIXNUM (car (require LIST _)))) (sum tail) FALLBACK)
;;;;
;;;; A guard that fails leads to ECL's own calls, so no guess can change an answer. What needs no branch is cheaper
;;;; for the C compiler than those calls, and so is free. Beyond the budget the rest stays ECL's.

(in-package "GFCACHE-COMPILER")

(defconstant +cost-of-a-fallback+ 1)
(defconstant +cost-of-a-branch+ 1/2)

(defun cost (expression guards branches &aux (term (expression-term expression)))
  (+ (if (plusp guards) +cost-of-a-fallback+ 0)
     (* +cost-of-a-branch+ (+ guards branches (if (and term (word (term-kind term)) (not (eq (term-kind term) 'small))) 1 0)))))

(defun affordable-expression (node)
  "ECL has no code of its own for a primitive or for a word."
  (loop for depth in (if (once-p) '(0) (list +deepest-expression+ 0))
        do (multiple-value-bind (expression guards branches) (expression node depth)
             (cond ((not expression))
                   ((afford-p (cost expression guards branches)) (return (grant-inline expression)))
                   ((or (= 0 guards branches) (and (zerop depth) (eq (c1form-name node) 'primitive))) (return expression))))))

(defun index-expression (node &aux (expression (expression node)))
  "ECL's own check would be inline too, so it costs nothing. No call joins it, since its fallback can only signal."
  (if (once-p) expression (grant-inline expression)))

(defun open-assertion (node &aux (operands (first (c1form-args node))) (variable (assertion-parts node)))
  (multiple-value-bind (wanted exact-p) (type-fact (asserted-type node) (c1form-env node))
    (cond ((and exact-p (fact variable) (within-p (fact variable) wanted)) (c::c1nil))
          ((rest operands) (make-node 'assertion node (open-code (first operands)) (second operands) variable))
          (t node))))

(defun open-within (node &aux (args (c1form-args node)))
  "A special variable that is bound to its own value may have none. Inline C may assign one."
  (flet ((unless-special (child) (if (special-p (variable-of child)) child (open-code child))))
    (case (c1form-name node)
      (let* (loop for var in (first args)
                  for place on (second args)
                  do (setf (first place) (if (special-p var) (unless-special (first place)) (open-code (first place)))))
            (map-nodes #'open-code (cddr args)))
      (lambda (map-nodes #'unless-special (first args))
              (map-nodes #'open-code (rest args)))
      (ffi:c-inline (map-children #'unless-special node))
      (unboxed-variable)
      (t (map-children #'open-code node)))
    node))

(defun open-code (node &aux (var (variable-of node)))
  (let ((expression (cond ((note node :fallback) nil)
                          ((index-p node) (index-expression node))
                          ((or (and var (word (var-kind var))) (formula-maker node)) (affordable-expression node)))))
    (cond (expression (let ((nodes (third (c1form-args expression))))
                        (map-nodes #'(lambda (leaf) (if (c-variable-of leaf) leaf (open-code leaf))) nodes)
                        expression))
          ((assertion-p node) (open-assertion node))
          (t (open-within node)))))

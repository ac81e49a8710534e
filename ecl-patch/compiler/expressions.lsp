;;;; expressions.lsp - making one fast path of a call and the calls within it
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; An EXPRESSION is a node that evaluates its leaves, and then a term of them. If a guard fails, it runs its FALLBACK
;;;; instead: ECL's own calls, all of them, on the same leaves. That is right since only its last operation can have an
;;;; effect, and since no call joins it that a leaf with an effect follows.

(in-package "GFCACHE-COMPILER")

(defconstant +deepest-expression+ 6)

(defvar *leaves* '() "Those of the expression that is being made, from the first.")

(defun bare (node &aux (args (c1form-args node)))
  "ECL leaves a LET whose variables it has replaced."
  (if (and (eq (c1form-name node) 'let*) (null (first args))) (bare (third args)) node))

(defun c-variable-of (node &aux (var (variable-of node)))
  "The variable that NODE reads, if nothing but its own function's code can assign that."
  (and var (not (constant-p node)) (not (member (var-kind var) '(c::special c::global c::lexical c::closure))) var))

(defun quiet-p (node)
  (or (eq (c1form-name node) 'location) (c-variable-of node) (constant-p node)))

(defun last-only-p (node)
  "Whether NODE can be no operand within an expression. After a failed INDEX, the C compiler knows that nothing runs."
  (case (c1form-name node)
    ((setq bad-access) t)
    (primitive (index-p node))
    (t (member (call-parts node) '(si:row-major-aset si:svset si:char-set si:schar-set si:elt-set)))))

(defun make-leaf-for (node &aux (fact (fact node)) (formula (operand-formula node (and (not (eq fact :nothing)) fact))))
  (when (leaf-p formula)
    (setf (leaf-kind formula)
          (or (and (if (variable-of node)
                       (range-p (kind-fact (var-kind (variable-of node))))
                       (or (formula-maker node) (tails node) (member (c1form-name node) '(block setq))))
                   (word-for (leaf-fact formula)))
              :object)
          (leaf-placeholder formula) (make-node 'location node "operand")
          (c1form-type (leaf-placeholder formula)) t)
    (push formula *leaves*))
  formula)

(defun gather (node depth)
  "The formula of NODE and of the calls within it, down to DEPTH, or NIL. Then its fallback."
  (multiple-value-bind (maker operands) (formula-maker node)
    (let ((formulas '()) (parts '()) (before *leaves*))
      (dolist (operand (and maker (reverse operands)))
        (multiple-value-bind (formula part)
            (and (plusp depth) (not (last-only-p (bare operand))) (every #'(lambda (leaf) (quiet-p (leaf-node leaf))) *leaves*)
                 (gather (bare operand) (1- depth)))
          (push (or formula (make-leaf-for (bare operand))) formulas)
          (push (cond (formula part) ((leaf-p (first formulas)) (leaf-placeholder (first formulas))) (t (bare operand))) parts)))
      (let ((formula (and maker (apply maker node formulas)))
            (fact (fact node)))
        (cond (formula (values (if (and fact (not (eq fact :nothing))) (with-fact fact formula) formula) (fallback-with node parts)))
              (t (setf *leaves* before)
                 nil))))))

(defun with-fact (fact formula)
  (if (eq (first formula) 'values) `(values (known ,fact ,(second formula)) ,(third formula)) `(known ,fact ,formula)))

(defun fallback-with (node operands &aux (copy (copy-structure node)) (args (copy-list (c1form-args node))))
  "It has no types, so ECL calls its general functions."
  (when operands
    (setf (second args) (if (eq (c1form-name node) 'setq) (first operands) operands)))
  (when (index-p node)
    (setf (c1form-name copy) 'bad-access))
  (unless (variable-of node)
    (setf (c1form-type copy) t))
  (setf (c1form-args copy) args
        (note copy :fallback) t)
  copy)

(defun expression (node &optional (depth 0))
  "One for NODE, or NIL. Then its count of guards, and that of its other branches."
  (let ((*leaves* '()))
    (multiple-value-bind (formula fallback)
        (if (formula-maker node) (gather node depth) (make-leaf-for node))
      (multiple-value-bind (term guards branches) (and formula (plan-formula formula))
        ;; An index that is sure to be wrong has only its fallback.
        (when (or term (index-p node))
          (values (make-node 'expression node term *leaves* (mapcar #'leaf-node *leaves*)
                             (and (not (eql guards 0)) fallback) nil)
                  (or guards 0) (or branches 0)))))))

(defun expression-term (node)
  (first (c1form-args node)))

(defun grant-inline (expression)
  "Lets it box and test arrays without a call."
  (setf (fifth (c1form-args expression)) t)
  expression)

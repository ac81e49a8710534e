;;;; primitives.lsp - keeping the checks of arrays and types whole, for later passes
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (aref a i)          =>   (row-major-aref a (primitive index :dimensions a i)), with no check of its own
;;;;   (typep x 'octets)   =>   (primitive typep SHAPE x)
;;;;
;;;; ECL's compiler macros would make inline C of the first, and leave the second to run time. A type becomes a
;;;; primitive only if a fact says all of it.

(in-package "GFCACHE-COMPILER")

(define-special-form primitive (name data &rest operands)
  (c::make-c1form* 'primitive :type (if (eq name 'index) 'ext:array-index '(member t nil)) :side-effects (eq name 'index)
                              :args name (mapcar #'c::c1expr operands) data))

;;; Each function, the kind of its check, and the one that is left. That takes a value if this does.
(defparameter *accesses*
  '((aref :dimensions row-major-aref) (si:aset :dimensions si:row-major-aset t) (array-row-major-index :dimensions nil)
    (row-major-aref :array row-major-aref) (si:row-major-aset :array si:row-major-aset t)
    (svref :simple-vector svref) (si:svset :simple-vector si:svset t)
    (char :string char) (si:char-set :string si:char-set t) (schar :string char) (si:schar-set :string si:char-set t)))

(defun with-operands (forms function)
  (let ((vars (loop for nil in forms collect (gensym))))
    `(let* ,(mapcar #'list vars forms)
       (declare (:read-only ,@vars))
       ,(apply function vars))))

(defun checked-access (args kind operator &optional value-p &aux (rank (- (length args) (if value-p 2 1))))
  (when (and (c::policy-array-bounds-check) (if (eq kind :dimensions) (< -1 rank 16) (= rank 1)))
    (with-operands args
      #'(lambda (array &rest more &aux (index `(primitive index ,kind ,array ,@(subseq more 0 rank))))
          (if operator
              `(locally (declare (optimize (safety 1) (ext:array-bounds-check 0)))
                 (,operator ,array ,index ,@(nthcdr rank more)))
              index)))))

(defun lexical-type (form &aux (var (and form (symbolp form) (c::cmp-env-search-var form))))
  "If FORM reads a lexical variable, its declared type."
  (and (var-p var) (not (special-p var)) (not (c::cmp-env-search-symbol-macro form)) (c::var-type var)))

(defun declared-p (form type)
  (and (lexical-type form) (not (eq (lexical-type form) t)) (subtypep (lexical-type form) type (environment-of-types c::*cmp-env*))))

(defun quoted (form)
  (and (consp form) (eq (first form) 'quote) (consp (rest form)) (second form)))

(defun compound-test (object type depth &aux (expanded (ignore-errors (expand-type type c::*cmp-env*))))
  "For two more kinds of type that ECL leaves to run time. One may hold itself, so DEPTH bounds the expansion."
  (flet ((part (form type)
           (cond ((member type '(* t)) t)
                 ((compound-test form type (1- depth)))
                 (t `(locally ,@(and (= depth 1) '((declare (notinline typep)))) (typep ,form ',type))))))
    (typecase (and (plusp depth) expanded)
      ((cons (eql eql) (cons t null)) `(eql ,object ',(second expanded)))
      ((cons (eql cons) (or null (cons t (or null (cons t null)))))
       (destructuring-bind (&optional (car t) (cdr t)) (rest expanded)
         (with-operands (list object)
           #'(lambda (x) `(and (consp ,x) ,(part `(si:cons-car ,x) car) ,(part `(si:cons-cdr ,x) cdr) t))))))))

(defun type-test (object type)
  "ECL drops the branch that a declaration or a constant rules out."
  (multiple-value-bind (fact exact-p) (ignore-errors (type-fact type c::*cmp-env*))
    (let ((form (if exact-p `(primitive typep ,fact ,object) (and (c::policy-inline-type-checks) (compound-test object type 4)))))
      (and form (not (constantp object c::*cmp-env*)) (not (declared-p object type)) form))))

(defun primitive-form (name args &aux (count (length args)))
  (case name
    (typep (and (= count 2) (type-test (first args) (quoted (second args)))))
    ;; ECL's own tests a copy, which teaches nothing about the variable.
    (check-type (and (<= 2 count 3) (lexical-type (first args))
                     (destructuring-bind (var type &optional string) args
                       `(unless (typep ,var ',type)
                          (setq ,var (si::do-check-type ,var ',type ',string ',var))
                          nil))))
    ;; ECL's own has one variable for the list and for the element.
    (pop (and (= count 1) (lexical-type (first args))
              (with-operands `((the list ,(first args))) #'(lambda (list) `(prog1 (car ,list) (setq ,(first args) (cdr ,list)))))))
    ((bit sbit) (and args (with-operands args #'(lambda (array &rest indices) `(aref (the (array bit) ,array) ,@indices)))))
    ;; ECL's inline C would call its library, where a site can do.
    (si:structure-set (and (= count 4) (quoted (second args)) (c::policy-inline-slot-access) (not (policy-assume-no-errors))
                           (not (declared-p (first args) (quoted (second args))))
                           (with-operands (list (first args) (third args) (fourth args))
                             #'(lambda (object index value)
                                 `(locally (declare (optimize (ext:inline-slot-access 0)))
                                    (si:structure-set ,object ,(second args) ,index ,value))))))
    (t (apply #'checked-access args (rest (assoc name *accesses*))))))

(defun primitives (form &aux (name (first form)))
  (or (and (or (member name '(typep check-type pop bit sbit si:structure-set)) (assoc name *accesses*))
           (si:proper-list-p form) (inline-possible name) (not (c::cmp-env-search-function name))
           (primitive-form name (rest form)))
      form))

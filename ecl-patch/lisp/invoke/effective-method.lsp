;;;; effective-method.lsp - effective method forms as direct functions
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun plain-method-function (direct-function)
  (gfcache-method-function +plain-method+ direct-function))

(defun link-call-method (method next-methods)
  (link-method (effective-method-function method)
               (mapcar #'effective-method-function next-methods)))

(defun link-sequence (before main after)
  "A direct function that runs three groups of method functions, and returns MAIN's values."
  (flet ((alone (function) (link-method function '())))
    (make-record 'progn (length before)
                 (append (mapcar #'alone before)
                         (list (link-method (first main) (rest main)))
                         (mapcar #'alone after)))))

(defun form-record (form &aux (count 0))
  "A direct function that evaluates FORM without bytecodes, or NIL if FORM needs them.
Nothing that it accepts can capture a variable, so each is a place on the C stack."
  (labels ((constant (value)
             (make-record 'quote value '()))
           (give-up ()
             (return-from form-record nil))
           (index (name scope)
             (or (cdr (assoc name scope)) (give-up)))
           (convert (form scope)
             (cond ((consp form) (convert-call (first form) (rest form) scope))
                   ((or (not (symbolp form)) (keywordp form) (member form '(t nil))) (constant form))
                   (t (make-record 'variable (index form scope) '()))))
           (convert-let (bindings body scope sequential &aux (inner scope) (parts '()))
             (dolist (binding bindings)
               (destructuring-bind (name &optional value) (if (consp binding) binding (list binding))
                 (when (or (not (symbolp name)) (si:specialp name) (constantp name))
                   (give-up))
                 (let ((part (convert value (if sequential inner scope))))
                   (push (make-record 'setq count (list part)) parts)
                   (push (cons name (1- (incf count))) inner))))
             (make-record 'progn (length parts)
                          (nreverse (cons (convert (cons 'progn body) inner) parts))))
           (convert-call (operator forms scope)
             (flet ((record (operator datum forms)
                      (make-record operator datum (loop for form in forms collect (convert form scope)))))
               (case operator
                 (call-method (link-call-method (first forms) (second forms)))
                 (quote (constant (first forms)))
                 ((progn and or)
                  (cond ((null forms) (constant (eq operator 'and)))
                        ((null (rest forms)) (convert (first forms) scope))
                        (t (record operator (1- (length forms)) forms))))
                 (multiple-value-prog1 (if forms (record 'progn 0 forms) (give-up)))
                 (prog1 (convert `(values (multiple-value-prog1 ,@forms)) scope))
                 (if (if (<= 2 (length forms) 3)
                         (record 'if nil (list (first forms) (second forms) (third forms)))
                         (give-up)))
                 ((let let*)
                  (multiple-value-bind (declarations body) (si::process-declarations (rest forms) nil)
                    (loop for (kind) in declarations
                          unless (member kind '(ignore ignorable :read-only)) do (give-up))
                    (convert-let (first forms) body scope (eq operator 'let*))))
                 (setq (if (= (length forms) 2)
                           (record 'setq (index (first forms) scope) (rest forms))
                           (give-up)))
                 (t (cond ((and (eq operator 'funcall)
                                (functionp (first forms))
                                (equal (rest forms) '(.combined-method-args. *next-methods*)))
                           ;; The standard COMPUTE-EFFECTIVE-METHOD returns this.
                           (link-method (first forms) '()))
                          ((or (not (symbolp operator)) (eq operator 'declare))
                           (give-up))
                          ((member operator '(when unless cond incf decf push setf))
                           ;; A variable may shadow a global symbol macro, which these would expand.
                           (if (loop for (name) in scope thereis (nth-value 1 (macroexpand-1 name)))
                               (give-up)
                               (convert (macroexpand-1 (cons operator forms)) scope)))
                          ((or (special-operator-p operator) (macro-function operator))
                           (give-up))
                          (t (record 'funcall operator forms))))))))
    (let ((record (convert form '())))
      (if (zerop count) record (make-record 'let count (list record))))))

(defun form-method-function (form)
  "A method function that evaluates an effective method form."
  (let ((record (form-record form)))
    (if record
        (plain-method-function record)
        (gfcache-method-function +two-argument-method+
                                 (coerce `(lambda (.combined-method-args. *next-methods*)
                                            (declare (special .combined-method-args. *next-methods*))
                                            ,form)
                                         'function)))))

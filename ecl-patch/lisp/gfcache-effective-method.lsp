;;;; gfcache-effective-method.lsp - effective method forms as direct functions
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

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

(defun form-record (form)
  "A direct function that evaluates FORM without bytecodes, or NIL if FORM needs them."
  (labels ((constant (value)
             (make-record 'quote value '()))
           (give-up ()
             (return-from form-record nil))
           (record (operator datum forms)
             (make-record operator datum (mapcar #'convert forms)))
           (convert (form)
             (cond ((consp form) (convert-call (first form) (rest form)))
                   ((or (not (symbolp form)) (keywordp form) (member form '(t nil))) (constant form))
                   (t (give-up))))
           (convert-call (operator forms)
             (case operator
               (call-method (link-call-method (first forms) (second forms)))
               (quote (constant (first forms)))
               ((progn and or)
                (cond ((null forms) (constant (eq operator 'and)))
                      ((null (rest forms)) (convert (first forms)))
                      (t (record operator (1- (length forms)) forms))))
               (multiple-value-prog1 (if forms (record 'progn 0 forms) (give-up)))
               (prog1 (convert `(values (multiple-value-prog1 ,@forms))))
               (if (if (<= 2 (length forms) 3)
                       (record 'if nil (list (first forms) (second forms) (third forms)))
                       (give-up)))
               (when (convert `(if ,(first forms) (progn ,@(rest forms)))))
               (unless (convert `(if ,(first forms) nil (progn ,@(rest forms)))))
               (t (cond ((and (eq operator 'funcall)
                              (functionp (first forms))
                              (equal (rest forms) '(.combined-method-args. *next-methods*)))
                         ;; The standard COMPUTE-EFFECTIVE-METHOD returns this.
                         (link-method (first forms) '()))
                        ((and (symbolp operator)
                              (not (special-operator-p operator))
                              (not (macro-function operator)))
                         (record 'funcall operator forms))
                        (t (give-up)))))))
    (convert form)))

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

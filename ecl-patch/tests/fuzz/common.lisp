;;;; What the oracle and the real programs share. Stock ECL loads this too, to compile steps.

(defpackage #:fuzz (:use #:common-lisp))
(in-package #:fuzz)

(defvar *notes*)
(defvar *later* '() "Closures that methods have left behind.")
(defvar *reading* nil)
(defvar *compiled* (make-hash-table :test 'equal))
(defvar o0) (defvar o1) (defvar o2) (defvar o3)

;; Numbers that are EQL with other bits, or = and not EQL.
(let ((traps (ext:trap-fpe 'last nil)))
  (ext:trap-fpe t nil)
  (defparameter nan (ext:nan))
  (defparameter other-nan (- (ext:nan)))
  (ext:trap-fpe traps t))
(defparameter zero (read-from-string "0d0"))
(defparameter minus-zero (read-from-string "-0d0"))

(defun generic (name) (or (si::traced-old-definition name) (fdefinition name)))

(defun specializer (designator)
  (if (consp designator) (clos:intern-eql-specializer (second designator)) (find-class designator)))

(defun note (value) (push value *notes*) value)
(defun initial-value (value) "Odd ones are constants, which leave no note." (if (oddp value) value (note value)))
(defun label (x) (if (typep x '(or number symbol)) x :object))
(defun mix (a b) (sxhash (format nil "~D ~D" a b)))
(defun signature (function signatures) (nth (position function '(f0 f1 f2)) signatures))

(defun other-tail (signature)
  (ecase (second signature) (:none '()) (:optional '(7)) (:rest '(7 8)) (:key '(:k 7))))

(defmacro hidden-next () '(call-next-method))

(defun observe (kind function)
  "Runs a step, twice if it may be cached, and returns its values and notes."
  (flet ((attempt (function)
           (multiple-value-list (catch 'exit (handler-case (funcall function) (error () :error))))))
    (loop repeat (if (member kind '(:call :make :again :read :write :test)) 2 1)
          collect (let* ((*notes* '())
                         (*later* '())
                         (values (attempt function)))
                    (list (if (or (member kind '(:call :read :write :test)) (equal values '(:error))) values :done)
                          (mapcar #'attempt *later*)
                          ;; The order of a class's slots, and so of their initforms, is the Lisp's own.
                          (if (eq kind :call)
                              (reverse *notes*)
                              (sort (mapcar #'prin1-to-string *notes*) #'string<)))))))

;;;; The first call that a site makes. Binding a name anew leaves its sites as they were loaded.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)))

(defclass caller () ())

(macrolet ((define (count &aux (names (loop for i below count collect (symbol-for 'called i))))
             `(progn ,@(loop for name in names collect `(defmethod ,name ((x caller)) 1))
                     (defun call-each (x) (+ ,@(loop for (a b c d) on names by #'cddddr
                                                     collect `(+ (,a x) (,b x) (,c x) (,d x)))))
                     (defparameter *called* ',names))))
  (define 200))

(defun first-calls (warm &aux (x (make-instance 'caller)))
  (dolist (name *called*)
    (let* ((function (fdefinition name))
           (method (first (generic-function-methods function))))
      (add-method (remove-method function method) method)
      (setf (fdefinition name) function)))
  (when warm
    (dolist (name *called*)
      (funcall name x)))
  (lambda () (call-each x)))

(defrow first-call-cold (:fresh 200) (first-calls nil))
(defrow first-call-warm (:fresh 200) (first-calls t))

;;;; The writers of metaobjects that CLOS exports take effect at warm calls.

(in-package #:traps)

(defcase warm-constructor-sees-new-initargs-of-a-slot
  (defclass %a () ((x :initarg :x :initform 0 :reader %x)))
  (defun %make () (%x (make-instance '%a :y 5 :allow-other-keys t)))
  (always (%make) 0)
  (setf (slot-definition-initargs (first (class-slots (find-class '%a)))) '(:y))
  (always (%make) 5))

(defcase warm-constructor-sees-new-defaults
  (defclass %a () ((x :initarg :x :initform 0 :reader %x)))
  (defun %make () (%x (make-instance '%a)))
  (always (%make) 0)
  (setf (slot-definition-initfunction (first (class-slots (find-class '%a)))) (constantly 1))
  (always (%make) 1)
  (setf (class-default-initargs (find-class '%a)) (list (list :x 2 (constantly 2))))
  (always (%make) 2))

(defcase warm-call-sees-a-changed-method
  (defclass %a () ())
  (defgeneric %f (x) (:method (x) :other))
  (defparameter %method (defmethod %f ((x %a)) :old))
  (defun %both () (list (%f (make-instance '%a)) (%f 1)))
  (always (%both) (:old :other))
  (setf (method-function %method) (lambda (arguments next) (declare (ignore arguments next)) :new))
  (always (%both) (:new :other))
  (setf (method-specializers %method) (list (intern-eql-specializer 1)))
  (always (%both) (:other :new))
  (setf (generic-function-methods #'%f) (remove %method (generic-function-methods #'%f)))
  (always (%both) (:other :other)))

(defcase warm-call-sees-a-new-precedence-list
  (defclass %a () ())
  (defclass %b () ())
  (defgeneric %f (x) (:method (x) :other) (:method ((x %a)) :a))
  (defparameter %o (make-instance '%b))
  (always (list (%f %o) (typep %o '%a)) (:other nil))
  (push (find-class '%a) (class-precedence-list (find-class '%b)))
  (always (list (%f %o) (and (typep %o '%a) t)) (:a t)))

(defcase moved-method-tells-no-next-method-its-new-function
  (defgeneric %from (x))
  (defgeneric %to (x))
  (defparameter %method (defmethod %from (x) (call-next-method)))
  (defmethod no-next-method ((gf (eql #'%from)) method &rest arguments) (list :from (eq method %method) arguments))
  (defmethod no-next-method ((gf (eql #'%to)) method &rest arguments) (list :to (eq method %method) arguments))
  (always (list (%from 1) (funcall (method-function %method) '(2) '())) ((:from t (1)) (:from t (2))))
  (remove-method #'%from %method)
  (add-method #'%to %method)
  (always (list (%to 1) (funcall (method-function %method) '(2) '())) ((:to t (1)) (:to t (2)))))

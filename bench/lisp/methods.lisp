;;;; Calls of methods with trivial bodies.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)))

(defclass c1 () ())
(defclass c2 (c1) ())
(defclass c3 (c2) ())
(defclass c4 (c3) ())
(defclass c5 (c4) ())

(defmethod meet ((a c1) (b c1)) 1)

(defcalls method (x (make-instance 'c1)) (meet x x))
(defcalls method-8 (x (make-instance (subclass 'c1 (mod i 8)))) (meet x x))
(defcalls method-512 (x (make-instance (subclass 'c1 (mod i 512)))) (meet x x))

(defmethod kind ((x integer)) 1)
(defmethod kind ((x string)) 2)
(defmethod kind ((x cons)) 3)
(defmethod kind ((x symbol)) 4)

(defcalls builtin (x (nth (mod i 4) '(1 "s" (1) s))) (kind x))

(eval-when (:compile-toplevel :load-toplevel :execute)
  (defun key (number) (intern (format nil "K~D" number) :keyword)))

(macrolet ((define ()
             `(progn ,@(loop for i below 100 collect `(defmethod code ((x (eql ,(key i)))) ,i)))))
  (define))

(defcalls eql-100 (x (key (mod i 100))) (code x))

(defmethod chain ((x c1)) 1)
(defmethod chain ((x c2)) (1+ (call-next-method)))
(defmethod chain ((x c3)) (1+ (call-next-method)))
(defmethod chain ((x c4)) (1+ (call-next-method)))
(defmethod chain ((x c5)) (1+ (call-next-method)))

(defcalls next-method-5 (x (make-instance 'c5)) (chain x))

(defmethod wrapped ((x c1)) 1)
(defmethod wrapped :before ((x c1)) 2)
(defmethod wrapped :after ((x c1)) 3)
(defmethod wrapped :around ((x c1)) (1+ (call-next-method)))

(defcalls before-after-around (x (make-instance 'c1)) (wrapped x))

(defgeneric total (x)
  (:method-combination +)
  (:method + ((x c1)) 1)
  (:method + ((x c2)) 2)
  (:method + ((x c3)) 3)
  (:method + ((x c4)) 4))

(defcalls combination-plus (x (make-instance 'c4)) (total x))

(defmethod keyed ((x c1) &key (a 1) (b 2)) (+ a b))

(defcalls keywords (x (make-instance 'c1)) (keyed x :b 5))

(defgeneric evaluated (x))
(eval '(progn (defmethod evaluated ((x c1)) 1)
              (defmethod evaluated ((x c2)) (1+ (call-next-method)))
              (defmethod evaluated :before ((x c2)) 2)))

(defcalls evaluated (x (make-instance 'c2)) (evaluated x))

;;;; Tracing a function of the protocols prints, and changes no answer.

(in-package #:traps)

(defun while-traced (name function)
  "A list of what FUNCTION returns while NAME is traced, and whether the trace mentions NAME."
  (let ((*trace-output* (make-string-output-stream))
        (si:*ignore-package-locks* t))
    (eval `(trace (,name)))
    (list (unwind-protect (funcall function) (eval `(untrace ,name)))
          (and (search (string (si::function-block-name name)) (get-output-stream-string *trace-output*)) t))))

(defun disturbing (names function want)
  "Those of NAMES that print nothing when traced, or make FUNCTION return other than WANT, then or later."
  (loop for name in names
        do (funcall function)
        unless (and (equal (attempt (lambda () (while-traced name function))) (list want t))
                    (equal (funcall function) want))
          collect name))

(defcase tracing-the-protocol-changes-no-answer
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defmethod compute-applicable-methods-using-classes ((gf %gf) classes) (values (reverse (call-next-method)) t))
  (defgeneric %f (x) (:generic-function-class %gf))
  (defmethod %f ((x integer)) :integer)
  (defmethod %f ((x number)) :number)
  (once (while-traced 'compute-applicable-methods-using-classes (lambda () (%f 1))) (:number t))
  (always (%f 1) :number))

(defcase warm-function-obeys-a-traced-dispatch-protocol
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :general) (:method ((x (eql 1))) :one))
  (once (disturbing '(compute-applicable-methods-using-classes compute-applicable-methods compute-effective-method)
                    (lambda () (list (%f 1) (%f 's))) '(:one :general))
        ()))

(defcase make-instance-can-be-traced
  (defclass %a () ((x :initarg :x :reader %x) (y :initform 2 :reader %y)) (:default-initargs :x 0))
  (defmethod initialize-instance :after ((o %a) &key extra) extra)
  (once (disturbing '(make-instance allocate-instance initialize-instance shared-initialize class-slots
                      class-default-initargs class-finalized-p slot-definition-initargs slot-definition-name
                      slot-definition-initfunction slot-boundp-using-class (setf slot-value-using-class))
                    (lambda ()
                      (let ((o (eval '(make-instance '%a :x 1 :extra 3))))
                        (list (%x o) (%y o) (signals error (eval '(make-instance '%a :wrong 1))))))
                    '(1 2 t))
        ()))

(defcase slot-protocol-can-be-traced
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defclass %b (%a) ())
  (defmethod slot-value-using-class :around (class (o %b) slot) (list (call-next-method)))
  (defun %disturbing (o want)
    (disturbing '(slot-value-using-class (setf slot-value-using-class) slot-boundp-using-class
                  slot-makunbound-using-class)
                (lambda () (list (slot-boundp (slot-makunbound o 'x) 'x) (setf (%x o) 2) (%x o) (slot-value o 'x)))
                want))
  (once (%disturbing (make-instance '%a) '(nil 2 2 2)) ())
  (once (%disturbing (make-instance '%b) '(nil 2 (2) (2))) ()))

(defcase life-cycle-can-be-traced
  (defclass %a () ((x :initarg :x :reader %x)))
  (defclass %b (%a) ((y :initform 2 :reader %y)))
  (defmethod shared-initialize :after ((o %a) slots &key extra) extra)
  (once (disturbing '(reinitialize-instance shared-initialize change-class update-instance-for-different-class
                      make-instances-obsolete update-instance-for-redefined-class)
                    (lambda ()
                      (let ((o (make-instance '%a)))
                        (eval `(progn (reinitialize-instance ,o :x 1 :extra 1)
                                      (change-class ,o '%b :extra 1)
                                      (make-instances-obsolete '%b)))
                        (list (%x o) (%y o))))
                    '(1 2))
        ()))

(defcase definitions-can-be-traced
  (once (disturbing '(ensure-generic-function-using-class add-method remove-method compute-discriminating-function
                      make-method-lambda add-direct-method ensure-class-using-class finalize-inheritance
                      compute-slots compute-class-precedence-list compute-effective-slot-definition)
                    (lambda ()
                      (eval '(defclass %a () ((x :initform 1 :reader %x))))
                      (eval '(defgeneric %f (o) (:method (o) (%x o))))
                      (eval '(defmethod %f ((o %a)) (list (call-next-method))))
                      (eval '(%f (make-instance '%a))))
                    '(1))
        ()))

(defcase methods-defined-during-a-trace-outlast-it
  (defclass %a () ((x :initform 1 :reader %x)))
  (defmethod %f (x) :old)
  (always (%x (make-instance '%a)) 1)
  (once (while-traced 'slot-value-using-class
                      (lambda ()
                        (eval '(defmethod slot-value-using-class :around (class (o %a) slot) (list (call-next-method))))
                        (%x (make-instance '%a))))
        ((1) t))
  (always (%x (make-instance '%a)) (1))
  (once (while-traced '%f (lambda () (eval '(progn (defgeneric %f (x) (:method ((x integer)) :new)) (%f 1))))) (:new t))
  (always (list (%f 1) (%f 's)) (:new :old)))

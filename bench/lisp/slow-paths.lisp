;;;; A row for each reason of GFCACHE:STATISTICS that no other group has, and one for MAKE-INSTANCE without a plan.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)))

(defclass base () ())
(defclass derived (base) ())

(defun for-the-reason (name row function)
  "FUNCTION, once it has shown that the generic function NAME is slow for the reason that ROW is named after."
  (declare (ignorable name row))
  (funcall function)
  #+gfcache (assert (find row (getf (gfcache:statistics name) :slow-reasons) :test #'string=))
  function)

(defmacro defslow (row (variable argument) form)
  `(defrow ,row (:warm +calls+)
     (let ((arguments (coerce (loop for i below +calls+ collect ,argument) 'simple-vector)))
       (for-the-reason ',(first form) ',row (lambda () (sum-over (,variable arguments) ,form))))))

;;; What stock's DEFMETHOD expands into.
(defgeneric from-stock (x))
(clos::install-method 'from-stock '() '(base) '(x) (lambda (x) (declare (ignore x)) 1))
(clos::install-method 'from-stock '() '(derived) '(x) (lambda (x) (declare (ignore x)) (1+ (call-next-method))))

(defslow stock-method (x (make-instance 'derived)) (from-stock x))

(defmethod own ((x base)) 1)
(add-method #'own (make-instance 'standard-method
                                 :lambda-list '(x) :specializers (list (find-class 'derived))
                                 :function (lambda (arguments next) (1+ (funcall (first next) arguments (rest next))))))

(defslow custom-method-function (x (make-instance 'derived)) (own x))

(defgeneric discriminated (x))
(set-funcallable-instance-function #'discriminated (lambda (x) (if x 1 0)))

(defslow custom-discriminator (x (make-instance 'base)) (discriminated x))

(defclass by-object (standard-generic-function) () (:metaclass funcallable-standard-class))
(defmethod compute-applicable-methods-using-classes ((gf by-object) classes) (values '() nil))
(defgeneric uncached (x) (:generic-function-class by-object))
(defmethod uncached ((x base)) 1)

(defslow methods-not-by-class (x (make-instance 'base)) (uncached x))

(defmethod pair ((a base) (b base)) 1)

;;; Each of 64 classes meets each of 1024.
(defrow evictions (:warm (* 64 +calls+))
  (let ((objects (coerce (loop for i below +calls+ collect (make-instance (subclass 'base i))) 'simple-vector)))
    (for-the-reason 'pair 'evictions
                    (lambda () (loop for i below 64 for a = (svref objects i) sum (sum-over (b objects) (pair a b)))))))

(macrolet ((define (count &aux (names (loop for i below count collect (gensym))))
             `(progn (defmethod wide ,(loop for name in names collect `(,name base)) 1)
                     (defslow too-many-keys (x (make-instance 'base)) (wide ,@(make-list count :initial-element 'x))))))
  (define 65))

(defclass unplanned (standard-class) ())
(defmethod validate-superclass ((class unplanned) (super standard-class)) t)
(defmethod class-slots :before ((class unplanned)))
(defclass plain () ((v :initarg :v)) (:metaclass unplanned))

;;; Beside 1000 methods of INITIALIZE-INSTANCE on other classes.
(defrow unplanned-make-instance (:warm +calls+)
  (dotimes (i 1000)
    (eval `(defmethod initialize-instance :after ((x ,(class-name (subclass 'base i))) &key))))
  (let ((values (make-array +calls+ :initial-element 1)))
    (lambda () (sum-over (n values) (if (make-instance 'plain :v n) n 0)))))

;;;; A plan does what the standard methods of the initialization protocol would.

(in-package #:traps)

(defcase leftmost-initarg-wins-and-defaults-come-last
  (defclass %a () ((x :initarg :x :initarg :both) (y :initarg :both :initform :y) (z :initarg :z :initform :z))
    (:default-initargs :z (note :default)))
  (defun %make (&rest initargs)
    (noting (let ((o (apply #'make-instance '%a initargs))) (mapcar (lambda (name) (slot-value o name)) '(x y z)))))
  (always (%make :x 1 :x 2) ((1 :y :default) :default))
  (always (%make :both 1 :x 2 :z 3) ((1 1 3)))
  (always (%make :x 2 :both 1 :z 3) ((2 1 3))))

(defcase default-initarg-must-be-valid-too
  (defclass %a () ((x :initarg :x)) (:default-initargs :extra 1))
  (always (signals program-error (make-instance '%a :x 1)) t)
  (always (slot-value (make-instance '%a :x 1 :allow-other-keys t) 'x) 1)
  (defmethod initialize-instance :after ((o %a) &key extra) (note extra))
  (always (rest (noting (make-instance '%a :x 1))) (1)))

(defcase method-on-a-reader-of-the-class-is-asked-each-time
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((class %meta) (super standard-class)) t)
  (defclass %a () ((x :initarg :x :initform 0)) (:metaclass %meta))
  (defparameter %defaults '())
  (always (slot-value (make-instance '%a) 'x) 0)
  (defmethod class-default-initargs ((class %meta)) %defaults)
  (always (loop for x in '(1 2) do (setq %defaults `((:x ,x ,(constantly x)))) collect (slot-value (make-instance '%a) 'x))
          (1 2)))

(defcase valid-initarg-goes-with-its-method
  (defclass %a () ())
  (defmethod initialize-instance :after ((o %a) &key extra) (note extra))
  (always (rest (noting (make-instance '%a :extra 1))) (1))
  (drop-method #'initialize-instance '(:after) '%a)
  (always (signals program-error (make-instance '%a :extra 1)) t))

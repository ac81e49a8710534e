;;;; Accessors, slots by name, and making instances.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)))

(defclass point () ((x :initarg :x :accessor x) (y :initarg :y)))

(defcalls reader (p (make-instance 'point :x i)) (x p))
(defcalls reader-8 (p (make-instance (subclass 'point (mod i 8)) :x i)) (x p))
(defcalls reader-512 (p (make-instance (subclass 'point (mod i 512)) :x i)) (x p))
(defcalls writer (p (make-instance 'point)) (setf (x p) i))
(defcalls slot-value (p (make-instance 'point :x i)) (slot-value p 'x))
(defcalls make-instance (n i) (if (make-instance 'point :x n :y 2) n 0))

(defclass scaled () ((x :initarg :x :accessor scaled-x) (y :initarg :y)))

(defmethod initialize-instance :after ((p scaled) &key (scale 1))
  (setf (scaled-x p) (* scale (scaled-x p))))

(defcalls make-instance-after (n i) (scaled-x (make-instance 'scaled :x n :y 2 :scale 3)))

;;; Each of the 1024 readers meets each of the 8 classes.
(defrow many-functions (:warm (* 8 +calls+))
  (let ((names (loop for i below +calls+ collect (symbol-for 'field i))))
    (eval `(defclass wide () ,(loop for name in names for i from 0
                                    collect `(,name :initform ,i :reader ,name))))
    (let ((readers (map 'simple-vector #'fdefinition names))
          (objects (loop for i below 8 collect (make-instance (subclass 'wide i)))))
      (lambda ()
        (loop for object in objects
              sum (sum-over (reader readers) (funcall reader object)))))))

;;;; Calls that GFCACHE:WITH-PROFILE counts, beside stock's plain ones.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)))

(defclass point () ((x :initarg :x :reader x)))
(defmethod weight ((point point)) 1)

(defmacro defprofiled (name (variable) form)
  `(defrow ,name (:figure)
     (let* ((points (make-array +calls+ :initial-element (make-instance 'point :x 1)))
            (function (lambda () (sum-over (,variable points) ,form))))
       (lambda ()
         (#+gfcache gfcache:with-profile #+gfcache (:stream nil :calls t) #-gfcache progn
           (let* ((count (count-for function 0.01))
                  (samples (sort (loop repeat +samples+ collect (repeat function count)) #'<)))
             (values (funcall function) (/ (* 1d9 (nth (floor +samples+ 2) samples)) count +calls+))))))))

(defprofiled profiled-method (point) (weight point))
(defprofiled profiled-reader (point) (x point))
(defprofiled profiled-make-instance (point) (if (make-instance 'point :x point) 1 0))

;;;; A small application, with five planted problems. Three are here, one in legacy.lisp and one in rules.lisp.

(defpackage #:shop (:use #:common-lisp #:clos))
(in-package #:shop)

(defclass item () ((cents :initarg :cents :reader cents)))
(defclass book (item) ())
(defclass food (item) ())
(defclass audited () ())
(defclass account (audited) ((balance :initform 0 :accessor balance)))
(defclass receipt () ((total :initarg :total :reader total)))
(defclass label () ())

(defgeneric tax (item))
(defgeneric discount (item))
(defgeneric price (item))
(defgeneric describe-coupon (coupon))

(defmethod tax ((item item)) (floor (cents item) 5))
(defmethod discount ((item item)) 0)
(defmethod price ((item item)) (- (+ (cents item) (tax item)) (discount item)))

(defvar *writes* 0)

;;; It was meant for AUDITED.
(defmethod (setf slot-value-using-class) :after (value class (object standard-object) slot)
  (when (typep object 'audited)
    (incf *writes*)))

(defmethod initialize-instance :around ((receipt receipt) &key)
  (call-next-method))

(defun make-coupon (day)
  (defclass coupon () ((code :initform 1)))
  (when (zerop day)
    (defmethod describe-coupon ((coupon coupon)) 1))
  (make-instance 'coupon))

(defun run (&aux (account (make-instance 'account)))
  (dotimes (day 20 (balance account))
    (describe-coupon (make-coupon day))
    (let ((basket (list (make-instance 'book :cents 1000) (make-instance 'food :cents 200))))
      (dotimes (order 500)
        (make-instance 'label)
        (incf (balance account) (total (make-instance 'receipt :total (loop for item in basket sum (price item)))))))))

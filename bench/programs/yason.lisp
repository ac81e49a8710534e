;;;; Writes orders as JSON through encoding methods, and parses them back, with Yason.
;;;;
;;;; Debian packages: cl-yason

(eval-when (:execute)
  (load (merge-pathnames "loader.lisp" *load-truename*) :verbose nil)
  (time-this-program "yason"))

(defpackage :yason-workload (:use :cl))
(in-package :yason-workload)

(defclass item ()
  ((code :initarg :code :reader code)
   (amount :initarg :amount :reader amount)))

(defclass order ()
  ((id :initarg :id :reader id)
   (items :initarg :items :reader items)))

(defmethod yason:encode-slots progn ((item item))
  (yason:encode-object-element "code" (code item))
  (yason:encode-object-element "amount" (amount item)))

(defmethod yason:encode-slots progn ((order order))
  (yason:encode-object-element "id" (id order))
  (yason:with-object-element ("items")
    (yason:with-array ()
      (dolist (item (items order))
        (yason:encode-object item)))))

(defun make-order (id)
  (make-instance 'order :id id
                        :items (loop for i below 8
                                     collect (make-instance 'item :code (if (evenp i) "nut" "bolt")
                                                                  :amount (mod (* id i) 97)))))

(defun run ()
  (loop for id below 1500
        for text = (yason:with-output-to-string* () (yason:encode-object (make-order id)))
        sum (length text)
        sum (loop for item in (gethash "items" (yason:parse text))
                  sum (gethash "amount" item))))

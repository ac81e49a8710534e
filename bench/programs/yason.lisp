;;;; Writes orders as JSON through encoding methods, and parses them back, with Yason.
;;;;
;;;; Usage: ecl --norc --load yason.lisp     (or: sbcl --script yason.lisp)
;;;; Debian packages: cl-yason
;;;; The last line printed is "RESULT yason <cpu seconds> <checksum>".

;;; Loading this file as source loads the libraries, compiles the file to
;;; native code, times RUN and exits.
(eval-when (:execute)
  (let ((*load-verbose* nil))
    (require :asdf)))

(eval-when (:execute)
  (handler-bind ((error (lambda (e) (uiop:die 1 "yason: ~A" e))))
    (let ((*standard-output* (make-broadcast-stream))
          (*load-verbose* nil)
          (*compile-verbose* nil))
      (handler-bind ((warning #'muffle-warning))
        (asdf:load-system "yason")
        (load (uiop:compile-file* *load-truename*))))
    #+ecl (ext:gc t)
    #+sbcl (sb-ext:gc :full t)
    (let* ((start (get-internal-run-time))
           (checksum (uiop:symbol-call :yason-workload :run))
           (ticks (- (get-internal-run-time) start)))
      (format t "~&RESULT yason ~,3F ~D~%"
              (/ ticks internal-time-units-per-second) checksum)))
  (uiop:quit 0))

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

;;;; What definitions cost, through EVAL: 600 of each, and ten times as many.

(in-package #:bench)

(defmacro defcost (name &body setup)
  "SETUP sees COUNT new class NAMES, a new class ROOT, and a new function F with a method on it."
  `(flet ((setup (count)
            (let* ((root (gentemp "ROOT"))
                   (f (gentemp "F"))
                   (names (loop for i below count collect (symbol-for root i))))
              (eval `(defclass ,root () ((a :initform 1))))
              (eval `(defmethod ,f ((x ,root)) 1))
              (flet ((define-classes (&rest more-slots)
                       (loop for name in names
                             count (eval `(defclass ,name (,root)
                                            ((b :initarg :b :accessor ,name) ,@more-slots))))))
                ,@setup))))
     (defrow ,name (:fresh 600) (setup 600))
     ;; One sample in a new process, as the cost may depend on how much is defined already.
     (defrow ,(symbol-for name 6000) (:figure)
       (let ((function (setup 6000)))
         (lambda ()
           (multiple-value-bind (seconds checksum) (repeat function 1)
             (values checksum (/ (* 1d9 seconds) 6000))))))))

(defcost defclass
  (lambda () (define-classes)))

(defcost defmethod
  (define-classes)
  (lambda ()
    (loop for name in names for i from 0
          count (eval `(defmethod ,(symbol-for f (floor i 10)) ((x ,name)) ,i)))))

(defcost first-instance
  (define-classes)
  (lambda () (count-if #'make-instance names)))

(defcost cold-call
  (define-classes)
  (let ((objects (mapcar #'make-instance names)))
    (mapc f objects)
    (eval `(defmethod ,f ((x ,root)) 2))
    (lambda () (loop for object in objects sum (funcall f object)))))

(defcost redefine-class
  (define-classes)
  (mapc f (mapcar #'make-instance names))
  (lambda () (define-classes 'c)))

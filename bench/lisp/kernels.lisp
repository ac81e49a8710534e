;;;; Work on a hierarchy of 10 levels of 3 classes each, as in cl-bench's CLOS group.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)))

(eval-when (:compile-toplevel :load-toplevel :execute)
  (defun member-name (family level place)
    (symbol-for family (+ (* 3 level) place)))

  (defun class-forms (family)
    "Each class inherits from the whole level above it, and adds three slots with initforms."
    (loop for level below 10
          append (loop for place below 3
                       for name = (member-name family level place)
                       collect `(defclass ,name
                                    ,(loop for above below (if (zerop level) 0 3)
                                           collect (member-name family (1- level) above))
                                  ((,name :initform ,level :accessor ,name)
                                   (,(symbol-for name 1) :initform "text" :initarg ,(symbol-for name 1))
                                   (,(symbol-for name 2) :initform (list ,place)))))))

  (defun method-forms (family function)
    (loop for level below 10
          for name = (member-name family level 0)
          collect `(defmethod ,function ((x ,name))
                     (+ (,name x) ,(if (zerop level) 1 '(call-next-method))))
          collect `(defmethod ,function :after ((x ,name))
                     (setf (,name x) ,level)))))

(macrolet ((define ()
             `(progn ,@(class-forms 'node)
                     ,@(method-forms 'node 'depth-and-after))))
  (define))

(defrow define-hierarchy (:fresh 1)
  (let* ((family (gentemp "FAMILY"))
         (forms (append (class-forms family)
                        (loop for i from 100 below 110
                              append (method-forms family (symbol-for family i))))))
    (lambda ()
      (mapc #'eval forms)
      (funcall (symbol-for family 100) (make-instance (member-name family 9 0))))))

(defcalls accessor-chain-after (x (make-instance (member-name 'node 9 (mod i 3)))) (depth-and-after x))

(define-method-combination weighed ()
  ((checks (:check)) (parts () :required t))
  `(let ((sum 0))
     (when (and ,@(loop for method in checks collect `(call-method ,method)))
       ,@(loop for method in parts for weight from 1
               collect `(incf sum (* ,weight (call-method ,method)))))
     sum))

(defgeneric score (x)
  (:method-combination weighed)
  (:method :check ((x node-0)) t)
  (:method ((x node-0)) 1)
  (:method ((x node-3)) 2)
  (:method ((x node-6)) 3)
  (:method ((x node-9)) 4))

(defcalls computing-combination (x (make-instance 'node-12)) (score x))

(defgeneric evaluated (x))
(eval '(progn (defmethod evaluated ((x node-0)) 1)
              (defmethod evaluated ((x node-3)) (1+ (call-next-method)))
              (defmethod evaluated :before ((x node-3)) 2)))

(defcalls evaluated (x (make-instance 'node-3)) (evaluated x))

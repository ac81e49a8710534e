;;;; Caches forget no more than they must, and hold no more than their share.

(in-package #:traps)

(defun within-heap (megabytes forms)
  "What a new ECL with this heap limit prints for the last of FORMS, or else all its output."
  (call-with-file `((defpackage #:traps (:use #:cl #:clos))
                    (in-package #:traps)
                    (ext:set-limit 'ext:heap-size ,(* megabytes 1024 1024))
                    ,@(butlast forms)
                    (format t "~&RESULT ~S~%" ,@(last forms)))
                  (lambda (file)
                    (let* ((output (output-of (ext:argv 0) "--eval" "(defpackage #:traps (:use #:cl #:clos))"
                                              "--eval" "(in-package #:traps)" "--shell" (namestring file)))
                           (start (search "RESULT " output)))
                      (if start (values (read-from-string output t nil :start (+ start 7))) output)))))

(defun subclass-of (name &rest initargs)
  (apply #'make-instance 'standard-class :direct-superclasses (list (find-class name)) initargs))

(defcase redefining-one-class-keeps-the-entries-of-others
  (defclass %base () ())
  (defun %define (name &rest slots) (eval `(defclass ,name (%base) ((x :initform 1 :accessor %x) ,@slots))))
  (defparameter %others (loop repeat 60 collect (make-instance (%define (gensym)))))
  (%define '%changing)
  (defclass %child (%changing) ())
  (defmethod %one ((x %base)) 1)
  (defmethod %two ((x %base) (y %base)) 1)
  (defmethod %eql ((x %base)) 1)
  (defmethod %eql ((x (eql (first %others)))) 2)
  (defun %use (objects)
    (dolist (o objects) (%one o) (%two (first %others) o) (%eql o) (setf (%x o) (%x o))))
  (defun %misses (objects)
    (loop for name in '(%one %two %eql %x (setf %x))
          for i from 0
          do (%use (list* (make-instance '%changing) (make-instance '%child) %others))
             (apply #'%define '%changing (and (oddp i) '(y)))
          collect (misses-during name (lambda () (%use (funcall objects))))))
  (once (%misses (lambda () %others)) (0 0 0 0 0))
  (once (%misses (lambda () (list (make-instance '%changing) (make-instance '%child)))) (2 2 2 2 2)))

(defcase renewed-reader-is-a-whole-method
  (defclass %a () ((x :initform 1 :reader %x)))
  (defparameter %old (first (generic-function-methods #'%x)))
  (defclass %a () ((x :initform 2 :reader %x)))
  (once (let ((new (first (generic-function-methods #'%x))) (a (find-class '%a)))
          (list (method-generic-function %old) (eq (method-generic-function new) #'%x)
                (equal (specializer-direct-methods a) (generic-function-methods #'%x))
                (eq (accessor-method-slot-definition new) (first (class-direct-slots a)))))
        (nil t t t))
  (defmethod add-method :after ((gf (eql #'%x)) method) (note :added))
  (once (rest (noting (eval '(defclass %a () ((x :initform 3 :reader %x)))))) (:added)))

(defcase entry-of-an-eql-object-goes-with-its-class
  (defclass %mixin () ())
  (defclass %a () ())
  (defparameter %o (make-instance '%a))
  (defmethod %f ((x %mixin) (y t)) :mixed)
  (defmethod %f ((x t) (y integer)) :plain)
  (defmethod %f ((x (eql %o)) y) (list (call-next-method)))
  (always (%f %o 1) (:plain))
  (defclass %a (%mixin) ())
  (always (%f %o 1) (:mixed)))

(defcase entries-of-dead-classes-go-before-a-table-grows
  (defclass %base () ())
  (defmethod %f ((x %base)) 1)
  (defmethod %g ((x %base) (y %base)) 1)
  (defun %drop ()
    (let ((o (make-instance (subclass-of '%base))))
      (+ (%f o) (%g o o))
      (remove-direct-subclass (find-class '%base) (class-of o))))
  (once (progn (dotimes (i 20) (dotimes (j 200) (%drop)) (collect-garbage))
               (loop for name in '(%f %g) collect (< (getf (gfcache:statistics name) :entries) 1000)))
        (t t)))

(defcase cached-shared-slot-keeps-no-class-alive
  (defclass %base () ((v :initarg :v :accessor %v)))
  (defun %dropped ()
    (let* ((class (subclass-of '%base :direct-slots '((:name v :allocation :class))))
           (o (make-instance class)))
      ;; The cell leads to the class in two ways.
      (setf (%v o) o)
      (assert (eq (%v o) o))
      (remove-direct-subclass (find-class '%base) class)
      (ext:make-weak-pointer class)))
  (defparameter %weak (loop repeat 2000 collect (%dropped)))
  (once (progn (dotimes (i 4) (collect-garbage)) (< (count-if #'ext:weak-pointer-value %weak) 100)) t))

(defcase one-plan-keeps-no-other-class-alive
  (defclass %base () ((v :initarg :v)))
  (defparameter %kept '())
  (defun %dropped (keep-p &aux (class (subclass-of '%base)))
    (make-instance class)
    (remove-direct-subclass (find-class '%base) class)
    (when keep-p (push class %kept))
    (ext:make-weak-pointer class))
  (defparameter %weak (loop for i below 2000 collect (%dropped (zerop (mod i 20)))))
  (once (progn (dotimes (i 4) (collect-garbage)) (< 99 (count-if #'ext:weak-pointer-value %weak) 200)) t))

(defcase shared-slot-is-cached
  (defclass %a () ((v :allocation :class :initform 1 :accessor %v)))
  (defparameter %o (make-instance '%a))
  (once (incf (%v %o)) 2)
  (once (loop for name in '(%v (setf %v)) collect (misses-during name (lambda () (incf (%v %o))))) (0 0))
  (once (%v %o) 4))

(defcase many-sets-of-initargs-fit-a-small-heap
  (once (within-heap
         96 '((defvar *keys* (coerce (loop for i below 300 collect (intern (format nil "K~D" i) :keyword)) 'vector))
              (eval `(defclass row () ,(map 'list (lambda (key) (list (make-symbol (string key)) :initarg key)) *keys*)))
              (loop repeat 20000
                    do (apply #'make-instance 'row (loop repeat 8 collect (svref *keys* (random 300)) collect 1))
                    always (<= (clos::cache-bytes) (* 96/16 1024 1024)))))
        t))

(defcase entries-of-dropped-classes-fit-a-small-heap
  (once (within-heap
         48 '((defclass base () ())
              (defvar *functions* (loop repeat 200 for name = (gensym) do (eval `(defmethod ,name ((x base)) 1)) collect name))
              (loop repeat 10000
                    for class = (make-instance 'standard-class :direct-superclasses (list (find-class 'base)))
                    for o = (make-instance class)
                    sum (loop for f in *functions* sum (funcall f o))
                    do (remove-direct-subclass (find-class 'base) class))))
        2000000))

(defcase entries-of-living-classes-stay-within-the-share
  (once (within-heap
         64 '((defclass base () ())
              (defvar *functions* (loop repeat 400 for name = (gensym) do (eval `(defmethod ,name ((x base)) 1)) collect name))
              (loop repeat 2000
                    for o = (make-instance (make-instance 'standard-class :direct-superclasses (list (find-class 'base))))
                    always (= 400 (loop for f in *functions* sum (funcall f o)))
                    always (<= (clos::cache-bytes) (* 64/16 1024 1024)))))
        t))

;; The program leaves no room for a table. Its calls then allocate only what the next collection frees.
(defcase cache-in-a-full-heap-signals-nothing
  (once (within-heap
         64 '((defclass base () ())
              (defmethod f ((x base) (y base)) 1)
              (defvar *objects* (loop repeat 120
                                      collect (make-instance (make-instance 'standard-class
                                                                            :direct-superclasses (list (find-class 'base))))))
              (defvar *ballast* '())
              (handler-case (loop (push (make-array 4000) *ballast*)) (ext:storage-exhausted ()))
              (ext:set-limit 'ext:heap-size (* 64 1024 1024))
              (loop for tail on *ballast* repeat 40 do (pop (rest tail)))
              (ext:gc t)
              (loop for x in *objects* sum (loop for y in *objects* sum (f x y)))))
        14400))

;;;; One row for each kind of call, to be timed beside SBCL.
;;;; Every loop walks a 1024-element vector of arguments and returns a checksum.

(defpackage :calls (:use :cl))
(in-package :calls)
(defvar *rows* nil)
(declaim (optimize (speed 1) (safety 1) (debug 0)))

(defmacro defrow (name (var data) form)
  `(push (list ,name (lambda () ,data)
               (lambda (v rounds)
                 (declare (simple-vector v) (fixnum rounds))
                 (let ((sum 0))
                   (declare (fixnum sum))
                   (dotimes (r rounds sum)
                     (declare (fixnum r))
                     (dotimes (i 1024)
                       (declare (fixnum i))
                       (let* ((,var (locally (declare (optimize (safety 0))) (svref v i)))
                              (value ,form))
                         (locally (declare (optimize (safety 0)))
                           (when value (setq sum (the fixnum (1+ sum)))))))))))
         *rows*))

(defun cycle (things)
  (let ((things (coerce things 'vector)) (v (make-array 1024)))
    (dotimes (i 1024 v) (setf (svref v i) (aref things (mod i (length things)))))))

(defclass node () ((weight :initarg :weight :initform 1 :accessor weight)
                   (label :initarg :label :initform "n")))
(defvar *kinds*
  (loop for i below 512
        collect (eval `(defclass ,(intern (format nil "KIND-~D" i) :calls) (node) ((extra :initform ,i))))))
(defun kinds (n) (cycle (mapcar #'make-instance (subseq *kinds* 0 n))))
(defun nodes () (cycle (loop repeat 64 collect (make-instance 'node))))

(declaim (notinline plain))
(defun plain (a) a)
(defrow "control" (x (nodes)) (plain x))

(defrow "reader" (x (nodes)) (weight x))
(defrow "reader-8" (x (kinds 8)) (weight x))
(defrow "reader-512" (x (kinds 512)) (weight x))
(defrow "writer" (x (nodes)) (setf (weight x) i))

(defgeneric meet (a b))
(defmethod meet ((a node) (b node)) t)
(defmethod meet ((a string) (b t)) nil)
(defrow "method" (x (nodes)) (meet x x))
(defrow "method-8" (x (kinds 8)) (meet x x))
(defrow "method-512" (x (kinds 512)) (meet x x))

(defgeneric sort-of (a))
(defmethod sort-of ((a integer)) 1)
(defmethod sort-of ((a string)) 2)
(defmethod sort-of ((a cons)) 3)
(defmethod sort-of ((a symbol)) 4)
(defrow "builtin" (x (cycle (list 7 "s" '(1) 'q))) (sort-of x))

(defgeneric opcode (a))
(macrolet ((def () `(progn ,@(loop for i below 100
                                   collect `(defmethod opcode ((a (eql ,(intern (format nil "OP-~D" i) :keyword)))) ,i)))))
  (def))
(defrow "eql-100" (x (cycle (loop for i below 100 collect (intern (format nil "OP-~D" i) :keyword)))) (opcode x))

(defclass c1 (node) ()) (defclass c2 (c1) ()) (defclass c3 (c2) ()) (defclass c4 (c3) ())
(defun deep () (cycle (loop repeat 64 collect (make-instance 'c4))))
(defgeneric chain (a b))
(defmethod chain ((a node) b) b)
(macrolet ((def (&rest cs) `(progn ,@(loop for c in cs collect `(defmethod chain ((a ,c) b) (and (call-next-method) a))))))
  (def c1 c2 c3 c4))
(defrow "next-method-5" (x (deep)) (chain x i))

(defvar *sink* nil)
(defgeneric wrapped (a b))
(defmethod wrapped ((a node) b) b)
(defmethod wrapped :before ((a c1) b) (setq *sink* b))
(defmethod wrapped :after ((a c2) b) (setq *sink* a))
(defmethod wrapped :around ((a c3) b) (call-next-method))
(defrow "before-after-around" (x (deep)) (wrapped x i))

(defgeneric total (a) (:method-combination +))
(macrolet ((def (&rest cs) `(progn ,@(loop for c in cs collect `(defmethod total + ((a ,c)) 1)))))
  (def c1 c2 c3 c4))
(defrow "combination-plus" (x (deep)) (total x))

(defgeneric keyed (a &key))
(defmethod keyed ((a node) &key (scale 1) offset) (or offset scale))
(defrow "keywords" (x (nodes)) (keyed x :offset i))

(defvar *functions*
  (coerce (loop for i below 1024
                for name = (intern (format nil "FIELD-~D" i) :calls)
                collect name into names
                finally (eval `(defclass wide () ((field :initform 1 ,@(loop for n in names append (list :reader n))))))
                        (return (mapcar #'fdefinition names)))
          'simple-vector))
(defvar *wides*
  (coerce (loop for i below 8
                collect (make-instance (eval `(defclass ,(intern (format nil "WIDE-~D" i) :calls) (wide) ()))))
          'simple-vector))
(defrow "many-functions" (f *functions*) (funcall (the function f) (svref *wides* (logand r 7))))

(defrow "slot-value" (x (nodes)) (slot-value x 'label))
(defrow "make-instance" (x (nodes)) (make-instance 'c2 :weight i :label x))

(defclass tuned (node) ())
(defmethod initialize-instance :after ((o tuned) &key scale) (when scale (setf (weight o) scale)))
(defrow "make-instance-after" (x (nodes)) (make-instance 'tuned :label x :scale i))

(defclass level-0 (node) ())
(defmethod height ((o level-0)) (weight o))
(macrolet ((def ()
             (flet ((name (stem i) (intern (format nil "~A-~D" stem i) :calls)))
               `(progn ,@(loop for i from 1 to 10
                               collect `(defclass ,(name "LEVEL" i) (,(name "LEVEL" (1- i)))
                                          ((,(name "STEP" i) :initform ,i :reader ,(name "STEP" i))
                                           (,(name "NOTES" i) :initform (list ,i))
                                           (,(name "TITLE" i) :initform "t")))
                               collect `(defmethod height ((o ,(name "LEVEL" i)))
                                          (+ (,(name "STEP" i) o) (call-next-method))))))))
  (def))
(defrow "make-instance-deep" (name (cycle '(level-8 level-9 level-10))) (make-instance name :weight i))
(defrow "chain-with-accessors" (x (cycle (list (make-instance 'level-10)))) (height x))

(defgeneric fib (n))
(defmethod fib ((n (eql 0))) 1)
(defmethod fib ((n (eql 1))) 1)
(defmethod fib (n) (+ (fib (- n 1)) (fib (- n 2))))
(defrow "eql-fib" (n (cycle '(5 6))) (fib n))

;;; The rest of what programs ask of CLOS.

(defclass point () ((x :initarg :x :accessor px) (y :initarg :y :accessor py) (z :initarg :z :accessor pz)))
(defun points () (cycle (loop for i below 64 collect (make-instance 'point :x i :y 2 :z 3))))
(defmethod turn ((p point)) (with-slots (x y z) p (rotatef x y z) x))
(defrow "with-slots" (x (points)) (turn x))
(defmethod spin ((p point)) (with-accessors ((x px) (y py) (z pz)) p (rotatef x y z) x))
(defrow "with-accessors" (x (points)) (spin x))
(defrow "slot-boundp" (x (nodes)) (slot-boundp x 'label))
(defrow "slot-exists-p" (x (nodes)) (slot-exists-p x 'label))

(defrow "typep" (x (deep)) (typep x 'node))
(defrow "typecase" (x (cycle (list (make-instance 'c4) (make-instance 'point) (make-instance 'tuned) 7)))
  (typecase x (point 1) (tuned 2) (c3 3) (wide 4) (t 5)))
(defrow "class-of" (x (deep)) (eq (class-of x) (find-class 'c4)))
(defrow "subtypep" (x (deep)) (subtypep (class-of x) 'node))

(defstruct shape (size 1)) (defstruct (disc (:include shape)))
(defmethod size-of ((s shape)) (shape-size s))
(defmethod size-of ((s disc)) 2)
(defrow "structure-method" (x (cycle (list (make-shape) (make-disc)))) (size-of x))
(defmethod (setf size-of) (value (n node)) value)
(defrow "setf-method" (x (nodes)) (setf (size-of x) i))
(defmethod seven ((a node) b c d e f g) g)
(defrow "seven-arguments" (x (nodes)) (seven x 1 2 3 4 5 6))
(defgeneric relay (a &rest more &key))
(defmethod relay ((a node) &key (scale 1) offset) (or offset scale))
(defmethod relay :around ((a c1) &rest more &key scale) (apply #'call-next-method a :scale (or scale 2) more))
(defrow "apply-next-method" (x (deep)) (relay x :offset i))

(define-method-combination ordered () ((first (:first)) (main () :required t))
  `(multiple-value-prog1 (progn ,@(loop for m in first collect `(call-method ,m))
                                (call-method ,(car main) ,(cdr main)))
     (setq *sink* nil)))
(defgeneric staged (a) (:method-combination ordered))
(macrolet ((def (&rest cs) `(progn ,@(loop for c in cs collect `(defmethod staged :first ((a ,c)) a)))))
  (def c1 c2 c3))
(defmethod staged ((a node)) a)
(defrow "long-combination" (x (deep)) (staged x))

(defclass account () ((id :initarg :id) (owner :initarg :owner) (balance :initform 0))
  (:default-initargs :owner "nobody"))
(defrow "default-initargs" (x (nodes)) (make-instance 'account :id i))
(defrow "make-instance-variable" (c (cycle (mapcar #'find-class '(c1 c2 c3 c4)))) (make-instance c :weight i))
(defrow "make-instance-apply" (x (cycle '((:weight 1) (:label 2 :weight 3)))) (apply #'make-instance 'c2 x))
(defrow "reinitialize" (x (nodes)) (reinitialize-instance x :weight i))
(defrow "change-class" (x (cycle (loop repeat 1024 collect (make-instance 'c1)))) (change-class x (if (evenp r) 'c2 'c1)))
(defrow "make-structure" (x (nodes)) (setq *sink* (make-disc :size i)))
(define-condition trouble (error) ((code :initarg :code :reader code)))
(defrow "condition" (x (nodes)) (handler-case (error 'trouble :code i) (trouble (c) (code c))))

(defclass logged-class (standard-class) ())
(eval-when (:compile-toplevel :load-toplevel)
  (import (mapcar (lambda (name) (find-symbol name #+ecl :clos #+sbcl :sb-mop))
                  '("VALIDATE-SUPERCLASS" "SLOT-VALUE-USING-CLASS")))
  (import (mapcar (lambda (name) (find-symbol name #+ecl :gray #+sbcl :sb-gray))
                  '("FUNDAMENTAL-CHARACTER-OUTPUT-STREAM" "STREAM-WRITE-CHAR" "STREAM-LINE-COLUMN"))))
(defmethod validate-superclass ((c logged-class) (s standard-class)) t)
(defmethod slot-value-using-class :before ((c logged-class) object slot) (setq *sink* slot))
(defrow "slot-protocol" (x (progn (eval '(defclass logged (node) () (:metaclass logged-class)))
                                  (cycle (list (make-instance 'logged)))))
  (weight x))
(defclass sink (fundamental-character-output-stream) ())
(defmethod stream-write-char ((s sink) c) c)
(defmethod stream-line-column ((s sink)) nil)
(defrow "gray-write-char" (x (cycle (list (make-instance 'sink)))) (write-char #\a x))

(defclass hilbert () ())
(defmethod element ((m hilbert) i j)
  (declare (fixnum i j) (optimize (safety 0)))
  (/ 1d0 (coerce (the fixnum (+ i j 1)) 'double-float)))
(defvar *total* (make-array 1 :element-type 'double-float :initial-element 0d0))
(defrow "double-result" (x (cycle (list (make-instance 'hilbert))))
  (locally (declare (optimize (safety 0)))
    (incf (aref (the (simple-array double-float (1)) *total*) 0) (* 0.5d0 (the double-float (element x i 3))))
    t))

;;; Receivers in no order, each class with a method of its own.

(defun shuffled (vector)
  (let ((seed 1))
    (loop for i from 1023 above 0
          do (setq seed (mod (* seed 48271) 2147483647))
             (rotatef (svref vector i) (svref vector (mod seed (1+ i)))))
    vector))
(defgeneric own (a))
(macrolet ((def () `(progn ,@(loop for i below 64
                                   collect `(defmethod own ((a ,(intern (format nil "KIND-~D" (* 7 i)) :calls))) ,i)))))
  (def))
(defun scattered (n) (shuffled (cycle (loop for i below n collect (make-instance (nth (* 7 i) *kinds*))))))
(defrow "method-shuffled-4" (x (scattered 4)) (own x))
(defrow "method-shuffled-64" (x (scattered 64)) (own x))
(defrow "reader-shuffled-64" (x (scattered 64)) (weight x))

;;; ECL's default policy is safety 2, which is how libraries get compiled.

(defmacro by-default (&body forms) `(locally #+ecl (declare (optimize (speed 3) (safety 2))) ,@forms))
(defrow "default-reader" (x (nodes)) (by-default (weight x)))
(defrow "default-writer" (x (nodes)) (by-default (setf (weight x) i)))
(defrow "default-method" (x (nodes)) (by-default (meet x x)))
(defmethod whirl ((p point)) (by-default (with-accessors ((x px) (y py) (z pz)) p (rotatef x y z) x)))
(defrow "default-with-accessors" (x (points)) (whirl x))
(defrow "default-structure-reader" (x (cycle (list (make-shape) (make-disc)))) (by-default (shape-size x)))

;;; Doubles that cross two generic calls, and a class that keeps doubles in its slots.

(defmethod scaled ((m hilbert) e) (declare (double-float e)) (* e 0.5d0))
(defrow "double-argument" (x (cycle (list (make-instance 'hilbert))))
  (locally (declare (optimize (safety 0)))
    (incf (aref (the (simple-array double-float (1)) *total*) 0)
          (the double-float (scaled x (+ 1d0 (the double-float (element x i 3))))))
    t))
(defclass circle () ((radius :initform 2d0 :type double-float :reader radius)))
(defmethod area ((c circle)) (let ((r (radius c))) (declare (double-float r)) (* 3.14159d0 r r)))
(defrow "double-from-slots" (x (cycle (list (make-instance 'circle))))
  (locally (declare (optimize (safety 0)))
    (incf (aref (the (simple-array double-float (1)) *total*) 0) (the double-float (area x)))
    t))

(defmethod default-element ((m hilbert) i j)
  (declare (fixnum i j) #+ecl (optimize (speed 3) (safety 2)))
  (/ 1d0 (coerce (the fixnum (+ i j 1)) 'double-float)))
(defrow "default-double-result" (x (cycle (list (make-instance 'hilbert))))
  (by-default
    (incf (aref (the (simple-array double-float (1)) *total*) 0) (* 0.5d0 (the double-float (default-element x i 3))))
    t))

(bench::adopt-rows *rows*)

;;;; For each rule that keeps a float unboxed: a program where it applies, and near twins where it must not.

(in-package #:traps)

(defclass thing () ((d :initform 1.5d0 :accessor thing-d) (typed :initform 1.5d0 :type double-float :reader thing-typed)))
(defclass subthing (thing) ())
;; Only the compiler remembers a type, and a call of bytecodes allocates.
(load-compiled '((declaim (type (simple-array double-float (2)) *doubles*))
                 (defvar *doubles* (make-array 2 :element-type 'double-float :initial-element 3d0))
                 (defvar *kept* nil)
                 (defun keep (object) (setf *kept* object))))

(defparameter *c-texts*
  '(:entry "ecl_gfcache_with_raw_entry(" :pair-argument "_ecl_carried1" :pair-call "_ecl_takes_pairs(" :inlined "_ECL_IS_METHOD("
    :late-box "if (_ECL_IS_TAG(" :product "_ecl_times_double(" :single-product "_ecl_times_float(" :root "__builtin_sqrt("
    :comparison "__builtin_isunordered(" :element "->array.self.df[ecl_fixnum(" :key "_ecl_key("
    :any-product "_ecl_times_pairs(" :power "__builtin_pow("))

(defun verdict (trait &rest forms)
  "The last of FORMS is a term, of an object O and a double X that is 3. A loop at the default policy adds it up.
:FILE among the forms begins another file. Returns the term's value, whether the loop allocates, and whether
the loop's file has the C of TRAIT."
  (let* ((names (loop with prefix = (gentemp "RULE" '#:traps)
                      for name in '(f g g-kept sum-up)
                      collect (cons name (intern (format nil "~A-~A" prefix name) '#:traps))))
         (sum-up (sublis names 'sum-up))
         (object (make-instance 'subthing))
         (files (list '()))
         text)
    (dolist (form (append (butlast forms)
                          `((defun sum-up (count o three &aux (sum 0d0))
                              (declare (fixnum count three) (double-float sum) (ignorable o))
                              (dotimes (i count sum)
                                (let ((x (float three 1d0)))
                                  (declare (double-float x))
                                  (incf sum (- x 3))
                                  (incf sum ,@(last forms))))))))
      (if (eq form :file) (push '() files) (push (sublis names form) (first files))))
    (dolist (file (reverse files))
      (let ((own (load-for-c (reverse file))))
        (when (eq file (first files))
          (setf text own))))
    (list (funcall sum-up 1 object 3)
          (if (zerop (boxes-per-call sum-up object 3)) :unboxed :boxed)
          (and (search (getf *c-texts* trait) text) t))))

(defmacro defrule (name trait &body programs)
  "Each of PROGRAMS is what VERDICT must say, and then its forms."
  `(defcase ,name ,@(loop for (want . forms) in programs collect `(once (apply 'verdict ,trait ',forms) ,want))))

;;; Methods

(defrule computed-result-is-unboxed :entry
  ((0.25d0 :unboxed t) (defmethod f ((o thing) n) (/ 1d0 n)) (f o 4))
  ((0.25d0 :boxed nil) (defmethod f ((o thing) n) (/ 1 n)) (f o 4))
  ((0.25d0 :boxed nil) (defmethod f ((o thing) n) (declare (fixnum n)) (values (/ 1d0 n) :more)) (f o 4)))

(defrule declared-argument-is-unboxed :pair-argument
  ((6d0 :unboxed t) (defmethod f ((o thing) a) (declare (double-float a)) (* a 2)) (f o x))
  ((6d0 :boxed t) (defmethod f ((o thing) a) (declare (double-float a)) (keep (lambda () a)) (* a 2)) (f o x))
  ((6d0 :boxed nil) (defmethod f ((o thing) a) (keep a) 6d0) (f o x)))

(defrule argument-that-is-computed-with-is-unboxed :pair-argument
  ((6d0 :unboxed t) (defmethod f ((o thing) a) (* a 2d0)) (f o x))
  ((6d0 :boxed nil) (defmethod f ((o thing) a) (declare (special a)) (* a 2d0)) (f o x)))

(defrule specialized-argument-is-unboxed :key
  ((6d0 :unboxed t) (defmethod f ((o thing) (a double-float)) (* a 2)) (f o x))
  ((6d0 :boxed nil) (defmethod f ((o thing) (a cons)) (* (car a) 2d0)) (f o (list x))))

(defrule only-required-arguments-are-unboxed :entry
  ((6d0 :unboxed t) (defmethod f ((o thing) a b) (declare (double-float a)) (* a b)) (f o x 2))
  ((6d0 :boxed nil) (defmethod f ((o thing) a &optional b) (declare (double-float a)) (* a b)) (f o x 2))
  ((6d0 :boxed nil) (defmethod f ((o thing) a &key b) (declare (double-float a)) (* a b)) (f o x :b 2)))

(defrule eight-arguments-are-unboxed :entry
  ((27d0 :unboxed t) (defmethod f ((o thing) a b c d e h i) (+ 6d0 a b c d e h i)) (f o x x x x x x x))
  ((30d0 :boxed nil) (defmethod f ((o thing) a b c d e h i j) (+ 6d0 a b c d e h i j)) (f o x x x x x x x x)))

(defrule result-from-slots-is-unboxed :entry
  ((2.25d0 :unboxed t) (defmethod f ((o thing)) (* (the double-float (thing-d o)) (slot-value o 'd))) (f o))
  ((1.5d0 :boxed nil) (defmethod f ((o thing)) (setf (thing-d o) (* (the double-float (thing-d o)) 1d0))) (f o)))

(defrule type-of-a-slot-is-a-guess :product
  ((2.25d0 :unboxed t) (defclass g () ((d :initform 1.5d0 :type double-float :reader g))) (defmethod g ((o thing)) (thing-d o))
   (defmethod f ((o thing)) (* (g o) (g o))) (f o))
  ((2.25d0 :unboxed t) (defmethod f ((o thing)) (with-slots (typed) o (* typed typed))) (f o))
  ((2.25d0 :unboxed t) (defmethod f ((o thing)) (* (thing-typed o) (thing-typed o))) (f o))
  ((2.25d0 :unboxed t) (defstruct (g (:constructor g)) (kept 1.5d0 :type double-float)) (keep (g))
   (defmethod f ((o thing)) (* (g-kept *kept*) (g-kept *kept*))) (f o))
  ((2.25d0 :boxed nil) (defmethod f ((o thing)) (* (thing-d o) (thing-d o))) (f o)))

(defrule arithmetic-whose-use-wants-a-float-is-unboxed :any-product
  ((2.25d0 :unboxed t) (defmethod f ((o thing)) (the double-float (* (thing-d o) (thing-d o)))) (f o))
  ((2.25d0 :unboxed t) (declaim (ftype (function (t) double-float) f)) (defmethod f ((o thing)) (* (thing-d o) (thing-d o))) (f o))
  ((4.5d0 :unboxed t) (defmethod f ((o thing)) (let ((y (* (thing-d o) (thing-d o)))) (* y 2d0))) (f o))
  ((2.25d0 :boxed nil) (defmethod f ((o thing)) (the real (* (thing-d o) (thing-d o)))) (f o)))

(defrule next-method-is-unboxed :pair-call
  ((14d0 :unboxed t)
   (defmethod f ((o thing) a) (declare (double-float a)) (* a 2)) :file
   (defmethod f ((o subthing) a) (declare (double-float a)) (+ (call-next-method) (call-next-method o (1+ a))))
   (f o x))
  ((6d0 :boxed t)
   (defmethod f ((o thing) a) (declare (double-float a)) (* a 2)) :file
   (defmethod f ((o subthing) a) (declare (double-float a)) (funcall (keep #'call-next-method)))
   (f o x)))

(defrule around-method-is-unboxed :entry
  ((7d0 :unboxed t) (defmethod f ((o thing) a) (* a 2d0)) :file (defmethod f :around ((o thing) a) (+ 1d0 (call-next-method))) (f o x))
  ((6d0 :boxed nil) (defmethod f ((o thing) a) (* a 2d0)) :file (defmethod f :after ((o thing) a) (keep o)) (f o x)))

(defrule tail-call-is-unboxed :entry
  ((6d0 :unboxed t) (defmethod g ((o thing) a) (* a 2d0)) :file (defmethod f ((o thing) a) (g o a)) (f o x))
  ((6d0 :boxed nil) (defun g (o a) (declare (ignore o)) (* a 2d0)) :file (defmethod f ((o thing) a) (g o a)) (f o x)))

(defrule single-is-unboxed :single-product
  ((1.5d0 :unboxed t) (defmethod f ((o thing) a) (declare (single-float a)) (* a 0.5f0)) (the single-float (f o (float x 1f0))))
  ((1.5d0 :boxed nil) (defmethod f ((o thing) a) (declare (long-float a)) (* a 0.5l0)) (float (f o (float x 1l0)) 1d0)))

(defrule debugger-gets-boxes :entry
  ((6d0 :unboxed t) (defmethod f ((o thing) a) (declare (optimize (debug 2))) (* a 2d0)) (f o x))
  ((6d0 :boxed nil) (defmethod f ((o thing) a) (declare (optimize (debug 3))) (* a 2d0)) (f o x)))

;;; Calls

(defrule call-of-a-known-function-is-unboxed :pair-call
  ((6d0 :unboxed t) (defgeneric f (o a)) :file (eval '(load-compiled '((defmethod f ((o thing) a) (* a 2d0))))) (f o x))
  ((6d0 :boxed nil) (eval '(load-compiled '((defmethod f ((o thing) a) (* a 2d0))))) (f o x)))

(defrule proclaimed-result-is-unboxed :product
  ((36d0 :unboxed t) (declaim (ftype (function (t t) double-float) f)) (defgeneric f (o a)) :file
   (eval '(load-compiled '((defmethod f ((o thing) a) (* a 2d0))))) (let ((y (f o x))) (* y y)))
  ((36d0 :boxed nil) (defgeneric f (o a)) :file
   (eval '(load-compiled '((defmethod f ((o thing) a) (* a 2d0))))) (let ((y (f o x))) (* y y))))

(defrule value-for-a-setf-method-is-unboxed :pair-call
  ((3d0 :unboxed t) (defmethod (setf f) (a (o thing)) (setf (aref *doubles* 1) (* a 2d0)) nil) (progn (setf (f o) (* (thing-d o) 2d0)) x))
  ((3d0 :boxed nil) (defmethod (setf f) (a (o thing)) (keep a)) (progn (setf (f o) (* (thing-d o) 2d0)) x)))

(defrule unused-result-gets-no-box :pair-call
  ((3d0 :unboxed t) (defmethod f ((o thing) n) (* n 2d0)) (progn (f o 1) x))
  ((3d0 :boxed t) (defmethod f ((o thing) n) (* n 2d0)) (progn (keep (f o 1)) x)))

(defrule local-function-hides-the-generic-one :pair-call
  ((6d0 :unboxed t) (defmethod f ((o thing) a) (* a 2d0)) (flet ((g (o a) (f o a))) (declare (ignorable #'g)) (f o x)))
  ((3d0 :boxed nil) (defmethod f ((o thing) a) (* a 2d0)) (flet ((f (o a) (keep o) (keep a))) (f o x))))

(defrule small-method-of-this-file-is-inlined :inlined
  ((6d0 :unboxed t) (defmethod f ((o thing) a) (* a 2d0)) (f o x))
  ((6d0 :unboxed nil) (defmethod f ((o thing) a) (* a 2d0)) :file (f o x))
  ((6d0 :unboxed nil) (let ((n 2)) (defmethod f ((o thing) a) (* a 1d0 (shiftf n n)))) (f o x))
  ((6d0 :unboxed nil) (defmethod f ((o thing) a) (+ a 3d0 . #.(make-list 60 :initial-element '(- a 3d0)))) (f o x)))

;;; Variables

(defrule variable-is-unboxed :late-box
  ((12d0 :unboxed t) (defmethod f ((o thing) a) (* a 2d0)) (let ((y (f o x))) (when *print-circle* (keep y)) (+ y y)))
  ((12d0 :boxed nil) (defmethod f ((o thing) a) (* a 2d0)) (let ((y (f o x))) (keep (lambda () y)) (keep y) (+ y y)))
  ((12d0 :boxed nil) (defmethod f ((o thing) a) (* a 2d0)) (let ((*kept* (f o x))) (+ *kept* *kept*))))

(defrule assigned-variable-is-unboxed :late-box
  ((12d0 :unboxed t) (defmethod f ((o thing) a) (* a 2d0)) (let ((y (f o x))) (setq y (f o y)) (when *print-circle* (keep y)) y))
  ((12d0 :boxed nil) (defmethod f ((o thing) a) (* a 2d0))
   (let ((y (f o x))) (catch 'out (setq y (f o y)) (throw 'out (keep o))) (when *print-circle* (keep y)) y))
  ((12d0 :boxed nil) (defmethod f ((o thing) a) (* a 2d0))
   (let ((y (f o x))) (ffi:c-inline (y) (:object) :void "#0 = ecl_plus(#0,#0);") (when *print-circle* (keep y)) y)))

(defcase variable-is-boxed-once
  (load-compiled '((defmethod %f ((o thing) a) (* a 2d0))
                   (defun %same (count o &aux same)
                     (dotimes (i count same)
                       (let ((y (%f o (aref *doubles* 0)))) (setq same (eq (keep y) (keep y))))))))
  (once (list (%same 1 (make-instance 'thing)) (boxes-per-call '%same (make-instance 'thing))) (t 1)))

;;; Control

(defrule join-of-floats-is-unboxed :entry
  ((6d0 :unboxed t) (defmethod f ((o thing) n) (if (eql n 3) (* n 2d0) (/ 1d0 n))) (f o 3))
  ((6d0 :unboxed t) (defmethod f ((o thing) n) (if (eql n 3) 6 (/ 1d0 n))) (the fixnum (f o 3)))
  ((6d0 :boxed nil) (defmethod f ((o thing) n) (declare (fixnum n)) (car (if (eql n 3) (list (* n 2d0)) '(1d0)))) (f o 3)))

(defrule local-exit-is-unboxed :entry
  ((6d0 :unboxed t) (defmethod f ((o thing) n) (when o (return-from f (* n 2d0))) (/ 1d0 n)) (f o 3))
  ((6d0 :boxed nil) (defmethod f ((o thing) n) (funcall (keep (lambda () (return-from f (* n 2d0))))) (/ 1d0 n)) (f o 3))
  ((6d0 :boxed nil) (defmethod f ((o thing) n) (handler-case (* n 2d0) (error () 0d0))) (f o 3))
  ((6d0 :boxed nil) (defmethod f ((o thing) n) (unwind-protect (* n 2d0) (keep o))) (f o 3)))

;;; Operations

(defrule arithmetic-is-unboxed :product
  ((9d0 :unboxed t) (* x x))
  ((9d0 :boxed nil) (locally (declare (notinline *)) (* x x))))

(defrule integer-may-stand-for-a-likely-float :entry
  ((7.5d0 :unboxed t) (defmethod f ((o thing) a n) (+ (* a 0.5d0) (* a n))) (f o x 2))
  ((7.5d0 :unboxed t) (defmethod f ((o thing) a n) (+ (* a 0.5d0) (* a n))) (f o 3 (- x 1)))
  ((7.5d0 :unboxed t) (defmethod f ((o thing) a n) (+ (* a 0.5d0) (* a n))) (f o 3 2))
  ((3d0 :boxed t) (defmethod f ((o thing) a n) (+ (* a 0.5d0) (* a n))) (f o x 1/2)))

(defrule library-function-is-unboxed :root
  ((3d0 :unboxed t) (sqrt (* x x)))
  ((3d0 :boxed t) (imagpart (sqrt (- (* x x)))))
  ((3d0 :boxed nil) (+ x (* 0 (atan x)))))

(defrule power-is-unboxed :power
  ((9d0 :unboxed t) (expt (- x) 2))
  ((9d0 :boxed t) (float (round (realpart (expt (- x) 2d0))) 1d0))
  ((9d0 :boxed nil) (float (expt (float x 1l0) 2) 1d0)))

(defrule comparison-is-unboxed :comparison
  ((1d0 :unboxed t) (defmethod f ((o thing) a) (* a 2d0)) (if (= (f o x) 6) 1d0 0d0))
  ;; As a double, that integer would be equal.
  ((0d0 :boxed nil) (defmethod f ((o thing) a) (+ a 9007199254740989d0)) (if (= (f o x) 9007199254740993) 1d0 0d0)))

(defrule element-of-a-declared-array-is-unboxed :element
  ((6d0 :unboxed t) (defmethod f ((o thing) a) (* a 2d0)) (setf (aref *doubles* 1) (f o x)))
  ((6d0 :boxed nil) (defmethod f ((o thing) a) (* a 2d0)) (keep (copy-seq *doubles*)) :file
   (setf (aref *kept* 1) (f o x))))

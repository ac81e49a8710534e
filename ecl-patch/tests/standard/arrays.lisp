;;;; From safety 1 up, each array operation signals on a bad operand.

(in-package #:traps)

(defcase aref-of-what-is-no-vector-signals
  (in-compiled-file
   (defun %read (v i) (aref v i))
   (defun %write (v i) (setf (aref v i) 1)))
  (always (signals error (%read (make-array '(2 2) :initial-element 3) 1)) t)
  (always (list (signals type-error (%read 5 0)) (signals type-error (%write (list 1 2) 0))) (t t)))

(defcase wrong-element-for-a-declared-array-signals
  (in-compiled-file
   (defun %store (v x) (declare (type (simple-array double-float (*)) v)) (setf (aref v 0) x)))
  (defparameter %v (make-array 1 :element-type 'double-float :initial-element 2d0))
  (always (list (signals type-error (%store %v 1.5f0)) (signals type-error (%store %v 3)) (aref %v 0)) (t t 2d0)))

(defun unchecked (type good cases)
  "Those of CASES that return at some safe policy. Each is a form of A, I and X, and lists of values for them.
TYPE is declared for A, and GOOD is one."
  (loop with policies = '(((safety 1) (speed 3)) ((safety 2)) ((safety 3) (debug 3)) ((safety 1) (space 3)))
        initially (load-compiled `((defparameter *sink*
                                     (list ,@(loop for (form) in cases
                                                   append (loop for policy in policies
                                                                collect `(lambda (a i x)
                                                                           (declare (optimize ,@policy) (type ,type a) (ignorable a i x))
                                                                           ,form)))))))
        for (form . rows) in cases
        append (loop for policy in policies
                     for function = (pop *sink*)
                     append (loop for (a i x) in rows
                                  unless (eq t (signals type-error (funcall function (if (eq a :good) (funcall good) a) i x)))
                                    collect (list form policy a i x)))))

(defcase bad-array-or-index-signals
  (once (unchecked t (lambda () (vector 1 2))
                   '(((aref a i) (5 0) (nil 0) ((1) 0) (#2a((1)) 0) (:good 2) (:good -1) (:good 0.0) (:good nil) (:good 99999999999999999999))
                     ((setf (aref a i) x) (5 0) (#0a1 0) (:good 2) (:good -1) (:good #\a))
                     ((aref a) (5) (:good))
                     ((aref a i x) (5 0 0) (:good 0 0) (#3a(((1))) 0 0) (#2a((1 2)) 1 0) (#2a((1 2)) 0 2) (#2a((1 2) (3 4)) 1 -1) (#2a((1)) a 0))
                     ((setf (aref a i x) 1) (5 0 0) ("ab" 0 0) (#2a((1 2)) 0 -1))
                     ((array-row-major-index a i x) (5 0 0) (:good 0 0) (#2a((1 2)) 0 2))
                     ((row-major-aref a i) (5 0) (:good 2) (:good -1) (:good a))
                     ((setf (row-major-aref a i) x) (5 0) (:good 2))
                     ((svref a i) (5 0) ("ab" 0) (#*10 0) (:good 2) (:good -1) (:good a))
                     ((setf (svref a i) x) (5 0) ("ab" 0 #\a) (:good 2))
                     ((char a i) (5 0) (:good 0) ("ab" 2) ("ab" a))
                     ((schar a i) (5 0) (:good 0) ("ab" -1))
                     ((setf (char a i) x) (5 0 #\a) (:good 0 #\a) ("ab" 2 #\a) ("ab" 0 5))
                     ((bit a i) (5 0) (:good 0))
                     ((setf (bit a i) x) (5 0 1) (:good 0 1) (#*10 0 2))
                     ((setf (sbit a i) x) (5 0 1) (:good 0 1) (#*10 2 1))
                     ((elt a i) (5 0) (:good 2) (:good a))
                     ((fill-pointer a) (5) (:good))
                     ((setf (fill-pointer a) i) (5 0) (:good 0))
                     ((vector-push x a) (5) (:good))
                     ((vector-push-extend x a) (5) (:good))
                     ((array-total-size a) (5))
                     ((array-dimension a i) (5 0) (:good 1) (#2a((1)) 2))
                     ((make-array 1 :displaced-to a) (5) ((1)))
                     ((aref (vector 1) (svref i 0)) (nil 5))))
        ()))

(defcase bad-element-signals
  (once (loop for (type . bad) in `((double-float 1f0 1 1/2 nil) (single-float 1d0 1) (bit 2 -1 a) ((unsigned-byte 8) 256 -1 1.0)
                                    ((signed-byte 64) ,(expt 2 63) 1.0) (base-char ,(code-char 1000) 1) (character 1))
              for rows = (loop for x in bad collect (list :good 0 x))
              for good = (let ((type type)) (lambda () (make-array 2 :element-type type :fill-pointer 1)))
              append (unchecked `(vector ,type) good `(((setf (aref a i) x) ,@rows) ((setf (elt a i) x) ,@rows)
                                                       ((vector-push x a) ,@rows) ((fill a x) ,@rows)
                                                       ((replace a (list x)) ,@rows) ((elt a i) (:good 1)))))
        ())
  (once (signals type-error (make-array 1 :element-type 'double-float :initial-element (opaque 1))) t))

(defcase failed-push-changes-nothing
  (in-compiled-file (defun %push (x v) (vector-push x v)))
  (once (let ((v (make-array 2 :element-type 'bit :fill-pointer 0))) (list (signals type-error (%push 2 v)) (%push 1 v) v))
        (t 0 #*1)))

(defcase operands-run-once-and-in-order
  (defparameter %f (at-each-policy (m) (noting (list (aref (progn (note 0) m) (note 1) (note 0))
                                                     (setf (aref (progn (note 0) m) (note 0) (note 1)) (note 7))))))
  (always (agreed %f (make-array '(2 2) :initial-element 5)) ((5 7) 0 1 0 0 0 1 7)))

(defcase bad-constants-signal-when-they-run
  (load-compiled '((defun %f (v which)
                     (ecase which (0 (aref 5 0)) (1 (aref v #\a)) (2 (svref v 1.5)) (3 (aref "ab" 0 0)) (4 (char 'a 0))))))
  (once (loop for which below 5 collect (signals type-error (%f (vector 1) which))) (t t t t t)))

(defcase huge-array-is-refused
  (once (list (signals serious-condition (make-array (opaque (list (expt 2 32) (expt 2 32)))))
              (signals serious-condition (make-array (opaque (expt 2 60)) :element-type 'long-float)))
        (t t)))

(defcase vector-with-no-active-element-is-reversed
  (once (loop for element in '(t bit character double-float)
              collect (length (nreverse (make-array 5 :element-type element :fill-pointer 0))))
        (0 0 0 0)))

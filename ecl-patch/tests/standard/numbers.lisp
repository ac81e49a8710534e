;;;; Numbers at their edges, in ECL's functions and in compiled code.

(in-package #:traps)

(defcase least-fixnum-changes-its-sign
  (defparameter %f (at-each-policy (n m) (declare (fixnum n m))
                     (mapcar (lambda (x) (- x most-positive-fixnum))
                             (list (- n) (abs n) (* n m) (/ n m) (truncate n m) (floor n m) (ceiling n m) (gcd n 0) (- 0 n)))))
  (always (agreed %f most-negative-fixnum -1) (1 1 1 1 1 1 1 1 1)))

;; EXPT, 12.1.4.1
(defcase power-of-a-constant-zero-or-one
  (defparameter %zero (at-each-policy (n) (declare (type (integer 0 9) n)) (expt 0 n)))
  (defparameter %one (at-each-policy (x) (declare (double-float x)) (expt 1 x)))
  (always (list (agreed %zero 3) (agreed %zero 0)) (0 1))
  (always (agreed %one 2.5d0) 1d0))

;; The signs are IEEE 754's, which the standard does not require.
(defcase constant-negative-zero-in-unboxed-code
  (defclass %a () ((x :initform -0d0 :type double-float :reader %x)))
  (defmethod %pick ((o %a) flag) (let ((z (if flag -0d0 0d0))) (declare (double-float z)) z))
  (defmethod %scale ((o %a) y) (declare (double-float y)) (list (* y -0d0) (+ (%x o) 0d0) (+ (%x o) -0d0) (- 0d0 (* 0d0 y))))
  (defparameter %store (at-each-policy (v) (declare (type (simple-array double-float (*)) v))
                         (setf (aref v 0) -0d0 (aref v 1) 0d0) (list (aref v 0) (aref v 1))))
  (always (let ((o (make-instance '%a))) (list (%pick o t) (%pick o nil) (%scale o 3d0))) (-0d0 0d0 (-0d0 0d0 -0d0 0d0)))
  (always (agreed %store (make-array 2 :element-type 'double-float)) (-0d0 0d0)))

(defparameter *edges*
  (loop for n in (list 0 1 2 3 255 (expt 2 24) (1+ (expt 2 24)) (expt 2 31) (1+ (expt 2 53)) (ash most-positive-fixnum -1)
                       most-positive-fixnum (1+ most-positive-fixnum) (+ 2 most-positive-fixnum))
        collect n collect (- n)))

(defcase integers-at-the-edges-agree-with-bignums
  ;; Scaled far up, each operand is a bignum, and takes other code.
  (defun %wrong (a b &aux (scale (expt 2 200)) (x (* a scale)) (y (* b scale)))
    (flet ((same (name value scaled) (unless (= (* value scale) scaled) (list (list name a b)))))
      (append (loop for op in '(+ - gcd lcm max min logand logior logxor) append (same op (funcall op a b) (funcall op x y)))
              (same '* (* a b) (* x b)) (same '- (- a) (- x)) (same 'abs (abs a) (abs x))
              (same '1+ (1+ a) (+ x scale)) (same '1- (1- a) (- x scale))
              (unless (zerop b)
                (append (same '/ (* (/ a b) b) x)
                        (loop for op in '(floor ceiling truncate round)
                              for (quotient rest) = (multiple-value-list (funcall op a b))
                              for (big-quotient big-rest) = (multiple-value-list (funcall op x y))
                              append (same op quotient (* scale big-quotient)) append (same op rest big-rest)))))))
  (once (loop for a in *edges* append (loop for b in *edges* append (%wrong a b))) ()))

(defcase compiled-arithmetic-agrees-with-the-functions
  (defparameter %samples `((fixnum ,@(remove-if-not (lambda (n) (typep n 'fixnum)) *edges*)) ((integer 0 9) 0 1 2 9)
                           (single-float 0f0 -1f0 0.5f0 16777216f0) (double-float 0d0 -1d0 2.5d0 ,(scale-float 1d0 53))))
  (defparameter %rows
    (loop for form in '((+ a b) (- a b) (* a b) (/ a b) (floor a b) (truncate a b) (mod a b) (rem a b) (max a b) (= a b) (< a b)
                        (>= a b) (atan a b) (1+ (abs a)) (1- (- a)) (* 2 (expt a (min 3 (max -3 (round b)))))
                        (+ (ash (round a) -70) (ash (the fixnum (round b)) -64)))
          append (loop for (a) in %samples
                       append (loop for (b) in %samples
                                    when (or (equal a b) (eq a 'fixnum) (eq b 'fixnum))
                                      append (loop for safety below 2 collect (list form a b safety))))))
  (load-compiled `((defparameter *sink*
                     (list ,@(loop for (form a b safety) in %rows
                                   collect `(lambda (a b)
                                              (declare (optimize (safety ,safety)) (type ,a a) (type ,b b) (ignorable b))
                                              (values ,form)))))))
  (once (loop for (form a b safety) in %rows
              for compiled in *sink*
              for plain = (coerce `(lambda (a b) b ,form) 'function)
              append (loop for x in (rest (assoc a %samples :test #'equal))
                           thereis (loop for y in (rest (assoc b %samples :test #'equal))
                                         for want = (ignore-errors (funcall plain x y))
                                         thereis (and want (not (eql want (attempt (lambda () (funcall compiled x y)))))
                                                      (list (list form a b safety x y))))))
        ()))

;; 12.1.4.4, 12.1.5.2
(defcase power-has-the-widest-format-of-its-operands
  (defparameter %numbers '((2 0) (1/2 0) (#c(1 2) 0) (2f0 1) (#c(1f0 2f0) 1) (2d0 2) (-2d0 2) (#c(1d0 2d0) 2) (2l0 3) (#c(1l0 2l0) 3)))
  (once (loop for (base a) in %numbers
              append (loop for (power b) in (list* '(0f0 1) '(0d0 2) '(#c(0f0 0f0) 1) '(-3 0) %numbers)
                           for type = (nth (max a b) '((or rational single-float) single-float double-float long-float))
                           unless (typep (realpart (expt base power)) type) collect (list base power)))
        ()))

(defcase integer-powers-keep-their-sign-and-exactness
  (once (mapcar #'expt (list -1f0 -1d0 -1f0 -0d0 -0d0 #c(0d0 1d0)) (list (1+ (expt 2 24)) (1+ (expt 2 70)) (expt 10 50) 2 3 2))
        (-1f0 -1d0 1f0 0d0 -0d0 #c(-1d0 0d0)))
  (always (agreed (at-each-policy (a b) (declare (fixnum a b)) (let ((c (expt a b))) (list (integerp c) (+ c c)))) 2 -2) (nil 1/2)))

(defcase complex-arithmetic-may-give-a-real
  (always (agreed (at-each-policy (z w) (declare (type (complex integer) z) (type (complex double-float) w))
                    (list (complexp (* z z)) (realp (abs w))))
                  #c(0 1) #c(3d0 4d0))
          (nil t)))

(defcase rational-is-rounded-once
  (once (= (float (opaque (+ (expt 2 100) (expt 2 76) -1)) 1f0) (expt 2 100)) t))

(defcase printed-floats-read-back
  (once (loop for (one least most) in '((1f0 -149 127) (1d0 -1074 1023) (1l0 -1100 1100))
              append (loop for n from least to most
                           for x = (scale-float one n)
                           unless (eql x (read-from-string (prin1-to-string x))) collect x))
        ()))

(defcase direction-of-a-complex-number
  (once (mapcar #'signum '(#c(-2.0 0.0) #c(0d0 3d0) #c(0 -5) #c(3 4) #c(0.0 0.0)))
        (#c(-1.0 0.0) #c(0d0 1d0) #c(0.0 -1.0) #c(0.6 0.8) #c(0.0 0.0)))
  (once (list (atan 3 (expt 2 1024)) (= (phase (complex (expt 2 2000) (expt 2 2000))) (atan 1 1))) (0.0 t))
  (once (round (realpart (log (complex (expt 2 1024) 3)))) 710))

;;;; ranges.lsp - arithmetic on ranges of integers, and the C types that hold them
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE-COMPILER")

;;; No C type holds a bound beyond +FARTHEST+, so that becomes +ENDLESS+ or its negative, which stand for no bound.
(defconstant +farthest+ (ash 1 128))
(defconstant +endless+ (ash 1 130))

(defstruct (range (:constructor %range (low high)))
  (low 0 :type integer)
  (high 0 :type integer))

(defun range (low high)
  (%range (if (< low (- +farthest+)) (- +endless+) (min low +farthest+))
          (if (> high +farthest+) +endless+ (max high (- +farthest+)))))

(defun bits-range (bits signed-p)
  (if signed-p (range (- (ash 1 (1- bits))) (1- (ash 1 (1- bits)))) (range 0 (1- (ash 1 bits)))))

(defparameter *integers* (range (- +endless+) +endless+))
(defparameter *fixnums* (range most-negative-fixnum most-positive-fixnum))
(defparameter *indices* (range 0 most-positive-fixnum))
(defparameter *codes* (range 0 (1- char-code-limit)))

(defun subrange-p (a b)
  (and (<= (range-low b) (range-low a)) (<= (range-high a) (range-high b))))

(defun hull (a b)
  (cond ((subrange-p a b) b)
        ((subrange-p b a) a)
        (t (range (min (range-low a) (range-low b)) (max (range-high a) (range-high b))))))

(defun only-integer (range)
  (and (range-p range) (= (range-low range) (range-high range)) (< (abs (range-low range)) +farthest+) (range-low range)))

(defun natural-p (range)
  (>= (range-low range) 0))

;;; Operations

(defun corners (function a b)
  "The range of FUNCTION, which only rises or only falls with each argument, and gives no bound where the first has none."
  (loop for x in (list (range-low a) (range-high a))
        nconc (loop for y in (list (range-low b) (range-high b))
                    collect (if (and (= (abs x) +endless+) (not (eq function '*))) x (funcall function x y)))
          into values
        finally (return (range (reduce #'min values) (reduce #'max values)))))

(defun magnitude (range)
  (max (abs (range-low range)) (abs (range-high range))))

(defun width (a &optional (b a))
  "The bits of their integers, but for the sign."
  (reduce #'max (list (range-low a) (range-high a) (range-low b) (range-high b)) :key #'integer-length))

(defun range-of (operation a &optional (b a) &aux (x (only-integer a)) (y (only-integer b)))
  "That of the function OPERATION, on integers of A and, if it takes two, of B."
  (let ((a-low (range-low a)) (a-high (range-high a)) (b-low (range-low b)) (b-high (range-high b)))
    (ecase operation
      (+ (range (+ a-low b-low) (+ a-high b-high)))
      (- (range (- a-low b-high) (- a-high b-low)))
      (* (corners '* a b))
      (lognot (range (lognot a-high) (lognot a-low)))
      (abs (range (max 0 a-low (- a-high)) (magnitude a)))
      (max (range (max a-low b-low) (max a-high b-high)))
      (min (range (min a-low b-low) (min a-high b-high)))
      ((logand logior logxor)
       (cond ((and x y) (range (funcall operation x y) (funcall operation x y)))
             ((and (eq operation 'logand) (or (natural-p a) (natural-p b)))
              (range 0 (min (if (natural-p a) a-high b-high) (if (natural-p b) b-high a-high))))
             ((and (natural-p a) (natural-p b)) (bits-range (width a b) nil))
             (t (bits-range (1+ (width a b)) t))))
      (ash (flet ((near (count) (max -200 (min count 200))))
             (corners 'ash a (range (near b-low) (near b-high)))))
      ((floor truncate)
       (cond ((plusp b-low) (corners operation a b))
             ((and (natural-p a) (natural-p b)) (range 0 a-high))
             (t (range (- (magnitude a)) (magnitude a)))))
      (mod (range (min 0 (1+ b-low)) (max 0 (if (natural-p a) (min a-high (1- b-high)) (1- b-high)))))
      (rem (let ((most (max 0 (1- (magnitude b)))))
             (range (max (- most) (min 0 a-low)) (min most (max 0 a-high)))))
      ((integer-length logcount) (if (> (magnitude a) +farthest+) *indices* (range 0 (width a)))))))

;;; A WORD is a C type of integer. ECL knows each as one of its own, so it converts to and from them, but it never
;;; chooses one. A conversion checks nothing, and keeps the low bits.

(defstruct (word (:type list))
  name range bits c-type
  unsigned                              ; the name of the one that is as wide and wraps around
  boxer unboxer)

(defparameter *words*
  `((small ,*fixnums* 64 "cl_fixnum" unsigned "_ECL_FIXNUM" "ecl_fixnum")
    (signed ,(bits-range 64 t) 64 "cl_fixnum" unsigned "ecl_make_integer" "(cl_fixnum)_ecl_low_bits")
    (unsigned ,(bits-range 64 nil) 64 "cl_index" unsigned "ecl_make_unsigned_integer" "(cl_index)_ecl_low_bits")
    (wide ,(bits-range 128 t) 128 "_ecl_wide" unsigned-wide "ecl_gfcache_box_wide" "(_ecl_wide)_ecl_low_bits")
    (unsigned-wide ,(bits-range 128 nil) 128 "_ecl_unsigned_wide" unsigned-wide "ecl_gfcache_box_unsigned_wide" "_ecl_low_bits")))

(defun word (name)
  (assoc name *words*))

(defun word-for (range &optional (most-bits 128))
  "The name of the first word that holds RANGE, or NIL. So it is if RANGE is no range."
  (and (range-p range)
       (first (find-if #'(lambda (word) (and (subrange-p range (word-range word)) (<= (word-bits word) most-bits))) *words*))))

(defun define-words ()
  (dolist (word *words*)
    (define-host-type (word-name word) (word-c-type word) (word-boxer word) (word-unboxer word))))

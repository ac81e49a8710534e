;;;; For each rule of the passes for integers and data: a program where it applies, and a near twin where it must not.

(in-package #:traps)

(load-compiled '((defvar *count* 0)
                 (defun call-thunk (function) (funcall function))
                 (defstruct account (balance 0))
                 (defstruct (savings (:include account)))
                 (deftype coordinate () 'real)
                 (deftype corners () '(simple-array coordinate (4)))
                 (deftype octets () '(simple-array (unsigned-byte 8) (*)))
                 (deftype word () '(unsigned-byte 64))))

(defun verdict (text arguments lambda-list &rest body)
  "What a function of BODY makes of the values of the forms ARGUMENTS, and how often its C has TEXT."
  (let ((c (load-for-c `((defun %subject ,lambda-list ,@body)))))
    (list (handler-case (apply '%subject (mapcar #'eval arguments)) (type-error () :type-error))
          (loop for at = (search text c) then (search text c :start2 (1+ at)) while at count t))))

(defmacro defrule (name text &body programs)
  "Each of PROGRAMS is what VERDICT must say, and then its other arguments."
  `(defcase ,name ,@(loop for (want . rest) in programs collect `(once (apply 'verdict ,text ',rest) ,want))))

;;; With no declarations

(defrule arithmetic-is-guarded "goto _ecl_r"
  ((7 3) (3 4) (a b) (+ a b))
  ((7.5 0) (3) (a) (+ a 4.5))
  ((7 0) (3 4) (a b) (declare (notinline +)) (+ a b)))

(defrule calls-share-one-fallback "_ECL_IS_SMALL"
  ((15 1) (3 4) (a b) (+ (* a b) a))
  ;; The product must signal before the note is made.
  (((:type-error) 2) ('x 4) (a b) (noting (handler-case (+ (* a b) (note 1)) (type-error () :type-error)))))

(defrule list-is-checked-once "ECL_LISTP"
  (((1 (2)) 1) ('(1 2)) (x) (list (car x) (cdr x)))
  ((:type-error 2) ('(1 . 2)) (x) (list (car x) (progn (setq x (si:cons-cdr x)) (cdr x))))
  ((:type-error 2) (5) (x) (when (opaque nil) (print (car x))) (cdr x)))

(defrule closure-forgets-a-check "ECL_LISTP"
  ((1 1) ('(1)) (x) (print (cdr x) (make-broadcast-stream)) (funcall (opaque (lambda () (opaque x)))) (car x))
  ((:type-error 2) ('(1)) (x) (print (cdr x) (make-broadcast-stream)) (funcall (opaque (lambda () (setq x 5)))) (car x)))

(defrule special-variable-is-read-inline "_ECL_BINDING"
  ((0 1) () () *count*)
  ((:bound 0) () () (let ((*count* *count*)) :bound)))

(defrule characters-are-compared-inline "ecl_char_upcase("
  ((t 2) (#\a #\A) (a b) (char-equal a b))
  ((t 0) (#\a #\A) (a b) (apply #'char-equal (list a b))))

;;; Ranges

(defrule known-range-needs-no-guard "goto _ecl_r"
  ((510 0) (255) (a) (declare (type (unsigned-byte 8) a)) (+ a a))
  ((510 0) (255) (a) (if (typep a 'fixnum) (+ a a) 0))
  ((510 0) (255) (a) (check-type a fixnum) (+ a a))
  ((2.5 2) (1.5) (a) (if (typep a 'fixnum) 0 (+ a 1))))

(defrule assignment-forgets-a-range "goto _ecl_r"
  ((2 0) (1) (a) (when (typep a 'fixnum) (opaque 1.5) (+ a 1)))
  ((2.5 2) (1) (a) (when (typep a 'fixnum) (setq a (opaque 1.5)) (+ a 1))))

(defrule closure-forgets-a-range "goto _ecl_r"
  ((2 0) (1) (a) (let ((f (opaque (lambda () (opaque a))))) (when (ext:fixnump a) (call-thunk f) (+ a 1))))
  ((2.5 2) (1) (a) (let ((f (opaque (lambda () (setq a 1.5))))) (when (ext:fixnump a) (call-thunk f) (+ a 1)))))

(defrule unchecked-declaration-is-only-a-guess "goto _ecl_r"
  ((2.5 1) (1.5) (a) (+ (the (values (unsigned-byte 32)) (opaque a)) 1))
  ((2 0) (1) (a) (declare (optimize (safety 0))) (+ (the (unsigned-byte 32) (opaque a)) 1)))

(defrule shift-by-a-counter-stays-in-a-word "cl_ash("
  ((1 0) ((1- (expt 2 64))) (x) (declare (word x)) (dotimes (k 64 x) (when (= k 63) (setq x (ash x (- k))))))
  ((1 1) ((1- (expt 2 64)) 63) (x k) (declare (word x) (fixnum k)) (ash x (- k))))

(defrule masked-product-wraps "ecl_times("
  ((1 0) ((1- (expt 2 64))) (x) (declare (word x)) (ldb (byte 64 0) (* x x x x)))
  ((1 0) ((1- (expt 2 64))) (x) (declare (word x)) (mod (* x x x x) 256))
  ((1 0) ((1- (expt 2 200))) (x) (declare (integer x)) (logand (* x x) 255))
  ;; These need its high bits.
  ((252 3) ((1- (expt 2 64))) (x) (declare (word x)) (ldb (byte 8 64) (* x x x x)))
  ((0 3) ((1- (expt 2 64))) (x) (declare (word x)) (mod (* x x x x) 255))
  ((t 3) ((1- (expt 2 64))) (x) (declare (word x)) (> (logand (* x x x x) -2) (expt 2 255))))

(defrule variable-is-a-word "cl_index v"
  ((2 1) (1) (x) (declare (integer x)) (let ((h 0)) (dotimes (k 2 (logand h 3)) (setq h (ldb (byte 64 0) (- h x))))))
  ((nil 0) (1) (x) (declare (integer x)) (let ((h 0)) (dotimes (k 2 h) (setq h (and (zerop k) (ldb (byte 64 0) (- h x)))))))
  ((2 0) (1) (x) (declare (integer x) (optimize (debug 3))) (let ((h 0)) (dotimes (k 2 (logand h 3)) (setq h (ldb (byte 64 0) (- h x)))))))

;;; Arrays and types

(defrule declared-elements-are-inline "self.b8["
  ((7 1) ((make-array 2 :element-type '(unsigned-byte 8) :initial-element 7)) (v) (declare (octets v)) (aref v 1))
  ((7 1) ((make-array 2 :element-type '(unsigned-byte 8) :initial-element 7)) (v) (etypecase v (octets (aref v 1))))
  ((7 0) ((make-array 2 :element-type '(unsigned-byte 8) :initial-element 7)) (v) (aref v 1)))

(defrule dimensions-last-only-in-a-simple-array "vector.dim;"
  ((0 0) ((make-array 4 :initial-element 0)) (v) (declare (corners v)) (opaque v) (aref v 3))
  ((:type-error 1) ((make-array 4 :adjustable t)) (v) (declare (type (vector t 4) v)) (adjust-array v 2) (aref v 3)))

(defrule type-is-tested-inline "OCTETS  "
  ((t 0) ((make-array 1 :element-type '(unsigned-byte 8))) (v) (typep v 'octets))
  ((t 1) ((make-array 1 :element-type '(unsigned-byte 8))) (v) (declare (notinline typep)) (typep v 'octets)))

(defrule function-is-tested-inline "_ECL_IS_FUNCTION("
  ((2 1) (#'1+) (f) (declare (function f)) (funcall f 1))
  ((:type-error 1) ('1+) (f) (declare (function f)) (funcall f 1))
  ((t 0) (#'1+) (f) (declare (notinline functionp)) (functionp f)))

(defrule types-need-no-typep "cl_typep("
  ((0 0) ((make-array 4 :initial-element 0)) (v) (declare (type (simple-array coordinate (4)) v)) (aref v 0))
  ((t 0) ((make-array '(1 2) :element-type '(complex double-float))) (v) (typep v '(array (complex double-float) (* 2))))
  ((t 0) ('(1 a)) (v) (typep v '(cons word (cons (eql a) null))))
  ;; That type may yet be defined.
  ((:unused 1) (nil) (v) (if v (typep v '(simple-array not-yet-defined (* *))) :unused)))

;;; Structures

(defrule structure-is-written-inline "_ecl_site_set_structure("
  ((5 1) ((make-savings)) (a) (setf (account-balance a) 5) (account-balance a))
  ((:type-error 1) (5) (a) (declare (optimize (safety 1))) (setf (account-balance a) 5))
  ((5 0) ((make-savings)) (a) (declare (optimize (safety 0))) (setf (account-balance a) 5)))

(defrule structure-is-read-and-tested-inline "_ecl_sites+"
  (((t t 0) 3) ((make-savings)) (a) (list (account-p a) (savings-p a) (account-balance a)))
  (((t) 0) ((make-savings)) (a) (mapcar (opaque 'account-p) (list a))))

;;; Bytes

(defcase words-take-no-bytes
  (once (load-compiled
         '((declaim (inline rotated))
           (defun rotated (x n) (declare (word x) (type (mod 64) n)) (logior (ldb (byte 64 0) (ash x n)) (ash x (- n 64))))
           (defun %mix (count &aux (state (make-array 2 :element-type 'word :initial-element #xFEDCBA9876543210)) (sum 0))
             (declare (fixnum count) (type (simple-array word (2)) state) (word sum))
             (dotimes (i count (logand sum 1))
               (let* ((a (aref state 0))
                      (b (if (oddp i) (logxor a (aref state 1)) (rotated a 17)))
                      (high (ash (* a b) -64)))
                 (setf (aref state 0) (ldb (byte 64 0) (+ (* b 6364136223846793005) high))
                       (aref state 1) (floor (logior b (ash 1 63)) 3)
                       sum (mod (+ sum (max a b)) (expt 2 64))))))))
        ())
  (once (boxes-per-call '%mix) 0))

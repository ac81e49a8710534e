;;;; Integers, characters and data at their edges, where the fuzzer's programs do not go.

(in-package #:traps)

(defparameter *edges*
  (remove-duplicates (loop for power in '(0 1 2 30 31 32 60 61 62 63 64 65 127 128)
                           nconc (loop for step from -1 to 1 for n = (+ (expt 2 power) step) collect n collect (- n)))))

(defun normal-p (n)
  (eq (typep n 'fixnum) (<= most-negative-fixnum n most-positive-fixnum)))

(defmacro first-failure ((&rest variables) test)
  (if variables
      `(loop for ,(first variables) in *edges*
             for rest = (first-failure ,(rest variables) ,test)
             when rest return (cons ,(first variables) (rest rest)))
      `(and (not ,test) '(nil))))

;;; The functions' own first tests, against what they make of bignums

(defconstant +far+ (expt 2 300))

(defcase functions-on-fixnums-agree-with-bignums
  (once (first-failure (a b) (let ((sum (funcall (opaque '+) a b))) (and (normal-p sum) (eql sum (- (+ (+ a +far+) b) +far+))))) nil)
  (once (first-failure (a b) (let ((rest (funcall (opaque '-) a b))) (and (normal-p rest) (eql rest (- (- (+ a +far+) b) +far+))))) nil)
  (once (first-failure (a b) (let ((product (funcall (opaque '*) a b))) (and (normal-p product) (eql product (/ (* (* a +far+) b) +far+))))) nil)
  (once (first-failure (a b) (loop for name in '(< <= = >= > /=) always (eq (funcall name a b) (funcall name (+ a +far+) (+ b +far+))))) nil)
  (once (first-failure (a b) (or (zerop b) (loop for name in '(floor ceiling truncate round)
                                                 always (multiple-value-bind (quotient rest) (funcall name a b)
                                                          (equal (list quotient (* rest +far+))
                                                                 (multiple-value-list (funcall name (* a +far+) (* b +far+))))))))
        nil)
  (once (first-failure (a b) (loop for operation below 16
                                   always (eql (boole operation a b) (ash (boole operation (* a +far+) (* b +far+)) -300))))
        nil)
  (once (first-failure (a) (loop for count from -130 to 130
                                 for shifted = (funcall (opaque 'ash) a count)
                                 always (and (normal-p shifted) (eql shifted (floor (* a (expt 2 count)))))))
        nil))

(defcase least-fixnum-is-a-fixnum-as-a-product
  (once (let ((n (* (opaque -1) (opaque (expt 2 61))))) (list (eql n most-negative-fixnum) (integer-length n))) (t 61)))

(defcase shift-by-any-count
  (once (loop for (n count) in `((5 ,most-negative-fixnum) (-5 ,most-negative-fixnum) (0 ,most-positive-fixnum) (-1 ,(- (expt 2 70))))
              collect (agreed (at-each-policy (n count) (ash n count)) n count))
        (0 -1 0 -1)))

(defcase constant-that-no-word-holds
  (once (agreed (at-each-policy (n) (let ((k #.(- -5 (expt 2 127)))) (list (typep k 'fixnum) (logand (+ k n) 255) (< k n)))) 6) (nil 1 t)))

(defcase comparison-with-a-nan-is-false
  (once (let ((traps (ext:trap-fpe 'last nil)))
          (ext:trap-fpe t nil)
          (unwind-protect (agreed (at-each-policy (a b) (list (< a b) (<= a b) (> a b) (>= a b) (< b a) (>= b a))) 1 (ext:nan))
            (ext:trap-fpe traps t)))
        (nil nil nil nil nil nil)))

;;; Characters

(defcase characters-agree-with-their-functions
  (once (loop with inline = (lambda (c) (list (char-upcase c) (char-downcase c) (upper-case-p c) (lower-case-p c) (both-case-p c)
                                              (alpha-char-p c) (alphanumericp c) (digit-char-p c) (char-equal c #\k) (char-lessp c #\_)))
              for code below 2000
              for c = (code-char code)
              unless (equal (funcall inline c)
                            (append (loop for name in '(char-upcase char-downcase upper-case-p lower-case-p both-case-p alpha-char-p
                                                        alphanumericp digit-char-p)
                                          collect (funcall name c))
                                    (list (funcall (opaque 'char-equal) c #\k) (funcall (opaque 'char-lessp) c #\_))))
                collect code)
        ()))

;;; Variables

(defvar *x* 0)
(defvar *unbound*)

(defcase special-variable-is-read-in-its-turn
  (once (agreed (at-each-policy () (let ((*x* 1)) (list *x* (setq *x* 2) *x* (progn (psetq *x* 3) 0) *x* (multiple-value-setq (*x*) 4)))))
        (1 2 2 0 3 4))
  (once (agreed (at-each-policy () (let ((*x* 1)) (- *x* (setq *x* 5) *x*)))) -9))

(defcase unbound-variable-is-named
  (once (handler-case (+ 1 *unbound*) (unbound-variable (error) (cell-error-name error))) *unbound*)
  (once (let ((*x* 1)) (makunbound '*x*) (handler-case (1+ *x*) (unbound-variable (error) (cell-error-name error)))) *x*))

(defstruct flag (up nil))

(defcase loop-that-waits-sees-another-thread
  (once (let* ((cons (list nil)) (vector (vector nil)) (flag (make-flag)) (stack (make-array 1 :fill-pointer 0))
               (thread (spawn (lambda ()
                                (loop until (eql *x* 1))
                                (loop until (car cons))
                                (loop until (aref vector 0))
                                (loop until (flag-up flag))
                                (loop until (plusp (length stack)))
                                :seen))))
          (dolist (step (list (lambda () (setq *x* 1)) (lambda () (setf (car cons) t)) (lambda () (setf (aref vector 0) t))
                              (lambda () (setf (flag-up flag) t)) (lambda () (vector-push 1 stack))))
            (sleep 0.02)
            (funcall step))
          (prog1 (join thread) (setq *x* 0)))
        :seen))

;;; Declarations that are false

(defcase optional-and-keyword-parameters-are-checked
  (once (load-compiled '((defun %optional (&optional (n 0) &rest more) (declare (fixnum n) (ignore more)) (1+ n))
                         (defun %keyed (&key (n 0) (v nil)) (declare (type (unsigned-byte 8) n) (type (or null simple-vector) v))
                           (if v (svref v n) (1+ n)))))
        ())
  (once (list (%optional) (%optional 4) (%keyed) (%keyed :n 255) (%keyed :v #(a))) (1 5 1 256 a))
  (once (list (signals type-error (%optional 1.5)) (signals type-error (%keyed :n 256)) (signals type-error (%keyed :v "a"))) (t t t)))

(defcase declaration-that-nothing-checks-gives-no-wrong-answer
  (once (load-compiled '((declaim (ftype (function (t) (values (unsigned-byte 32) &optional)) %liar) (notinline %liar))
                         (defstruct loose (n 0 :type (unsigned-byte 8)))
                         (defun %believe (x loose) (list (* (%liar x) 3) (logand (ash (loose-n loose) 60) (1- (expt 2 70)))))))
        ())
  (once (let ((loose (funcall 'make-loose)))
          (setf (fdefinition '%liar) #'identity)
          (si:structure-set loose 'loose 0 1023)
          (%believe (expt 2 70) loose))
        (#.(* 3 (expt 2 70)) #.(* 1023 (expt 2 60)))))

(defcase check-type-takes-a-new-value
  (once (handler-bind ((type-error (lambda (error) (store-value (if (eq (type-error-datum error) 'a) 300 200) error))))
          (funcall (lambda (n) (check-type n (unsigned-byte 8)) (* n n)) (opaque 'a)))
        40000))

;;; Arrays

(defcase bits-of-a-displaced-array
  (once (let* ((whole (make-array 24 :element-type 'bit :initial-element 0))
               (part (make-array 12 :element-type 'bit :displaced-to whole :displaced-index-offset 5)))
          (funcall (lambda (v) (declare (bit-vector v)) (dolist (i '(0 2 3 11)) (setf (bit v i) 1)) (setf (aref v 2) 0)) part)
          (list (loop for i below 24 when (= (sbit whole i) 1) collect i) (bit part 3) (bit part 4)))
        ((5 8 16) 1 0)))

;;; Structures

(defcase structure-sites-follow-definitions
  (once (load-compiled '((defstruct vessel (load 1))
                         (defun %weigh (x) (and (vessel-p x) (setf (vessel-load x) (1+ (vessel-load x)))))))
        ())
  (always (list (%weigh (funcall 'make-vessel)) (%weigh 5) (%weigh (make-flag))) (2 nil nil))
  (once (eval '(defstruct (barge (:include vessel (load 7))))) barge)
  (always (%weigh (funcall 'make-barge)) 8)
  (once (progn (setf (fdefinition 'vessel-load) (constantly 40)) t) t)
  (always (%weigh (funcall 'make-barge)) 41)
  (once (progn (setf (fdefinition 'vessel-p) #'integerp) t) t)
  (always (list (%weigh (funcall 'make-barge)) (signals type-error (%weigh 5))) (nil t))
  (once (progn (fmakunbound 'vessel-p) (eval '(defgeneric vessel-p (x) (:method (x) nil))) t) t)
  (always (%weigh (funcall 'make-barge)) nil))

;;; Calls

(defcase each-kind-of-function-is-one-and-nothing-else-is
  (defclass %callable () () (:metaclass clos:funcallable-standard-class))
  (defun %functions (&rest objects)
    (loop for x in objects collect (agreed (at-each-policy (x) (functionp x)) x)))
  (once (%functions #'car #'list (constantly 5) #'print-object (make-instance '%callable) (eval '(lambda ())) (eval '(let ((x 1)) (lambda () x))))
        (t t t t t t t))
  (once (%functions nil 'car '(lambda ()) 1 #\a 1d0 "f" #p"f" *readtable* (find-class 't) (make-condition 'error) (ffi:make-null-pointer :void))
        (nil nil nil nil nil nil nil nil nil nil nil nil)))

(defcase direct-call-follows-its-function
  (once (load-compiled '((declaim (notinline %callee))
                         (defun %callee (a) (list a))
                         (defun %caller () (loop for i below 2 collect (%callee i)))))
        ())
  (once (%caller) ((0) (1)))
  (once (loop for function in (list #'1+ #'list (let ((n (opaque 5))) (lambda (a) (* a n))) #'cons)
              do (setf (fdefinition '%callee) function)
              collect (handler-case (%caller) (program-error () :count)))
        ((1 2) ((0) (1)) (0 5) :count)))

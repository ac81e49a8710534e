;;;; Unboxed floats give the bits, the traps and the errors that boxes give. fuzz/floats.lisp tries many more programs.

(in-package #:traps)

(defclass thing () ())

(defun ending (function &rest arguments)
  (handler-case (apply function (make-instance 'thing) arguments)
    (type-error (error) (list (type-error-datum error) (type-error-expected-type error)))
    (error (error) (type-of error))))

(defun without-traps (function)
  (let ((traps (ext:trap-fpe 'last nil)))
    (unwind-protect (progn (ext:trap-fpe t nil) (funcall function))
      (ext:trap-fpe traps t))))

(defparameter *division*
  '((defmethod quotient ((o thing) a b) (declare (double-float a b)) (/ a b))
    (defun twice-quotient (o a b) (* 2 (the double-float (quotient o a b))))))

(defun division-endings ()
  (load-compiled *division*)
  (loop repeat 3
        for endings = (loop for (a b) in '((1d0 4d0) (-0d0 1d0) (1d0 0d0) (1d308 1d0) (1d308 1d-10))
                            collect (ending 'twice-quotient a b))
        finally (return (append endings (without-traps (lambda () (list (float-sign (ending 'twice-quotient -1d0 0d0))
                                                                        (ext:float-nan-p (ending 'twice-quotient 0d0 0d0)))))))))

;; Most Arm processors have no traps. ECL then signals none, with boxes or without.
#-aarch64
(defcase traps-are-those-of-boxes
  (once (division-endings) (0.5d0 -0d0 division-by-zero floating-point-overflow floating-point-overflow -1d0 t))
  ;; The C that other processors get.
  (once (call-with-cc-flags "-DECL_GFCACHE_PORTABLE_FLOATS" #'division-endings)
        (0.5d0 -0d0 division-by-zero floating-point-overflow floating-point-overflow -1d0 t)))

(defun operations-with-the-other-nan ()
  "Those that give another NaN than ECL's own function does, from two of opposite signs."
  (let ((operations (loop for operator in '(+ - * /)
                          nconc (loop for (first second) in '((double-float double-float) (double-float single-float)
                                                              (single-float double-float) (single-float single-float))
                                      collect (list (intern (format nil "%~A~A-~A" operator first second)) operator first second)))))
    (load-compiled (loop for (name operator first second) in operations
                         collect `(defmethod ,name ((o thing) a b) (declare (,first a) (,second b)) (,operator a b))))
    (without-traps (lambda ()
                     (loop for (name operator first second) in operations
                           for a = (abs (coerce (ext:nan) first))
                           for b = (- (abs (coerce (ext:nan) second)))
                           unless (= (float-sign (ending name a b)) (float-sign (funcall operator a b))) collect name)))))

(defcase same-nan-wins
  (once (operations-with-the-other-nan) nil)
  (once (call-with-cc-flags "-DECL_GFCACHE_PORTABLE_FLOATS" #'operations-with-the-other-nan) nil))

#-aarch64
(defcase trap-comes-between-the-same-effects
  (load-compiled '((defmethod %f ((o thing) a) (declare (double-float a)) (/ 1d0 a))
                   (defun %use (o a) (note :before) (let ((y (%f o a))) (note :after) (+ y 1d0)))))
  (always (noting (ending '%use 0d0)) (division-by-zero :before)))

;; Fused, the product would keep its last bits, and the sum would be 2^-60.
(defcase product-and-sum-are-not-fused
  (defun %outcome (safety)
    (call-with-cc-flags (if (member :x86_64 *features*) "-march=native -ffp-contract=fast" "-ffp-contract=fast")
                        (lambda () (load-compiled `((declaim (optimize (safety ,safety)))
                                                    (defmethod %f ((o thing) a) (declare (double-float a)) (the double-float (* a a)))
                                                    (defun %use (o a b)
                                                      (declare (double-float a b))
                                                      (the double-float (- (the double-float (%f o a)) b)))
                                                    (declaim (optimize (safety 2)))))))
    (loop repeat 3 collect (ending '%use (+ 1 (expt 2d0 -30)) (+ 1 (expt 2d0 -29)))))
  (once (%outcome 2) (0d0 0d0 0d0))
  (once (%outcome 0) (0d0 0d0 0d0)))

(defcase declarations-are-checked
  (load-compiled '((defmethod %f ((o thing) a) (declare (type (double-float 0d0) a)) (if (> a 9) 9 (- a 1d0)))
                   (defun %use (o a) (* 2 (the (double-float (0d0)) (%f o (+ a 0f0)))))))
  (always (ending '%use 2d0) 2d0)
  (always (first (ending '%use -2d0)) -2d0)
  (always (first (ending '%use 2f0)) 2f0)
  (always (first (ending '%use 1d0)) 0d0)
  (always (first (ending '%use 10d0)) 9))

(defcase array-is-checked
  (load-compiled '((defmethod %f ((o thing) v i) (declare (type (simple-array double-float (2)) v)) (* 2 (aref v i)))))
  (defun %doubles (&rest options) (apply #'make-array (append options '(:element-type double-float))))
  (defun %refused (v i) (consp (ending '%f v i)))
  (always (ending '%f (%doubles 2 :initial-element 2d0) 1) 4d0)
  (once (list (%refused (%doubles 2) 2) (%refused (%doubles 3) 0) (%refused (%doubles 2 :adjustable t) 0)
              (%refused (%doubles 2 :fill-pointer 1) 0) (%refused (%doubles 2 :displaced-to (%doubles 2)) 0)
              (%refused (make-array 2 :element-type 'single-float) 0) (%refused (vector 1d0 2d0) 0) (%refused 5 0))
        (t t t t t t t t)))

(defcase other-numbers-keep-their-arithmetic
  (load-compiled '((defmethod %f ((o thing) a n) (+ (* a 0.5d0) (* n n)))))
  (always (loop for (a n) in `((2 1) (1/2 1/2) (2f0 0) (#c(2 4) 1) (0 ,(expt 10 10))) collect (ending '%f a n))
          (2d0 0.5d0 1d0 #c(2d0 2d0) 1d20))
  (always (type-of (ending '%f 2l0 1)) long-float))

(defcase large-power-keeps-its-parity
  (load-compiled '((defmethod %f ((o thing) a n) (declare (single-float a) (fixnum n)) (* 2 (expt a n)))))
  (always (loop for n in '(3 16777216 16777217 -16777217) collect (ending '%f -1f0 n)) (-2f0 2f0 -2f0 -2f0)))

(defcase every-caller-gets-one-box
  (load-compiled '((defmethod %f ((o thing) a) (declare (double-float a)) (get-decoded-time) (* a 2d0))))
  (defparameter %o (make-instance 'thing))
  (defparameter %method (first (generic-function-methods #'%f)))
  (always (multiple-value-list (apply '%f %o '(2d0))) (4d0))
  (always (multiple-value-list (eval '(%f %o 2d0))) (4d0))
  (always (multiple-value-list (funcall (method-function %method) (list %o 2d0) '())) (4d0))
  (always (signals program-error (funcall '%f %o)) t))

(defcase eql-methods-see-unboxed-keys
  (load-compiled '((defmethod %f ((a (eql 0d0))) (+ a 1d0))
                   (defmethod %f ((a (eql -0d0))) (+ a 2d0))
                   (defmethod %f ((a (eql 0f0))) (+ a 3d0))
                   (defmethod %f ((a float)) (+ a 4d0))
                   (defun %use (n) (list (%f (* n 1d0)) (%f (* n -1d0)) (%f (* n 1f0))))))
  (always (list (%use 0) (%use 1)) ((1d0 2d0 3d0) (5d0 3d0 5d0))))

(defcase failed-call-has-its-arguments
  (load-compiled '((defmethod %f ((o thing) a) (* a 2d0))
                   (defun %use (o n) (+ 1d0 (%f o (* n 0.5d0))))))
  (defmethod no-applicable-method ((gf (eql #'%f)) &rest arguments) (note arguments) 0)
  (always (noting (list (%use (make-instance 'thing) 3) (%use :other 3))) ((4d0 1d0) (:other 1.5d0))))

(defcase runaway-unboxed-method-signals
  (load-compiled '((defgeneric %f (o a))
                   (defmethod %f ((o thing) a) (declare (double-float a) (optimize (safety 0))) (%f o (+ a 1d0)))))
  (once (signals ext:stack-overflow (%f (make-instance 'thing) 0d0)) t))

(defcase unboxed-c-compiles-as-c++-and-unoptimized
  (defun %outcome (flags)
    (call-with-cc-flags flags (lambda () (load-compiled *division*)))
    (loop repeat 3 collect (ending 'twice-quotient 1d0 4d0)))
  (once (%outcome "-O0") (0.5d0 0.5d0 0.5d0))
  (once (%outcome "-x c++") (0.5d0 0.5d0 0.5d0)))

;; Without threads, ECL's header makes ecl_process_env a macro.
(defcase unboxed-method-keeps-the-environment-macro
  (defun %outcome ()
    (load-compiled `((ffi:clines "#ifndef ecl_process_env" "#define ecl_process_env() (ecl_process_env)()" "#endif")
                     ,@*division*
                     (defun %macro-is-kept ()
                       (ffi:c-inline () () :bool "
#ifdef ecl_process_env
  @(return) = 1;
#else
  @(return) = 0;
#endif
"))))
    (list (ending 'twice-quotient 1d0 4d0) (funcall '%macro-is-kept)))
  (once (%outcome) (0.5d0 t)))

;; Y begins as a pair. Bytecodes say what each form must give.
(defcase pair-variable-behaves-as-any-other
  (defparameter %forms
    '((let (q) (multiple-value-setq (y q) (floor y 4)) (list (+ y 1d0) q))
      (let ((z (* y 2))) (psetq y z z y) (shiftf y z (* y 2d0)) (list y z))
      (labels ((up (n) (if (= n 0) y (progn (incf y) (up (1- n)))))) (+ (up 3) y))
      (progn (tagbody again (let ((z (* y 2d0))) (setq y z) (when (< y 100) (go again)))) y)
      (list (eql y 6d0) (case y (6d0 :six)) (typecase y (character 1) (double-float (* y 2))) (floatp y) (null y))
      (+ y (progn (setq y 1d0) y) (incf y) y)
      (list y (setq y (* y 2)) y (+ y (setq y 3)) y)
      (let ((old y)) (setq y (* y 2)) (list old y (* old 1d0)))
      (multiple-value-bind (a b) (values y (* y 2)) (+ a b y))
      (multiple-value-prog1 (values (* y 2) (%f o y)) (%f o 1d0))
      (block out (unwind-protect (return-from out (* y 2)) (setq y 0d0)))
      (dolist (other '(1 2f0 1/2 #c(1 1)) y) (incf y (%f o other)))
      (+ (or (and (> y 1) (%f o y)) 3) (if (not (%f o y)) 1 2d0))
      (list (* y least-positive-double-float) (* (- y y) -0d0) (/ most-positive-double-float y) (max y 7) (min y 1/2))))
  (defun %lambdas () (loop for form in %forms collect `(lambda (o n) (let ((y (%f o (float n 1d0)))) ,form))))
  (load-compiled `((defmethod %f ((o thing) a) (* a 3d0)) (defun %compiled () (list ,@(%lambdas)))))
  (defun %values (function) (multiple-value-list (funcall function (make-instance 'thing) 2)))
  (always (mismatch (mapcar #'%values (%compiled)) (mapcar #'%values (mapcar #'eval (%lambdas))) :test #'equal) nil))

;; ECL's printer gives the double below for this one.
(defcase constant-is-exact
  (load-compiled '((defmacro %power () (scale-float 1d0 64))
                   (defmethod %f ((o thing) a) (declare (double-float a)) (* a (%power)))))
  (once (- (rational (ending '%f 1d0)) (expt 2 64)) 0))

(defcase join-may-give-any-of-its-values
  (once (load-compiled '((defun %join (p x other)
                           (declare (double-float x))
                           (let ((y (if p other (* x 2d0))) (z (if p other (float (* x 2d0) 1d0))) (w (if (not p) 2d0 other)))
                             (+ (* y 0.5d0) (* z z) (* w w))))))
        ())
  (once (list (%join nil 1d0 0) (%join t 1d0 #c(0 1)) (%join t 1d0 1/2) (%join t 1d0 3f0)) (9d0 #c(-2d0 0.5d0) 0.75d0 19.5d0)))

(defcase root-of-a-negative-float-is-complex
  (once (load-compiled '((defun %root (x) (declare (double-float x)) (* 2d0 (sqrt (- x 5d0)))))) ())
  (once (list (%root 9d0) (%root 1d0)) (4d0 #c(0d0 4d0))))

(defcase inlined-method-is-called-only-where-it-applies
  (once (load-compiled '((defmethod %scale ((o symbol) x) (declare (double-float x)) (* x 2d0))
                         (defmethod %scale ((o string) x) (declare (double-float x)) (* x 3d0))
                         (defun %use (o x) (+ 1d0 (%scale o (* x 2d0))))))
        ())
  (always (list (%use 'a 1d0) (%use "a" 1d0)) (5d0 7d0)))

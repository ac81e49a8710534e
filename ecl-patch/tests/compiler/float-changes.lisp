;;;; A warm call that passes unboxed floats sees every change to its function.

(in-package #:traps)

(defclass thing () ())
(defclass subthing (thing) ())

(defun answers-after (placement change)
  "What warm callers of an unboxed method give after the forms CHANGE. The method is in their file if PLACEMENT is
:INLINED, and otherwise in a later one."
  (let* ((names (loop for name in '(f sum-up declared all) collect (cons name (gentemp (string name) '#:traps))))
         (method '(defmethod f ((o thing) a) (declare (double-float a)) (* a 2)))
         (object (make-instance 'subthing)))
    (flet ((named (form) (sublis names form)))
      (load-compiled (named `((defgeneric f (o a))
                              ,(and (eq placement :inlined) method)
                              (defun sum-up (count o &aux (sum 0d0))
                                (declare (fixnum count) (double-float sum))
                                (dotimes (i count sum) (incf sum (f o (float (1+ i) 1d0)))))
                              (defun declared (n o) (- (the double-float (f o (float n 1d0)))))
                              (defun all (n o) (multiple-value-list (f o (float n 1d0)))))))
      (unless (eq placement :inlined)
        (load-compiled (named (list method))))
      (assert (zerop (boxes-per-call (named 'sum-up) object)))
      (flet ((answers ()
               (loop for name in '(sum-up declared all)
                     collect (handler-case (funcall (named name) 1 object)
                               (type-error (error) (list :type-error (type-error-datum error)))
                               (undefined-function () :undefined)
                               (error () :error)))))
        (dotimes (i 3)
          (assert (equal (answers) '(2d0 -2d0 (2d0)))))
        (load-compiled (named change))
        (let ((*trace-output* (make-broadcast-stream)))
          (unwind-protect (remove-duplicates (loop repeat 4 collect (noting (answers))) :test #'equal)
            (untrace)))))))

(defmacro defchange (name (answers &rest notes) &body change)
  `(defcase ,name
     (once (answers-after :inlined ',change) ((,answers ,@notes)))
     (once (answers-after :later ',change) ((,answers ,@notes)))))

(defchange method-returns-another-double ((3d0 -3d0 (3d0)))
  (defmethod f ((o thing) a) (declare (double-float a)) (* a 3)))

(defchange method-returns-a-single ((0.5d0 (:type-error 0.5f0) (0.5f0)))
  (defmethod f ((o thing) a) (* (float a 1f0) 0.5f0)))

(defchange method-returns-an-integer ((7d0 (:type-error 7) (7)))
  (defmethod f ((o thing) a) (round (* a 7d0) 1) 7))

(defchange method-returns-no-number (((:type-error :one) (:type-error :one) (:one)))
  (defmethod f ((o thing) a) (if (= a 1d0) :one (* a 2d0))))

(defchange method-returns-several-values ((5d0 -5d0 (5d0 :more)))
  (defmethod f ((o thing) a) (if (= a 1d0) (values (* a 5d0) :more) (* a 2d0))))

(defchange method-returns-no-value (((:type-error nil) (:type-error nil) ()))
  (defmethod f ((o thing) a) (if (= a 1d0) (values) (* a 2d0))))

;; It has an unboxed entry point, but that takes no pair.
(defchange method-keeps-its-argument ((1d0 -1d0 (1d0)) t t t)
  (drop-method #'f '() 'thing t)
  (eval '(load-compiled '((defmethod f ((o thing) a) (note (floatp a)) (* 1d0 (length (list o))))))))

(defchange method-wants-another-argument (((:type-error 1d0) (:type-error 1d0) (:type-error 1d0)))
  (defmethod f ((o thing) a) (declare (single-float a)) (* a 2)))

(defchange method-runs-as-bytecodes ((4d0 -4d0 (4d0)))
  (eval '(defmethod f ((o thing) a) (* a 4))))

(defchange before-method-is-added ((2d0 -2d0 (2d0)) 1d0 1d0 1d0)
  (defmethod f :before ((o thing) a) (note a)))

(defchange after-method-is-added ((2d0 -2d0 (2d0)) 1.5d0 1.5d0 1.5d0)
  (defmethod f :after ((o thing) a) (note (+ a 0.5d0)) (* a 9d0)))

(defchange around-method-is-added ((2.5d0 -2.5d0 (2.5d0)))
  (defmethod f :around ((o thing) a) (+ (call-next-method) 0.5d0)))

(defchange next-method-is-replaced ((7.5d0 -7.5d0 (7.5d0 :more)))
  (defmethod f ((o subthing) a) (if (= a 1d0) (call-next-method o (+ a 0.5d0)) (* a 1d0)))
  (dotimes (i 3) (assert (eql (f (make-instance 'subthing) 1d0) 3d0)))
  (defmethod f ((o thing) a) (values (* a 5d0) :more)))

(defchange method-on-the-float-is-added ((8d0 -8d0 (8d0)))
  (defmethod f ((o thing) (a double-float)) (* a 8))
  (defmethod f ((o thing) (a single-float)) (* a 9)))

(defchange method-on-that-very-float-is-added ((8d0 -8d0 (8d0)))
  (defmethod f ((o thing) (a (eql 1d0))) 8d0)
  (defmethod f ((o thing) (a (eql 2d0))) 9d0))

(defchange method-is-removed ((:error :error :error))
  (drop-method #'f '() 'thing t))

(defchange function-is-unbound ((:undefined :undefined :undefined))
  (fmakunbound 'f))

(defchange function-becomes-plain ((6d0 -6d0 (6d0)))
  (setf (fdefinition 'f) (lambda (o a) (declare (ignore o)) (* a 6))))

(defchange function-takes-other-arguments ((:error :error :error))
  (fmakunbound 'f)
  (eval '(load-compiled '((defmethod f ((o thing) a b) (* a 2d0 b))))))

(defchange function-is-traced ((2d0 -2d0 (2d0)) 1d0 1d0 1d0)
  (eval '(trace (f :cond-before (note (second si::args))))))

(defchange function-gets-a-discriminator ((6d0 -6d0 (6d0)))
  (set-funcallable-instance-function #'f (lambda (o a) (declare (ignore o)) (* a 6))))

;; The standard one fills the cache again.
(defchange discriminator-calls-the-standard-one ((2.5d0 -2.5d0 (2.5d0)))
  (let ((standard (compute-discriminating-function #'f)))
    (set-funcallable-instance-function #'f (lambda (o a) (+ (funcall standard o a) 0.5d0)))))

;; The file's compare must not take the method of one load for that of another.
(defcase method-is-made-again-by-its-own-form
  (load-compiled '((defgeneric %f (o))
                   (defun %define (n) (defmethod %f ((o thing)) (* n 1d0)))
                   (defun %use (o) (+ 0.5d0 (%f o)))))
  (once (loop for n below 3 do (%define n) append (loop repeat 3 collect (%use (make-instance 'thing))))
        (0.5d0 0.5d0 0.5d0 1.5d0 1.5d0 1.5d0 2.5d0 2.5d0 2.5d0)))

(defcase racing-call-gets-the-old-float-or-the-new-value
  (load-compiled '((defgeneric %f (o a))
                   (defun %unboxed () (defmethod %f ((o thing) a) (* a 2d0)))
                   (defun %other () (defmethod %f ((o thing) a) (round a)))
                   (defun %use (o n) (+ 0.5d0 (%f o (float n 1d0))))))
  (defparameter %o (make-instance 'thing))
  (%unboxed)
  (once (set-difference (answers-during (lambda () (%use %o 3)) (lambda () (%other) (%unboxed))) '(6.5d0 3.5d0)) ()))

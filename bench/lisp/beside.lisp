;;;; Calls while another thread defines. These rows are for ECL only.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)))

(defun now () (seconds #'get-internal-real-time))

;;; A definition that is parked in a hook

(defvar *park* nil)
(defclass hooked-class (standard-class) ())
(defclass hooked-function (standard-generic-function) () (:metaclass funcallable-standard-class))
(defmethod validate-superclass ((class hooked-class) (super standard-class)) t)
(defmethod compute-slots :before ((class hooked-class)) (when *park* (funcall *park*)))
(defmethod add-method :after ((function hooked-function) method) (when *park* (funcall *park*)))

(defclass base () ((x :initform 1 :reader x)))
(defclass hooked (base) () (:metaclass hooked-class))
(defgeneric changing (x) (:generic-function-class hooked-function) (:method ((x base)) 1))
(defmethod steady ((x base)) 1)

(defun while-parked (form function)
  (let* ((parked (mp:make-semaphore))
         (free (mp:make-semaphore))
         (thread (mp:process-run-function
                  "definer" (lambda ()
                              (let ((*park* (lambda ()
                                              (setq *park* nil)
                                              (mp:signal-semaphore parked)
                                              (mp:wait-on-semaphore free))))
                                (eval form))))))
    (mp:wait-on-semaphore parked)
    (multiple-value-prog1 (funcall function)
      (mp:signal-semaphore free)
      (mp:process-join thread))))

(defun longest-call (objects &aux (sum 0) (longest 0))
  "Calls each function on each object twice: cold, and then warm. A collection is no wait for a definition."
  (ffi:c-inline () () :void "GC_disable()" :one-liner t :side-effects t)
  (dolist (function (list #'changing #'steady #'x (lambda (object) (x (make-instance (class-of object))))))
    (dolist (object (append objects objects))
      (let ((start (now)))
        (incf sum (funcall function object))
        (setq longest (max longest (- (now) start))))))
  (ffi:c-inline () () :void "GC_enable()" :one-liner t :side-effects t)
  (values sum longest))

(defrow longest-call (:figure)
  (lambda ()
    (loop for form in '((defmethod changing ((x hooked)) 1) (defclass hooked (base) () (:metaclass hooked-class)))
          for first from 0 by 50
          for objects = (cons (make-instance 'hooked)
                              (loop for i from first repeat 50 collect (make-instance (subclass 'base i))))
          for (sum longest) = (multiple-value-list (while-parked form (lambda () (longest-call objects))))
          sum sum into checksum
          maximize longest into worst
          finally (return (values checksum (* 1d9 worst))))))

;;; One of a function's 201 classes is redefined 100 times a second

(defun define-member (name &rest more-slots)
  (eval `(defclass ,name () ((value :initform 1 :reader value) ,@more-slots))))

(defun make-members ()
  "Returns a vector of instances of 200 classes."
  (let ((objects (loop for name in (cons 'restless (loop for i below 200 collect (symbol-for 'member i)))
                       do (define-member name) (eval `(defmethod weight ((x ,name)) 1))
                       collect (make-instance name))))
    (coerce (loop for i below +calls+ collect (nth (1+ (mod i 200)) objects)) 'simple-vector)))

(defun rate (function redefine)
  "Calls of FUNCTION per second, for a second, beside a thread that wakes 100 times and may REDEFINE."
  (let* ((start (now))
         (end (+ start 1))
         (thread (mp:process-run-function
                  "definer" (lambda ()
                              (loop for i from 1 to 100
                                    when redefine
                                      do (apply #'define-member 'restless (and (oddp i) '(extra)))
                                         (let ((object (make-instance 'restless))) (+ (weight object) (value object)))
                                    do (sleep (max 0 (- (+ start (/ i 100)) (now))))))))
         (rate (/ (loop while (< (now) end) do (repeat function 10) count t) (- (now) start))))
    (mp:process-join thread)
    rate))

(defmacro defbeside (name form)
  `(defrow ,name (:figure)
     (let* ((objects (make-members))
            (function (lambda () (sum-over (object objects) ,form))))
       (lambda ()
         (values (funcall function)
                 (nth 2 (sort (loop repeat 5 collect (/ (rate function t) (rate function nil))) #'<)))))))

(defbeside calls-beside-defclass (weight object))
(defbeside reads-beside-defclass (value object))

;;;; Defines and measures rows. The runner loads this and one file of rows, and calls MEASURE.

(defpackage #:bench
  (:use #:common-lisp #+ecl #:clos #+sbcl #:sb-mop))
(in-package #:bench)

(defvar *rows* (make-hash-table :test 'equal))
(defconstant +warm-ups+ 3)
(defconstant +samples+ 11)
(defconstant +calls+ 1024)

(defmacro defrow (name (kind &optional (operations 1)) &body setup)
  "SETUP returns a function, which does OPERATIONS and returns a checksum. KIND is
:WARM    if the function can be called again and again,
:FRESH   if each sample needs SETUP again, or
:FIGURE  if the function measures by itself, and returns its figure as a second value.
         A third is the percentage of its calls that hit the cache."
  `(setf (gethash ,(string-downcase name) *rows*) (list ,kind ,operations (lambda () ,@setup))))

(defmacro defcalls (name (variable argument) form)
  "A row that evaluates FORM on 1024 arguments. ARGUMENT makes each from its index, I."
  `(defrow ,name (:warm +calls+)
     (let ((arguments (make-array +calls+)))
       (dotimes (i +calls+)
         (setf (svref arguments i) ,argument))
       (lambda () (sum-over (,variable arguments) ,form)))))

(defmacro sum-over ((variable vector) form)
  "FORM runs at the file's safety. The sum is unchecked, or ECL would call a function to add."
  `(let ((sum 0) (vector ,vector))
     (declare (fixnum sum) (simple-vector vector))
     (dotimes (i +calls+ sum)
       (declare (fixnum i))
       (let ((,variable (svref vector i)))
         (declare (ignorable ,variable))
         (let ((value ,form))
           (declare (fixnum value))
           (locally (declare (optimize (safety 0)))
             (setf sum (logand (the fixnum (+ sum value)) #xfffffff))))))))

(defun symbol-for (prefix number)
  (intern (format nil "~A-~D" prefix number) '#:bench))

(defun subclass (parent number)
  "The NUMBER-th of as many direct subclasses of PARENT as are wanted."
  (let ((name (symbol-for parent number)))
    (or (find-class name nil) (eval `(defclass ,name (,parent) ())))))

(defun bytes-allocated ()
  #+ecl (ffi:c-inline () () :unsigned-long "GC_get_total_bytes()" :one-liner t :side-effects t)
  #+sbcl (sb-ext:get-bytes-consed))

#+ecl (ffi:clines "#include <time.h>")

(defun cpu-time ()
  "As GET-INTERNAL-RUN-TIME, which on ECL leaves out the kernel's share."
  #+ecl (* (ffi:c-inline () () :long "clock()" :one-liner t :side-effects t) (/ internal-time-units-per-second 1000000))
  #+sbcl (get-internal-run-time))

(defun seconds (&optional (clock #'cpu-time))
  (/ (funcall clock) (float internal-time-units-per-second 1d0)))

(defun real-time ()
  "As GET-INTERNAL-REAL-TIME, whose clock is coarse on SBCL."
  #+ecl (get-internal-real-time)
  #+sbcl (multiple-value-bind (whole nanoseconds) (sb-unix::clock-gettime 1)
           (* (+ whole (/ nanoseconds 1d9)) internal-time-units-per-second)))

(defvar *clock* #'cpu-time)

#+ecl
(defun take-blocks (count bytes)
  "What no allocator on Boehm's free lists could go below."
  (ffi:c-inline (count bytes) (:int :int) :int "{ void **list = NULL, **volatile block; int i;
    for (i = 0; i < #0; i++) { block = list ? list : (void **)GC_malloc_many(#1); list = (void **)*block; *block = NULL; }
    @(return) = #0; }"))

#+ecl
(defun floor-of (function calls)
  "A function that takes the bytes of FUNCTION, in one block for each of its CALLS. FUNCTION has spaced the collections by then."
  (let* ((before (bytes-allocated))
         (count (loop with end = (+ (seconds) 0.3) do (funcall function) count t while (< (seconds) end)))
         (bytes (* 16 (max 1 (round (- (bytes-allocated) before) (* 16 count calls))))))
    (lambda () (take-blocks calls bytes))))

(defun adopt-rows (rows)
  "Each of ROWS is a name, a function that makes its data, and one that takes those and a count of rounds. Each also gets its floor."
  ;; The best sample counts, and on a virtual machine a sample of CPU time can come out too short.
  (setf *clock* #'real-time)
  (dolist (row rows)
    (destructuring-bind (name make function) row
      (flet ((set-up () (let ((data (funcall make))) (lambda () (funcall function data 8)))))
        (setf (gethash name *rows*) (list :warm (* 8 +calls+) #'set-up))
        #+ecl (setf (gethash (concatenate 'string name "-floor") *rows*)
                    (list :warm (* 8 +calls+) (lambda () (floor-of (set-up) (* 8 +calls+)))))))))

(defun repeat (function count)
  "Returns the seconds of COUNT calls, and the checksum that all of them gave."
  (let* ((start (seconds *clock*))
         (checksum (funcall function)))
    (loop repeat (1- count)
          do (assert (eql (funcall function) checksum)))
    (values (- (seconds *clock*) start) checksum)))

(defun count-for (function seconds)
  "A count of calls that takes SECONDS twice in a row. Once may be a collection's doing, and samples
so short would mostly leave the collector out."
  (funcall function)
  (loop for count = 1 then (* 2 count)
        when (loop repeat 2 always (>= (repeat function count) seconds)) return count))

(defun sample-seconds (function operations)
  "Collections can be 15 ms apart. So a FUNCTION that allocates gets long samples, or the best would have none."
  (funcall function)
  (let ((before (bytes-allocated)))
    (funcall function)
    (if (> (- (bytes-allocated) before) operations) 0.06 0.01)))

(defun wait-for-turn ()
  "The runner lets each build take one sample, in turn."
  (format t "~&WAITING~%")
  (finish-output)
  (read-line))

(defun report (checksum bytes samples)
  (format t "~&SAMPLES ~D ~:[-~;~:*~,1F~]~{ ~,4F~}~%" checksum bytes samples))

(defun measure (name)
  "Prints the row's checksum, its bytes per operation, and its samples in ns per operation."
  (destructuring-bind (kind operations setup) (gethash name *rows*)
    (if (eq kind :figure)
        (multiple-value-bind (checksum figure hits) (funcall (funcall setup))
          (format t "~@[~&HITS ~,3F~%~]" hits)
          (report checksum nil (list figure)))
        (let* ((function (and (eq kind :warm) (funcall setup)))
               (count (if function (count-for function (sample-seconds function operations)) 1))
               (checksum 0)
               (samples (loop for sample below (+ +warm-ups+ +samples+)
                              for sampled = (or function (funcall setup))
                              do (wait-for-turn)
                              collect (multiple-value-bind (seconds sum) (repeat sampled count)
                                        (setf checksum sum)
                                        (/ (* 1d9 seconds) count operations))))
               (before (bytes-allocated)))
          (report checksum
                  (and function
                       (repeat function count)
                       (/ (- (bytes-allocated) before) count operations))
                  (nthcdr +warm-ups+ samples))))))

(defun spin (name)
  "Runs a row for a profiler."
  (destructuring-bind (kind operations setup) (gethash name *rows*)
    (declare (ignore operations))
    (funcall 'cl-user::spin (funcall setup) (if (eq kind :warm) 3 0))))

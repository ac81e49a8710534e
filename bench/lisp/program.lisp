;;;; Ways to run a program's work. The runner loads this before the program, whose loader.lisp calls the one in *MEASURE*.

(in-package #:cl-user)

(defvar *measure* nil)

(defun cpu-seconds ()
  "Of all threads, with the kernel's share. ECL's own run time leaves that out, and SBCL's does not."
  #+ecl (/ (si:call-cfun (si:find-foreign-symbol "clock" :default :pointer-void 0) :long '() '()) 1d6)
  #+sbcl (/ (get-internal-run-time) (float internal-time-units-per-second 1d0)))

(defun repeat-for (seconds run)
  "Calls RUN at least once. Returns the seconds of one call, and the checksum that all gave."
  (loop with start = (cpu-seconds) with checksum = (funcall run)
        for count from 1
        for taken = (- (cpu-seconds) start)
        while (< taken seconds)
        do (assert (eql (funcall run) checksum))
        finally (return (values (/ taken count) checksum))))

(defun take-turns (run &aux checksum)
  "Up to 6 samples of a quarter of a second, in turn with the other builds. A slow build stops after 3 seconds."
  (let ((samples (loop with start = (cpu-seconds)
                       repeat 6
                       while (< (- (cpu-seconds) start) 3)
                       do (format t "~&WAITING~%") (finish-output) (read-line)
                       collect (multiple-value-bind (seconds sum) (repeat-for 1/4 run)
                                 (assert (eql sum (or checksum (setf checksum sum))))
                                 (* 1d9 seconds)))))
    (format t "~&SAMPLES ~D -~{ ~,1F~}~%" checksum samples)))

(defvar *stacks* nil "The file for them, if ECL's own profiler is to be used.")

(defun spin (run &optional (seconds 3))
  "Runs it for a profiler."
  (if *stacks*
      (eval `(,(find-symbol "WITH-PROFILE" "GFCACHE") (:count 20 :folded *stacks*) (repeat-for ,seconds ,run)))
      (repeat-for seconds run)))

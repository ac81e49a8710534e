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

(defun take-turn (run)
  "One sample of a second and a half, while the other builds take theirs."
  (format t "~&WAITING~%")
  (finish-output)
  (read-line)
  (multiple-value-bind (seconds checksum) (repeat-for 3/2 run)
    (format t "~&SAMPLES ~D - ~,1F~%" checksum (* 1d9 seconds))))

(defvar *stacks* nil "The file for them, if ECL's own profiler is to be used.")

(defun spin (run &optional (seconds 3))
  "Runs it for a profiler."
  (if *stacks*
      (eval `(,(find-symbol "WITH-PROFILE" "GFCACHE") (:count 20 :folded *stacks*) (repeat-for ,seconds ,run)))
      (repeat-for seconds run)))

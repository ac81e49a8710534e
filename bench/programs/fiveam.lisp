;;;; Runs a FiveAM test suite over and over. Each check makes a result object, and a failed
;;;; one signals a condition.
;;;;
;;;; Usage: ecl --norc --load fiveam.lisp     (or: sbcl --script fiveam.lisp)
;;;; Debian packages: cl-fiveam
;;;; The last line printed is "RESULT fiveam <cpu seconds> <checksum>".

;;; Loading this file as source loads the libraries, compiles the file to
;;; native code, times RUN and exits.
(eval-when (:execute)
  (let ((*load-verbose* nil))
    (require :asdf)))

(eval-when (:execute)
  (handler-bind ((error (lambda (e) (uiop:die 1 "fiveam: ~A" e))))
    (let ((*standard-output* (make-broadcast-stream))
          (*load-verbose* nil)
          (*compile-verbose* nil))
      (handler-bind ((warning #'muffle-warning))
        (asdf:load-system "fiveam")
        (load (uiop:compile-file* *load-truename*))))
    #+ecl (ext:gc t)
    #+sbcl (sb-ext:gc :full t)
    (let* ((start (get-internal-run-time))
           (checksum (uiop:symbol-call :fiveam-workload :run))
           (ticks (- (get-internal-run-time) start)))
      (format t "~&RESULT fiveam ~,3F ~D~%"
              (/ ticks internal-time-units-per-second) checksum)))
  (uiop:quit 0))

(defpackage :fiveam-workload (:use :cl))
(in-package :fiveam-workload)

(defun check-numbers ()
  (dotimes (i 40)
    (fiveam:is (= (* i 2) (+ i i)))
    (fiveam:is-true (plusp (mod i 10)))))

(defun check-conditions ()
  (dotimes (i 10)
    (fiveam:signals simple-error (error "Number ~D" i))
    (fiveam:finishes (1+ i))))

(fiveam:def-suite everything)
(fiveam:def-test numbers (:suite everything) (check-numbers))
(fiveam:def-test conditions (:suite everything :depends-on numbers) (check-conditions))
(fiveam:def-test more-conditions (:suite everything) (check-conditions))

(defun run ()
  (let ((fiveam:*test-dribble* (make-broadcast-stream)))
    (loop repeat 400
          for results = (fiveam:run 'everything)
          sum (+ (length results) (* 1000 (length (nth-value 1 (fiveam:results-status results))))))))

;;;; Runs a FiveAM test suite over and over. Each check makes a result object, and a failed
;;;; one signals a condition.
;;;;
;;;; Debian packages: cl-fiveam

(eval-when (:execute)
  (load (merge-pathnames "loader.lisp" *load-truename*) :verbose nil)
  (time-this-program "fiveam"))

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

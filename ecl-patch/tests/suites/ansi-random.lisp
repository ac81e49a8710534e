;;;; The ANSI suite's random programs, through the native compiler: its tests of declared types for each function, and its
;;;; forms of integers. HALF is 0 or 1, and says which of the tests.

(load "gclload1.lsp")
(require :cmp)
(defparameter *standard-tests* (length (rest rt::*entries*)))
(load "random-type-prop-tests.lsp")

(defparameter *calls-of-each-function* 3)
(defparameter *forms-of-integers* 150)

(let ((*package* (find-package "CL-TEST"))
      (*compile-verbose* nil)
      (*compile-print* nil)
      (half (parse-integer (ext:getenv "HALF")))
      (passed '())
      (failed '()))
  (setf cl-test::*default-reps* *calls-of-each-function*
        cl-test::*compile-unoptimized-form* nil)
  (flet ((run (index name test)
           (seed-next-test)
           (when (= (mod index 2) half)
             (if (funcall test) (push name passed) (push name failed)))))
    (loop for entry in (nthcdr *standard-tests* (rest rt::*entries*))
          for index from 0
          do (run index (rt::name entry) (lambda () (rt::do-entry entry))))
    (dotimes (index (* 2 *forms-of-integers*))
      (run index (format nil "RANDOM-INT-FORM.~D" index)
           (lambda () (not (cl-test::test-random-integer-forms 150 4 1 :random-state *random-state*))))))
  (report-suite passed failed))

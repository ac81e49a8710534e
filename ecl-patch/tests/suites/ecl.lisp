;;;; ECL's own suite, from a copy of its src/tests in the current directory.

(load "doit.lsp")

;;; Both builds must run the tests in one order.
(setf (fdefinition '2am-ecl::shuffle) #'reverse)

(let ((call-test (fdefinition '2am-ecl::call-test))
      (started '())
      (failures nil))
  (setf (fdefinition '2am-ecl::call-test)
        (lambda (name function)
          (push name started)
          (seed-next-test)
          (setf failures (2am-ecl::test-stats-failures 2am-ecl::*stats*))
          (funcall call-test name function)))
  (2am-ecl:run 'cl-test::make-check)
  (flet ((failed-p (name) (gethash name failures)))
    (report-suite (remove-if #'failed-p started) (remove-if-not #'failed-p started))))

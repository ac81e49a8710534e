;;;; How a suite's outcome reaches suites.sh.

(defvar *suite-directory* (ext:getcwd))

(defun report-suite (passed failed)
  (loop for names in (list failed passed)
        for file in '("failed" "passed")
        do (with-open-file (out (merge-pathnames file *suite-directory*) :direction :output :if-exists :supersede)
             (with-standard-io-syntax
               (format out "~{~A~%~}" names)))))

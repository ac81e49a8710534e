;;;; What a suite draws its random numbers from, and how its outcome reaches suites.sh. FUZZ_SEED moves the seed.

(defvar *seed* (ash (parse-integer (or (ext:getenv "FUZZ_SEED") "1")) 20))

(defun seed-next-test ()
  "Gives the next test the same random numbers in each run. Two runs can be compared only on the same inputs."
  (setf *random-state* (make-random-state (shiftf *seed* (1+ *seed*)))))

(seed-next-test)

(defvar *suite-directory* (ext:getcwd))

(defun report-suite (passed failed)
  (loop for names in (list failed passed)
        for file in '("failed" "passed")
        do (with-open-file (out (merge-pathnames file *suite-directory*) :direction :output :if-exists :supersede)
             (with-standard-io-syntax
               (format out "~{~A~%~}" names)))))

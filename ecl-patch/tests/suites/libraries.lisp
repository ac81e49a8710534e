;;;; The suites of three libraries. Two of them give one verdict for each group of tests.

(require :asdf)
(mapc #'asdf:load-system '("cl-ppcre/test" "flexi-streams-test" "fiveam/test"))

(let ((passed '())
      (failed '()))
  (seed-next-test)
  (flet ((note (name verdict)
           (if verdict (push name passed) (push name failed))
           (seed-next-test)))
    (dolist (test '(cl-ppcre-test::perl-test cl-ppcre-test::test-optimized-test-functions
                    cl-ppcre-test::simple-tests))
      (note test (funcall test)))
    (let ((flexi-streams-test::*tmp-dir* (uiop:ensure-directory-pathname (ext:getenv "TMPDIR"))))
      (dolist (name '(compare-files string-tests sequence-tests error-handling-tests unread-char-tests
                      column-tests make-external-format-tests peek-byte-tests in-memory-stream-tests))
        (note name (uiop:symbol-call :flexi-streams-test name))))
    (let* ((results (fiveam:run :it.bese.fiveam)))
      (flet ((test-name (result) (fiveam::name (fiveam::test-case result))))
        (dolist (name (remove-duplicates (mapcar #'test-name results)))
          (note name (fiveam:results-status (remove name results :key #'test-name :test-not #'eq)))))))
  (report-suite passed failed))

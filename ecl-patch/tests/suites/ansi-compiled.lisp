;;;; The ANSI tests, with every other batch compiled natively at the default policy. HALF says which: 0 or 1.
;;;; So two runs give each test one result as bytecodes and one compiled, each after all the tests before it.

(load "gclload1.lsp")
(load "gclload2.lsp")

(defparameter *batch-size* 200)

(defun compile-forms (forms)
  "A function for each of FORMS, all from one file of C, or NIL."
  (let ((*standard-output* (make-broadcast-stream))
        (*error-output* (make-broadcast-stream)))
    (ignore-errors
     (let ((functions (funcall (compile nil `(lambda () (list ,@(loop for form in forms collect `(lambda () ,form))))))))
       (and (= (length functions) (length forms)) functions)))))

(defun compile-entries (entries)
  "Gives ENTRIES compiled forms. Where that fails it tries each half, down to the test that is to blame."
  (let ((functions (compile-forms (mapcar #'rt::form entries)))
        (half (floor (length entries) 2)))
    (cond (functions
           (loop for entry in entries
                 for function in functions
                 do (setf (rt::form entry) `(progn ',(rt::form entry) (apply ',function '())))))
          ((rest entries)
           (compile-entries (subseq entries 0 half))
           (compile-entries (subseq entries half)))
          (t (setf (rt::form (first entries)) `(error "It does not compile: ~S" ',(rt::form (first entries))))))))

(let ((*package* (find-package "CL-TEST"))
      (half (parse-integer (ext:getenv "HALF")))
      (passed '())
      (failed '()))
  (loop with entries = (remove-if #'rt::has-disabled-note (rest rt::*entries*))
        for index from 0
        for compiled-p = (= (mod index 2) half)
        for batch = (loop repeat *batch-size* while entries collect (pop entries))
        while batch
        do (when compiled-p
             (compile-entries batch))
           (dolist (entry batch)
             (seed-next-test)
             (let ((line (format nil "~:[bytecodes~;compiled~] ~A" compiled-p (rt::name entry))))
               (if (handler-case (rt::do-entry entry) (storage-condition () nil))
                   (push line passed)
                   (push line failed)))))
  (report-suite passed failed))

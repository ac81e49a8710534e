;;;; Runs one row, or with no action compiles what it needs. The runner starts this in a directory
;;;; of the build's own, and names the file, the action and the row in the environment.
;;;;
;;;; One process never does both. Compiling leaves finalizers, and stock crashes if one of them runs
;;;; while the argument of a generic call is being allocated.

;;; Stock's --nodebug misses a segmentation fault, and the debugger would wait for the runner for ever.
#+ecl
(setf ext:*invoke-debugger-hook* (lambda (condition hook)
                                   (declare (ignore hook))
                                   (format *error-output* "~&~A~%" condition)
                                   (ext:exit 1)))

(labels ((setting (name)
           (#+ecl ext:getenv #+sbcl sb-ext:posix-getenv name))
         (build (name)
           (let* ((source (merge-pathnames (make-pathname :name name :type "lisp") *load-truename*))
                  (fasl (make-pathname :type "fas" :defaults source))
                  (partial (make-pathname :name "partial" :defaults fasl)))
             (unless (or (setting "GFC_ACTION") (probe-file fasl))
               (rename-file (or (compile-file source :output-file partial) (error "~A did not compile." source))
                            fasl))
             (load fasl))))
  (build "harness")
  (when (setting "GFC_ARM")
    (build "arms"))
  (build (setting "GFC_FILE"))
  (when (setting "GFC_ACTION")
    (funcall (intern (setting "GFC_ACTION") "BENCH") (setting "GFC_ROW"))))

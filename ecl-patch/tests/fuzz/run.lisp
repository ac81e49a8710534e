;;;; Runs programs beside the oracle, and shrinks one that differs.

(in-package #:fuzz)

(defun forms (program)
  (loop for (mode . step) in (rest program)
        collect (list mode (apply #'step-form (first program) step))))

(defun step-function (kind entry)
  (cond ((not (eq (first entry) :eval)) (gethash (prin1-to-string entry) *compiled*))
        ;; So that an intrusion counts the allocations of the call, and not those of EVAL.
        ((member kind '(:call :make :again :read :write)) (eval `(lambda () ,(second entry))))
        (t (lambda () (eval (second entry))))))

(defun actual (program)
  (dolist (class *classes*)
    (eval (step-form nil :class class)))
  (dolist (function *functions*)
    (eval (step-form (first program) :generic function 'standard)))
  (dolist (object *objects*)
    (set object (make-instance 'c0)))
  (prog1 (loop for entry in (forms program)
               for (nil . step) in (rest program)
               for kind = (first step)
               collect (observe kind (surround kind (or (site-function step) (step-function kind entry)))))
    (calm-down)
    (dolist (class *classes*)
      (dolist (kind *hooks*)
        (eval (hook-form kind class nil)))
      (setf (find-class class) nil))
    (dolist (name (append *functions* *slots*))
      (fmakunbound name)
      (fmakunbound `(setf ,name)))))

(defun first-difference (program)
  (mismatch (actual program) (expected program) :test #'equal))

(defun shrink (program)
  (loop with smaller = nil
        for i from (1- (length program)) downto 1
        for candidate = (append (subseq program 0 i) (nthcdr (1+ i) program))
        when (first-difference candidate)
          do (setf program candidate smaller t)
        finally (return (if smaller (shrink program) program))))

(defun report (seed program)
  (let* ((program (shrink program))
         (step (first-difference program)))
    (format t "~&Seed ~D fails. Shrunk, with the signatures ~S:~%~:{  ~S ~S~%~}" seed (first program) (forms program))
    (when step
      (format t "Step ~D gave ~S~%and should give ~S~%"
              (1+ step) (nth step (actual program)) (nth step (expected program))))))

(defun compile-steps (programs directory stock)
  "Compiles the steps that ask for it, with this ECL and with the one at STOCK at once."
  (flet ((start (mode ecl)
           (let ((file (namestring (merge-pathnames (format nil "~(~A~).lisp" mode) directory))))
             (with-open-file (out file :direction :output)
               (print '(in-package "FUZZ") out)
               (dolist (entry (remove-duplicates (mapcan #'forms programs) :test #'equal))
                 (when (eq (first entry) mode)
                   (print `(setf (gethash ,(prin1-to-string entry) *compiled*) (lambda () ,(second entry))) out))))
             (cons file (nth-value 2 (ext:run-program ecl (list "--norc" "--load" (namestring *common*) "--compile" file)
                                                      :wait nil :input nil :output nil :error nil))))))
    (loop for (file . process) in (list (start :compile (ext:argv 0)) (start :stock stock))
          do (ext:external-process-wait process t)
             (load (compile-file-pathname file)))))

(defun fuzz (first count &key directory stock ((:surroundings *surroundings*)))
  "Returns the first seed that fails, or NIL. With a DIRECTORY for files, most steps are compiled."
  (let* ((*package* (find-package '#:fuzz))
         (*print-pretty* nil)
         (programs (loop for seed from first repeat count
                         collect (generate seed (if directory '(:eval :compile :compile :stock) '(:eval))))))
    (when (surrounded-by :metaobjects)
      (define-metaobject-classes))
    (when (surrounded-by :sites)
      (compile-sites))
    (when directory
      (compile-steps programs directory stock))
    ;; Each seed is printed first, as a fault may end the process.
    (format t "~&Seeds:")
    (loop for program in programs
          for seed from first
          do (format t " ~D" seed)
             (finish-output)
          when (first-difference program)
            do (report seed program)
               (return seed))))

(defun share-of-calls-that-return (count)
  (loop for seed from 1 to count
        for program = (generate seed '(:eval))
        nconc (loop for (nil kind) in (rest program) for result in (expected program)
                    when (eq kind :call) collect (caar result)) into values
        finally (return (- 1 (/ (count '(:error) values :test #'equal) (length values))))))

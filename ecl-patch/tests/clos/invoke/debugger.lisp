;;;; What conditions, backtraces and the prompt show of methods.

(in-package #:traps)

(defun at-error (inspect function)
  "What INSPECT gives when FUNCTION signals an error, before anything is unwound."
  (block nil
    (handler-bind ((error (lambda (condition) (declare (ignore condition)) (return (attempt inspect)))))
      (list :returned (funcall function)))))

(defun frames-of (name)
  (loop for i from (si:ihs-top) above 0 when (eq (si::ihs-fname i) name) collect i))

(defun variables-in (frame)
  "The local variables that the debugger's :V lists."
  (with-input-from-string (in (with-output-to-string (*query-io*)
                                ;; Each version of ECL prints to one of the two streams.
                                (progv '(si::*break-env* si::*ihs-current* *standard-output*)
                                    (list (si::ihs-env frame) frame *query-io*)
                                  (si::tpl-variables-command))))
    (sort (loop for line = (read-line in) until (search "Special variables" line)
                for end = (position #\: line :from-end t)
                when (and end (eql (position #\Space line) 0))
                  collect (string-left-trim " " (subseq line (1+ (or (position #\: line :end end :from-end t) -1)) end)))
          #'string<)))

;; One of each kind of direct entry.
(defparameter *kinds-of-method*
  '(((x y) (fail x y))
    ((x y) (fail (call-next-method x y) y))
    ((x y) (fail (call-next-method) x y))
    ((x &optional y) (fail (call-next-method) x y))
    ((x &key y) (fail (lambda () (call-next-method)) x y))
    ((x &key y) (fail #'call-next-method x y))
    ((x y) (declare (optimize (safety 3))) (fail (call-next-method x y) y))))

(defun fail (&rest objects) (error "Failed with ~D objects." (length objects)))

(defun for-each-kind (compile inspect)
  "The distinct values of INSPECT on the name of each kind of method, inside its call."
  (let* ((names (loop for nil in *kinds-of-method* collect (gentemp "KIND" '#:traps)))
         (forms (loop for name in names for ((nil . more) . body) in *kinds-of-method*
                      collect `(defmethod ,name (x ,@more) (declare (optimize (debug 0))) (list x y))
                      collect `(defmethod ,name ((x integer) ,@more) (declare (optimize (debug 3))) ,@body))))
    (if compile (load-compiled forms) (mapc #'eval forms))
    (remove-duplicates (loop for name in names for (lambda-list) in *kinds-of-method*
                             collect (at-error (lambda () (funcall inspect name))
                                               (lambda () (apply name 1 (if (member '&key lambda-list) '(:y 2) '(2))))))
                       :test #'equal)))

(defcase backtrace-names-each-method-once
  (once (for-each-kind nil (lambda (name) (length (frames-of name)))) (1))
  (once (for-each-kind t (lambda (name) (length (frames-of name)))) (1)))

(defcase debugger-lists-the-variables-of-a-method
  (once (for-each-kind nil (lambda (name) (variables-in (first (frames-of name))))) (("X" "Y")))
  ;; The C compiler records only the required parameters, of any function.
  (once (for-each-kind t (lambda (name) (variables-in (first (frames-of name))))) (("X") ("X" "Y"))))

(defcase backtrace-names-a-method-with-a-closure
  (defun %retry (function) (funcall function))
  (load-compiled '((defmethod %f (x &key force) (error "~A" force))
                   (defmethod %f :around ((x integer) &key force)
                     (declare (optimize (debug 3)))
                     (list force (%retry (lambda () (call-next-method)))))))
  (once (at-error (lambda () (and (frames-of '%f) t)) (lambda () (%f 1))) t))

(defcase error-of-an-extra-argument-can-be-printed
  (defun %last-line (name &rest arguments)
    (let ((condition (nth-value 1 (ignore-errors (apply name arguments)))))
      ;; This call overwrites the stack that the method ran on.
      (format nil "~{~A~}" (make-list 100))
      (let ((text (princ-to-string condition)))
        (subseq text (1+ (position #\Newline text :from-end t))))))
  (eval '(progn (defmethod %f (x &optional y) y)
                (defmethod %f ((x string) &optional y) (list y (call-next-method)))
                (defmethod %f ((x symbol) &optional y) (list y (lambda () (call-next-method))))))
  (always (list (%last-line '%f "a" :b :extra) (%last-line '%f :a :b :extra))
          ("Argument list: (\"a\" :B :EXTRA)" "Argument list: (:A :B :EXTRA)")))

(defcase slot-functions-have-lambda-lists
  (once (mapcar (lambda (name) (length (ext:function-lambda-list name))) '(slot-value slot-boundp)) (2 2))
  (once (and (ext:get-annotation 'slot-value 'ext:location :all) t) t))

(defcase method-function-knows-its-source-file
  (call-with-file '((defmethod %f (x) x) (defmethod %f ((x integer)) (call-next-method))) #'load)
  (once (loop for method in (generic-function-methods #'%f)
              collect (pathname-name (ext:compiled-function-file (method-function method))))
        ("forms" "forms")))

(defcase fresh-image-has-no-stock-methods
  (once (values (output-of (ext:argv 0) "--eval"
                           "(do-all-symbols (s (progn (print :done) (ext:quit)))
                              (dolist (name (list s (list 'setf s)))
                                (when (and s (fboundp name) (not (macro-function s)) (not (special-operator-p s))
                                           (typep (fdefinition name) 'generic-function)
                                           (getf (gfcache:statistics name) :slow-reasons))
                                  (print name))))"))
        #.(format nil "~%:DONE ~%")))

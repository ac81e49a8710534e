;;;; Living beside stock ECL, which STOCK_ECL names.

(in-package #:traps)

(defparameter *here* *load-truename*)
(defparameter *stock* (getenv "STOCK_ECL"))
(defparameter *patched* (ext:argv 0))

(defun beside (name) (namestring (merge-pathnames name *here*)))

(defun run-compiled-by (compiler runner source)
  "What RUNNER prints when it runs the cases in SOURCE, as COMPILER compiled them."
  (let* ((directory (make-temporary-directory))
         (fasl (namestring (merge-pathnames "cases.fas" directory))))
    (output-of compiler "--load" (beside "language.lisp") "-o" fasl "--compile" (beside source))
    (ext:setenv "TRAPS_FILE" fasl)
    (ext:setenv "TRAPS_ONLY" "")
    (prog1 (output-of runner "--load" (beside "harness.lisp"))
      (remove-temporary-directory directory))))

(defun lines-starting (prefix text)
  (with-input-from-string (in text)
    (loop for line = (read-line in nil) while line
          when (eql 0 (search prefix line)) collect line)))

(defcase stock-fasl-does-at-least-as-well-as-on-stock
  (defparameter %on-stock (lines-starting "ok " (run-compiled-by *stock* *stock* "cases.lisp")))
  (defparameter %on-patched (lines-starting "ok " (run-compiled-by *stock* *patched* "cases.lisp")))
  (once (> (length %on-stock) 30) t)
  (once (set-difference %on-stock %on-patched :test #'string=) ()))

(defun on-stock (form &optional (compiler "(require :cmp)"))
  "What stock makes of a file that the patched ECL has compiled: T, or else the name that it lacks."
  (call-with-file (list '(in-package #:traps) form '(princ "It ran."))
                  (lambda (file &aux (fasl (namestring (make-pathname :type (if (search "bytecodes" compiler) "fasc" "fas")
                                                                      :defaults file))))
                    (output-of *patched* "--eval" "(defpackage :traps (:use :cl))" "--eval" "(in-package :traps)" "--eval" compiler
                               "--eval" (format nil "(compile-file ~S :output-file ~S)" file fasl) "--eval" "(ext:quit)")
                    (let ((output (output-of *stock* "--eval" "(defpackage :traps (:use :cl))" "--load" fasl "--eval" "(ext:quit)")))
                      (cond ((search "It ran." output) t)
                            ((search "this_file_needs_a_newer_gfcache" output) :format)
                            ((search "gfcache" output :test #'char-equal) :function)
                            (t output))))))

(defparameter *definitions*
  '(1 (defun f (x) x) (defclass a () ((x :reader x))) (defstruct s x) (define-condition c (error) ()) (defgeneric g (x))
    (defmethod m (x) x) (defgeneric h (x) (:method (x) x))))

(defcase no-native-file-loads-into-stock-and-each-names-gfcache
  (once (search "gfcache" (output-of *stock* "--load" (beside "language.lisp") "--eval" "(ext:quit)") :test #'char-equal) nil)
  (once (remove-duplicates (mapcar #'on-stock (subseq *definitions* 0 7))) (:format)))

(defcase bytecodes-load-into-stock-unless-they-define-a-method
  (once (loop for form in *definitions* collect (on-stock form "(ext:install-bytecodes-compiler)"))
        (t t t t t t :function :function)))

(defcase asdf-caches-differ
  (defun %identifier (ecl)
    (lines-starting "ecl-" (output-of ecl "--eval" "(require :asdf)"
                                      "--eval" "(format t \"~&~A~%\" (uiop:implementation-identifier))"
                                      "--eval" "(ext:quit)")))
  (once (length (union (%identifier *stock*) (%identifier *patched*) :test #'string=)) 2))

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

(defcase new-fasl-in-stock-names-gfcache
  (once (let ((output (output-of *stock* "--load" (beside "language.lisp") "--eval" "(ext:quit)")))
          (search "gfcache" output :test #'char-equal))
        nil)
  (once (let* ((directory (make-temporary-directory))
               (fasl (namestring (merge-pathnames "code.fas" directory))))
          (output-of *patched* "--load" (beside "language.lisp") "-o" fasl "--compile" (beside "include/released.lisp"))
          (prog1 (and (search "gfcache" (output-of *stock* "--load" fasl "--eval" "(ext:quit)")) t)
            (remove-temporary-directory directory)))
        t))

(defcase asdf-caches-differ
  (defun %identifier (ecl)
    (lines-starting "ecl-" (output-of ecl "--eval" "(require :asdf)"
                                      "--eval" "(format t \"~&~A~%\" (uiop:implementation-identifier))"
                                      "--eval" "(ext:quit)")))
  (once (length (union (%identifier *stock*) (%identifier *patched*) :test #'string=)) 2))

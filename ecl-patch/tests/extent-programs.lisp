;;;; Seeded programs of escapes, jumps and interrupts against an oracle. FUZZ_SEED moves the first seed.

(in-package #:traps)

(define-stack-probes)

(dolist (name '("fuzz/extents-generate.lisp" "fuzz/extents.lisp"))
  (load (merge-pathnames name *load-truename*)))

(defparameter *seed* (parse-integer (or (getenv "FUZZ_SEED") "1")))

(defun fuzz-extents (first count &optional (run #'funcall))
  "The seeds that fail, and whether the programs had many closures on the stack."
  (let ((directory (make-temporary-directory)))
    (unwind-protect (multiple-value-bind (failed closures) (extents::fuzz (+ *seed* first) count directory run)
                      (list failed (> closures count)))
      (remove-temporary-directory directory))))

(defcase programs-of-escapes-and-jumps
  (once (fuzz-extents 0 300) (nil t)))

(defcase programs-without-each-pass-of-extents
  (once (loop for pass in '(:keywords :exits :declared-extents :constant-functions :escapes :stack)
              for first from 500 by 25
              nconc (first (call-with-passes :*skipped-passes* (list pass) (lambda () (fuzz-extents first 25)))))
        ()))

;; Each interrupt walks the handlers and the restarts, and some collect.
(defcase programs-under-interrupts
  (defun %interrupted (function &aux (done (cell)) (pending nil))
    (let ((thread (spawn (lambda () (unwind-protect (loop repeat 10 thereis (funcall function)) (poke done t))))))
      (loop for count from 1 until (peek done)
            do (unless pending
                 (setf pending t)
                 (let ((collect-p (zerop (mod count 200))))
                   (ignore-errors (interrupt thread (lambda () (extents::look-around) (when collect-p (collect-garbage)) (setf pending nil))))))
               (sleep 0.0001))
      (join thread)))
  (once (fuzz-extents 1000 75 #'%interrupted) (nil t)))

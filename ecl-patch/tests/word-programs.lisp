;;;; Seeded programs of integers and data against an oracle. FUZZ_SEED moves the first seed.

(in-package #:traps)

(dolist (name '("fuzz/words-generate.lisp" "fuzz/words.lisp"))
  (load (merge-pathnames name *load-truename*)))

(defparameter *seed* (parse-integer (or (getenv "FUZZ_SEED") "1")))

(defun fuzz-words (first count)
  "The seeds that fail. Then whether the programs had many guards, and whether their calls often returned and often signalled."
  (let ((directory (make-temporary-directory)))
    (unwind-protect (multiple-value-bind (failed guards values errors) (words::fuzz (+ *seed* first) count directory)
                      (list failed (> guards count) (and (> values (* 8 count)) (> errors count))))
      (remove-temporary-directory directory))))

(defcase programs-of-integers-and-data
  (once (fuzz-words 0 500) (nil t t)))

;; No pass may rest on what only another makes true.
(defcase programs-without-each-pass
  (once (loop for pass in '(:primitives :checks :infer :words :open-code)
              for first from 500 by 50
              nconc (first (call-with-passes :*skipped-passes* (list pass) (lambda () (fuzz-words first 50)))))
        ()))

(defcase programs-beyond-the-budget
  (once (loop for units in '(0 3 8)
              for first from 1000 by 50
              nconc (first (call-with-passes :*budget-of-loops* units
                                             (lambda () (call-with-passes :*budget-of-the-rest* units (lambda () (fuzz-words first 50)))))))
        ()))

;; ECL's own macros shift negative fixnums, and it aligns its symbols less than the union that it reaches them through.
(defcase programs-have-no-undefined-behaviour
  (once (call-with-cc-flags "-fsanitize=undefined -fno-sanitize=shift-base,alignment -fsanitize-undefined-trap-on-error"
                            (lambda () (fuzz-words 2000 150)))
        (nil t t)))

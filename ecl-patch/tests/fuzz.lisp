;;;; Seeded programs against an oracle. FUZZ_SEED moves the first seed, and STOCK_ECL names stock.

(in-package #:traps)

(load (merge-pathnames "fuzz/common.lisp" *load-truename*))
(defparameter fuzz::*common* (merge-pathnames "fuzz/common.lisp" *load-truename*))
(dolist (name '("generate" "oracle" "forms" "run"))
  (load (make-pathname :name name :defaults fuzz::*common*)))

(defparameter *seed* (parse-integer (or (getenv "FUZZ_SEED") "1")))

(defcase programs-are-worth-running
  (once (> (fuzz::share-of-calls-that-return 20) 1/3) t))

(defcase programs-as-bytecodes
  (once (fuzz::fuzz *seed* 500) nil))

(defcase programs-from-both-compilers
  (once (let ((directory (make-temporary-directory)))
          (unwind-protect (fuzz::fuzz *seed* 40 directory (getenv "STOCK_ECL"))
            (remove-temporary-directory directory)))
        nil))

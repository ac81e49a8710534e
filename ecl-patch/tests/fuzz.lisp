;;;; Seeded programs against an oracle. FUZZ_SEED moves the first seed, and STOCK_ECL names stock.
;;;; fuzz/intrude.c must be preloaded.

(in-package #:traps)

(load (merge-pathnames "fuzz/common.lisp" *load-truename*))
(defparameter fuzz::*common* (merge-pathnames "fuzz/common.lisp" *load-truename*))
(dolist (name '("generate" "oracle" "surroundings" "forms" "sites" "run" "floats"))
  (load (make-pathname :name name :defaults fuzz::*common*)))

(defparameter *seed* (parse-integer (or (getenv "FUZZ_SEED") "1")))

(defcase programs-are-worth-running
  (once (> (fuzz::share-of-calls-that-return 20) 1/3) t))

(defcase programs-as-bytecodes
  (once (fuzz::fuzz *seed* 500) nil))

(defun fuzz-compiled (count &rest surroundings)
  (let ((directory (make-temporary-directory)))
    (unwind-protect (fuzz::fuzz *seed* count :directory directory :stock (getenv "STOCK_ECL") :surroundings surroundings)
      (remove-temporary-directory directory))))

(defcase programs-from-both-compilers
  (once (fuzz-compiled 40) nil))

;; Like the programs below, but for what is hostile there.
(defcase programs-with-own-method-functions
  (once (fuzz::fuzz *seed* 100 :surroundings '(:calm)) nil))

(defun fuzz-intruded (surrounding)
  "The seed that fails, and whether intrusions were many."
  (let ((fuzz::*intrusions* 0))
    (list (fuzz::fuzz *seed* 100 :surroundings (list surrounding)) (> fuzz::*intrusions* 1000))))

(defcase programs-among-finalizers
  (once (fuzz-intruded :finalizers) (nil t)))

(defcase programs-among-interrupts
  (once (fuzz-intruded :interrupts) (nil t)))

(defcase programs-that-are-traced
  (once (fuzz::fuzz *seed* 100 :surroundings '(:tracing)) nil))

(defcase programs-on-odd-keys
  (once (fuzz::fuzz *seed* 100 :surroundings '(:keys)) nil))

(defcase programs-of-users-metaobjects
  (once (fuzz::fuzz *seed* 100 :surroundings '(:metaobjects)) nil))

(defun fuzz-through-sites (count least &rest surroundings)
  "The seed that fails, and whether a program had, on average, at LEAST so many uses that found a site warm."
  (let ((fuzz::*warm-uses* 0))
    (list (fuzz::fuzz *seed* count :surroundings (cons :sites surroundings)) (> fuzz::*warm-uses* (* least count)))))

(defcase programs-through-sites
  (once (fuzz-through-sites 300 10) (nil t)))

;; Each intrusion empties all caches, so fewer are warm.
(defcase programs-through-sites-in-all-surroundings
  (once (fuzz-through-sites 100 5 :finalizers :interrupts :tracing :keys :metaobjects) (nil t)))

(defcase compiled-programs-in-all-surroundings
  (once (fuzz-compiled 20 :finalizers :interrupts :tracing :keys :metaobjects) nil))

(defun fuzz-floats (count &rest options)
  "The seeds that fail. Then whether most methods had unboxed entry points, and whether calls often ended in each way."
  (let ((directory (make-temporary-directory)))
    (unwind-protect (multiple-value-bind (failed entries endings) (apply #'floats::fuzz *seed* count directory options)
                      (list failed (> entries count)
                            (loop for (ending least) in '((:values 15) (:error 2) (:type-error 1/2))
                                  always (> (getf endings ending 0) (* least count)))))
      (remove-temporary-directory directory))))

(defcase programs-of-floats
  (once (fuzz-floats 500) (nil t t)))

;; These run out in the middle of a function.
(defcase programs-of-floats-beyond-the-budget
  (once (fuzz-floats 150 :budgets '((0 0 3) (7 7 12) (20 20 30))) (nil t t)))

;; The C that other processors get.
(defcase programs-of-floats-in-portable-c
  (once (fuzz-floats 50 :flags "-DECL_GFCACHE_PORTABLE_FLOATS") (nil t t)))

;;;; Seeded calls of the library's fast paths, beside ECL's own code in the stock ECL that STOCK_ECL names. FUZZ_SEED moves the first seed.

(in-package #:traps)

(defparameter *program* (namestring (merge-pathnames "fuzz/library.lisp" *load-truename*)))
(defparameter *seed* (parse-integer (or (getenv "FUZZ_SEED") "1")))

(defun transcript (ecl family count)
  (with-input-from-string (in (output-of ecl "--eval" "(setq *load-verbose* nil)" "--load" *program*
                                         "--eval" (format nil "(library::transcribe ~S ~D ~D)" (string family) *seed* count) "--eval" "(ext:quit)"))
    (loop for line = (read-line in nil) while line unless (eql 0 (search ";;;" line)) collect line)))

(defun differences (family count)
  "The seeds of FAMILY that the two ECLs answer otherwise, or :SHORT if either did not make all its calls."
  (let ((stock (transcript (getenv "STOCK_ECL") family count)) (patched (transcript (ext:argv 0) family count)))
    (or (loop for want in stock for got in patched for seed from *seed*
              unless (string= want got)
                collect seed into seeds
                and do (when (<= (length seeds) 3) (format *error-output* "~&; stock:   ~A~%; patched: ~A~%" want got))
              finally (return seeds))
        (and (not (= count (length stock) (length patched))) :short))))

(defcase searches-are-as-on-stock (once (differences :searches 12000) ()))
(defcase filters-are-as-on-stock (once (differences :filters 8000) ()))
(defcase duplicates-go-as-on-stock (once (differences :duplicates 2000) ()))
(defcase pairs-of-sequences-are-as-on-stock (once (differences :pairs 8000) ()))
(defcase bits-are-as-on-stock (once (differences :bits 3000) ()))
(defcase new-sequences-are-as-on-stock (once (differences :builders 6000) ()))
(defcase sorts-are-as-on-stock (once (differences :sorts 1500) ()))
(defcase strings-are-as-on-stock (once (differences :strings 8000) ()))
(defcase printed-text-is-as-on-stock (once (differences :printer 5000) ()))
(defcase formatted-text-is-as-on-stock (once (differences :format 4000) ()))
(defcase output-streams-are-as-on-stock (once (differences :output 3000) ()))
(defcase input-streams-are-as-on-stock (once (differences :input 4000) ()))
(defcase lines-of-files-are-as-on-stock (once (differences :files 400) ()))
(defcase types-are-as-on-stock (once (differences :types 12000) ()))
(defcase tables-are-as-on-stock (once (differences :tables 600) ()))

(defcase sxhash-is-as-on-stock
  (defparameter %form "(mapcar #'sxhash '(\"abc\" abc 12 (1 2)))")
  (once (equal (eval (read-from-string %form))
               (read-from-string (output-of (getenv "STOCK_ECL") "--eval" (format nil "(prin1 ~A)" %form) "--eval" "(ext:quit)")))
        t))

;;;; Runs the programs of words-generate.lisp natively, against bytecodes that make each check by hand. The two must give the
;;;; same values, errors and effects, in the same order.

(in-package #:words)

;;; The oracle

(defun dimensions-fit-p (array dimensions)
  (cond ((eq dimensions '*))
        ((integerp dimensions) (= dimensions (array-rank array)))
        (t (and (= (length dimensions) (array-rank array))
                (every (lambda (wanted size) (or (eq wanted '*) (= wanted size))) dimensions (array-dimensions array))))))

(defun is (object type)
  (destructuring-bind (name &optional (first '*) (second '*)) (if (consp type) type (list type))
    (flet ((such (simple-p elements dimensions)
             (and (arrayp object)
                  (not (and simple-p (or (adjustable-array-p object) (array-has-fill-pointer-p object) (array-displacement object))))
                  (or (equal elements '(*))
                      (member (array-element-type object) (loop for element in elements collect (array-element-type (make-array 0 :element-type element)))))
                  (dimensions-fit-p object dimensions))))
      (cond ((or (bounds type) (eq name 'signed-byte))
             (destructuring-bind (low high) (or (bounds type) (list (- (expt 2 (1- first))) (1- (expt 2 (1- first)))))
               (and (integerp object) (or (not low) (<= low object)) (or (not high) (<= object high)))))
            (t (case name
                 (table (such t (list first) 1))
                 ((array simple-array) (such (eq name 'simple-array) (list first) second))
                 ((string simple-string) (such (eq name 'simple-string) '(character base-char) (list first)))
                 (simple-base-string (such t '(base-char) 1))
                 (simple-vector (such t '(t) 1))
                 (t (typep object type))))))))

(defun checked (type value)
  (if (is value type) value (error 'type-error :datum value :expected-type type)))

(defun render (form oracle-p)
  (flet ((part (form) (render form oracle-p)))
    (case (and (consp form) (first form))
      ((nil) (if (consp form) (mapcar #'part form) form))
      (quote form)
      (:check (destructuring-bind (type value) (rest form)
                (if oracle-p `(checked ',type ,(part value)) `(values (the ,type ,(part value))))))
      (:setq (destructuring-bind (name type value) (rest form)
               `(setq ,name ,(if oracle-p `(checked ',type ,(part value)) (part value)))))
      (:let (destructuring-bind (name type value body) (rest form)
              (if oracle-p
                  `(let ((,name (checked ',type ,(part value)))) (note ,name) ,(part body))
                  `(let ((,name ,(part value))) (declare (type ,type ,name) (ignorable ,name)) (note ,name) ,(part body)))))
      (typep `(,(if oracle-p 'is 'typep) ,@(mapcar #'part (rest form))))
      (t (mapcar #'part form)))))

(defun definition (seed oracle-p)
  (multiple-value-bind (parameters policy body) (program seed)
    `(lambda ,(mapcar #'first parameters)
       ,@(if oracle-p
             (loop for (name type) in parameters collect `(checked ',type ,name))
             `((declare (optimize ,@policy) (ignorable ,@(mapcar #'first parameters))
                        ,@(loop for (name type) in parameters collect `(type ,type ,name)))))
       ,(render body oracle-p))))

;;; Running them

(defun contents (object)
  (typecase object
    (array (loop for i below (array-total-size object) collect (row-major-aref object i)))
    (cell (cell-content object))
    (t object)))

(defun outcome (function plans)
  (let* ((*notes* '())
         (*special* 5)
         (arguments (mapcar #'build plans)))
    (list (handler-case (cons :values (apply function arguments))
            (type-error () '(:type-error))
            (error (error) (list :error (type-of error))))
          (reverse *notes*) *special* (mapcar #'contents arguments))))

(defun checks-p (safety plans outcome)
  "Whether code of that SAFETY is bound to end so. At 1, ECL checks no list."
  (or (>= safety 2) (eq (caar outcome) :values) (and (= safety 1) (not (member '(1 . 2) plans :test #'equal)))))

(defun compile-programs (seeds directory &aux (source (merge-pathnames "words.lisp" directory)) (*package* (find-package '#:words)))
  "Their functions, and their C. A program may well draw warnings, but none for a conversion that we wrote."
  (with-open-file (out source :direction :output :if-exists :supersede :external-format :utf-8)
    (let ((*print-pretty* nil))
      (format out "(in-package #:words)~%(defparameter *functions* (list~{~%~S~}))" (loop for seed in seeds collect (definition seed nil)))))
  (let* ((log (make-string-output-stream))
         (fasl (let ((*standard-output* log) (*error-output* log))
                 (compile-file source :c-file t :external-format :utf-8)))
         (text (get-output-stream-string log)))
    (assert (and fasl (not (search "GFCACHE-COMPILER" text))) () "The seeds from ~D did not compile:~%~A" (first seeds)
            (subseq text (max 0 (- (or (search "GFCACHE-COMPILER" text) (search "rror:" text) (length text)) 1500))
                    (min (length text) (+ (or (search "GFCACHE-COMPILER" text) (search "rror:" text) (length text)) 1500))))
    (load fasl :verbose nil)
    (values (symbol-value '*functions*) (compile-file-pathname source :type :c))))

(defun failure (seed function endings)
  "Whether FUNCTION differs from the oracle. Counts how its calls end in the table ENDINGS."
  (loop with oracle = (coerce (definition seed t) 'function)
        with (nil policy nil calls) = (multiple-value-list (program seed))
        for plans in calls
        for wanted = (outcome oracle plans)
        when (checks-p (second (first policy)) plans wanted)
          do (incf (gethash (caar wanted) endings 0))
             (let ((got (outcome function plans)) (*package* (find-package '#:words)))
               (unless (equal got wanted)
                 (format t "~&Seed ~D fails:~%~S~%On ~S~%it gave ~S~%and not ~S~%" seed (definition seed nil) plans got wanted)
                 (return t)))))

(defun fuzz (first count directory)
  "The seeds that fail. Then how many guards the programs had, and how many of their calls returned and met a type error."
  (loop with guards = 0 and endings = (make-hash-table)
        for start from first below (+ first count) by 25
        for seeds = (loop for seed from start below (min (+ start 25) (+ first count)) collect seed)
        nconc (multiple-value-bind (functions c-file) (compile-programs seeds directory)
                (with-open-file (in c-file :external-format :latin-1)
                  (loop for line = (read-line in nil) while line do (when (search "goto _ecl_r" line) (incf guards))))
                (loop for seed in seeds for function in functions when (failure seed function endings) collect seed))
          into failed
        finally (return (values failed guards (gethash :values endings 0) (gethash :type-error endings 0)))))

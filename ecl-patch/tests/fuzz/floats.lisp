;;;; Seeded programs of float arithmetic through methods. Each is compiled with all passes and with none,
;;;; and both must give the same bits, traps, type errors and order of effects.

(defpackage #:floats (:use #:common-lisp))
(in-package #:floats)

;;; What the programs use. The compiling processes load this too.

(defclass base () ((d :initarg :d :accessor d) (s :initarg :s :accessor s :type single-float)))
(defclass derived (base) ())

(defvar *notes*)
(defvar *special* 0d0)
(defvar *programs* (make-hash-table))
(declaim (type (simple-array double-float (2)) *doubles*) (type (simple-array single-float (2)) *singles*))
(defvar *doubles* (make-array 2 :element-type 'double-float))
(defvar *singles* (make-array 2 :element-type 'single-float))

(defun note (value) (push value *notes*) value)

;;; Making them

(defvar *state*)
(defvar *safe* nil "Whether declarations are checked, and so may be wrong.")
(defvar *callees* '() "Each is (name result-kind parameter-kind ...).")
(defvar *next* nil "Likewise for CALL-NEXT-METHOD, where there is one.")

(defun below (n) (mod (ash (setf *state* (mod (+ (* *state* 6364136223846793005) 1442695040888963407) (expt 2 64))) -33) n))
(defun pick (list) (nth (below (length list)) list))
(defun one-in (n) (zerop (below n)))

(defmacro one-of (&body forms)
  `(ecase (below ,(length forms)) ,@(loop for form in forms for i from 0 collect (list i form))))

(defun lisp-type (kind) (ecase kind (:double 'double-float) (:single 'single-float) (:fixnum 'fixnum) (:any t)))

(defun some-kind () (pick '(:double :double :double :single :fixnum :any)))

(defun constant (kind)
  (ecase kind
    (:double (pick '(0d0 -0d0 1d0 -1d0 0.1d0 2d0 -3.7d0 1d300 1d-300 0.3333333333333333d0)))
    (:single (pick '(0f0 -0f0 1f0 -1f0 0.1f0 2.5f0 1f30)))
    (:fixnum (pick '(0 1 -1 3 16777217)))
    (:any (constant (pick '(:double :single :fixnum))))))

(defun declared (kind)
  (if (and *safe* (member kind '(:double :single)) (one-in 10))
      (one-of `(,(lisp-type kind) ,(coerce 0 (lisp-type kind))) `(,(lisp-type kind) * (,(coerce 1000 (lisp-type kind)))))
      (lisp-type kind)))

(defun leaf (kind scope)
  (let ((names (loop for (name . own) in scope when (or (eq own kind) (eq kind :any)) collect name)))
    (cond ((and names (not (one-in 5))) (pick names))
          ((or (one-in 2) (member kind '(:fixnum :any))) (constant kind))
          (t (one-of `(the ,(lisp-type kind) (,(if (eq kind :double) 'd 's) object))
                     (if (eq kind :double) '(d object) '(slot-value object 's))
                     `(aref ,(if (eq kind :double) '*doubles* '*singles*) ,(below 2)))))))

(defun call (kind depth scope)
  (let* ((fitting (remove-if-not (lambda (callee) (or (eq kind :any) (eq (second callee) kind) (and *safe* (one-in 12))))
                                 (append *callees* *next* *next*)))
         (callee (and fitting (pick fitting))))
    (if callee
        (let ((form (if (and (eq (first callee) 'call-next-method) (one-in 2))
                        '(call-next-method)
                        `(,(first callee) object ,@(loop for kind in (cddr callee) collect (expression kind depth scope))))))
          (if (and (eq (second callee) kind) (one-in 4)) form `(the ,(declared kind) ,form)))
        (leaf kind scope))))

(defun test (depth scope &aux (kind (pick '(:double :double :single))))
  (one-of `(,(pick '(< > <= >= = /=)) ,(expression kind depth scope) ,(expression kind depth scope))
          `(,(pick '(< =)) ,(expression kind depth scope) ,(pick '(0 1)))
          `(,(pick '(zerop plusp minusp)) ,(expression kind depth scope))))

(defun binding (kind depth scope)
  (let* ((new (loop for name in (pick '((u) (v) (u v) (w v))) collect (cons name (some-kind))))
         (inner (append new (remove-if (lambda (old) (assoc (car old) new)) scope)))
         (name (car (first new)))
         (own (cdr (first new))))
    `(let ,(loop for (name . kind) in new collect (list name (expression kind depth scope)))
       (declare (ignorable ,@(mapcar #'car new))
                ,@(loop for (name . kind) in new when (one-in 2) collect `(type ,(lisp-type kind) ,name)))
       ,(one-of nil nil
                `(note ,name)
                `(when ,(test (1- depth) inner) (setq ,name ,(expression own depth inner)))
                `(dotimes (i 2) (setq ,name ,(expression own depth inner)))
                `(psetq ,name ,(expression own depth inner))
                `(note (funcall (note (lambda () ,name)))))
       ,(expression kind depth inner))))

(defun expression (kind depth scope)
  (flet ((same () (expression kind (1- depth) scope))
         (narrower () (expression (pick (if (eq kind :double) '(:double :single :fixnum) '(:single :fixnum))) (1- depth) scope)))
    (cond ((or (<= depth 0) (one-in 8)) (leaf kind scope))
          ((eq kind :fixnum) (one-of (leaf kind scope) `(the fixnum (,(pick '(+ -)) ,(leaf kind scope) ,(leaf kind scope) 1))))
          ((eq kind :any)
           (one-of (expression (some-kind) depth scope)
                   `(,(pick '(+ - * /)) ,(same) ,(same))
                   `(,(pick '(+ - * /)) ,(same) ,(same))
                   `(if ,(test (1- depth) scope) ,(same) ,(same))
                   (call kind (1- depth) scope)))
          (t (let ((operator (pick '(+ - * / + *))))
               (one-of `(,operator ,(same) ,(same))
                       `(,operator ,(same) ,(narrower))
                       `(,operator ,(narrower) ,(same) ,(same))
                       (if (eq kind :double) `(,operator ,(expression :any (1- depth) scope) ,(same)) (same))
                       (call kind (1- depth) scope)
                       (call kind (1- depth) scope)
                       (call kind (1- depth) scope)
                       (binding kind (1- depth) scope)
                       (binding kind (1- depth) scope)
                       `(if ,(test (1- depth) scope) ,(same) ,(same))
                       (one-of `(,(pick '(- / 1+ 1- abs)) ,(same))
                               `(,(pick '(min max)) ,(same) ,(same))
                               `(,(pick '(sin cos tan exp)) ,(same))
                               `(expt ,(same) ,(pick '(0 2 3 -1)))
                               `(the ,(lisp-type kind) (expt ,(if *safe* (same) `(abs ,(same))) ,(narrower)))
                               `(the ,(lisp-type kind) (,(pick '(sqrt log)) ,(if *safe* (same) `(abs ,(same))))))
                       (one-of `(coerce ,(expression (some-kind) (1- depth) scope) ',(lisp-type kind))
                               `(the ,(declared kind) ,(same))
                               `(note ,(same))
                               `(,(pick '(setf incf)) (aref ,(if (eq kind :double) '*doubles* '*singles*) ,(below 2)) ,(same))
                               `(values ,(same)))
                       (one-of `(block exit (when ,(test (1- depth) scope) (return-from exit ,(same))) ,(same))
                               `(let ((*special* ,(same))) (,operator *special* ,(same)))
                               `(catch 'exit (when ,(test (1- depth) scope) (throw 'exit ,(same))) ,(same))
                               `(unwind-protect ,(same) (note :cleaned)))))))))

(defun policy ()
  (if *safe* (pick '(() () ((safety 1)) ((safety 3)) ((safety 1) (space 3)) ((debug 2)))) (pick '(((safety 0)) ((safety 1))))))

(defun method-form (callee qualifiers class)
  (destructuring-bind (name kind &rest kinds) callee
    (let* ((scope (mapcar #'cons '(a b) kinds))
           (*next* (and (or qualifiers (eq class 'derived)) `((call-next-method ,kind ,@kinds))))
           (value (expression kind 3 scope)))
      `(defmethod ,name ,@qualifiers
           ((object ,class) ,@(loop for (name . kind) in scope
                                    collect (if (and (eq kind :double) (one-in 6)) `(,name double-float) name)))
         (declare (optimize ,@(policy)) ,@(loop for (name . kind) in scope unless (one-in 4) collect `(type ,(declared kind) ,name)))
         ,(if (and *safe* (one-in 6))
              `(if ,(test 1 scope) ,value ,(one-of nil '(values) `(values ,(expression kind 1 scope) :more)))
              value)))))

(defun program (seed)
  "Its forms, of which the last files a function under SEED."
  (let* ((*state* seed)
         (*safe* (plusp (mod seed 4)))
         (*callees* '())
         (methods (loop for letter across "FG"
                        for callee = (list* (intern (format nil "~A~D" letter seed) '#:floats) (pick '(:double :double :double :single :any))
                                            (loop repeat (below 3) collect (some-kind)))
                        collect `(defgeneric ,(first callee) (object ,@(subseq '(a b) 0 (length (cddr callee)))))
                        collect (method-form callee '() 'base)
                        when (one-in 2) collect (method-form callee (pick '(() () (:around))) 'derived)
                        do (push callee *callees*)))
         (scope '((x . :double) (y . :double) (z . :single) (n . :fixnum)))
         (main `(setf (gethash ,seed *programs*)
                      (lambda (object x y z n)
                        (declare (optimize ,@(policy)) (ignorable object x y z n)
                                 ,@(loop for (name . kind) in scope when (one-in 2) collect `(type ,(lisp-type kind) ,name)))
                        ,(let ((kind (second (first *callees*))))
                           (one-of (call kind 2 scope) `(+ ,(call kind 2 scope) ,(expression :double 2 scope))))))))
    (append methods (list main))))

;;; Running them

(defun bits (value exact)
  "In unsafe code, the C compiler chooses the sign of a NaN, as on stock."
  (typecase value
    (float (cond ((ext:float-nan-p value) (list (type-of value) :nan (and exact (float-sign value))))
                 ((ext:float-infinity-p value) (list (type-of value) :infinity (float-sign value)))
                 (t (list* (type-of value) (float-sign value) (multiple-value-list (integer-decode-float value))))))
    (complex (list (bits (realpart value) exact) (bits (imagpart value) exact)))
    (cons (cons (bits (car value) exact) (bits (cdr value) exact)))
    (function :function)
    (t value)))

(defun call-with-traps (on function)
  (let ((traps (ext:trap-fpe 'last nil)))
    (unwind-protect (progn (ext:trap-fpe t nil)
                           (when on (ext:trap-fpe traps t))
                           (funcall function))
      (ext:trap-fpe t nil)
      (ext:trap-fpe traps t))))

(defun outcome (seed traps class x y z n)
  (let ((*notes* '()))
    (replace *doubles* (list y 0.7d0))
    (replace *singles* (list 1.5f0 z))
    (list (call-with-traps traps
                           (lambda ()
                             (handler-case (cons :values (multiple-value-list
                                                          (funcall (gethash seed *programs*) (make-instance class :d x :s z) x y z n)))
                               (type-error (error) (list :type-error (type-error-datum error) (type-error-expected-type error)))
                               (error (error) (list :error (type-of error))))))
          *notes* (coerce *doubles* 'list) (coerce *singles* 'list))))

(defun outcomes (seed)
  "Unsafe code gets no traps, which the C compiler is free to move there."
  (let* ((*state* seed)
         (safe (plusp (mod seed 4)))
         (plain '(0d0 -0d0 1d0 0.1d0 -2.5d0 7.3d0 1d308 1d-310 3d0 0.75d0))
         (odd (call-with-traps nil (lambda () (list (ext:nan) (- (ext:nan)) ext:double-float-positive-infinity
                                                    ext:double-float-negative-infinity)))))
    (loop for round below 12
          for traps = (and safe (< round 6))
          for doubles = (if (< round 8) plain (append odd odd plain))
          for arguments = (call-with-traps nil (lambda () (list (pick doubles) (pick doubles) (coerce (pick doubles) 'single-float)
                                                                (pick '(0 2 -7 1000000007)))))
          ;; The second call finds its sites warm.
          nconc (loop for class in '(base derived base derived)
                      collect (let ((outcome (apply #'outcome seed traps class arguments)))
                                (call-with-traps nil (lambda () (bits outcome safe))))))))

(defun compile-both-ways (forms directory flags budget)
  "The FASLs with no pass and with all, and the C of the second."
  (loop with source = (merge-pathnames "floats.lisp" directory)
        initially (with-open-file (out source :direction :output :if-exists :supersede)
                    (let ((*package* (find-package '#:floats)) (*print-pretty* nil))
                      (format out "(in-package #:floats)~%~{~S~%~}" forms)))
        for unboxed in '(nil t)
        for fasl = (merge-pathnames (if unboxed "unboxed.fas" "boxed.fas") directory)
        collect (nth-value 2 (ext:run-program
                              (ext:argv 0)
                              (list "--norc" "--load" (namestring (load-time-value *load-truename*)) "--eval" "(require :cmp)" "--eval"
                                    (prin1-to-string `(progn (set (find-symbol "*SKIPPED-PASSES*" "GFCACHE-COMPILER") ,(not unboxed))
                                                             (set (find-symbol "*USER-CC-FLAGS*" "C") ,flags)
                                                             ,@(loop for name in '("*BUDGET-OF-LOOPS*" "*BUDGET-OF-THE-REST*" "*BUDGET-WITH-SHARED-CALLS*")
                                                                     for units in budget
                                                                     collect `(set (find-symbol ,name "GFCACHE-COMPILER") ,units))
                                                             ;; It computes with constants.
                                                             (ext:trap-fpe t nil)
                                                             (ext:quit (if (compile-file ,source :output-file ,fasl :c-file ,unboxed) 0 1)))))
                              :wait nil :input nil :output nil :error nil))
          into processes
        collect fasl into fasls
        finally (dolist (process processes)
                  (assert (eql 0 (nth-value 1 (ext:external-process-wait process t))) () "~A did not compile." source))
                (return (values fasls (merge-pathnames "unboxed.c" directory)))))

(defun count-lines-with (text file)
  (with-open-file (in file) (loop for line = (read-line in nil) while line count (search text line))))

(defun fuzz (first count directory &key flags budgets)
  "The seeds that fail. Then how many unboxed entry points the programs had, and a tally of how their calls ended.
Each 50 programs get the next of BUDGETS, if there is one."
  (loop with entries = 0 and endings = '()
        for start from first below (+ first count) by 50
        for seeds = (loop for seed from start below (min (+ start 50) (+ first count)) collect seed)
        nconc (multiple-value-bind (fasls c-file) (compile-both-ways (mapcan #'program seeds) directory flags (pop budgets))
                (incf entries (count-lines-with "ecl_gfcache_with_raw_entry" c-file))
                (destructuring-bind (boxed unboxed) (loop for fasl in fasls do (load fasl) collect (mapcar #'outcomes seeds))
                  (loop for seed in seeds for wanted in boxed for got in unboxed
                        for at = (mismatch wanted got :test #'equal)
                        do (dolist (outcome got) (incf (getf endings (caar outcome) 0)))
                        when at
                          do (let ((*package* (find-package '#:floats)))
                               (format t "~&Seed ~D fails:~%~{~S~%~}Call ~D gave ~S~%and with boxes ~S~%"
                                       seed (program seed) at (nth at got) (nth at wanted)))
                          and collect seed)))
          into failed
        finally (return (values failed entries endings))))

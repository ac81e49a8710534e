;;;; compiler.lsp - what our passes use of ECL's C compiler, and what its versions name differently
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(defpackage "GFCACHE-COMPILER"
  (:use "CL")
  (:export "*SKIPPED-PASSES*" "*DUMPED-PASSES*")
  (:import-from
   "COMPILER"
   ;; Its tree
   "C1FORM-P" "C1FORM-NAME" "C1FORM-ARGS" "C1FORM-TYPE" "C1FORM-PRIMARY-TYPE" "C1FORM-ENV" "C1FORM-FORM" "C1FORM-PARENTS"
   "C1FORM-VOLATILE" "LOCATION" "LOCALS" "BLK-VAR" "TAG-P" "TAG-VAR"
   "MAKE-VAR" "VAR-P" "VAR-NAME" "VAR-KIND" "VAR-REF" "VAR-READ-NODES" "VAR-SET-NODES"
   "FUN-P" "FUN-NAME" "FUN-CFUN" "FUN-VAR" "FUN-LAMBDA" "FUN-PARENT" "FUN-CLOSURE" "FUN-MINARG" "FUN-MAXARG" "FUN-NEEDS-NARG"
   ;; Its policies
   "INLINE-POSSIBLE" "POLICY-ASSUME-RIGHT-TYPE" "POLICY-ASSUME-NO-ERRORS" "POLICY-DEBUG-IHS-FRAME"
   ;; Its writing of C
   "*DESTINATION*" "TRASH" "C2EXPR" "C2EXPR*" "UNWIND-EXIT" "*COMPILER-OUTPUT1*"
   "WT" "WT-NL" "WT-H" "WT-NL-H" "WT-COMMENT" "WT-NL-OPEN-BRACE" "WT-NL-CLOSE-BRACE"))

(in-package "GFCACHE-COMPILER")

;;; Where there is a DATA-EMPTY-LOC*, the second pass can no longer add objects as the first does.
(defmacro by-version (later release-24)
  (if (fboundp 'c::data-empty-loc*) later release-24))

;;; The tree

(defun environment-of-types (env)
  "ENV, or NIL if DEFTYPE cannot see one."
  (declare (ignorable env))
  (by-version env nil))

(defun expand-type (type env)
  (declare (ignorable env))
  (by-version (si::expand-deftype type env) (si::expand-deftype type)))

(defun testable-type (type env)
  "TYPE as TYPEP takes it, with no more said of a function than that it is one."
  (declare (ignorable env))
  (by-version (si::flatten-function-types type env) (si::flatten-function-types type)))

(defun upgraded-element (type env)
  "NIL if a later definition may tell more of TYPE."
  (and (values (subtypep type t (environment-of-types env))) (defined-type-p type env)
       (upgraded-array-element-type type (environment-of-types env))))

(defun defined-type-p (type env &aux (expanded (expand-type type env)))
  (cond ((atom expanded) (or (not (symbolp expanded)) (eq (symbol-package expanded) (symbol-package t)) (find-class expanded nil)))
        ((member (first expanded) '(and or not)) (every #'(lambda (part) (defined-type-p part env)) (rest expanded)))
        (t (eq (symbol-package (first expanded)) (symbol-package t)))))

(defun variable-of (node)
  "The variable that NODE reads, or NIL."
  (and (eq (c1form-name node) (by-version 'variable 'c::var)) (first (c1form-args node))))

(defun constant-p (node &aux (args (c1form-args node)))
  "Whether NODE always has one value, and then that."
  (cond ((eq (c1form-name node) 'location)
         ;; Of one of ECL's own symbols, only the type may tell.
         (if (and (stringp (first args)) (typep (c1form-primary-type node) '(cons (eql eql) (cons symbol))))
             (values t (second (c1form-primary-type node)))
             (c::loc-immediate-value-p (first args))))
        ((and (variable-of node) (second args)) (c::loc-immediate-value-p (second args)))))

(defun constant-of (node)
  "The value that NODE always has, or NIL."
  (nth-value 1 (constant-p node)))

(defun constant-symbol (node &aux (form (c1form-form node)))
  "The symbol that NODE always has, or NIL. Of one of ECL's own keywords, only the form may tell."
  (cond ((and (constant-of node) (symbolp (constant-of node))) (constant-of node))
        ((and (eq (c1form-name node) 'location) (keywordp form)) form)))

(defun call-parts (node &aux (args (c1form-args node)))
  "If NODE calls no local function, and passes its arguments in C's way: the global name or the node that gives the
function, and the arguments."
  (by-version (when (and (eq (c1form-name node) 'c::fcall) (not (eq (fourth args) :local))
                         (not (nthcdr si:c-arguments-limit (second args))))
                (values (if (eq (fourth args) :global) (third args) (first args)) (second args)))
              (when (member (c1form-name node) '(c::call-global funcall))
                (values (first args) (second args)))))

(defun local-call-parts (node &aux (args (c1form-args node)))
  "If NODE calls a local function: that, the arguments, and whether each of those gives one value."
  (by-version (when (and (member (c1form-name node) '(c::fcall c::mcall)) (eq (fourth args) :local))
                (values (third args) (second args) (eq (c1form-name node) 'c::fcall)))
              (when (eq (c1form-name node) 'c::call-local)
                (values (first args) (second args) t))))

(defun constants-get-boxes-p ()
  "Whether a float in the source gets a new box at each use."
  (by-version t nil))

;;; The C

(defun define-host-type (name c-type boxer unboxer)
  "Lets variables and locations have the kind NAME, which is a C type of integer."
  (setf (gethash name (by-version (c::machine-host-type-hash c::*machine*) (c::machine-rep-type-hash c::*machine*)))
        (funcall (by-version #'c::%make-host-type #'c::%make-rep-type)
                 :name name :numberp t :integerp t :c-name c-type :to-lisp boxer :from-lisp unboxer :from-lisp-unsafe unboxer)))

(defun host-lisp-type (kind)
  (by-version (c::host-type->lisp-type kind) (c::rep-type->lisp-type kind)))

(defun destination-kind ()
  (by-version (c::loc-host-type *destination*) (c::loc-representation-type *destination*)))

(defun object-text (loc)
  "C for the object that LOC has."
  (with-output-to-string (*compiler-output1*)
    (by-version (wt (c::coerce-loc :object loc)) (c::wt-coerce-loc :object loc))))

(defun symbol-loc (symbol)
  (by-version (or (c::get-object symbol :errorp nil) (c::insert-vv (c::make-vv :value symbol :permanent-p t :used-p t)))
              (c::add-symbol symbol)))

(defun empty-loc ()
  "A new word among the file's data, which the collector scans."
  (by-version (c::data-empty-loc*) (c::data-empty-loc)))

(defun written-functions ()
  (by-version c::*functions* c::*local-funs*))

(defun call-with-arguments (nodes function)
  "Writes NODES as the arguments of a call, and calls FUNCTION with the location of each one's object."
  (let ((c::*inline-blocks* 0) (c::*temp* c::*temp*) (c::*lcl* c::*lcl*))
    (funcall function (by-version (c::coerce-args (c::inline-args nodes)) (c::coerce-locs (c::inline-args nodes))))
    (c::close-inline-blocks)))

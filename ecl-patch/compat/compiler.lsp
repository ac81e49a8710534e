;;;; compiler.lsp - what the C compilers of ECL's versions name differently
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "COMPILER")

;;; Where there is a DATA-EMPTY-LOC*, the second pass can no longer add objects as the first does.
(defmacro by-passes (separate joined)
  (if (fboundp 'data-empty-loc*) separate joined))

(defun gfcache-symbol-loc (symbol)
  (by-passes (get-object symbol) (add-symbol symbol)))

(defun gfcache-empty-loc ()
  (by-passes (data-empty-loc*) (data-empty-loc)))

(defun gfcache-type-env (node)
  "The environment in which NODE's types have their meaning, or NIL if DEFTYPE cannot see one."
  (declare (ignorable node))
  (by-passes (c1form-env node) nil))

(defun gfcache-expand-type (type env)
  (declare (ignorable env))
  (by-passes (si::expand-deftype type env) (si::expand-deftype type)))

(defun gfcache-parts-p (part)
  "Whether PART of a node's arguments may hold other nodes. A type that lists the user's objects may be circular."
  (and (consp part) (not (member (first part) '(eql member)))))

(defun gfcache-some-node (test tree)
  "The first true value of TEST on a node in TREE, the outer ones first."
  (cond ((c1form-p tree) (or (funcall test tree) (gfcache-some-node test (c1form-args tree))))
        ((gfcache-parts-p tree) (loop for (part) on tree thereis (gfcache-some-node test part)))))

(defun gfcache-users-c-p (node &aux (args (c1form-args node)))
  "Whether NODE may be C of the user's. ECL's own is a check, or reaches into an object."
  (case (c1form-name node)
    (ffi:c-progn t)
    (ffi:c-inline (let ((text (fourth args)))
                    (or (find #\{ text)
                        (loop for start in '("if (ecl_unlikely(" "(#0)->" "@0;(ECL_CONS_C" "ecl_structure_")
                              never (eql (mismatch start text) (length start))))))))

(defun gfcache-variable-of (node)
  "The variable that NODE reads, or NIL."
  (and (eq (c1form-name node) (by-passes 'variable 'var)) (first (c1form-args node))))

(defun gfcache-call-parts (node &aux (args (c1form-args node)))
  "If NODE is a call, but not of a local function: the global name or the node that gives the function, and the arguments."
  (by-passes (when (and (eq (c1form-name node) 'fcall) (not (eq (fourth args) :local)))
               (values (if (eq (fourth args) :global) (third args) (first args)) (second args)))
             (when (member (c1form-name node) '(call-global funcall))
               (values (first args) (second args)))))

(defun gfcache-boxes-constants-p ()
  "Whether a float in the source gets a new box at each use."
  (by-passes t nil))

(defvar *gfcache-tables* (make-symbol "TABLES") "A key of *LOAD-OBJECTS* that no program can mention.")

(defun gfcache-file-table (name &optional (test 'equal))
  "A hash table that lasts as long as this compilation."
  (or (getf (gethash *gfcache-tables* *load-objects*) name)
      (setf (getf (gethash *gfcache-tables* *load-objects*) name) (make-hash-table :test test :size 64))))

(defun gfcache-contract-p ()
  "Whether this compilation may use gfcache-sites.h. ECL's core runs before that is ready."
  (and (member :gfcache *features*) (not (equal si::*init-function-prefix* "ECL"))))

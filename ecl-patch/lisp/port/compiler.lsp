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

(defun gfcache-expand-type (type)
  (by-passes (si::expand-deftype type *cmp-env*) (si::expand-deftype type)))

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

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

(defvar *gfcache-tables* (make-symbol "TABLES") "A key of *LOAD-OBJECTS* that no program can mention.")

(defun gfcache-file-table (name)
  "An EQUAL hash table that lasts as long as this compilation."
  (or (getf (gethash *gfcache-tables* *load-objects*) name)
      (setf (getf (gethash *gfcache-tables* *load-objects*) name) (make-hash-table :test 'equal :size 64))))

(defun gfcache-contract-p ()
  "Whether this compilation may use gfcache-sites.h. ECL's core runs before that is ready."
  (and (member :gfcache *features*) (not (equal si::*init-function-prefix* "ECL"))))

;;;; package.lsp - the GFCACHE package: all that Lisp programs may use
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(defpackage "GFCACHE"
  (:use "CL")
  (:import-from "CLOS" "CLASSP")
  (:export "STATISTICS" "EXPLAIN" "REPORT" "WITH-PROFILE" "CLEAR" "COLLECTION-SPACING-P" "VERSION" "SHIP"))

(in-package "GFCACHE")

(defun clear (&optional (function t))
  "Empties the cache of a generic function, or by default every cache. No answer changes."
  (si:clear-gfun-hash (or (eq function t) (generic-function-of function)))
  (values))

(defun collection-spacing-p ()
  "Whether collections are spaced further apart while they take much of the time. SETF changes that."
  (clos::spacing-p))

(defun (setf collection-spacing-p) (value)
  (clos::set-spacing value))

(defun version ()
  "The release of gfcache in this ECL, as a string of three numbers with dots."
  (clos::version-string))

(defun ship (system folder)
  "Builds the program of the ASDF SYSTEM into FOLDER, with all that it needs on a machine that has no ECL.
Returns the program's pathname."
  (unless (member :dlopen *features*)
    (error "Shipping needs an ECL with a shared library, and this one was configured with --disable-shared."))
  (require :asdf)
  ;; An upgrade redefines ASDF's classes, so it comes before the file that extends them.
  (funcall (find-symbol "UPGRADE-ASDF" "ASDF"))
  (load "SYS:gfcache-ship.lisp" :verbose nil)
  (funcall (find-symbol "SHIP" "GFCACHE-SHIP") system folder))

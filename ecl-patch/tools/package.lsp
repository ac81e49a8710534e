;;;; package.lsp - the GFCACHE package: all that Lisp programs may use
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(defpackage "GFCACHE"
  (:use "CL")
  (:import-from "CLOS" "CLASSP")
  (:export "STATISTICS" "EXPLAIN" "REPORT" "WITH-PROFILE" "CLEAR" "COLLECTION-SPACING-P"))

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

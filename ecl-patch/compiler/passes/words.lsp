;;;; words.lsp - keeping integers in C variables
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (let ((h (ldb (byte 64 0) x))) ...)   =>   the same, and H is a cl_index
;;;;
;;;; A word holds every value that the variable is ever given. One that may be a bignum stays an object if it comes as one,
;;;; or if a call needs it as one, since each such use would box it anew.

(in-package "GFCACHE-COMPILER")

(defun computed-p (node)
  (or (formula-maker node) (tails node) (eq (c1form-name node) 'block)
      (and (variable-of node) (range-p (kind-fact (var-kind (variable-of node)))))))

(defun passed-p (var)
  (loop for (nil parent) in (var-read-nodes var)
        thereis (and parent (call-parts parent) (not (formula-maker parent)) (not (eq (call-parts parent) 'error)))))

(defun variable-word (var value &aux (word (word-for (note var :fact))) (holds (kind-fact (var-kind var))))
  "ECL's own C types of integers give way too, since it calls a function to check and convert each value for them."
  (and word (not (note var :pair)) (var-read-nodes var)
       (cond ((range-p holds) (subrange-p (note var :fact) holds))
             ((not (eq (var-kind var) :object)) nil)
             ((assigned-p var))
             ((computed-p value) (or (eq word 'small) (not (passed-p var)))))
       word))

(defun words (node &aux (args (c1form-args node)))
  (when (and (member (c1form-name node) '(let* multiple-value-bind)) (first args) (not (once-p)) (may-hide-p node))
    (loop for var in (first args)
          for values = (second args) then (if (listp values) (rest values) values)
          do (setf (var-kind var) (or (variable-word var (if (listp values) (first values) values)) (var-kind var)))))
  (map-children #'words node))

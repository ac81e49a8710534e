;;;; inline-methods.lsp - going straight to a small method of this file
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (pair-call area () ...)   =>   (pair-call area (ENTRY-POINT) ...)
;;;;
;;;; The call still finds its function, and goes straight to the method only if that is the very one it found.

(in-package "GFCACHE-COMPILER")

(defconstant +most-inlined-nodes+ 120)
(defconstant +most-inlined-methods+ 2)
(defconstant +cost-of-inlining+ 2)      ; beside what the method itself has spent

(defun small-p (fun &aux (count 0))
  "One that makes a call on pairs may lead back to itself."
  (values (remembering (fun :small)
            (not (or (fun-closure fun)
                     (find-node #'(lambda (node)
                                    (or (member (c1form-name node) '(lambda pair-call)) (> (incf count) +most-inlined-nodes+)))
                                (body-of fun)))))))

(defun inline-methods (node)
  (when (eq (c1form-name node) 'pair-call)
    (destructuring-bind (&whole args kind callee inline-p inlined operands) (c1form-args node)
      (declare (ignore kind inlined))
      (let ((entry-points (and inline-p (not (c1form-p callee)) (note (name-key callee) :entry-points))))
        (dolist (entry-point (and (not (nthcdr +most-inlined-methods+ entry-points)) entry-points))
          (let ((body (entry-point-body entry-point)))
            (when (and (= (fun-minarg body) (length operands)) (small-p body) (afford-p (+ +cost-of-inlining+ (spent body))))
              ;; Inline C may call setjmp, and then the C compiler must be free to refuse.
              (setf (entry-point-inline entry-point) (if (note body :foreign-c) :may :must))
              (push entry-point (fourth args))))))))
  (map-children #'inline-methods node))

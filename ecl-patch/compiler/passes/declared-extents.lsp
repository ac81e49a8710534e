;;;; declared-extents.lsp - keeping what DYNAMIC-EXTENT declares, for later passes
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (let ((l (list a b))) (declare (dynamic-extent l)) ...)   =>   (declaring TOKEN (let ((l (declared TOKEN (list a b)))) ...))
;;;;
;;;; ECL drops the declaration, and may replace the variable. So these forms leave notes on the nodes.

(in-package "GFCACHE-COMPILER")

(define-special-form declaring (token form)
  (let ((node (c::c1expr form)))
    (when (and (eq (c1form-name node) 'let*) (believes-extent-p (c1form-env (third (c1form-args node)))))
      (setf (note node :declares) token))
    node))

(define-special-form declared (token form)
  (let ((node (c::c1expr form)))
    (unless (eq (c1form-name node) 'location)
      (setf (note node :declared) token))
    node))

(define-special-form declared-functions (&rest names)
  (when (believes-extent-p c::*cmp-env*)
    (dolist (name names)
      (setf (note (c::cmp-env-search-function name) :declared) t)))
  (c::c1nil))

(defun declared-bindings (form names &aux (token (list 'token)))
  (flet ((declared-p (binding)
           (and (typep binding '(cons symbol (cons cons null))) (member (first binding) names) (not (eq (caadr binding) 'declared)))))
    (and (some #'declared-p (second form))
         `(declaring ,token (,(first form) ,(loop for binding in (second form)
                                                  collect (if (declared-p binding)
                                                              `(,(first binding) (declared ,token ,(second binding)))
                                                              binding))
                             ,@(cddr form))))))

(defun declared-definitions (form declared)
  (let ((names (loop for definition in (second form)
                     when (and (consp definition) (member `(function ,(first definition)) declared :test #'equal))
                       collect (first definition))))
    (multiple-value-bind (declarations body) (si::find-declarations (cddr form) nil)
      (and names `(,(first form) ,(second form) ,@declarations (declared-functions ,@names) ,@body)))))

(defun declared-extents (form)
  (let ((declared (and (member (first form) '(let let* flet labels)) (si:proper-list-p form) (si:proper-list-p (second form))
                       (declared-dynamic (cddr form)))))
    (or (and declared (if (member (first form) '(let let*)) (declared-bindings form declared) (declared-definitions form declared)))
        form)))

;;;; next-method.lsp - applying the next method itself
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (apply #'call-next-method a more)   =>   (apply .next. a more)
;;;;
;;;; With a spread argument, the local function that DEFMETHOD makes of CALL-NEXT-METHOD only passes them on. So it
;;;; needs no closure. This goes by the form, since the tree already has that closure.

(in-package "GFCACHE-COMPILER")

(defun passes-on-p (body)
  "Whether BODY, given some arguments, applies the next method to just those."
  (or (equal body '(apply clos::.next. clos::arguments))
      (equal body '(apply clos::.next. (if clos::arguments clos::arguments clos::.arguments.)))
      (and (consp body) (eq (first body) 'if) (eq (second body) 'clos::arguments) (passes-on-p (third body)))))

(defun next-method (form)
  (let ((fun (and (eq (first form) 'apply) (si:proper-list-p form) (cdddr form) (equal (second form) '#'call-next-method)
                  (c::cmp-env-search-function 'call-next-method))))
    (if (and (fun-p fun) (passes-on-p (first (last (c::fun-lambda-expression fun)))))
        (list* 'apply 'clos::.next. (cddr form))
        form)))

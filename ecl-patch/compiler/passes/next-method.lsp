;;;; next-method.lsp - applying the next method itself
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (apply #'call-next-method a more)   =>   (apply .next. a more)
;;;;
;;;; With a spread argument, the local function that DEFMETHOD makes of CALL-NEXT-METHOD only passes them on. So it
;;;; needs no closure. This goes by the form, since the tree already has that closure.

(in-package "GFCACHE-COMPILER")

(defun next-method (form)
  (let ((fun (and (eq (first form) 'apply) (si:proper-list-p form) (cdddr form) (equal (second form) '#'call-next-method)
                  (c::cmp-env-search-function 'call-next-method))))
    (if (and (fun-p fun)
             (member (first (last (c::fun-lambda-expression fun)))
                     '((apply clos::.next. clos::arguments)
                       (apply clos::.next. (if clos::arguments clos::arguments clos::.arguments.)))
                     :test #'equal))
        (list* 'apply 'clos::.next. (cddr form))
        form)))

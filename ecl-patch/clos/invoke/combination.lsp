;;;; combination.lsp - the pieces that ECL's method combinations put together
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defmacro call-method (method &optional next-methods)
  `(apply ,(link-call-method method next-methods) .combined-method-args.))

(defun direct-effective-method (form top-level)
  "The method function for a whole effective method FORM. For a part of CALL-METHOD, a method stays one.
NIL leaves FORM to ECL's EFFECTIVE-METHOD-FUNCTION: it is a function already, or malformed."
  (unless (functionp form)
    (case (and (consp form) (first form))
      (make-method (form-method-function (second form)))
      (call-method (plain-method-function (link-call-method (second form) (third form))))
      (t (if (method-p form)
             (if top-level (method-function form) form)
             (and top-level (form-method-function form)))))))

;;; The standard combination calls these three.

(defun combine-method-functions (method next-methods)
  (plain-method-function (link-method method next-methods)))

(defun standard-main-effective-method (before primary after)
  (flet ((alone (method) (link-method method '())))
    (plain-method-function (make-record 'progn (length before)
                                        (append (mapcar #'alone before)
                                                (list (link-method (first primary) (rest primary)))
                                                (mapcar #'alone after))))))

(defun no-primary-method-function (gf)
  (plain-method-function #'(lambda (&rest arguments) (apply 'no-primary-method gf arguments))))

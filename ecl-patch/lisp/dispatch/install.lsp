;;;; install.lsp - what DEFMETHOD and DEFGENERIC expand into
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun find-specializer (designator name designators)
  (or (if (consp designator)
          (intern-eql-specializer (second designator))
          (if (typep designator 'specializer) designator (find-class designator nil)))
      (error "In method definition for ~A, found an invalid specializer ~A" name designators)))

(defun install-gfcache-method (name qualifiers designators lambda-list kind function &rest options)
  (declare (notinline ensure-generic-function generic-function-method-class make-method add-method))
  (with-definition (nil :if (and (si::valid-function-name-p name) (not (fboundp name))))
    (let* ((gf (ensure-generic-function name))
           (function (if kind (gfcache-method-function kind function) function))
           (specializers (loop for designator in designators collect (find-specializer designator name designators)))
           (method (make-method (generic-function-method-class gf) qualifiers specializers lambda-list function options)))
      (set-method-origin function gf method)
      (when (getf options :gfcache-safe-p)
        (note-safe-method method))
      (with-definition () (add-method gf method))
      method)))

(defun install-method (name qualifiers specializers lambda-list function &rest options)
  "Files that stock compiled call this."
  (apply #'install-gfcache-method name qualifiers specializers lambda-list +special-method+ function options))

(defun generic-function-form (name ensure options methods)
  "The expansion of a DEFGENERIC with METHODS. The form ENSURE defines the function itself."
  ;; The methods expand by these classes, so the function must exist first.
  (let ((made (and (or (assoc :generic-function-class options) (assoc :method-class options)) (gensym "MADE"))))
    `(progn
       ,@(when made `((set ',made (unless (fboundp ',name) ,ensure t))))
       (gfcache-call-with-definition
        nil #'(lambda ()
                ,(if made `(unless (symbol-value ',made) ,ensure) ensure)
                (associate-methods-to-gfun ',name ,@(loop for method in methods collect `(defmethod ,name ,@method))))))))

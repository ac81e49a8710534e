;;;; install.lsp - what DEFMETHOD and DEFGENERIC expand into
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun install-gfcache-method (name qualifiers specializers lambda-list kind function &rest options)
  (with-definition (nil :if (and (si::valid-function-name-p name) (not (fboundp name))))
    (make-and-add-method name qualifiers specializers lambda-list
                         (if kind (gfcache-method-function kind function) function) options)))

(defparameter +causes-of-boxes+ '(:lambda-list :debug :jump :next-method :values :argument)
  "The option :GFCACHE-BOXES has a bit for each. Compiled files hold them, so a new one goes last.")

(defun add-new-method (gf method function options)
  "MAKE-AND-ADD-METHOD ends here."
  (declare (notinline add-method))
  (set-method-origin function gf method)
  (when (getf options :gfcache-safe-p)
    (note-safe-method method))
  (when-let ((bits (getf options :gfcache-boxes)))
    (setf (getf (method-plist method) :boxes) bits))
  (with-definition () (add-method gf method)))

(defun install-method (name qualifiers specializers lambda-list function &rest options)
  "Files that stock compiled call this."
  (apply #'install-gfcache-method name qualifiers specializers lambda-list +special-method+ function options))

(defun gfcache-define-function (define)
  "A definition that another thread's has overtaken is made again, so the function is not part of each."
  (with-definition ()
    (loop for gf = (funcall define) when (note-writer gf) return gf)))

(defun generic-function-form (name ensure options methods)
  "The expansion of a DEFGENERIC with METHODS. The form ENSURE defines the function itself."
  ;; The methods expand by these classes, so the function must exist first.
  (let ((made (and (or (assoc :generic-function-class options) (assoc :method-class options)) (gensym "MADE"))))
    `(progn
       ,@(when made `((set ',made (unless (fboundp ',name) ,ensure t))))
       (gfcache-define-function
        #'(lambda ()
            ,(if made `(unless (shiftf (symbol-value ',made) nil) ,ensure) ensure)
            (associate-methods-to-gfun ',name ,@(loop for method in methods collect `(defmethod ,name ,@method))))))))

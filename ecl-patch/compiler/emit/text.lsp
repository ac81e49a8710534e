;;;; text.lsp - writing C for nodes of our own
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; The files of this folder are the emitter. It decides nothing but names, and redefines none of ECL's.

(in-package "GFCACHE-COMPILER")

(defmacro define-node (name lambda-list &body body)
  "BODY writes the node NAME, whose arguments LAMBDA-LIST takes. It must leave by UNWIND-EXIT, as ECL's own do."
  `(setf (gethash ',name c::*c2-dispatch-table*)
         #'(lambda (node ,@lambda-list) (declare (ignorable node)) ,@body)))

(defmacro define-special-form (name lambda-list &body body)
  "BODY makes a node NAME of such a form. The node's second argument is the list of its operands.
A cross build compiles ECL's table of nodes, which gives that constant a new value, so each use enters the node anew."
  `(setf (gethash ',name c::*c1-dispatch-table*)
         #'(lambda (args)
             (setf (gethash ',name c::+c1-form-hash+) '(nil nil nil t))
             (destructuring-bind ,lambda-list args ,@body))
         (gethash ',name c::*p1-dispatch-table*)
         #'(lambda (node &rest args) (mapc #'c::p1propagate (second args)) (c1form-type node))))

(defmacro braced (&body body)
  `(progn (wt-nl-open-brace) (multiple-value-prog1 (progn ,@body) (wt-nl-close-brace))))

(defmacro written (&body body)
  "The C that BODY writes."
  `(with-output-to-string (*compiler-output1*) ,@body))

(defun text (loc)
  (written (wt loc)))

(defun c (control &rest args)
  (apply #'format nil control args))

(defun line (control &rest args)
  (wt-nl (apply #'format nil control args)))

(defun header-line (control &rest args)
  (wt-nl-h (apply #'format nil control args)))

(defun new-name ()
  (format nil "_ecl_r~D" (incf (note :file :names 0))))

(defun local (type &optional control &rest args)
  "Declares a C variable, and returns its name."
  (let ((name (new-name)))
    (wt-nl type " " name)
    (when control
      (wt " = " (apply #'format nil control args)))
    (wt ";")
    name))

(defun value-loc (text &optional (kind :object))
  "A location for C that has one value and no effect."
  (make-var :kind kind :loc text :type (if (eq kind :object) t (kind-type kind))))

(defun call-loc (text)
  "A location for C that sets the thread's values, as a call does."
  `(c::call-normal ,(c::make-fun :cfun "" :global t :minarg 1 :maxarg 1) (,text) t))

(defun write-into (name node)
  "Writes NODE so that the C variable NAME gets its object, and returns NAME."
  (let ((*destination* (value-loc name)))
    (c2expr* node)
    name))

(defun object-of (node)
  (write-into (local "cl_object") node))

(defun unoptimized-p (fun)
  "The user's own C may need the optimizer."
  (and (note fun :cold) (not (note fun :foreign-c)) (not (note fun :entry-point))))

(defun write-cold-env (fun)
  (when (unoptimized-p fun)
    (line "const cl_env_ptr cl_env_copy = _ECL_COLD_ENV;")
    t))

(defun write-cold-functions ()
  "After ECL has declared them."
  (dolist (fun (written-functions))
    (when (unoptimized-p fun)
      (header-line "_ECL_COLD(~A)" (fun-cfun fun)))))

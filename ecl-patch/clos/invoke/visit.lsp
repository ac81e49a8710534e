;;;; visit.lsp - visiting every form that either compiler would compile
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; The walk is the bytecodes compiler's. What only the C compiler looks into is put before it
;;;; as a PROGN: the forms inside C code, the other backend's branch, a compiler macro's expansion.

(in-package "CLOS")

;;; A call with a compiler macro is walked twice, so a nest of them costs a power of two.
(defconstant +most-compiler-macros+ 2000)

(defun users-compiler-macro (name env)
  "ECL's own need the C compiler's state, and add only calls of its own functions."
  (and (si::valid-function-name-p name)
       (not (member (symbol-package (si::function-block-name name))
                    (load-time-value (mapcar #'find-package '("CL" "SI" "EXT" "FFI" "MP" "C" "CLOS")))))
       ;; The C compiler keeps those of the current file in its environment.
       (or (loop for record in (cdr env)
                 when (and (consp record) (equal (first record) name) (eq (second record) 'si::compiler-macro))
                   return (third record))
           (compiler-macro-function name env))))

(defun compiler-macro-expansion (form env)
  "What a user's compiler macro makes of FORM, or FORM. Its warnings are left for the compiler to signal."
  (let* ((call (if (and (eq (first form) 'funcall) (consp (second form)) (eq (first (second form)) 'function))
                   (cons (second (second form)) (cddr form))
                   form))
         (expander (users-compiler-macro (first call) env))
         (expansion (if expander
                        (call-with-handler 'warning #'muffle-warning #'(lambda () (funcall expander call env)))
                        call)))
    (if (eq expansion call) form expansion)))

(defun visit-forms (visit form env)
  "Calls VISIT on FORM and each form in it, expanded, with its environment. Runs none of them.
Returns false if it may have missed one."
  (let ((expansions 0)
        (expanded nil))
    (labels ((give-up (&optional condition)
               (declare (ignore condition))
               (return-from visit-forms nil))
             (walk (form env)
               (funcall visit form env)
               (if (or (atom form) (eq form (shiftf expanded nil)))
                   form
                   (case (first form)
                     (with-backend `(progn ,@(loop for (nil branch) on (rest form) by #'cddr collect branch)))
                     (ffi:c-inline `(progn ,@(second form)))
                     (ffi:c-progn `(progn ,@(cddr form)))
                     (ffi:clines nil)
                     (ext:compiler-typecase
                      `(progn ,(second form) ,@(loop for (nil . forms) in (cddr form) append forms)))
                     ;; The C compiler evaluates its values, and macros may expand by them.
                     (ext:compiler-let (give-up))
                     (t (let ((expansion (compiler-macro-expansion form env)))
                          (cond ((eq expansion form) form)
                                ((> (incf expansions) +most-compiler-macros+) (give-up))
                                (t `(progn ,(setf expanded form) ,expansion)))))))))
      ;; If the error is the program's, the compiler meets it again.
      (call-with-handler 'error #'give-up
                         #'(lambda ()
                             (let ((si::*code-walker* #'walk))
                               (si::eval-with-env form env nil t :compile-toplevel))))
      t)))

;;;; initargs.lsp - which initargs methods make valid
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun lambda-list-keyword-names (lambda-list)
  (loop for name in (rest (nth-value 4 (si::process-lambda-list lambda-list t))) by #'cddddr
        collect name))

(defun initarg-methods (name arguments instance slot-names)
  "The methods whose keywords are valid when NAME, on ARGUMENTS, initializes INSTANCE. T is for all."
  (valid-keywords-from-methods
   (compute-applicable-methods (system-function name) arguments)
   (compute-applicable-methods (system-function 'shared-initialize) (list instance slot-names))))

(defun compute-initarg-keywords (class)
  "The initargs that methods make valid for CLASS, or T for all. By section 7.1.2,
&ALLOW-OTHER-KEYS in a method of MAKE-INSTANCE makes none valid."
  (flet ((methods (name &rest arguments) (compute-applicable-methods (system-function name) arguments)))
    (let* ((prototype (class-prototype class))
           (methods (append (methods 'allocate-instance class) (methods 'initialize-instance prototype)
                            (methods 'shared-initialize prototype t))))
      (or (and (member t methods :key #'method-keywords) t)
          (append (loop for method in (methods 'make-instance class)
                        nconc (lambda-list-keyword-names (method-lambda-list method)))
                  (loop for method in methods append (method-keywords method)))))))

;;; Until a change of the methods empties the caches. See construct.lsp.
(setf (fdefinition 'initarg-keywords) #'compute-initarg-keywords)

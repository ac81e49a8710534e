;;;; names.lsp - (SETF FIND-CLASS), through the table that threads share
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

;;; ECL's own function signals the errors, and keeps the classes of a compiler's environment if it has such.
(let ((stock #'setf-find-class)
      (environments-have-classes (environments-have-classes-p)))
  (setf (fdefinition 'setf-find-class)
        #'(lambda (class name &optional errorp env)
            (if (or (and env environments-have-classes)
                    (and class (not (classp class)))
                    (member name '(class built-in-class))
                    (let ((old (find-class name nil))) (and old (typep old 'built-in-class))))
                (funcall stock class name errorp env)
                (name-class name class)))))

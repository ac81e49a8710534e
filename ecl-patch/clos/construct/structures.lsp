;;;; structures.lsp - what compiled calls know of the keyword constructors of structures
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A call that parsed its keywords at compile time has a CELL, for the constructor's name and the slots that it saw.
;;;; While the last DEFSTRUCT has those slots, the cell's CAR is (constructor . class).

(in-package "CLOS")

(defun plain-datum-p (datum)
  "Whether DATUM is EQUAL to itself in any file."
  (cond ((consp datum) (and (plain-datum-p (car datum)) (plain-datum-p (cdr datum))))
        ((symbolp datum) (and (symbol-package datum) t))
        (t (or (numberp datum) (characterp datum)))))

(defun constant-default (form)
  "A list of the value of FORM, if that is the same object wherever it is compiled."
  (cond ((or (member form '(nil t)) (keywordp form) (numberp form) (characterp form)) (list form))
        ((and (consp form) (eq (first form) 'quote) (consp (rest form)) (atom (second form)) (plain-datum-p form)) (list (second form)))))

(defun constructor-slots (name)
  "If NAME is such a constructor: for each slot, its keyword, its type, and its default if that is a constant."
  (rest (find-if #'caar (si:get-sysprop name 'constructor-cells))))

(defun gfcache-constructor-cell (name slots &aux (cells (si:get-sysprop name 'constructor-cells)))
  (or (find slots cells :key #'rest :test #'equal)
      (first (si:put-sysprop name 'constructor-cells (cons (cons '(nil) slots) cells)))))

(defun gfcache-note-constructors (structure)
  "DEFSTRUCT has just defined them."
  (let ((slots (mapcar #'(lambda (slot)
                           (list* (intern (symbol-name (first slot)) "KEYWORD") (third slot) (constant-default (second slot))))
                       (si:get-sysprop structure 'si::structure-slot-descriptions))))
    (dolist (name (si:get-sysprop structure 'si::structure-constructors))
      (when (symbolp name)
        (dolist (cell (si:get-sysprop name 'constructor-cells))
          (setf (car cell) '(nil)))
        (when (and (plain-datum-p slots) (fboundp name))
          (setf (car (gfcache-constructor-cell name slots)) (cons (fdefinition name) (find-class structure))))))))

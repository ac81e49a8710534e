;;;; accessors.lsp - keeping a class's accessor methods in step with its slots
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun accessor-signature (class)
  (loop for slotd in (slot-value class 'direct-slots)
        collect (list slotd (slot-value slotd 'readers) (slot-value slotd 'writers))))

(defun std-class-generate-accessors (class)
  "Adds the accessor methods of new direct slots, and then removes those of the old slots
that are left. A reader that the class keeps is thus replaced, and never missing."
  (let ((old (generated-accessors class))
        (signature (accessor-signature class)))
    (unless (equal signature (car old))
      (set-generated-accessors class (cons signature (add-accessor-methods class)))
      (dolist (method (cdr old))
        (when-let ((gf (method-generic-function method)))
          (remove-method gf method))))))

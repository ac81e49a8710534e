;;;; accessors.lsp - keeping a class's accessor methods in step with its slots
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun accessor-signature (class)
  (loop for slotd in (slot-value class 'direct-slots)
        collect (list slotd (slot-value slotd 'readers) (slot-value slotd 'writers))))

(defun add-accessor-method (name class slotd function writer)
  (let* ((specializers (if writer (list (find-class t) class) (list class)))
         (options (list :slot-definition slotd))
         (method-class (if (boundp '*early-methods*)
                           (if writer 'standard-writer-method 'standard-reader-method)
                           (apply (if writer #'writer-method-class #'reader-method-class) class slotd
                                  :function function :generic-function nil :qualifiers '()
                                  :lambda-list (if writer '(value object) '(object))
                                  :specializers specializers options)))
         (method (make-method method-class '() specializers (if writer '(value self) '(self)) function options)))
    ;; During the boot, MAKE-METHOD ignores its options.
    (unless *clos-booted*
      (setf (slot-value method 'slot-definition) slotd))
    (or (renew-accessor name method) (safe-add-method name method))
    method))

(defun add-accessor-methods (class &aux (methods '()))
  (dolist (slotd (slot-value class 'direct-slots) methods)
    (dolist (writer '(nil t))
      (dolist (name (slot-value slotd (if writer 'writers 'readers)))
        (push (add-accessor-method name class slotd (accessor-method-function (slot-value slotd 'name) writer) writer)
              methods)))))

(defun std-class-generate-accessors (class &optional optimizable)
  "Adds the accessor methods of new direct slots, and then removes those of the old slots
that are left. A reader that the class keeps is thus replaced, and never missing."
  (declare (ignore optimizable))
  (let ((old (generated-accessors class))
        (signature (accessor-signature class)))
    (unless (equal signature (car old))
      (set-generated-accessors class (cons signature (add-accessor-methods class)))
      (when old (remove-accessor-methods (cdr old))))))

(defun same-accessor-p (a b)
  (and (eq (class-of a) (class-of b))
       (methods-agree-p a b)
       (eq (slot-definition-name (accessor-method-slot-definition a))
           (slot-definition-name (accessor-method-slot-definition b)))))

(defun unobserved-p (gf)
  "Whether no code of the program's would run, or be told, when GF gets a method."
  (and (plain-function-p gf)
       (null (generic-function-dependents gf))
       (loop for name in '(add-method remove-method find-method compute-discriminating-function
                           ensure-generic-function-using-class reinitialize-instance shared-initialize)
             never (customized-p name gf))))

(defun renew-accessor (name method)
  "If the function NAME has the same accessor from the class's last definition, puts METHOD in its place
and returns true. That changes no answer, so the function keeps the entries of its other classes."
  (let ((gf (and (eq *clos-booted* t) (fboundp name) (fdefinition name))))
    (when (and gf (unobserved-p gf))
      (loop with generated = (cdr (generated-accessors (first (last (method-specializers method)))))
            for methods = (generic-function-methods gf)
            for old = (loop for old in generated
                            when (and (eq (method-generic-function old) gf) (same-accessor-p old method))
                              return old)
            while (and old (member old methods :test #'eq))
            do (setf (method-generic-function method) gf)
            when (swap-methods gf methods (cons method (remove old methods :test #'eq)) t)
              do (setf (method-generic-function old) nil)
                 (dolist (specializer (method-specializers method))
                   (remove-direct-method specializer old)
                   (add-direct-method specializer method))
                 (return t)))))

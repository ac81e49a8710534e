;;;; ancestry.lsp - a class's superclasses and name, beside other definitions
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defvar *class-being-defined* nil
  "It was only referenced when its definition began. Another definition may give it its metaclass first.")

(defvar *name-without-class* nil
  "It had no class when the running ENSURE-CLASS looked. One that it has now is another definition's.")

(defun ensure-class (name &rest initargs &key (metaclass 'standard-class) &allow-other-keys)
  (with-definition ()
    (let* ((named (and name (find-class-or-claim name)))
           (*name-without-class* (and (not named) name)))
      ;; Only a class whose proper name it is gets redefined.
      (flet ((define () (apply #'ensure-class-using-class (and named (eq (class-name named) name) named) name initargs)))
        ;; An interrupt that jumped out would leave half a class. Other metaclasses run the user's code, which may never end.
        (values (if (member metaclass '(standard-class funcallable-standard-class))
                    (call-masked #'define)
                    (define)))))))

(defun ensure-referenced-class (name)
  ;; The class may have been defined while a handler of ECL's warning ran.
  (or (find-class name nil)
      (let ((*name-without-class* name))
        (ensure-class-using-class nil name :metaclass 'forward-referenced-class :direct-slots '()
                                           :direct-superclasses (list (find-class 'standard-object))))))

(defun define-referenced-class (class metaclass)
  "Before ECL compares the metaclasses, since another definition may give CLASS its own first."
  (when (and (forward-referenced-class-p class) (not (eq (class-of class) metaclass)))
    (let ((*class-being-defined* class))
      (change-class class metaclass))))

(defmethod add-direct-subclass ((parent class) child)
  (adjoin-to-slot parent 'direct-subclasses child))

(defmethod remove-direct-subclass ((parent class) child)
  (change-slot parent 'direct-subclasses #'(lambda (all) (remove child all))))

(defun keeping-direct-slots (class initargs)
  "INITARGS, made to leave the direct slots alone if they give property lists for them. Those are
converted later, and a subclass that is defined meanwhile must not find them."
  (if (and (consp (first (getf initargs :direct-slots))) (slot-boundp class 'direct-slots))
      (list* :direct-slots (slot-value class 'direct-slots) initargs)
      initargs))

(defun remove-accessor-methods (methods)
  (dolist (method methods)
    (when-let ((gf (method-generic-function method)))
      (remove-method gf method))))

(defun discard-class (class)
  (dolist (superclass (class-direct-superclasses class))
    (remove-direct-subclass superclass class))
  (remove-accessor-methods (cdr (generated-accessors class))))

(defun class-to-replace (name)
  (and (not (eq name *name-without-class*)) (find-class name nil)))

(defun name-new-class (name old class initargs)
  "Gives NAME, which had OLD, to the CLASS that INITARGS made. If another definition has made a class
for it meanwhile, they redefine that one, so that its subclasses and methods are not lost."
  (with-definition ()
    (let ((first (first-class name old class)))
      (cond ((or (eq first class) (not (eq (class-name first) name)))
             (setf (find-class name) class))
            ((forward-referenced-class-p class)
             (discard-class class)
             first)
            ((or (eq (class-of first) (class-of class)) (forward-referenced-class-p first))
             (discard-class class)
             (apply #'ensure-class-using-class first name initargs))
            (t (setf (find-class name) class))))))

;;;; ancestry.lsp - a class's superclasses and name, beside other definitions
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defvar *class-being-defined* nil
  "It was only referenced when its definition began. Another definition may give it its metaclass first.")

(defvar *name-without-class* nil
  "It had no class when the running ENSURE-CLASS looked. One that it has now is another definition's.")

(defun check-ancestors (class superclasses)
  "Signals an error if SUPERCLASSES would make CLASS its own ancestor. Nothing has changed then."
  (loop with seen = '()
        while superclasses
        do (let ((ancestor (pop superclasses)))
             (when (eq ancestor class)
               (error "The class ~S cannot be its own superclass." (class-name class)))
             (when (and (classp ancestor) (not (member ancestor seen :test #'eq)))
               (push ancestor seen)
               (setq superclasses (append (class-direct-superclasses ancestor) superclasses))))))

(defun keeping-direct-slots (class initargs)
  "INITARGS, made to leave the direct slots alone if they give property lists for them. Those are
converted later, and a subclass that is defined meanwhile must not find them."
  (if (and (consp (first (getf initargs :direct-slots))) (slot-boundp class 'direct-slots))
      (list* :direct-slots (slot-value class 'direct-slots) initargs)
      initargs))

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

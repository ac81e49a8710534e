;;;; metaobjects.lsp - the layouts of metaobjects, obsolete subclasses, and valid initargs
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

;;; ECL and the caches read these classes' slots by position. Each comes before its superclasses.
(defparameter *kernel-classes*
  (mapcar #'find-class '(standard-class funcallable-standard-class structure-class built-in-class std-class class
                         eql-specializer specializer standard-generic-function
                         standard-accessor-method standard-method slot-definition method-combination)))

(defun kernel-slots-first (class slots)
  "SLOTS, with those that CLASS has from a system metaobject class in their places there."
  (let* ((precedence (class-precedence-list class))
         (kernel (and (member (load-time-value (find-class 'metaobject)) precedence)
                      (find-if #'(lambda (kernel) (member kernel precedence)) *kernel-classes*)))
         (front (and kernel
                     (loop for inherited in (class-slots kernel)
                           for slotd = (find (slot-definition-name inherited) slots :key #'slot-definition-name)
                           when slotd collect slotd))))
    (when front
      (dolist (slotd slots)
        (let ((location (safe-slot-definition-location slotd)))
          (when (and (integerp location) (< location (length front)) (not (eq slotd (nth location front))))
            (error "The slot ~S of ~S cannot have the fixed location ~D, which ~S needs."
                   (slot-definition-name slotd) class location (class-name kernel))))))
    (if front
        (append front (remove-if #'(lambda (slotd) (member slotd front)) slots))
        slots)))

(defun function-as-method (function)
  (make-instance 'standard-method :lambda-list '(&rest arguments) :specializers '() :function function))

(defvar *class-being-finalized* nil
  "Its subclasses are finalized next, and each becomes obsolete then if its slots have changed.")

(defun system-metaobject-class-p (class)
  (and (si::subclassp class (find-class 'metaobject))
       (symbolp (class-name class))
       (member (symbol-package (class-name class)) (list (find-package "CL") (find-package "CLOS")))
       (eq class (find-class (class-name class) nil))))

(defun obsolete-subclasses (class)
  "Gives each subclass a new stamp, once. The system's own metaobjects cannot be updated."
  (let ((seen (make-hash-table :test 'eq :size 16)))
    (labels ((visit (class)
               (dolist (subclass (class-direct-subclasses class))
                 (unless (shiftf (gethash subclass seen) t)
                   (when (and (typep subclass 'std-class)
                              (class-finalized-p subclass)
                              (not (system-metaobject-class-p subclass)))
                     (si::instance-new-stamp subclass))
                   (visit subclass)))))
      (visit class))))

(defun compute-initarg-keywords (class)
  "The initargs that methods make valid for CLASS, or T for all. By section 7.1.2,
&ALLOW-OTHER-KEYS in a method of MAKE-INSTANCE makes none valid."
  (let ((keywords (precompute-valid-initarg-keywords class)))
    (or (eq keywords t)
        (loop for method in (compute-applicable-methods (system-function 'make-instance) (list class))
              nconc (lambda-list-keyword-names (method-lambda-list method)) into named
              finally (return (nconc named keywords))))))

;;; Until a change of the methods empties the caches. See construct.lsp.
(setf (fdefinition 'initarg-keywords) #'compute-initarg-keywords)

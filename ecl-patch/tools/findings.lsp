;;;; findings.lsp - what keeps a generic function or a class from its fast path
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A FINDING is a list of a reason, the method, class, function or name that is to blame, and any details. The same
;;;; fault gives EQUAL findings for all that it slows. They come from the definitions as they are now.

(in-package "GFCACHE")

(defconstant +often+ 5 "So many redefinitions are more than a file that was loaded again.")

(defun blame (reason culprits)
  (loop for culprit in culprits collect (list reason culprit)))

(defun unique (findings)
  (let ((seen (make-hash-table :test 'equal)))
    (remove-if #'(lambda (finding) (shiftf (gethash finding seen) t)) findings)))

(defun added-methods-on (object &rest names)
  "Users' methods of these functions of the protocols that accept OBJECT as their first argument."
  (loop for name in names
        nconc (remove-if-not #'(lambda (method) (accepts-p (first (clos:method-specializers method)) object))
                             (clos::added-methods name))))

;;; Methods

(defun method-findings (methods)
  (loop for method in methods
        for reason = (method-reason method)
        when reason collect (list reason method)))

;;; Slots

(defun slot-method-applies-p (method class slot)
  "A method on one instance takes all instances through the protocol."
  (destructuring-bind (on-class on-instance on-slot) (last (clos:method-specializers method) 3)
    (and (accepts-p on-class class) (or (not (classp on-instance)) (inherits-p class on-instance)) (accepts-p on-slot slot))))

(defun slow-slots (class &optional (name nil name-p))
  (and (finalized-p class)
       (loop for slot in (clos:class-slots class)
             unless (or (and name-p (not (eq (clos:slot-definition-name slot) name))) (clos::plain-slot-p class slot))
               collect slot)))

(defun classes-under (method)
  "Those that have a slot which a METHOD of the slot protocol takes off the fast path."
  (remove-if-not #'(lambda (class) (some #'(lambda (slot) (slot-method-applies-p method class slot)) (slow-slots class)))
                 (family (find-class 'standard-object))))

(defun slot-findings (class slots)
  (loop for slot in slots
        nconc (blame :slot-protocol
                     (loop for name in *slot-protocol*
                           unless (eq (and (fboundp name) (fdefinition name)) (clos::system-function name)) collect name
                           nconc (remove-if-not #'(lambda (method) (slot-method-applies-p method class slot))
                                                (clos::added-methods name))))))

(defun accessor-findings (methods)
  (when (some #'(lambda (name) (or (clos::added-methods name) (clos::altered-p name))) *slot-protocol*)
    (loop for method in methods
          when (typep method 'clos:standard-accessor-method)
            nconc (loop with name = (clos:slot-definition-name (clos:accessor-method-slot-definition method))
                        for class in (family (first (last (clos:method-specializers method))))
                        nconc (slot-findings class (slow-slots class name))))))

;;; Redefinitions

(defun redefinitions (&optional before)
  "An alist of each class that has been redefined and how often, but for the times that BEFORE has."
  (loop for class in (family (find-class t))
        for count = (clos::redefinitions class)
        when (and (plusp count) (plusp (decf count (or (cdr (assoc class before)) 0))))
          collect (cons class count)))

(defun redefinition-findings (redefinitions &optional (test #'identity))
  (loop for (class . count) in redefinitions
        when (and (>= count +often+) (funcall test class)) collect (list :redefined-class class count)))

(defun specializes-kin-p (methods class)
  "Every class is kin to T and STANDARD-OBJECT, so those say nothing."
  (loop for method in methods
        thereis (loop for specializer in (clos:method-specializers method)
                      thereis (and (classp specializer) (not (member (class-name specializer) '(t standard-object)))
                                   (or (inherits-p class specializer) (inherits-p specializer class))))))

;;; Generic functions

(defun figures (gf)
  "A property list about the cache of GF. Then the slow reason that a miss has noted, if any."
  (destructuring-bind (entry reason keys entries capacity max-capacity bytes
                       max-depth total-depth misses invalidations evictions)
      (clos::cache-figures gf)
    (values (list :entry-point entry :keys keys :entries entries :capacity capacity
                  :max-capacity max-capacity :bytes bytes :misses misses :invalidations invalidations
                  :evictions evictions :max-probe-depth max-depth
                  :mean-probe-depth (/ total-depth (max entries 1) 1.0))
            reason)))

(defun cache-findings (gf figures reason &aux (methods (clos:generic-function-methods gf)))
  "Those whose reasons STATISTICS gives."
  (unique (nconc (and (eq (getf figures :entry-point) :custom)
                      (blame :custom-discriminator (or (added-methods-on gf 'clos:compute-discriminating-function) (list gf))))
                 (case reason
                   (:methods-not-by-class (blame reason (added-methods-on gf 'clos:compute-applicable-methods-using-classes)))
                   (:too-many-keys (list (list reason gf))))
                 (accessor-findings methods)
                 (and (plusp (getf figures :evictions)) (list (list :evictions gf)))
                 (method-findings methods))))

(defun function-findings (gf redefinitions &aux (methods (clos:generic-function-methods gf)))
  (multiple-value-bind (figures reason) (figures gf)
    (let ((trace (trace-record-of gf))
          (name (slot-protocol-name gf)))
      (append (and trace (list (list :traced (first trace))))
              (cache-findings gf figures reason)
              (and name (blame :slot-protocol (remove-if-not #'classes-under (clos::added-methods name))))
              (and (eq reason :interpreted-combination) (list (list reason gf)))
              (and (>= (getf figures :invalidations) +often+)
                   (redefinition-findings redefinitions #'(lambda (class) (specializes-kin-p methods class))))
              (float-findings gf)))))

;;; Classes

(defun proper-name (class)
  (let ((name (class-name class)))
    (and (symbolp name) (eq (find-class name nil) class) name)))

(defun initializers (class)
  "Users' methods that initialize a new instance of CLASS."
  (loop for name in '(initialize-instance shared-initialize)
        nconc (remove-if-not #'(lambda (method)
                                 (destructuring-bind (on-instance &optional on-slots) (clos:method-specializers method)
                                   (and (inherits-p class on-instance) (or (not on-slots) (accepts-p on-slots t)))))
                             (clos::added-methods name))))

(defun constructor-p (class)
  (clos::constructor-p class (proper-name class)))

(defun constructor-culprits (class)
  (nconc (remove-if-not #'clos::altered-p
                        (list 'make-instance 'allocate-instance 'initialize-instance 'shared-initialize
                              'clos:class-slots 'clos:class-default-initargs 'clos:class-finalized-p 'clos:slot-definition-initargs
                              'clos:slot-definition-name 'clos:slot-definition-initfunction))
         (and (proper-name class) (added-methods-on (proper-name class) 'make-instance))
         (added-methods-on class 'make-instance 'allocate-instance 'clos:class-slots 'clos:class-default-initargs)
         (remove-if #'(lambda (method)
                        (and (equal (method-qualifiers method) '(:after)) (eq (class-of method) (find-class 'standard-method))))
                    (initializers class))
         (loop for slot in (clos:class-slots class)
               nconc (added-methods-on slot 'clos:slot-definition-initargs 'clos:slot-definition-name))))

(defun class-findings (class redefinitions)
  (when (finalized-p class)
    (unique (nconc (unless (constructor-p class) (blame :initialization-protocol (constructor-culprits class)))
                   (slot-findings class (slow-slots class))
                   (method-findings (initializers class))
                   (redefinition-findings redefinitions #'(lambda (other) (inherits-p class other)))))))

(defun findings (subject redefinitions)
  (if (classp subject) (class-findings subject redefinitions) (function-findings subject redefinitions)))

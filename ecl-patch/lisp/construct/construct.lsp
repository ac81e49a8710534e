;;;; construct.lsp - plans for MAKE-INSTANCE and SHARED-INITIALIZE
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; c/gfcache/construct.c caches and runs them, and describes their layout.

(in-package "CLOS")

(defun plannable-p (class)
  "False if a user's method may make the readers that a plan stands for answer otherwise next time."
  (not (or (customized-p 'class-slots class)
           (customized-p 'class-default-initargs class)
           (rebound-p 'class-finalized-p)
           (rebound-p 'slot-definition-initfunction)
           (loop for slotd in (class-slots class)
                 thereis (or (customized-p 'slot-definition-initargs slotd)
                             (customized-p 'slot-definition-name slotd))))))

(defun make-instance-plan (class names)
  (let* ((keywords (compute-initarg-keywords class))
         (defaults (loop for (name nil function) in (class-default-initargs class)
                         unless (member name names)
                           collect name and collect function)))
    (flet ((valid-p (name)
             (or (eq keywords t)
                 (eq name :allow-other-keys)
                 (member name keywords)
                 (loop for slotd in (class-slots class)
                       thereis (member name (slot-definition-initargs slotd))))))
      (cons (or (and (loop for name in names always (valid-p name))
                     (loop for name in defaults by #'cddr always (valid-p name)))
                keywords)
            defaults))))

(defun shared-initialize-plan (class names)
  (loop for slotd in (class-slots class)
        for initargs = (slot-definition-initargs slotd)
        collect (slot-definition-name slotd)
        collect slotd
        collect (loop for name in names
                      for position from 1 by 2
                      when (member name initargs) return position)
        collect nil))

(defun compute-plan (operation class names)
  (when (plannable-p class)
    (let* ((steps (if (eq operation 'make-instance)
                      (make-instance-plan class names)
                      (append (shared-initialize-plan class names) '(nil))))
           (plan (si:make-vector t (length steps) nil nil nil nil)))
      (loop for step in steps
            for i from 0
            do (setf (svref plan i) step))
      plan)))

(defun check-planned-initargs (class initargs keywords)
  (check-initargs class initargs nil (class-slots class) keywords))

(setf (fdefinition 'initarg-keywords) #'cached-initarg-keywords)

(flet ((use-plans (name specializers &optional (kind name))
         (let* ((gf (fdefinition name))
                (method (find-method gf '() (mapcar #'find-class specializers))))
           (setf (method-function method)
                 (plain-method-function (construction-function kind (link-method method '()))))
           (si:clear-gfun-hash gf))))
  (use-plans 'make-instance '(symbol) 'symbol)
  (use-plans 'make-instance '(class))
  (use-plans 'allocate-instance '(class))
  (use-plans 'initialize-instance '(t))
  (use-plans 'shared-initialize '(t t)))

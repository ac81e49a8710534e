;;;; update.lsp - moving an instance to a new layout
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun local-slot-p (slotd)
  (eq (slot-definition-allocation slotd) :instance))

(defun carry-over-slots (old new)
  "Fills NEW from OLD, as section 4.3.6 says. Returns the added and the discarded slots'
names, and the discarded values as a property list."
  (let* ((old-slotds (let ((slotds (si::instance-slotds old)))
                       (and (si:sl-boundp slotds) slotds)))
         (new-slotds (remove-if-not #'local-slot-p (si::instance-slotds new)))
         (added '())
         (discarded '())
         (values '()))
    (flet ((namesake (slotd slotds)
             (find (slot-definition-name slotd) slotds :key #'slot-definition-name))
           (old-value (slotd)
             (let ((location (slot-definition-location slotd)))
               (cond ((consp location) (car location))
                     ((local-slot-p slotd) (si::instance-ref old location))
                     (t (si:unbound))))))
      (dolist (slotd new-slotds)
        (let ((source (namesake slotd old-slotds)))
          (if (and source (member (slot-definition-allocation source) '(:instance :class)))
              (si::instance-set new (slot-definition-location slotd) (old-value source))
              (push (slot-definition-name slotd) added))))
      (dolist (slotd old-slotds)
        (when (and (local-slot-p slotd) (not (namesake slotd new-slotds)))
          (let ((name (slot-definition-name slotd))
                (value (old-value slotd)))
            (push name discarded)
            (when (si:sl-boundp value)
              (setf values (list* name value values)))))))
    (values added (nreverse discarded) values)))

(defun update-instance (instance)
  "Fills the new slots aside and then switches to them, unless another thread was first."
  (loop for old = (instance-view instance)
        while (view-obsolete-p old)
        until (let ((new (allocate-standard-instance (class-of old))))
                (multiple-value-bind (added discarded values) (carry-over-slots old new)
                  (switch-instance instance old new
                                   #'(lambda ()
                                       (update-instance-for-redefined-class
                                        instance added discarded values))))))
  (values))

(defun call-with-class-changed (instance class function)
  "Gives INSTANCE the unbound slots of CLASS, and calls FUNCTION with a copy of what it was.
Other threads reach its slots only afterwards."
  (flet ((change ()
           (loop (ensure-up-to-date-instance instance)
                 (let ((old (instance-view instance)))
                   (when (switch-instance instance old (allocate-standard-instance class)
                                          #'(lambda () (funcall function old)))
                     (return instance))))))
    (unless (class-finalized-p class)
      (finalize-inheritance class))
    (if (or (si:generic-function-p instance) (classp instance))
        (with-definition (instance) (change))
        (change))))

(defun shared-slot-cell (class slotd)
  "The cell of a shared slot that CLASS defines. A slot that was shared before keeps its
value, and its cell too unless that was inherited. The cdr of a cell is its class."
  (let* ((old (and (slot-boundp class 'slots)
                   (find (slot-definition-name slotd) (class-slots class) :key #'slot-definition-name)))
         (cell (and old (eq (slot-definition-allocation old) :class) (slot-definition-location old)))
         (initfunction (slot-definition-initfunction slotd)))
    (cond ((atom cell) (cons (if initfunction (funcall initfunction) (si:unbound)) class))
          ((eq (cdr cell) class) cell)
          (t (cons (car cell) class)))))

(defun slot-owners-first (name classes)
  "CLASSES, with those that define the slot NAME before those that only inherit it."
  (append (remove-if-not #'(lambda (class) (find name (class-direct-slots class) :key #'slot-definition-name))
                         classes)
          classes))

;;;; update.lsp - moving an instance to a new layout
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun local-slot-p (slotd)
  (eq (slot-definition-allocation slotd) :instance))

(defun compare-layouts (old new)
  "How NEW gets its slots from OLD, as section 4.3.6 says. Returns pairs of an old and a new location,
the added slots' names, and the discarded slots' definitions."
  (let ((old-slotds (let ((slotds (si::instance-slotds old)))
                      (and (si:sl-boundp slotds) slotds)))
        (new-slotds (remove-if-not #'local-slot-p (si::instance-slotds new)))
        (moves '())
        (added '()))
    (flet ((namesake (slotd slotds)
             (find (slot-definition-name slotd) slotds :key #'slot-definition-name)))
      (dolist (slotd new-slotds)
        (let ((source (namesake slotd old-slotds)))
          (cond ((not (and source (member (slot-definition-allocation source) '(:instance :class))))
                 (push (slot-definition-name slotd) added))
                ((slot-definition-location source)
                 (push (cons (slot-definition-location source) (slot-definition-location slotd)) moves)))))
      (values moves added (loop for slotd in old-slotds
                                when (and (local-slot-p slotd) (not (namesake slotd new-slotds)))
                                  collect slotd)))))

(defun discarded-values (old slotds &aux (values '()))
  (dolist (slotd slotds values)
    (let ((value (si::instance-ref old (slot-definition-location slotd))))
      (when (si:sl-boundp value)
        (setq values (list* (slot-definition-name slotd) value values))))))

(defun update-instance (instance)
  "Works out the new slots aside and then switches to them, unless another thread was first."
  (loop for old = (obsolete-view instance)
        while old
        until (let ((new (allocate-standard-instance (class-of old))))
                (multiple-value-bind (moves added discarded) (compare-layouts old new)
                  (switch-instance instance old new moves added
                                   #'(lambda ()
                                       (update-instance-for-redefined-class
                                        instance (copy-list added) (mapcar #'slot-definition-name discarded)
                                        (discarded-values old discarded)))))))
  (values))

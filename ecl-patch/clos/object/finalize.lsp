;;;; finalize.lsp - a class's new layout, and obsolete subclasses
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defvar *class-being-finalized* nil
  "Its subclasses are finalized next, and each becomes obsolete then if its slots have changed.")

(defun replace-layout (class old-slotds new-slotds)
  (let ((compatible (slot-definitions-compatible-p old-slotds new-slotds)))
    (unless compatible
      (let ((*class-being-finalized* class))
        (make-instances-obsolete class)))
    (finish-layout class compatible)))

(defmethod finalize-inheritance ((class std-class))
  (with-definition ((mark-class class))
    (loop for count = (finalizations class)
          do (call-next-method)
             (std-class-generate-accessors class)
          until (end-finalization class count))))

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

(defmethod make-instances-obsolete ((class class))
  (with-definition ((mark-class class))
    (si::instance-new-stamp class)
    (unless (eq class *class-being-finalized*)
      (count-redefinition class)
      (obsolete-subclasses class)))
  class)

;;;; change.lsp - CHANGE-CLASS
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun move-indirectly (old instance indirect)
  (loop for (name . kept) in indirect
        if (and kept (slot-boundp old name)) do (setf (slot-value instance name) (slot-value old name))
        else do (slot-makunbound instance name)))

(defun change-metaobject (instance new-class initargs)
  "Its closure is apart from the method, which would else allocate for each instance."
  (with-definition ((mark-function (mark-class instance)))
    (change-instance instance new-class initargs)))

(defmethod change-class ((instance standard-object) (new-class std-class) &rest initargs)
  (unless (class-finalized-p new-class)
    (finalize-inheritance new-class))
  (if (or (functionp instance) (classp instance))
      (change-metaobject instance new-class initargs)
      (change-instance instance new-class initargs)))

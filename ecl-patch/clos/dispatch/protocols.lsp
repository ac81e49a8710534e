;;;; protocols.lsp - the generic functions that caches skip while nobody extends them
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(loop for (leader . names)
        in '((slot-value slot-value-using-class (setf slot-value-using-class) slot-boundp-using-class)
             (compute-applicable-methods
              compute-applicable-methods compute-applicable-methods-using-classes compute-effective-method)
             (make-instance
              make-instance allocate-instance initialize-instance reinitialize-instance shared-initialize
              class-slots class-default-initargs class-finalized-p
              slot-definition-initargs slot-definition-name slot-definition-initfunction)
             ;; Nothing skips these, but their methods are searched for valid initargs.
             (nil update-instance-for-different-class update-instance-for-redefined-class)
             ;; No cache skips these. A definition or CHANGE-CLASS asks each time whether it may.
             (nil add-method remove-method find-method compute-discriminating-function
              ensure-generic-function-using-class slot-makunbound-using-class))
      do (dolist (name names)
           (join-protocol name leader)))

(start-slot-protocol)

;;;; slots.lsp - the standard methods of the slot protocol, and the atomic operations
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

;;; Each finds its place in one step, so none pairs one layout's location with another's slots.

(install-gfcache-method 'slot-value-using-class '() '(std-class t t) '(class self slotd) +plain-method+ #'standard-slot-value)

(defmethod slot-boundp-using-class ((class std-class) self slotd)
  (standard-slot-boundp self slotd))

(defmethod (setf slot-value-using-class) (value (class std-class) self slotd)
  (standard-slot-set self slotd value))

(defmethod slot-makunbound-using-class ((class std-class) self slotd)
  (standard-slot-set self slotd (si:unbound))
  self)

#+threads
(setf (fdefinition 'mp::compare-and-swap-slot-value) #'slot-compare-and-swap
      (fdefinition 'mp::atomic-incf-slot-value) #'slot-atomic-incf)

;;;; gfcache-protocols.lsp - the generic functions that caches skip while nobody extends them
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(start-slot-protocol (join-protocol #'slot-value-using-class 'slot-value)
                     (join-protocol #'(setf slot-value-using-class) 'slot-value)
                     (join-protocol #'slot-boundp-using-class 'slot-value))

(dolist (name '(compute-applicable-methods compute-applicable-methods-using-classes
                compute-effective-method))
  (join-protocol (fdefinition name) 'compute-applicable-methods))

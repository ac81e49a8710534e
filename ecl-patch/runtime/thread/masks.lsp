;;;; masks.lsp - handlers and masks, before ECL has its own macros for them
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun call-with-handler (type handler function)
  "HANDLER-BIND, which is defined later."
  (let ((si::*handler-clusters* (cons (list (cons type handler)) si::*handler-clusters*)))
    (funcall function)))

(defun call-masked (function &aux (enabled ext:*interrupts-enabled*))
  "Interrupts wait for FUNCTION, but not for the handlers of a serious condition, or the debugger."
  (unwind-protect
       (let ((ext:*interrupts-enabled* nil))
         (call-with-handler 'serious-condition #'(lambda (condition) condition (setq ext:*interrupts-enabled* enabled))
                            function))
    (when enabled
      (si::check-pending-interrupts))))

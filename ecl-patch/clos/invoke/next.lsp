;;;; next.lsp - a method object for a function that stands among next methods
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun function-as-method (function)
  (make-instance 'standard-method :lambda-list '(&rest arguments) :specializers '() :function function))

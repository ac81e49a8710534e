;;;; objects.lisp - making ECL's bootstrap write its C, and leave the C compiler to others
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; build.sh puts this into a copy of ECL's compile.lsp. Each command goes to descriptor 3, as a line for the shell.

(let ((queue (open "/dev/fd/3" :direction :output :if-exists :append)))
  (defun c::safe-run-program (program arguments)
    (dolist (word (append (c::split-program-options program) arguments))
      (loop for char across word do (format queue "\\~C" char))
      (write-char #\Space queue))
    ;; COMPILE-FILE looks for its object.
    (close (open (second (member "-o" arguments :test #'equal)) :direction :output :if-exists :supersede))
    (terpri queue)
    (finish-output queue)))

;;; Nothing is linked.

(defun c::builder (target name &rest options)
  (declare (ignore target options))
  (make-pathname :type "a" :defaults name))

(defun c::shared-cc (&rest arguments) arguments)
(defun c::safe-system (command) command)

;;;; c-names.lsp - saying in the C name of each local function where it was written
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   LC6__lambda9   =>   LC6__lambda9_in_8, inside L8foo, or LC6__lambda9_at_241, in the top-level form at that byte
;;;;
;;;; The profiler has only the linker's symbols to go by, and tools/places.lsp reads these. No code changes.

(in-package "GFCACHE-COMPILER")

(defun c-number (fun &aux (name (fun-cfun fun)))
  "ECL numbers the C functions of a file, but for those that it exports."
  (and (stringp name) (not (c::fun-exported fun)) (parse-integer (string-left-trim "LC" name) :junk-allowed t)))

(defun c-names (node)
  (when (eq (c1form-name node) 'locals)
    (dolist (fun (first (c1form-args node)))
      (let ((outer (and *function* (c-number *function*)))
            (position (c::c1form-file-position node)))
        (when (and (c-number fun) (eql 0 (search "LC" (fun-cfun fun))) (not (note fun :method))
                   (or outer (typep position '(integer 0))) (not (shiftf (note fun :placed) t)))
          (setf (fun-cfun fun) (format nil "~A_~:[at~;in~]_~D" (fun-cfun fun) outer (or outer position)))))))
  (map-children #'c-names node))

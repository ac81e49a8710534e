;;;; load.lsp - the files of the passes, for ECL's build or for a running ECL
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; ECL's cmp/load.lsp loads this, before it loads the files on its list. Loaded at any other time, it loads the
;;;; files themselves, in place of the passes that this ECL has. It is not compiled.

(let* ((here (make-pathname :name nil :type nil :defaults *load-truename*))
       (passes (mapcar #'(lambda (file) (concatenate 'string "compiler/passes/" (pathname-name file)))
                       (directory (merge-pathnames "passes/*.lsp" here))))
       (names `("compat/compiler" "compiler/tree" "compiler/budget" "compiler/types" "compiler/callees" "compiler/methods"
                "compiler/representation" "compiler/ranges" "compiler/facts" "compiler/formulas" "compiler/terms"
                "compiler/expressions" "compiler/lifetimes" "compiler/uses"
                "compiler/emit/text" "compiler/emit/calls" "compiler/emit/values"
                "compiler/emit/operations" "compiler/emit/entry-points" "compiler/emit/terms-text" "compiler/emit/fast-paths"
                "compiler/emit/objects" ,@(sort passes #'string<) "compiler/pipeline" "compiler/directories"))
       (list (find-symbol "+CMP-MODULE-FILES+" "SI")))
  (cond ((and list (boundp list))
         (rplacd (last (symbol-value list))
                 (mapcar #'(lambda (name) (concatenate 'string "src:c;gfcache;" (substitute #\; #\/ name) ".lsp")) names)))
        (t (require :cmp)
           (when (find-package "GFCACHE-COMPILER")
             (delete-package "GFCACHE-COMPILER"))
           (setf (get :gfcache :compiler-files)
                 (mapcar #'(lambda (name) (load (format nil "~A../~A.lsp" (namestring here) name) :verbose nil)) names)))))

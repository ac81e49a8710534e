;;;; files.lsp - where our Lisp files load among ECL's
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; ECL's clos/load.lsp loads this, before it loads the files on its list. It is not compiled.

(let ((after '(("package" "compat-classes" "thread-masks" "fresh-definition" "library-fast-paths" "construct-structures")
               ("boot" "object-system" "object-telling" "dispatch-discriminator" "dispatch-install")
               ("method" "invoke-safety" "invoke-visit" "invoke-dead-state" "invoke-defmethod" "invoke-effective-method"
                "invoke-combination" "invoke-next")
               ("defcombin" "dispatch-accessors")
               ("slotvalue" "dispatch-slots" "object-initargs" "object-ancestry" "object-finalize")
               ("change" "object-update" "construct-change" "dispatch-methods")
               ("fixup" "object-names" "object-dependents" "dispatch-protocols" "dispatch-writers" "construct-construct")
               ("walk" "invoke-debugger" "tools-package" "tools-subjects" "tools-findings" "tools-boxes" "tools-origins"
                "tools-advice" "tools-explain" "tools-report" "tools-sampling" "tools-places" "tools-work" "tools-costs"
                "tools-profile" "site-start"))))
  (flet ((path (prefix name) (concatenate 'string "src:clos;" prefix name ".lsp")))
    (dolist (row after)
      (let ((tail (or (member (path "" (first row)) +clos-module-files+ :test #'equal)
                      (error "gfcache needs the file ~A, which this ECL does not load." (path "" (first row))))))
        (rplacd tail (append (mapcar #'(lambda (name) (path "gfcache-" name)) (rest row)) (rest tail))))))
  ;; Its discriminating functions are for the global caches.
  (setq +clos-module-files+ (remove "src:clos;dispatch.lsp" +clos-module-files+ :test #'equal)))

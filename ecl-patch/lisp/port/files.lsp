;;;; files.lsp - where our Lisp files load among ECL's
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; ECL's clos/load.lsp loads this, before it loads the files on its list. It is not compiled.

(let ((after '(("package" "definition")
               ("boot" "system" "discriminator" "install")
               ("method" "safety" "visit" "dead-state" "defmethod" "combination" "effective-method")
               ("defcombin" "accessors")
               ("slotvalue" "slots" "initargs" "ancestry" "finalize")
               ("change" "update" "methods")
               ("fixup" "names" "dependents" "protocols" "writers" "construct")
               ("walk" "debugger" "package" "subjects" "findings" "boxes" "origins" "advice" "explain" "report" "profile"
                "start"))))
  (flet ((path (prefix name) (concatenate 'string "src:clos;" prefix name ".lsp")))
    (dolist (row after)
      (let ((tail (or (member (path "" (first row)) +clos-module-files+ :test #'equal)
                      (error "gfcache needs the file ~A, which this ECL does not load." (path "" (first row))))))
        (rplacd tail (append (mapcar #'(lambda (name) (path "gfcache-" name)) (rest row)) (rest tail))))))
  ;; Its discriminating functions are for the global caches.
  (setq +clos-module-files+ (remove "src:clos;dispatch.lsp" +clos-module-files+ :test #'equal)))

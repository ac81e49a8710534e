;;;; compiler-files.lsp - our Lisp files that are part of the C compiler
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; ECL's cmp/load.lsp loads this, before it loads the files on its list. It is not compiled.

(rplacd (last +cmp-module-files+) (list "src:c;gfcache;compat;compiler.lsp"))
(rplacd (last +cmp-module-files+)
        (mapcar #'(lambda (name) (concatenate 'string "src:c;gfcache;compiler;" name ".lsp"))
                '("rest" "guess" "emit"
                  "raw-kinds" "raw-slots" "raw-values" "raw-checks" "raw-operations"
                  "raw-calls" "raw-entries" "raw-boxes" "raw-rewrite")))

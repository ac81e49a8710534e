;;;; directories.lsp - where the C compiler finds ECL, in an installation that has moved
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE-COMPILER")

;;; Not from source: a cross-build loads that into the host's ECL, with the target's directories.
(eval-when (:load-toplevel)
  (let ((libraries (clos::moved-directory c::*ecl-library-directory*)))
    (when libraries
      (setf c::*ecl-library-directory* libraries
            c::*ecl-include-directory* (or (clos::moved-directory c::*ecl-include-directory*) c::*ecl-include-directory*)
            c::*ecl-data-directory* (or (clos::moved-directory c::*ecl-data-directory*) c::*ecl-data-directory*)
            ;; -Wl would split it at a comma.
            c::*ld-rpath* (and c::*ld-rpath* (concatenate 'string "--for-linker=--rpath=" libraries)))
      ;; GFCACHE:SHIP leaves this file in a folder that has no headers.
      (when (probe-file "SYS:shipped")
        (ext:install-bytecodes-compiler)))))

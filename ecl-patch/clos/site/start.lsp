;;;; start.lsp - the end of the boot, after which a question's function is no longer replaced
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(start-questions)

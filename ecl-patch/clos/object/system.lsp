;;;; system.lsp - telling the C code that the system's classes are there
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(know-system-classes)

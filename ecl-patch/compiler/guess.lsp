;;;; guess.lsp - which calls get a site, and of what kind
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; The compiler goes by what a name is bound to now, and by the definitions in this compilation.
;;;; A wrong guess only costs time.

(in-package "COMPILER")

;;; What is known of a function is a set of bits. The low ones are its specialized arguments.
(defconstant +gfcache-keys+ #b1111)
(defconstant +gfcache-far-key+ #x10)
(defconstant +gfcache-generic+ #x20)
(defconstant +gfcache-reader+ #x40)
(defconstant +gfcache-writer+ #x80)
(defconstant +gfcache-method+ #x100)
(defconstant +gfcache-built-in+ #x200)
(defconstant +gfcache-eql+ #x400)

(defun gfcache-method-bits (specializers)
  "Each of SPECIALIZERS is one, or its name."
  (loop with bits = +gfcache-method+
        for specializer in specializers
        for class = (if (symbolp specializer) (find-class specializer nil) specializer)
        for bit = 1 then (min (* 2 bit) +gfcache-far-key+)
        unless (eq class (find-class t))
          do (setf bits (logior bits bit (typecase class
                                           ((or cons clos:eql-specializer) +gfcache-eql+)
                                           (built-in-class +gfcache-built-in+)
                                           (t 0))))
        finally (return bits)))

(defun gfcache-note (name bits)
  (when (and *load-objects* (si::valid-function-name-p name))
    (let ((table (gfcache-file-table :definitions)))
      (setf (gethash name table) (logior bits (gethash name table 0))))))

(defun gfcache-literal (form)
  (and (consp form) (member (first form) '(quote si:quasiquote)) (second form)))

(defun gfcache-note-slots (form)
  "FORM is DEFCLASS's for its slots: their quoted list, or LIST of forms that each end in a quoted one."
  (dolist (slot (or (gfcache-literal form)
                    (and (consp form) (eq (first form) 'list)
                         (loop for part in (rest form)
                               collect (or (gfcache-literal part) (and (consp part) (gfcache-literal (car (last part)))))))))
    (when (and *load-objects* (getf slot :type))
      (push (getf slot :type) (gethash (getf slot :name) (gfcache-file-table :slot-types)))
      (dolist (name (getf slot :readers))
        (push (getf slot :type) (gethash name (gfcache-file-table :reader-types)))))
    (dolist (name (getf slot :readers))
      (gfcache-note name (logior +gfcache-reader+ 1)))
    (dolist (name (getf slot :writers))
      (gfcache-note name (logior +gfcache-writer+ 2)))))

;;; These only look at what the defining macros expand into.

(define-compiler-macro clos::load-defclass (&whole form &rest arguments)
  (gfcache-note-slots (third arguments))
  form)

(define-compiler-macro ensure-generic-function (&whole form &rest arguments)
  (gfcache-note (gfcache-literal (first arguments)) +gfcache-generic+)
  form)

(define-compiler-macro clos::install-gfcache-method (&whole form &rest arguments)
  (gfcache-note (gfcache-literal (first arguments)) (gfcache-method-bits (gfcache-literal (third arguments))))
  form)

(defun gfcache-bound-bits (name)
  (let ((function (and (fboundp name) (fdefinition name))))
    (cond ((clos::structure-reader-p function) (logior +gfcache-reader+ 1))
          ((not (and (si:instancep function) (typep function 'standard-generic-function))) 0)
          (t (ecase (first (clos::cache-figures function))
               (:custom 0)
               (:reader (logior +gfcache-reader+ 1))
               (:writer (logior +gfcache-writer+ 2))
               ((:fixed :variadic :general)
                (loop with bits = +gfcache-generic+
                      for method in (clos:generic-function-methods function)
                      do (setf bits (logior bits (gfcache-method-bits (clos:method-specializers method))))
                      finally (return bits))))))))

(defun gfcache-known-bits (name)
  (let ((bound (gfcache-file-table :bound)))
    (logior (gethash name (gfcache-file-table :definitions) 0)
            (or (gethash name bound) (setf (gethash name bound) (gfcache-bound-bits name))))))

(defun gfcache-guess (name count)
  "The kind of site for a call of NAME on COUNT arguments, or NIL. For a method also its keys, as bits, and
whether they may be built-in objects."
  (let* ((bits (gfcache-known-bits name))
         (keys (logand bits +gfcache-keys+)))
    (cond ((or (zerop bits) (logtest bits +gfcache-far-key+) (> (logcount keys) 2)) nil)
          ((and (= count 1) (= (logandc2 bits +gfcache-generic+) (logior +gfcache-reader+ 1))) :reader)
          ((and (= count 2) (= (logandc2 bits +gfcache-generic+) (logior +gfcache-writer+ 2))) :writer)
          ((> (integer-length keys) count) nil)
          ((logtest bits +gfcache-eql+) (and (= (logcount keys) 1) (values :eql-method keys)))
          ((plusp keys) (values :method keys (logtest bits +gfcache-built-in+)))
          ((> count (if (consp name) 1 0)) (values :method (if (consp name) 2 1))))))

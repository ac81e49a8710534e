;;;; methods.lsp - the methods of a file, and their unboxed entry points
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A method that takes or returns a pair becomes two functions. Its own is the BODY, which gets a few more C
;;;; parameters. The unboxed entry point calls that. A new function takes its place, calls the unboxed entry point,
;;;; and boxes the value. So there is one body, however the method is called.

(in-package "GFCACHE-COMPILER")

(defconstant +most-pair-arguments+ 8)

(defstruct (entry-point (:print-object (lambda (self stream) (format stream "#<~A>" (entry-point-c-name self)))))
  body
  (c-name "" :type string)
  (pairs 0 :type fixnum)                ; the arguments that it takes so, as bits
  (result nil :type symbol)             ; the kind that it is likely to return
  (inline nil :type symbol)             ; if calls of this file go straight to it, :MAY or :MUST be inlined
  place)                                ; where the file keeps its function for them, once it makes that

(defun enclosing-method ()
  "The function of the method that the walk is in, or NIL."
  (loop for fun = *function* then (fun-parent fun)
        while fun
        when (note fun :method) return fun))

(defun may-hide-p (node)
  "Whether no jump comes back into NODE, and no debugger reads its variables."
  (not (or (c1form-volatile node) (policy-debug-ihs-frame (c1form-env node)))))

(defun plain-lambda-list-p (fun)
  (and (= (fun-minarg fun) (fun-maxarg fun)) (<= 1 (fun-minarg fun) +most-pair-arguments+)))

(defun entry-point-possible-p (fun)
  (and (note fun :method) (plain-lambda-list-p fun) (may-hide-p (fun-lambda fun))))

(defun note-entry-point (entry-point &aux (body (entry-point-body entry-point)) (name (note body :method)))
  (widen-signature (signature name) (entry-point-result entry-point) (entry-point-pairs entry-point))
  (setf (note body :entry-point) entry-point)
  (push entry-point (note (name-key name) :entry-points))
  (push entry-point (note :file :entry-points)))

(defun split-method (locals entry-point &aux (args (c1form-args locals)))
  "LOCALS makes the function of a method that has ENTRY-POINT, and gives it as its value."
  (let* ((body (entry-point-body entry-point))
         (boxed (copy-structure body))
         (lambda (fun-lambda body))
         (vars (loop for var in (first (first (c1form-args lambda)))
                     collect (make-var :name (var-name var) :kind :object :ref 1)))
         (call (make-node 'entry-point-call lambda nil entry-point vars)))
    (setf (fun-lambda boxed) (make-node 'lambda lambda (list vars nil nil nil nil nil) nil (make-node 'deliver lambda call nil))
          (c::fun-referenced-vars boxed) '()
          (fun-cfun body) (concatenate 'string (entry-point-c-name entry-point) "_head")
          (fun-var body) (make-var :name (fun-name body) :kind :object)
          (c::fun-no-entry body) t
          (second args) (make-node 'with-entry-point (second args) entry-point (second args)))
    (push boxed (first args))))

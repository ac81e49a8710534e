;;;; representation.lsp - which values are worth keeping unboxed, and as what
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A value is an object, a C number, or a PAIR of the two: see gfcache-floats.h. This file GUESSES each node's kind
;;;; from its definitions and its uses. A guess only chooses the fast path, since the code tests it.

(in-package "GFCACHE-COMPILER")

;;; A SINK is a destination that takes a pair. The object goes where ECL puts it.
(defstruct (sink (:constructor make-sink (kind place)))
  (kind nil :type symbol)               ; what it asks for, or NIL
  place                                 ; of the double: T for its own, :RESULT, a parameter's index, or NIL if ECL's
                                        ; destination is itself unboxed
  used                                  ; whether any node writes that
  (sure :unwritten :type symbol))       ; the kind that all values so far had, or NIL

;;; Operations

;;; A name, its count of arguments, and its sort. emit/operations.lsp has the C of each.
(defparameter *operations*
  '((2 :arithmetic + - * /) (1 :function 1+ 1- / - abs) (1 :guarded sqrt sin cos tan exp log) (2 :guarded expt)
    (2 :choice max min) (2 :conversion float) (2 :test = /= < > <= >=) (1 :test zerop plusp minusp)
    (2 :load row-major-aref) (3 :store si:row-major-aset)))

(defun operation-sort (node)
  "If NODE calls one of those: its sort, and its arguments."
  (multiple-value-bind (name args) (call-parts node)
    (let ((row (and name (symbolp name)
                    (assoc (length args)
                           (remembering (name :rows) (remove-if-not #'(lambda (row) (member name (cddr row))) *operations*))))))
      (when (and row (inline-possible name (c1form-env node)))
        (values (second row) args)))))

(defun number-of (node &aux (value (constant-of node)))
  "The fixnum or finite float that NODE always gives, or NIL."
  (and (or (typep value 'fixnum) (and (floatp value) (not (ext:float-nan-p value)) (not (ext:float-infinity-p value))))
       value))

(defun element-kind (node array &aux (type (c1form-primary-type array)))
  "AREF has made its checks by now, and left an unsafe access."
  (and (not (eq type t))
       (< (c::cmp-env-optimization 'safety (c1form-env node)) 2)
       (not (subtype-p type nil node))
       (cond ((subtype-p type '(array double-float) node) :double)
             ((subtype-p type '(array single-float) node) :float))))

(defun widest-kind (args &aux (kinds (mapcar #'guess args)))
  (and (notany #'(lambda (arg) (eq (declared-kind arg) :long)) args)
       (or (find :double kinds) (find :float kinds))))

(defun operation-kind (node)
  "That in which it computes, or NIL if it has no fast path."
  (multiple-value-bind (sort args) (operation-sort node)
    (case sort
      ((nil) nil)
      ((:load :store) (values (remembering (node :element) (element-kind node (first args)))))
      (:conversion (and (number-of (second args)) (values (guess (second args)))))
      ;; These compare an integer exactly, and return one of the two as it is.
      ((:test :choice)
       (let ((kind (widest-kind args)))
         (and kind
              (every #'(lambda (arg &aux (number (number-of arg)))
                         (if (and (integerp number) (eq sort :test))
                             (< (abs number) (ash 1 24))
                             (and (member (guess arg) (list kind nil)) (not (eq (declared-kind arg) :fixnum)))))
                     args)
              kind)))
      (t (widest-kind args)))))

(defun typed-p (nodes)
  (every #'(lambda (node) (member (declared-kind node) '(:double :float :fixnum))) nodes))

(defun unchecked-p (node args)
  "Whether ECL itself trusts the types, and writes a C operator."
  (and (policy-assume-right-type (c1form-env node)) (typed-p (cons node args))))

(defun c-number-p (node &aux (c::*cmp-env* (c1form-env node)))
  (c::c-number-type-p (c1form-primary-type node)))

(defun open-arithmetic-p (node)
  "Whether NODE is arithmetic that may give a float, and that ECL leaves to its library. Nothing tells which float."
  (multiple-value-bind (sort args) (operation-sort node)
    (and (eq sort :arithmetic)
         (not (operation-kind node))
         (notany #'(lambda (part) (eq (declared-kind part) :long)) (cons node args))
         (not (eq (declared-kind node) :fixnum))
         (some #'(lambda (arg &aux (type (c1form-primary-type arg)))
                   (or (eq type t) (not (or (c-number-p arg) (subtype-p type 'rational arg)))))
               args))))

;;; Calls

(defun pair-callee (node)
  "If NODE is a call that can pass pairs, the signature of its generic function."
  (multiple-value-bind (callee args) (call-parts node)
    (cond ((not (and args (<= (length args) +most-pair-arguments+))) nil)
          ((c1form-p callee)
           (let ((var (variable-of callee)))
             (and var (eq (var-name var) 'clos::.next.)
                  (let ((method (enclosing-method))) (if method (signature (note method :method)) (make-signature))))))
          ((and (generic-p callee) (called-by-name-p callee node))
           (let ((site (site-for-call callee (length args))))
             (and (not (and site (member (site-kind site) '(:reader :writer)))) (signature callee)))))))

(defun slot-kind (node)
  "If NODE reads a slot that is declared to hold a float, its kind. Nothing holds a slot to that type."
  (flet ((among (types)
           ;; The compiler has no reason of its own to refuse a slot's type.
           (some #'(lambda (type) (float-kind-p (ignore-errors (type-kind type node)))) types)))
    (multiple-value-bind (name args) (call-parts node)
      (cond ((not (and name (symbolp name))) nil)
            ((and (eq name 'slot-value) (= (length args) 2))
             (among (slot-types (constant-of (second args)) (note (enclosing-method) :specializers))))
            ((= (length args) 1) (values (remembering (name :slot) (among (reader-types name)))))))))

;;; Nodes

(defun unboxed-kind (var)
  "That of a variable which ECL keeps as a C float."
  (and var (float-kind-p (var-kind var))))

(defun guess (node)
  "The kind of float that NODE is likely to give, or NIL. Then why:
  :FRESH   the float is computed, so ECL would make a box for it
  :BOXED   its type is known, and it has a box
  :WEAK    it is a constant, or computed from one and values of unknown types"
  (let ((var (variable-of node))
        (number (number-of node))
        (declared (float-kind-p (declared-kind node))))
    (multiple-value-bind (kind why)
        (cond (number (values (float-kind-p (object-kind number)) :weak))
              ((unboxed-kind var) (values (var-kind var) :fresh))
              ((and var (note var :pair)) (values (or (sink-kind (note var :pair)) declared) :fresh))
              ((and var (note var :first-value)) (guess (note var :first-value)))
              ((not var) (remembering (node :guess) (guess-compound node declared))))
      (cond (kind (values kind why))
            (declared (values declared :boxed))))))

(defun guess-compound (node declared &aux (args (c1form-args node)))
  (multiple-value-bind (sort operands) (operation-sort node)
    (cond ((eq (c1form-name node) 'ext:checked-value)
           (if (and declared (source-p (second args))) (values declared :fresh) (guess (second args))))
          ((eq (c1form-name node) 'setq)
           (if (unboxed-kind (first args)) (values (var-kind (first args)) :fresh) (guess (second args))))
          ((eq sort :test) nil)
          (sort (values (operation-kind node)
                        (if (or declared (member sort '(:load :store :conversion))
                                (some #'(lambda (operand) (member (nth-value 1 (guess operand)) '(:fresh :boxed))) operands))
                            :fresh
                            :weak)))
          ((pair-callee node) (values (or declared (signature-result (pair-callee node)) (slot-kind node)) :fresh))
          ((slot-kind node) (values (or declared (slot-kind node)) :boxed))
          (t (let* ((tails (tails node))
                    (nodes (append tails (and tails (eq (c1form-name node) 'block) (note (first args) :returned))))
                    (best (or (find-if #'fresh-p nodes) (find-if #'guess nodes))))
               (and best (guess best)))))))

(defun fresh-p (node)
  (eq (nth-value 1 (guess node)) :fresh))

(defun pair-variable-p (node &aux (var (variable-of node)))
  (and var (note var :pair)))

(defun source-p (node)
  "Whether NODE could give a float that has no box, if one were asked for."
  (or (member (nth-value 1 (guess node)) '(:fresh :weak))
      (pair-variable-p node)
      (values (remembering (node :source)
                (or (pair-callee node) (open-arithmetic-p node) (some #'source-p (tails node)))))))

(defun new-box-p (node)
  "Whether NODE would get a new box as an argument."
  (or (fresh-p node) (pair-variable-p node) (and (constants-get-boxes-p) (floatp (number-of node)) (guess node))))

(defun passes-floats-p (call)
  (loop with pairs = (signature-pairs (pair-callee call))
        for arg in (nth-value 1 (call-parts call))
        for i from 0
        thereis (or (new-box-p arg) (and (logbitp i pairs) (source-p arg)))))

;;; Variables

(defun parameter-check (var)
  "The node that checks the parameter VAR for a float, or NIL. To ECL that is an assignment."
  (values (remembering (var :check)
            (loop for (nil parent) in (var-set-nodes var)
                  thereis (and parent (eq (c1form-name parent) 'ffi:c-inline) (float-check parent) parent)))))

(defun may-be-pair-p (var)
  "Inline C gets a variable itself, and no closure has room for a double."
  (and (eq (var-kind var) :object)
       (var-read-nodes var)
       (if (parameter-check var)
           (not (assigned-p var))
           (loop for (node) in (var-set-nodes var) always (member (c1form-name node) '(setq psetq multiple-value-setq))))))

(defun wanted-kind (var)
  "The kind for which some use takes VAR, or NIL."
  (loop for (node parent) in (var-read-nodes var)
        for args = (and parent (c1form-args parent))
        thereis (or (float-kind-p (declared-kind node))
                    (and parent
                         (case (c1form-name parent)
                           (ext:checked-value (float-kind-p (type-kind (first args) parent)))
                           (setq (unboxed-kind (first args)))
                           (let* (unboxed-kind (note node :bound)))
                           (t (and (member (operation-sort parent) '(:arithmetic :test :choice)) (operation-kind parent))))))))

(defun passed-on-p (var)
  "Whether some call takes VAR where its known methods take a pair."
  (loop for (node parent) in (var-read-nodes var)
        for signature = (and parent (pair-callee parent))
        for position = (and signature (position node (nth-value 1 (call-parts parent))))
        thereis (and position (logbitp position (signature-pairs signature)))))

(defun variable-kind (var value)
  "The kind of the pair that VAR, which is bound to the node VALUE, should be, or NIL."
  (and (may-be-pair-p var)
       (cond ((or (fresh-p value) (and (assigned-p var) (number-of value))) (values (guess value)))
             ((source-p value) (or (wanted-kind var) (and (guess value) (passed-on-p var) (values (guess value))))))))

(defun parameter-kind (fun var position)
  "That which a declaration or a specializer gives VAR. A method function may be called on anything."
  (or (unboxed-kind var)
      (and (may-be-pair-p var)
           (if (parameter-check var)
               (values (float-check (parameter-check var)))
               (case (nth position (note fun :specializers)) (double-float :double) (single-float :float))))))

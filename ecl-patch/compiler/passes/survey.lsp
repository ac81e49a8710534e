;;;; survey.lsp - noting what later passes need to know of the whole file
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; It changes no node. It notes the definitions, the loops, the counts of calls, what variables are bound to, and which functions are
;;;; COLD. Those run about as often as something is defined, so they get no budget, and the C compiler need not
;;;; optimize them.

(in-package "GFCACHE-COMPILER")

;;; Definitions

(defun literal-in (form)
  (and (consp form) (member (first form) '(quote si:quasiquote)) (second form)))

(defun literal-of (node)
  (and node (literal-in (c1form-form node))))

(defun note-slots (form)
  "FORM is DEFCLASS's for its slots: their quoted list, or LIST of forms that each end in a quoted one."
  (dolist (slot (or (literal-in form)
                    (and (consp form) (eq (first form) 'list)
                         (loop for part in (rest form)
                               collect (or (literal-in part) (and (consp part) (literal-in (first (last part)))))))))
    (when (getf slot :type)
      (push (getf slot :type) (note (getf slot :name) :slot-types))
      (dolist (name (getf slot :readers))
        (push (getf slot :type) (note name :reader-types))))
    (dolist (name (getf slot :readers))
      (note-definition name +reader+))
    (dolist (name (getf slot :writers))
      (note-definition name +writer+))))

(defun function-of (node &aux (args (c1form-args node)) (tails (tails node)))
  "The function whose lambda expression NODE evaluates, or NIL."
  (and tails (null (rest tails))
       (or (and (eq (c1form-name node) 'locals) (not (third args)) (find (variable-of (first tails)) (first args) :key #'fun-var))
           (function-of (first tails)))))

(defun note-method (installer name specializers kind function)
  "A method with a next one has a function around its own, which runs when it is linked."
  (let ((fun (function-of function)))
    (note-definition name (method-bits specializers))
    (when (and fun (member kind (list clos::+linked-method+ clos::+framed-method+ clos::+checked-method+)))
      (setf (note fun :cold) t
            fun (function-of (body-of fun))))
    (when (and fun (si:valid-function-name-p name) (member kind (list clos::+plain-method+ clos::+linked-method+)))
      (setf (note fun :method) name
            (note fun :specializers) specializers))
    (setf (note installer :installs) (or fun t)
          (note :file :methods) t)))

(defun note-call (node)
  (incf (note *function* :calls 0))
  (multiple-value-bind (callee args) (call-parts node)
    (when (setf (note node :defines)
                (member callee '(clos::load-defclass ensure-generic-function clos::install-gfcache-method)))
      (case callee
        (clos::load-defclass (and (third args) (note-slots (c1form-form (third args)))))
        (ensure-generic-function (note-definition (literal-of (first args)) +generic+))
        (t (when (sixth args)
             (note-method node (literal-of (first args)) (literal-of (third args)) (constant-of (fifth args)) (sixth args))))))))

(defun always-defines-p (node &aux (args (c1form-args node)))
  (case (c1form-name node)
    (progn (some #'always-defines-p (first args)))
    (let* (always-defines-p (third args)))
    (t (note node :defines))))

;;; The walk

(defun survey (node &aux (args (c1form-args node)))
  (case (c1form-name node)
    (tagbody (let ((outside (- (note *function* :calls 0) (note *function* :calls-in-loops 0))))
               (dolist (statement (second args))
                 (if (tag-p statement) (setf (note statement :passed) t) (survey statement)))
               (when (note (first args) :loop)
                 (setf (note *function* :calls-in-loops) (- (note *function* :calls 0) outside)))))
    (go (when (note (first args) :passed)
          (setf (note (tag-var (first args)) :loop) t
                (note *function* :loops) t)))
    (t (map-children #'survey node)))
  (case (c1form-name node)
    (let* (loop for var in (first args)
                for value in (second args)
                do (setf (note var :first-value) value)
                when (variable-of value) do (setf (note value :bound) var)))
    (return-from (push (third args) (note (first args) :returned)))
    ((ffi:c-inline ffi:c-progn) (unless (assertion-p node) (setf (note *function* :foreign-c) t)))
    (lambda (when (and (not (note *function* :loops)) (always-defines-p (third args)))
              (setf (note *function* :cold) t)))
    (t (when (call-parts node) (note-call node))))
  node)

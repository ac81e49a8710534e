;;;; unbox.lsp - keeping floats out of boxes
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (let ((y (* x 2d0))) (f o y))   =>   (with-doubles (let ((y (deliver (operation * ...) SINK))) (deliver (pair-call f ...))))
;;;;
;;;; The walk knows of each node whether its value goes to a sink. A variable that is given a fresh float, or a call's
;;;; value that is used as a float, becomes a pair. A pair can hold any value, and each operation falls back on ECL's own,
;;;; so no guess can change an answer. Only what a producer is SURE of goes untested.

(in-package "GFCACHE-COMPILER")

(defconstant +cost-of-a-producer+ 1)    ; of each that computes or calls. The next three come on top of that.
(defconstant +cost-of-an-operation+ 3)  ; one that tests its operands or its range
(defconstant +cost-of-arithmetic+ 2)    ; one that is inline only for fixnums
(defconstant +cost-of-a-pair-call+ 4)
(defconstant +cost-of-a-box+ 1)
(defconstant +most-uses-of-pairs+ 300)  ; in one function. Each may need a box, also beyond the budget.

(defvar *entry-point* nil "That which the method may get whose own body the walk is in.")
(defvar *in-operand* nil "Whether a float will be computed from this value.")

(defun sure-kind (producer)
  (first (c1form-args producer)))

(defun pour (sink kind)
  "Notes that SINK gets a value which is sure to have KIND, or none."
  (when sink
    (setf (sink-sure sink) (and (member (sink-sure sink) (list :unwritten kind)) (float-kind-p kind)))))

(defun deliver (node producer sink)
  (pour sink (sure-kind producer))
  (when sink
    (setf (sink-used sink) t)
    (when (eq (sink-place sink) :result)
      (setf (entry-point-result *entry-point*) (or (entry-point-result *entry-point*) (guess node) (sink-kind sink)))))
  (if (and (not sink) (eq (c1form-name producer) 'operation))
      (make-node 'boxed-operation node producer)
      (make-node 'deliver node producer sink)))

(defun sure-of-only (kinds producer)
  "PRODUCER, which is sure of no kind but one of KINDS."
  (if (member (sure-kind producer) (cons nil kinds)) producer (make-node 'retype producer nil producer)))

;;; Variables

(defun variable-sink (var)
  (or (note var :pair) (and (unboxed-kind var) (make-sink (var-kind var) nil))))

(defun variable-producer (node var &aux (sink (note var :pair)))
  (cond ((not sink) (make-node 'unboxed-variable node (var-kind var) (if (variable-of node) node var)))
        ((assigned-p var) (make-node 'pair-variable node nil var sink t))
        (t (make-node 'pair-variable node (float-kind-p (sink-sure sink)) var sink nil))))

(defun uses (var)
  "In a loop, ECL makes its own count huge."
  (+ (length (var-read-nodes var)) (length (var-set-nodes var))))

(defun room-for-p (var)
  (<= (+ (note *function* :uses-of-pairs 0) (uses var)) +most-uses-of-pairs+))

(defun make-pair (var sink)
  (incf (note *function* :uses-of-pairs 0) (uses var))
  (setf (note var :pair) sink))

(defun unbox-bindings (node sink &aux (args (c1form-args node)) (sinks '()))
  (loop for var in (first args)
        for place on (second args)
        for kind = (and (may-hide-p node) (not (exhausted-p)) (room-for-p var) (variable-kind var (first place)))
        for own = (if kind (make-sink kind t) (variable-sink var))
        do (setf (first place) (unbox (first place) own))
           (when (and kind (sink-used own))
             (push (make-pair var own) sinks)))
  (setf (third args) (unbox (third args) sink))
  (if sinks (make-node 'with-doubles node sinks node) node))

;;; Producers

(defun fallback (node)
  (let ((call (copy-structure node)))
    (setf (c1form-args call) (copy-list (c1form-args node))
          (second (c1form-args call))
          (loop for arg in (second (c1form-args node))
                collect (if (number-of arg) arg (make-node 'location arg "operand")))
          (note call :fallback) t)
    call))

(defun operation-producer (node in)
  (multiple-value-bind (sort args) (operation-sort node)
    (when (member sort '(:load :store))
      (let ((operands (loop for arg in args
                            for kind in (list nil nil in)
                            collect (if kind (sure-of-only (list in) (operand arg in)) (operand arg nil)))))
        (return-from operation-producer
          (make-node 'element node (if (third args) (sure-kind (third operands)) in) in operands (fallback node)))))
    (let* ((unchecked (and (eq sort :arithmetic) (unchecked-p node args)))
           (kinds (loop for arg in args
                        collect (or (if unchecked (declared-kind arg) (guess arg))
                                    (find (declared-kind arg) '(:fixnum))
                                    (and (member sort '(:test :choice)) in))))
           (operands (loop for arg in args
                           for own in kinds
                           for operand = (operand arg (or own in))
                           collect (cond ((not unchecked) (sure-of-only (list (or own :fixnum) (or own in)) operand))
                                         ((sure-kind operand) operand)
                                         (t (make-node 'retype operand own operand)))))
           (operator-p (or unchecked (and (eq sort :test) (typed-p args))))
           (sure (and (every #'sure-kind operands) (or operator-p (member sort '(:arithmetic :function :conversion)))))
           (how (cond ((or sure (afford-p +cost-of-an-operation+)) (if operator-p :operator :inline))
                      ((eq sort :arithmetic) :shared)
                      (t :fallback))))
      (make-node 'operation node (and (not (eq sort :test)) (or sure (eq sort :conversion)) in)
                 in sort how kinds operands (fallback node)))))

(defun call-producer (node)
  (multiple-value-bind (callee args) (call-parts node)
    (let ((operands (loop with pairs = (signature-pairs (pair-callee node))
                          for arg in args
                          for i from 0
                          collect (operand arg (cond ((new-box-p arg) (guess arg))
                                                     ((and (logbitp i pairs) (source-p arg)) (or (guess arg) :double)))))))
      (make-node 'pair-call node nil callee (afford-p +cost-of-a-pair-call+) '() operands))))

(defun arithmetic-producer (node kind)
  "For arithmetic that ECL would leave to its library, and that has no kind of its own."
  (multiple-value-bind (name args) (call-parts node)
    (when (and (float-kind-p kind) (open-arithmetic-p node))
      (let ((operands (loop for arg in args collect (operand arg kind))))
        (make-node 'pair-arithmetic node nil name (afford-p +cost-of-arithmetic+) operands)))))

(defun check-producer (node)
  (multiple-value-bind (kind bounds value type) (float-check node)
    (and kind (make-node 'check node kind bounds (sure-of-only (list kind) (operand value kind)) type))))

(defun producer (node kind &aux (args (c1form-args node)) (number (number-of node)) (var (variable-of node)))
  "One of our own for NODE, or NIL. KIND is what its value is taken for, or NIL."
  (cond ((integerp number) (make-node 'constant node :fixnum number nil))
        ((and number (guess node)) (make-node 'constant node (guess node) number (and (not (constants-get-boxes-p)) node)))
        (var (and (or (unboxed-kind var) (eq (var-kind var) :fixnum) (note var :pair)) (variable-producer node var)))
        ((eq (c1form-name node) 'setq)
         (let* ((sink (variable-sink (first args)))
                (value (and sink (unbox (second args) sink)))
                (reader (and sink (variable-producer node (first args)))))
           (and sink (make-node 'assignment node (sure-kind reader) (first args) value reader))))
        ((exhausted-p) nil)
        (t (let ((producer (cond ((eq (c1form-name node) 'ext:checked-value) (check-producer node))
                                 ((operation-kind node) (operation-producer node (operation-kind node)))
                                 ((pair-callee node)
                                  (and (or (float-kind-p kind) (guess node) (passes-floats-p node)) (call-producer node)))
                                 ((eq (operation-sort node) :arithmetic) (arithmetic-producer node kind)))))
             (and producer (spend +cost-of-a-producer+) producer)))))

(defun operand (node kind)
  "A producer for any NODE. Unless KIND is a float's, the value comes as an object or as it is."
  (when (and kind (not *in-operand*))
    (let ((*in-operand* t))
      (return-from operand (operand node kind))))
  (or (and (or *in-operand* (variable-of node) (source-p node)) (producer node kind))
      (let* ((sink (and (float-kind-p kind) (make-sink kind t)))
             (new (unbox node sink)))
        (if (and sink (sink-used sink))
            (make-node 'gather node (float-kind-p (sink-sure sink)) sink new)
            (make-node 'object node (and (eq kind :fixnum) (or (note node :checked) (eq (c1form-name node) 'ext:checked-value)) kind) new)))))

;;; Methods

(defun pair-parameters (fun &aux (signature (signature (note fun :method))))
  "Makes pairs of the parameters that are floats. Returns those that ECL keeps unboxed, and a node for the value of each."
  (loop with lambda = (fun-lambda fun)
        for place on (first (first (c1form-args lambda)))
        for var = (first place)
        for i from 0
        for kind = (or (parameter-kind fun var i) (and (may-be-pair-p var) (wanted-kind var)))
        for pair-p = (and (or (unboxed-kind var) (room-for-p var))
                          (or kind (and (may-be-pair-p var) (or (logbitp i (signature-pairs signature)) (passed-on-p var)))))
        when pair-p
          do (incf (entry-point-pairs *entry-point*) (ash 1 i))
             (when (unboxed-kind var)
               (setf (first place) (make-var :name (var-name var) :kind :object :ref 1)))
             (pour (make-pair (first place) (make-sink kind i)) nil)
        when (and pair-p (unboxed-kind var))
          collect var into vars
          and collect (deliver lambda (variable-producer lambda (first place)) (variable-sink var)) into values
        finally (return (values vars values))))

(defun unbox-function (lambda &aux (fun *function*) (name (note fun :method)) (*in-operand* nil))
  (if (entry-point-possible-p fun)
      (let ((*entry-point* (make-entry-point :body fun :c-name (fun-cfun fun)))
            (exit (make-sink (or (float-kind-p (type-kind (c::get-return-type name (c1form-env lambda)) lambda))
                                 (signature-result (signature name)))
                             :result)))
        (multiple-value-bind (vars values) (pair-parameters fun)
          (let ((body (unbox (body-of fun) exit)))
            (setf (third (c1form-args lambda)) (if vars (make-node 'let* body vars values body) body))))
        (when (or (sink-used exit) (plusp (entry-point-pairs *entry-point*)))
          (note-entry-point *entry-point*))
        lambda)
      (map-children #'unbox lambda)))

(defun unbox-parameter-check (node)
  (let* ((value (nth-value 2 (float-check node)))
         (sink (and value (pair-variable-p value)))
         (check (and sink (check-producer node))))
    (when check
      (setf (sink-sure sink) (sure-kind check))
      (make-node 'checked-parameter node check sink))))

;;; The walk

(defun has-no-box-p (node)
  "Whether ECL's own code for an operation has no box among its operands, and computes in C."
  (multiple-value-bind (sort args) (operation-sort node)
    (and (every #'(lambda (arg) (or (number-of arg) (and (variable-of arg) (not (pair-variable-p arg))))) args)
         (if (eq sort :test) (typed-p args) (and (eq sort :arithmetic) (unchecked-p node args))))))

(defun worth-p (node sink)
  "Whether a producer for NODE would save a box, or is needed."
  (let ((var (variable-of node))
        (asked (and sink (sink-kind sink)))
        (pair (and sink (sink-place sink))))
    (cond ((number-of node) (and pair (guess node) (or asked (constants-get-boxes-p))))
          (var (if (note var :pair) sink (and pair (unboxed-kind var))))
          ((eq (c1form-name node) 'setq) (or pair (note (first (c1form-args node)) :pair)))
          ((eq (c1form-name node) 'ext:checked-value))
          ((not (call-parts node)) nil)
          ((operation-kind node)
           (or pair (and (not (has-no-box-p node)) (or sink (some #'fresh-p (nth-value 1 (call-parts node)))))))
          ((pair-callee node) (or asked (and sink (guess node)) (signature-result (pair-callee node)) (passes-floats-p node)))
          (t (and asked (open-arithmetic-p node))))))

(defun computes-float-p (node)
  (if (eq (c1form-name node) 'ext:checked-value)
      (computes-float-p (second (c1form-args node)))
      (and (or (variable-of node) (not (member (operation-sort node) '(nil :store)))) (fresh-p node))))

(defun unbox-within (node sink &aux (args (c1form-args node)) (tails (tails node)))
  "NODE stays ECL's."
  (unless (or tails (member (c1form-name node) '(go return-from)))
    (pour sink nil))
  (case (c1form-name node)
    (let* (unbox-bindings node sink))
    (lambda (unbox-function node))
    (return-from (setf (third args) (unbox (third args) (and (not (second args)) (note (first args) :sink))))
                 node)
    (setq (setf (second args) (unbox (second args) (variable-sink (first args))))
          node)
    (psetq (loop for var in (first args)
                 for place on (second args)
                 do (setf (first place) (unbox (first place) (and (unboxed-kind var) (variable-sink var)))))
           node)
    (ffi:c-inline (or (unbox-parameter-check node) (map-children #'unbox node)))
    (t (when (and tails (eq (c1form-name node) 'block))
         (setf (note (first args) :sink) sink))
       (map-children (if (and sink tails) #'(lambda (child) (unbox child (and (member child tails) sink))) #'unbox) node)
       (when (eq (c1form-name node) 'locals)
         (let ((entry-point (some #'(lambda (fun) (note fun :entry-point)) (first args))))
           (when entry-point
             (split-method node entry-point))))
       node)))

(defun unbox (node &optional sink)
  "Returns the node to write in place of NODE, whose value goes to SINK unless that is NIL."
  (let* ((boxes-p (and (not sink) (note :file :methods) (computes-float-p node)))
         (producer (and (worth-p node sink) (producer node (and sink (sink-kind sink)))))
         (new (cond (producer (deliver node producer sink))
                    ((pair-variable-p node)
                     (make-node 'boxed-variable node (variable-of node) (pair-variable-p node) (afford-p +cost-of-a-box+)))
                    (t (unbox-within node sink)))))
    (when boxes-p
      (setf (note new :new-box) t))
    new))

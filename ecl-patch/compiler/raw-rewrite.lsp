;;;; raw-rewrite.lsp - the pass that takes the boxes out of a file, just before its C is written
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; It walks each function once, and knows of each node whether its value goes to a sink. A variable that is given a
;;;; fresh float, or a call's value that is used as a float, becomes a pair. A use that needs an object boxes it, once.

(in-package "COMPILER")

(defvar *gfcache-raw-floats* t "The benchmark and the fuzzer set it to NIL, for the boxed path.")

(defvar *raw-in-operand* nil "Whether a float will be computed from this value.")

;;; Variables

(defun raw-may-hide-p (node)
  "Whether no jump comes back into NODE, and no debugger reads its variables."
  (not (or (c1form-volatile node) (policy-debug-ihs-frame (c1form-env node)))))

(defun raw-parameter-check (var)
  (loop for (nil parent) in (var-set-nodes var)
        thereis (and parent (eq (c1form-name parent) 'ffi:c-inline) (raw-check-parts parent) parent)))

(defun raw-assigned-p (var)
  (> (length (var-set-nodes var)) (if (raw-parameter-check var) 1 0)))

(defun raw-may-be-pair-p (var)
  "Inline C gets a variable itself, and no closure has room for a double."
  (and (eq (var-kind var) :object)
       (var-read-nodes var)
       (if (raw-parameter-check var)
           (not (raw-assigned-p var))
           (loop for (node) in (var-set-nodes var) always (member (c1form-name node) '(setq psetq multiple-value-setq))))))

(defun raw-wanted-kind (var)
  "The kind for which some use takes VAR, or NIL."
  (loop for (node parent) in (var-read-nodes var)
        for args = (and parent (c1form-args parent))
        thereis (or (raw-float-p (raw-declared-kind node))
                    (and parent
                         (case (c1form-name parent)
                           (ext:checked-value (raw-float-p (raw-type-kind (first args) (gfcache-type-env parent))))
                           (setq (raw-variable-kind (first args)))
                           (let* (raw-variable-kind (nth (or (position node (second args)) (length (first args))) (first args))))
                           (t (and (member (raw-operation parent) '(:arithmetic :test :choice)) (raw-operation-kind parent))))))))

(defun raw-variable-value (var)
  (let ((sink (raw-note var :pair))
        (text (raw-text var)))
    (cond ((raw-variable-kind var)
           (raw-value :kind (var-kind var) :raw (raw-declare (raw-c-type (var-kind var)) "~A" text)))
          ((eq (var-kind var) :fixnum)
           (let ((raw (raw-declare "cl_fixnum" "~A" text)))
             (raw-value :kind :fixnum :raw raw :object (raw-declare "cl_object" "ecl_make_fixnum(~A)" raw))))
          ((raw-assigned-p var)
           (raw-value :marked t :object (raw-declare "cl_object" "~A" text) :raw (raw-declare "double" (sink-place sink))))
          (t (sink-value sink text)))))

(defun raw-boxed-read (node &aux (var (gfcache-variable-of node)))
  (raw-node node #'(lambda ()
                     (wt-raw "if (_ECL_IS_TAG(~A)) ~:*~A = ecl_gfcache_box(~:*~A,~A);" (raw-text var) (sink-place (raw-note var :pair)))
                     (unwind-exit var))))

(defun raw-rewrite-bindings (node sink)
  (destructuring-bind (vars values body) (c1form-args node)
    (let ((places '()))
      (loop for var in vars
            for place on values
            for value = (first place)
            for kind = (and (raw-may-be-pair-p var) (raw-may-hide-p node)
                            (cond ((or (raw-fresh-p value) (and (raw-assigned-p var) (raw-constant value))) (raw-guess value))
                                  ((raw-source-p value) (or (raw-wanted-kind var) (and (raw-passed-on-p var) (raw-guess value))))))
            for own = (if kind (raw-sink kind (raw-name)) (raw-variable-sink var))
            do (setf (raw-note var :first-value) value
                     (first place) (raw-rewrite value own))
               (when (and kind (sink-used own))
                 (setf (raw-note var :pair) own)
                 (push (sink-place own) places)))
      (setf (third (c1form-args node)) (raw-rewrite body sink))
      (if places
          (raw-node node #'(lambda () (wt-raw "double ~{~A = 0~^, ~};" places) (c2expr node)))
          node))))

(defun raw-variable-sink (var)
  (or (raw-note var :pair) (and (raw-variable-kind var) (raw-sink (var-kind var) nil))))

(defun raw-assignment-writer (node)
  (let ((args (c1form-args node)))
    (setf (second args) (raw-rewrite (second args) (raw-variable-sink (first args))))
    #'(lambda ()
        (let ((*destination* (first args)))
          (c2expr* (second args)))
        (raw-variable-value (first args)))))

;;; Nodes

(defun raw-writer (node kind)
  "Our own writer for NODE, if it has one. KIND is what its value is taken for, or NIL."
  (let ((constant (raw-constant node))
        (var (gfcache-variable-of node)))
    (cond ((integerp constant)
           (constantly (raw-value :kind :fixnum :raw (raw-literal constant) :object (format nil "ecl_make_fixnum(~D)" constant))))
          ((and constant (raw-guess node))
           #'(lambda () (raw-value :kind (raw-guess node) :raw (raw-literal constant)
                                   :object (and (not (gfcache-boxes-constants-p)) (raw-object node)))))
          ;; ECL may yet put another variable in this one's place.
          ((and var (or (raw-variable-kind var) (eq (var-kind var) :fixnum) (raw-note var :pair)))
           #'(lambda () (raw-variable-value (gfcache-variable-of node))))
          ((and (eq (c1form-name node) 'setq) (raw-variable-sink (first (c1form-args node)))) (raw-assignment-writer node))
          ((raw-passed-check node) nil)
          ((and (eq (c1form-name node) 'ext:checked-value) (raw-check-parts node))
           (multiple-value-bind (value type type-node) (raw-check-parts node)
             (let ((writer (raw-operand value (raw-range type node))))
               #'(lambda () (raw-checked (funcall writer) type type-node)))))
          ((raw-operation-kind node) (raw-operation-writer node))
          ((raw-call-p node)
           (and (or (raw-float-p kind) (raw-guess node) (raw-passes-floats-p node)) (raw-call-writer node)))
          ((and (raw-float-p kind) (raw-generic-p node)) (raw-generic-writer node kind))
          (*raw-in-operand* (raw-integer-writer node)))))

(defun raw-operand (node kind)
  "A writer for any NODE. Unless KIND is a float's, the value comes as an object or as it is."
  (let* ((*raw-in-operand* (or kind *raw-in-operand*))
         (writer (and (or *raw-in-operand* (gfcache-variable-of node) (raw-source-p node)) (raw-writer node kind)))
         (fixnum-p (and (eq kind :fixnum) (eq (c1form-name node) 'ext:checked-value))))
    (raw-count-node)
    (if writer
        #'(lambda ()
            (let ((value (let ((*destination* nil)) (funcall writer))))
              (setf (value-multiple value) nil)
              value))
        (let* ((sink (and (raw-float-p kind) (raw-sink kind (raw-name))))
               (node (raw-rewrite node sink)))
          #'(lambda ()
              (cond ((and sink (sink-used sink))
                     (wt-raw "double ~A = 0;" (sink-place sink))
                     (sink-value sink (raw-object node)))
                    (fixnum-p (value-trusted :fixnum (raw-value :object (raw-object node))))
                    (t (raw-value :object (raw-object node)))))))))

(defun raw-worth-p (node sink)
  "Whether our code for NODE would save a box, or is needed."
  (let ((var (gfcache-variable-of node))
        (asked (and sink (sink-kind sink)))
        (pair (and sink (sink-place sink)))
        (args (nth-value 1 (gfcache-call-parts node))))
    (cond ((raw-constant node) (and pair (raw-guess node) (or asked (gfcache-boxes-constants-p))))
          (var (if (raw-note var :pair) sink (and pair (raw-variable-kind var))))
          ((eq (c1form-name node) 'setq) (or pair (raw-note (first (c1form-args node)) :pair)))
          ((eq (c1form-name node) 'ext:checked-value) (and sink (or asked (raw-fresh-p node))))
          ((raw-operation-kind node)
           (cond (pair)
                 ((raw-already-p node) nil)
                 (t (or sink (some #'raw-fresh-p args)))))
          ((raw-call-p node) (or asked (and sink (raw-guess node)) (raw-usual-result node) (raw-passes-floats-p node)))
          ((and asked (raw-generic-p node)))
          ;; In unsafe code, ECL's own may yet go by the destination's type.
          (t (and *raw-in-operand* (not (policy-assume-right-type (c1form-env node))))))))

(defun raw-count-node ()
  (when (and *raw-entry* (entry-size *raw-entry*))
    (incf (entry-size *raw-entry*))))

(defun raw-rewrite-all (tree &optional except)
  "Rewrites each node in the list TREE for a boxed value, but those in the conses EXCEPT."
  (loop for place on tree
        for part = (first place)
        do (cond ((member place except))
                 ((c1form-p part) (setf (first place) (raw-rewrite part nil)))
                 ((gfcache-parts-p part) (raw-rewrite-all part except)))))

(defun raw-rewrite (node sink)
  "Returns the node to write in place of NODE, whose value goes to SINK unless that is NIL."
  (cond ((raw-note-method node)
         (let ((*raw-installer* node))
           (prog1 (raw-rewrite-node node sink) (raw-add-causes node))))
        (*raw-installer*
         (let* ((computes-float-p (and (not sink) (raw-computes-float-p node)))
                (new (raw-rewrite-node node sink)))
           (raw-note-boxes node new computes-float-p)
           new))
        (t (raw-rewrite-node node sink))))

(defun raw-rewrite-node (node sink &aux (args (c1form-args node)))
  (raw-count-node)
  ;; It may call setjmp, or have labels.
  (when (gfcache-users-c-p node)
    (raw-forbid-inlining))
  (flet ((boxed ()
           (when sink
             (setf (sink-sure sink) nil))
           node))
    (let ((writer (and (raw-worth-p node sink) (raw-writer node (and sink (sink-kind sink)))))
          (var (gfcache-variable-of node)))
      (when writer
        (when (and sink (eq sink (raw-note *raw-entry* :exit)))
          (setf (entry-result *raw-entry*) (or (entry-result *raw-entry*) (raw-guess node) (sink-kind sink))))
        (return-from raw-rewrite-node (raw-deliver node writer sink)))
      (when var
        (return-from raw-rewrite-node (if (raw-note var :pair) (raw-boxed-read node) (boxed)))))
    (case (c1form-name node)
      ((location gfcache-raw) (boxed))
      (go node)
      (let* (raw-rewrite-bindings node sink))
      (return-from (setf (third args) (raw-rewrite (third args) (and (not (second args)) (raw-note (first args) :sink))))
                   node)
      (setq (setf (second args) (raw-rewrite (second args) (raw-variable-sink (first args))))
            (boxed))
      (psetq (loop for var in (first args)
                   for place on (second args)
                   do (setf (first place) (raw-rewrite (first place) (and (raw-variable-kind var) (raw-variable-sink var)))))
             (boxed))
      (t (cond ((raw-passed-check node) (raw-rewrite (second args) sink))
               ((and (eq (c1form-name node) 'ffi:c-inline) (or (raw-rewrite-parameter-check node) (raw-rewrite-vector-check node))))
               (t (case (c1form-name node)
                    (locals (mapc #'raw-rewrite-function (first args)))
                    (si:fset (raw-rewrite-function (first args))))
                  (let ((tails (raw-tail-places node)))
                    (when (and tails (eq (c1form-name node) 'block))
                      (setf (raw-note (first args) :sink) sink))
                    (raw-rewrite-all args tails)
                    (dolist (place tails)
                      (setf (first place) (raw-rewrite (first place) sink)))
                    (if tails node (boxed)))))))))

;;; Functions

(defun raw-rewrite-parameter-check (node)
  "After its check, a parameter's double is good whether or not it came in a box."
  (multiple-value-bind (value type type-node) (raw-check-parts node)
    (let* ((var (and value (gfcache-variable-of value)))
           (sink (and var (raw-note var :pair))))
      (and sink
           (raw-node node #'(lambda ()
                              (let ((value (raw-checked (raw-variable-value var) type type-node)))
                                (wt-raw "~A = ~A;" (sink-place sink) (value-as-carried value))
                                (setf (sink-sure sink) (value-kind value) (sink-boxed sink) t)
                                (unwind-exit (raw-loc "ECL_NIL")))))))))

(defun raw-parameter-kind (fun var position)
  "That which a declaration or a specializer gives VAR."
  (or (raw-variable-kind var)
      (and (raw-may-be-pair-p var)
           (or (and (raw-parameter-check var)
                    (raw-range (nth-value 1 (raw-check-parts (raw-parameter-check var))) (raw-parameter-check var)))
               (raw-specialized-kind fun position)))))

(defun raw-pair-parameters (entry lambda-list)
  "Makes pairs of the parameters that are floats. Returns a function that writes what the body then needs first."
  (let ((unboxed '()))
    (loop for place on (first lambda-list)
          for var = (first place)
          for i from 0
          for kind = (or (raw-parameter-kind (entry-fun entry) var i) (and (raw-may-be-pair-p var) (raw-wanted-kind var)))
          for sink = (raw-sink kind (format nil "_ecl_carried~D" i))
          when (or kind (and (raw-may-be-pair-p var) (or (logbitp i (cdr (raw-habits (entry-name entry)))) (raw-passed-on-p var))))
            do (setf (entry-pairs entry) (logior (entry-pairs entry) (ash 1 i))
                     (sink-sure sink) nil)
               (when (raw-variable-kind var)
                 (setf (first place) (make-var :name (var-name var) :kind :object :ref 1))
                 (push (cons var (first place)) unboxed))
               (setf (raw-note (first place) :pair) sink))
    #'(lambda ()
        (loop for (var . pair) in unboxed
              do (setf (var-loc var) (raw-declare (raw-c-type (var-kind var))))
                 (let ((*destination* var))
                   (c2expr* (raw-deliver (fun-lambda (entry-fun entry)) #'(lambda () (raw-variable-value pair))
                                         (raw-variable-sink var))))))))

(defun raw-rewrite-function (fun &aux (args (c1form-args (fun-lambda fun))))
  (raw-forbid-inlining)
  (unless (shiftf (raw-note fun :seen) t)
    (let* ((*raw-method-name* (or (raw-note fun :method) *raw-method-name*))
           (*raw-specializers* (raw-note fun :specializers *raw-specializers*))
           (*raw-in-operand* nil)
           (takes-float-p (and *raw-installer*
                               (loop for var in (first (first args)) for i from 0 thereis (raw-parameter-kind fun var i))))
           (*raw-entry* (and (raw-entry-possible-p fun) (make-raw-entry :fun fun :name *raw-method-name*))))
      (if (not *raw-entry*)
          (progn (raw-rewrite-all args)
                 (raw-note-boundary fun takes-float-p))
          (let* ((exit (setf (raw-note *raw-entry* :exit)
                             (raw-sink (raw-expected-result *raw-method-name* (fun-lambda fun)) "*_ecl_result")))
                 (begin (raw-pair-parameters *raw-entry* (first args)))
                 (body (setf (third args) (raw-rewrite (third args) exit))))
            (raw-note-boundary fun takes-float-p)
            (when (or (sink-used exit) (plusp (entry-pairs *raw-entry*)))
              (raw-add-entry *raw-entry*)
              (setf (third args) (raw-node body #'(lambda ()
                                                    (wt-raw-body-begins fun)
                                                    (funcall begin)
                                                    (c2expr body))))))))))

(defun gfcache-rewrite-floats ()
  "Where boxing a float can signal, the boxes stay."
  (when (and *gfcache-raw-floats* (gfcache-contract-p) (member :ieee-floating-point *features*))
    (raw-rewrite-all (list *make-forms* *top-level-forms*))
    (when (raw-note 'file :used)
      (wt-nl-h "#include <ecl/gfcache-floats.h>")
      (wt-raw-entries))))

;;;; raw-kinds.lsp - which of the compiler's nodes are likely to give a float
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A KIND is :DOUBLE or :FLOAT, as ECL names those C types. All that is guessed here only chooses the fast path.
;;;; What is sure is known when the C is written: see raw-values.lsp.

(in-package "COMPILER")

(defmacro raw-note (object key &optional default)
  "What is known of one of this file's nodes, variables, functions or types."
  `(getf (gethash ,object (gfcache-file-table :notes 'eq)) ,key ,default))

(defmacro raw-remembering ((object key) &body body)
  `(values-list (or (raw-note ,object ,key)
                    (let ((values (multiple-value-list (progn ,@body))))
                      (setf (raw-note ,object ,key) values)))))

(defun raw-float-p (kind)
  (find kind '(:double :float)))

(defun raw-lisp-type (kind)
  (ecase kind (:double 'double-float) (:float 'single-float)))

;;; Types

(defun raw-object-kind (object)
  (typecase object (fixnum :fixnum) (double-float :double) (single-float :float) (long-float :long)))

(defun raw-type-key (type env)
  "An object to note things on, for what TYPE means in ENV."
  (if (or (not env) (and (symbolp type) (eq (symbol-package type) (symbol-package t))))
      type
      (values (raw-remembering (env type) (list type)))))

(defun raw-type-kind (type env)
  "The kind of each value of TYPE, or :FIXNUM, :LONG or NIL. SUBTYPEP is slow, so most types are spared it."
  (flet ((kind-of (part) (raw-type-kind part env))
         (ask ()
           (raw-remembering ((raw-type-key type env) :kind)
             (loop for (kind . super) in '((:fixnum . fixnum) (:double . double-float) (:float . single-float) (:long . long-float))
                   when (and (subtypep type super env) (not (subtypep type nil env))) return kind))))
    (cond ((member type '(t nil)) nil)
          ((atom type) (and (symbolp type) (ask)))
          (t (case (first type)
               (eql (raw-object-kind (second type)))
               (values (kind-of (values-type-primary-type type)))
               (and (some #'kind-of (rest type)))
               ((or member) (let ((kinds (mapcar (if (eq (first type) 'or) #'kind-of #'raw-object-kind) (rest type))))
                              (and (every #'eq kinds (rest kinds)) (first kinds))))
               ((not satisfies function cons array simple-array vector complex) nil)
               (t (ask)))))))

(defun raw-declared-kind (node)
  (raw-type-kind (c1form-type node) (gfcache-type-env node)))

;;; Nodes

(defun raw-constant (node)
  "The fixnum or finite float that NODE always gives, or NIL."
  (let ((loc (if (gfcache-variable-of node) (second (c1form-args node))
                 (and (eq (c1form-name node) 'location) (first (c1form-args node))))))
    (multiple-value-bind (constantp value) (and loc (loc-immediate-value-p loc))
      (and constantp
           (or (typep value 'fixnum)
               (and (floatp value) (not (ext:float-nan-p value)) (not (ext:float-infinity-p value))))
           value))))

(defun raw-variable-kind (var)
  "That of a variable which ECL keeps raw."
  (and var (raw-float-p (var-kind var))))

(defun raw-tail-places (node &aux (args (c1form-args node)))
  "The conses that hold each node whose value becomes that of NODE. No handler and no frame lies in between."
  (case (c1form-name node)
    (progn (list (last (first args))))
    ((let* multiple-value-bind) (list (cddr args)))
    (locals (list (cdr args)))
    (if (list (cdr args) (cddr args)))
    (block (and (zerop (var-ref (blk-var (first args)))) (list (cdr args))))
    (values (and (first args) (null (rest (first args))) (list (first args))))
    (ext:compiler-typecase (mapcar #'cdr (second args)))))

(defun raw-guess (node)
  "The kind that NODE is likely to give, or NIL. Then why:
  :FRESH   the float is computed, so ECL would make a box for it
  :BOXED   its type is known, and it has a box
  :WEAK    it is a constant, or computed from one and values of unknown types"
  (let ((var (gfcache-variable-of node))
        (constant (raw-constant node))
        (declared (raw-float-p (raw-declared-kind node))))
    (multiple-value-bind (kind why)
        (cond (constant (values (raw-float-p (raw-object-kind constant)) :weak))
              ((raw-variable-kind var) (values (var-kind var) :fresh))
              ((and var (raw-note var :pair)) (values (or (sink-kind (raw-note var :pair)) declared) :fresh))
              ((and var (raw-note var :first-value)) (raw-guess (raw-note var :first-value)))
              ((not var) (raw-remembering (node :guess) (raw-guess-compound node declared))))
      (cond (kind (values kind why))
            (declared (values declared :boxed))))))

(defun raw-guess-compound (node declared &aux (args (c1form-args node)))
  (flet ((best (nodes)
           (let ((best (or (find-if #'raw-fresh-p nodes) (find-if #'raw-guess nodes))))
             (and best (raw-guess best)))))
    (case (c1form-name node)
      (ext:checked-value
       (if (and declared (raw-source-p (second args))) (values declared :fresh) (raw-guess (second args))))
      (setq (if (raw-variable-kind (first args)) (values (var-kind (first args)) :fresh) (raw-guess (second args))))
      (t (when (eq (c1form-name node) 'let*)
           (loop for var in (first args) for value in (second args) do (setf (raw-note var :first-value) value)))
         (cond ((raw-operation node) (raw-guess-operation node declared))
               ((raw-call-p node) (values (or declared (raw-usual-result node) (raw-slot-kind node)) :fresh))
               ((raw-slot-kind node) (values (or declared (raw-slot-kind node)) :boxed))
               (t (best (append (mapcar #'first (raw-tail-places node))
                                (and (eq (c1form-name node) 'block) (raw-tail-places node) (raw-returned-nodes node))))))))))

(defun raw-returned-nodes (block)
  (let ((nodes '()))
    (gfcache-some-node #'(lambda (node &aux (args (c1form-args node)))
                           (when (and (eq (c1form-name node) 'return-from) (eq (first args) (first (c1form-args block))))
                             (push (third args) nodes))
                           nil)
                       block)
    nodes))

(defun raw-fresh-p (node)
  (eq (nth-value 1 (raw-guess node)) :fresh))

(defun raw-source-p (node &aux (var (gfcache-variable-of node)))
  "Whether NODE could give a float that has no box, if one were asked for."
  (or (and (raw-guess node) (not (eq (nth-value 1 (raw-guess node)) :boxed)))
      (raw-call-p node)
      (raw-generic-p node)
      (and var (raw-note var :pair))
      (some #'(lambda (place) (raw-source-p (first place))) (raw-tail-places node))))

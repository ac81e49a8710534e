;;;; escapes.lsp - noting which objects cannot outlive the node that makes them
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (lambda (x l) (find-if (lambda (y) (eq x y)) l))   =>   the same, with places for the closure and for its X
;;;;
;;;; It changes no node. It follows each closure and &REST list through variables, closures and the calls whose function
;;;; cannot change. Lists and vectors count only where they are declared, or are clusters of handlers or restarts.
;;;; What goes anywhere else has escaped.
;;;;
;;;; ECL keeps each closed-over variable in a cons, its CELL, whose CDR is the cell of the one bound before. A closure
;;;; has the innermost cell, and so holds all those around it.

(in-package "GFCACHE-COMPILER")

(defconstant +most-rest-conses+ 16)     ; as gfcache-objects.h has it

(defvar *extents* '() "Those of this function that the walk is in.")
(defvar *depth* 0)
(defvar *functions* '() "Those that the walk is in.")
(defvar *cell* nil "The holder of the innermost.")
(defvar *frames* 0 "It grows with each thing that a call in tail position must come back to.")

(defmacro with-extent ((extent node &optional owner) &body body)
  "What is in tail position of an OWNER is evaluated once for it, and gets its places there."
  `(let* ((,extent (or ,owner (setf (note ,node :extent) (make-extent (1+ *depth*)))))
          (*depth* (max *depth* (extent-depth ,extent)))
          (*extents* (adjoin ,extent *extents*))
          (*cell* *cell*))
     ,@body))

(defun not-tail (destination)
  (if (eq destination :return) +escaped+ destination))

(defun parts-kind (destination)
  (and (holder-p destination) (holder-kind destination)))

;;; Variables and functions

(defun holder-of (var)
  (values (remembering (var :holder) (make-holder +innermost+))))

(defun uses-of (fun)
  "The holder of all that FUN uses of the code around it. That is kept if FUN may be moved."
  (values (remembering (fun :uses) (make-holder +innermost+))))

(defun bind-cell (var extent)
  "A cell in the heap points to nothing on the stack. So what a closure uses escapes with it."
  (setf (note var :home) (list *function*))
  (when (eq (var-kind var) 'c::closure)
    (let ((cell (make-holder (extent-depth extent) :object-p t)))
      (setf (note var :cell) (new-place extent cell "struct ecl_cons" 1 16))
      (tie (holder-of var) cell)
      (tie (shiftf *cell* cell) cell))))

(defun open-variable (var extent &optional node)
  "Returns where its values go. The debugger can read one that NODE binds at debug 3."
  (if (special-p var)
      +escaped+
      (let ((holder (holder-of var)))
        (setf (holder-depth holder) (extent-depth extent)
              (holder-reach holder) (min (holder-reach holder) (extent-depth extent)))
        (when (and node (c::policy-debug-variable-bindings (c1form-env node)))
          (extend holder +escaped+))
        holder)))

(defun capture (holder var)
  "Each function between here and the binding of VAR has what HOLDER holds."
  (loop for fun in *functions*
        until (eq fun (first (note var :home)))
        do (flow holder (uses-of fun))))

(defun use-variable (var)
  "Returns its holder, if it has one. A closure that may be moved must share the cell of a variable that is assigned."
  (when (note var :home)
    (capture (holder-of var) var)
    (when (and (note var :cell) (assigned-p var))
      (capture (place-holder (note var :cell)) var))
    (and (not (special-p var)) (holder-of var))))

(defun follow-function (fun &aux (lambda (fun-lambda fun)) (args (c1form-args lambda)))
  (let ((*function* fun) (*functions* (cons fun *functions*)) (*in-loop* nil) (*extents* '()) (*frames* (1+ *frames*))
        (*cell* (and (eq (fun-closure fun) 'c::closure) *cell*)))
    (with-extent (extent fun)
      (flet ((parameter (var &optional default)
               (when var
                 (let ((holder (open-variable var extent lambda)))
                   (when default (follow default holder))
                   (when (special-p var) (incf *frames*))
                   (bind-cell var extent)
                   holder))))
        (destructuring-bind (required optional rest keys-p keywords others-p) (first args)
          (declare (ignore keys-p others-p))
          (mapc #'parameter required)
          (loop for (var default flag) on optional by #'cdddr do (parameter var default) (parameter flag))
          (when rest
            (let ((list (make-holder *depth* :object-p t :declared-p (declared-rest-p rest fun))))
              (when (plusp (var-ref rest))
                (setf (note rest :list) (new-place extent list "struct ecl_cons" +most-rest-conses+ (* 16 +most-rest-conses+))))
              (flow list (parameter rest))))
          (loop for (nil var default flag) on keywords by #'cddddr do (parameter var default) (parameter flag))))
      (map-nodes #'follow-away (list (c::fun-optional-type-check-forms fun) (c::fun-keyword-type-check-forms fun)))
      (follow (third args) :return))))

(defun declared-rest-p (var fun &aux (form (c::fun-lambda-expression fun)))
  (and (member (var-name var) (declared-dynamic (if (eq (first form) 'lambda) (cddr form) (cdddr form))))
       (believes-extent-p (c1form-env (fun-lambda fun)))))

(defun follow-locals (node funs body destination owner)
  "A LAMBDA is a local function whose variable is the whole BODY. Only such a one is a part of what it is made for."
  (with-extent (extent node owner)
    (dolist (fun funs)
      (open-variable (fun-var fun) extent)
      (bind-cell (fun-var fun) extent))
    (dolist (fun funs)
      (let ((var (fun-var fun))
            (object (make-holder (extent-depth extent) :object-p t :declared-p (note fun :declared))))
        (flow object (holder-of var))
        (when (and (eq (fun-closure fun) 'c::closure) (plusp (var-ref var)))
          (tie *cell* object)
          (setf (note var :closure) (new-place extent object "struct ecl_cclosure" 1 48)))))
    (mapc #'follow-function funs)
    (let ((fun (find (variable-of body) funs :key #'fun-var)))
      (cond ((not (and fun (parts-kind destination))) (follow body destination owner))
            (t (flow (holder-of (fun-var fun)) destination)
               (when (and (eq (parts-kind destination) :restarts) (note (fun-var fun) :closure))
                 (setf (place-movable-p (note (fun-var fun) :closure)) t)
                 (extend (uses-of fun) +kept+)))))))

(defun follow-read (var destination)
  "A declaration says nothing of an object that a variable has too, and a restart may be kept."
  (flow (use-variable var) (case (parts-kind destination) (:declared +escaped+) (:restarts +kept+) (t destination))))

(defun follow-bindings (node vars values body destination owner)
  (with-extent (extent node owner)
    (when (note node :declares)
      (setf (note (note node :declares) :extent) extent))
    (let ((*frames* *frames*))
      (loop for var in vars
            for value = (pop values)
            for kind = (and (special-p var) (case (var-name var) (si::*handler-clusters* :handlers) (si::*restart-clusters* :restarts)))
            for holder = (open-variable var extent node)
            do (when value (follow value (if kind (make-holder (extent-depth extent) :kind kind) holder) extent))
               (bind-cell var extent)
               (when (special-p var)
                 (incf *frames*)
                 (setf destination (not-tail destination))))
      (follow body destination owner))))

;;; Calls

(defparameter *element-bytes*
  '((1 bit base-char ext:byte8 ext:integer8) (2 ext:byte16 ext:integer16) (4 character ext:byte32 ext:integer32 single-float)
    (8 t double-float ext:byte64 ext:integer64 ext:cl-fixnum ext:cl-index fixnum)))

(defun vector-words (args)
  "If ARGS ask SI:MAKE-VECTOR for the same simple vector each time, perhaps with a fill pointer: the words of its elements."
  (when (and (= (length args) 6) (every #'constant-p args))
    (destructuring-bind (type length adjustable fill-pointer target offset) (mapcar #'constant-of args)
      (declare (ignore offset))
      (let ((bytes (first (find type *element-bytes* :test #'member))))
        (and bytes (typep length '(integer 0 65536)) (not adjustable) (not target)
             (or (member fill-pointer '(nil t)) (typep fill-pointer `(integer 0 ,length)))
             (1+ (floor (* bytes length) 8)))))))

(defun storage (name node args &aux (count (length args)))
  "If NODE makes an object that can lie on the stack: the C type of its place, how many of those, and their bytes."
  (flet ((conses (count) (and (plusp count) (values "struct ecl_cons" count (* 16 count))))
         (elements (words) (and words (values (format nil "_ECL_VECTOR_PLACE(~D)" words) 1 (* 8 (+ 6 words))))))
    (cond ((eq (c1form-name node) 'exit-function) (values "struct ecl_cclosure" 1 48))
          ((and (member name '(cons list list* vector si:make-vector)) (own-call-p name node))
           (ecase name
             (cons (and (= count 2) (conses 1)))
             (list (conses count))
             (list* (conses (1- count)))
             (vector (elements (max count 1)))
             (si:make-vector (elements (vector-words args))))))))

(defun follow-object (name node args destination owner)
  "Returns true if NODE makes a part of what DESTINATION holds."
  (multiple-value-bind (type count bytes) (and owner (parts-kind destination) (storage name node args))
    (when type
      (let ((object (make-holder (extent-depth owner) :object-p t :kind (parts-kind destination))))
        (setf (note node :place) (new-place owner object type count bytes))
        (flow object destination)
        (dolist (arg args t)
          (follow arg object owner))))))

(defun follow-direct-call (node fun args destination direct-p)
  "Only DIRECT-P says that ARGS go to the parameters of FUN, and not to those of a later definition."
  (with-extent (extent node)
    (when (and (eq destination :return) *function*)
      (note-tail-call fun *extents*))
    (loop with required = (and direct-p (first (first (c1form-args (fun-lambda fun)))))
          for arg in args
          for var = (pop required)
          do (if (and var (not (special-p var)))
                 (let ((argument (make-holder *depth*)))
                   (tie argument (holder-of var))
                   (push var (note :file :parameters))
                   (follow arg argument extent))
                 (follow-away arg)))))

(defun follow-uses (node args uses destination owner)
  (with-extent (extent node)
    (loop for arg in args
          do (ecase (or (pop uses) 'kept)
               (kept (follow-away arg))
               (read (follow arg *depth* extent))
               (shared (if destination (follow arg (not-tail destination) owner) (follow arg *depth* extent)))))))

(defun follow-call (node destination owner)
  "Returns true if NODE is a call."
  (multiple-value-bind (callee args) (call-parts node)
    (cond ((c1form-p callee) (follow-uses node (cons callee args) '(read) nil nil) t)
          ((not callee)
           (multiple-value-bind (fun args plain-p) (local-call-parts node)
             (when fun
               (capture (uses-of fun) (fun-var fun))
               (unless plain-p (use-variable (fun-var fun)))
               (follow-direct-call node fun args destination plain-p)
               t)))
          ((follow-object callee node args destination owner))
          ((file-function callee)
           (follow-direct-call node (file-function callee) args destination
                               (and (c::policy-use-direct-c-call (c1form-env node)) (not (called-by-name-p callee node))))
           t)
          (t (let ((uses (argument-uses callee node args)))
               (and uses (progn (follow-uses node args uses destination owner) t)))))))

;;; The walk

(defun follow-away (node)
  (let ((*frames* (1+ *frames*)))
    (follow node +escaped+))
  node)

(defun follow-node (node destination owner &aux (args (c1form-args node)))
  (case (c1form-name node)
    (location)
    (progn (loop for (form . more) on (first args) when form do (if more (follow form nil) (follow form destination owner))))
    (if (follow (first args) nil)
        (follow (second args) destination owner)
        (follow (third args) destination owner))
    (c::fmla-not (follow (first args) nil))
    ((c::fmla-and c::fmla-or) (dolist (form (first args)) (follow form (not-tail destination)))
                              (follow (second args) destination))
    (let* (follow-bindings node (first args) (second args) (third args) destination owner))
    (multiple-value-bind (follow-away (second args))
                         (follow-bindings node (first args) '() (third args) destination owner))
    (setq (follow (second args) (or (use-variable (first args)) +escaped+))
          (follow-read (first args) destination))
    (psetq (loop for var in (first args) for value in (second args) do (follow value (or (use-variable var) +escaped+))))
    ((multiple-value-setq ffi:c-progn) (dolist (var (first args)) (follow-read var +escaped+))
                                       (map-children #'follow-away node))
    (locals (follow-locals node (first args) (second args) destination owner))
    (lambda (flow *cell* +escaped+)
            (follow-function *function*))
    (block (with-extent (extent node)
             (bind-cell (blk-var (first args)) extent)
             (let ((*frames* (+ *frames* (min (var-ref (blk-var (first args))) 1))))
               (setf (note (first args) :destination) (if (zerop (var-ref (blk-var (first args)))) destination (not-tail destination))
                     (note (first args) :frames) *frames*)
               (follow (second args) (note (first args) :destination)))))
    (return-from (let ((destination (note (first args) :destination +escaped+)))
                   (follow (third args) (if (eql *frames* (note (first args) :frames)) destination (not-tail destination)))))
    (tagbody (with-extent (extent node)
               (bind-cell (first args) extent)
               (map-children #'(lambda (statement) (follow statement nil) statement) node)))
    (exit-function (or (follow-object nil node (second args) destination owner) (map-children #'follow-away node)))
    (t (cond ((variable-of node) (follow-read (variable-of node) destination))
             ((or (assertion-p node) (and (eq (c1form-name node) 'primitive) (eq (first args) 'typep)))
              (map-children #'(lambda (operand) (follow operand *depth*) operand) node))
             ((follow-call node destination owner))
             (t (map-children #'follow-away node))))))

(defun follow (node destination &optional owner)
  "The value of NODE goes to DESTINATION. If NODE is in tail position of what an extent uses or binds, that is its OWNER."
  (let ((extent (and (note node :declared) (note (note node :declared) :extent))))
    (if (and extent (eq extent owner))
        (let ((declared (make-holder (extent-depth extent) :declared-p t :kind :declared)))
          (flow declared destination)
          (follow-node node declared extent))
        (follow-node node destination owner))))

(defun escapes (node)
  (follow-away node))

(defun settle-escapes ()
  "After the whole file. A function that is not in it may do anything."
  (dolist (var (note :file :parameters))
    (unless (note var :home)
      (extend (holder-of var) +escaped+)))
  (keep-loops-flat))

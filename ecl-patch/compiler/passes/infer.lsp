;;;; infer.lsp - noting what is sure of each value
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (dotimes (k 16) (ash x (- k)))   =>   the same, and K is noted to be from 0 to 15
;;;;
;;;; It changes no node. A fact comes from a constant, an operation, a test or a check that has passed, or from a C type.
;;;; One comes from a declaration only at safety 0, since ECL leaves some unchecked at any other.
;;;;
;;;; A variable's note has all values that it is ever given. The STATE has what is known beyond that at one point of the
;;;; code. Loops are walked again until neither changes.

(in-package "GFCACHE-COMPILER")

(defconstant +exact-rounds+ 2)          ; After these, a range that grows takes the next bound of a word,
(defconstant +patient-rounds+ 6)        ; after these, a loop forgets whatever changes,
(defconstant +most-rounds+ 10)          ; and after these, nothing is known of what is assigned.
(defconstant +most-facts+ 16)           ; in a state

(defvar *state* '() "An alist of variables and facts, or :UNREACHABLE.")
(defvar *round* 0)
(defvar *changed* nil "Whether this round has found more than it assumed.")
(defvar *assignments* 0 "How many the walk has passed.")

;;; States

(defun state-fact (var &optional (state *state*))
  (and (listp state) (cdr (assoc var state))))

(defun forget (var)
  (when (and (listp *state*) (assoc var *state*))
    (setf *state* (remove var *state* :key #'car))))

(defun followed-p (var)
  "Whether the walk sees each change of VAR, in its turn."
  (and var (not (special-p var)) (not (note var :pair))
       (or (not (assigned-p var)) (not (member (var-kind var) '(c::lexical c::closure))))))

(defun variable-fact (var)
  (narrowed (kind-fact (var-kind var)) (and (not (note var :pair)) (narrowed (note var :fact) (state-fact var)))))

(defun learn (var fact)
  (when (and (listp *state*) (followed-p var))
    (let* ((old (variable-fact var))
           (new (narrowed old fact)))
      (unless (equalp old new)
        (forget var)
        (setf *state* (acons var new (if (nthcdr +most-facts+ *state*) (butlast *state*) *state*)))))))

(defun lasting (state)
  "What no assignment can change."
  (if (listp state) (remove-if #'assigned-p state :key #'car) state))

(defun join-states (a b)
  (cond ((or (eq a b) (eq b :unreachable)) a)
        ((eq a :unreachable) b)
        (t (loop for (var . fact) in a
                 for both = (join fact (state-fact var b))
                 when both collect (cons var both)))))

;;; Variables

(defun widened (old new)
  (flet ((bound (own test bounds) (or (find own bounds :test test) own)))
    (if (and (range-p old) (range-p new) (> *round* +exact-rounds+))
        (range (if (< (range-low new) (range-low old))
                   (bound (range-low new) #'>= (list 0 most-negative-fixnum (- (ash 1 63)) (- +endless+)))
                   (range-low new))
               (if (> (range-high new) (range-high old))
                   (bound (range-high new) #'<= (list (1- (ash 1 32)) most-positive-fixnum (1- (ash 1 64)) +endless+))
                   (range-high new)))
        new)))

(defun give (var fact &optional binding-p &aux (old (note var :fact :nothing)))
  "Notes that VAR gets a value with FACT."
  (cond ((special-p var))
        ((not (assigned-p var)) (setf (note var :fact) (and (not (eq fact :nothing)) fact)))
        ((> *round* +most-rounds+) (setf (note var :fact) nil))
        (t (let ((new (widened old (join old (and (not (eq fact :nothing)) fact)))))
             (unless (if (and (range-p old) (range-p new)) (subrange-p new old) (equalp old new))
               (setf (note var :fact) new
                     *changed* (or *changed* (not binding-p))))
             (forget var)
             ;; A counter would teach a little more in each round.
             (unless (range-p new)
               (learn var (and (not (eq fact :nothing)) fact))))))
  (unless binding-p
    (incf *assignments*)))

(defun value-for (var node &aux (fact (used-fact node)))
  "The fact of NODE, whose value goes to VAR. Unsafe code takes it to be of that one's type."
  (let ((declared (and (not (constant-p node)) (not (eq fact :nothing)) (trusting-p node) (fact-of-type (c::var-type var) node))))
    (if declared (setf (note node :fact) (narrowed fact declared)) fact)))

(defun walk-function (fun &aux (lambda (fun-lambda fun)) (entry (if (listp *state*) (lasting *state*) '())) (*state* entry))
  "An optional parameter is checked only if it is given."
  (destructuring-bind (required optional rest keys-p keywords others-p) (first (c1form-args lambda))
    (declare (ignore keys-p others-p))
    (labels ((unknown (var) (and var (give var nil t)))
             (parameter (var default flag checks)
               (let ((fact (walk default))
                     (check (find-if #'(lambda (check) (and check (assertion-p check) (eq (variable-of (assertion-parts check)) var)))
                                     checks)))
                 (give var (and check (join fact (fact-of-type (asserted-type check) check))) t)
                 (setf *state* entry)
                 (unknown flag))))
      (mapc #'unknown (cons rest required))
      (loop for (var default flag) on optional by #'cdddr
            do (parameter var default flag (c::fun-optional-type-check-forms fun)))
      (loop for (nil var default flag) on keywords by #'cddddr
            do (parameter var default flag (c::fun-keyword-type-check-forms fun)))))
  (walk (third (c1form-args lambda)))
  nil)

;;; Tests

(defun learn-of (formula fact)
  (when (and (leaf-p formula) (variable-of (leaf-node formula)))
    (learn (variable-of (leaf-node formula)) fact)))

(defun learn-from (formula truth)
  "What follows if the test FORMULA has that TRUTH."
  (destructuring-bind (operation &optional a b &rest more) (if (consp formula) formula '(nil))
    (declare (ignore more))
    (case operation
      (not (learn-from a (not truth)))
      (and (when truth (learn-from a t) (learn-from b t)))
      (typep (when truth (learn-of b a)))
      (endp (learn-of a (if truth :list :cons)))
      ((= /= < <= > >=)
       (let ((x (formula-fact a))
             (y (formula-fact b))
             (holds (if truth operation (ecase operation (= '/=) (/= '=) (< '>=) (<= '>) (> '<=) (>= '<)))))
         (flet ((ordered (less greater low high gap)
                  (learn-of less (range (- +endless+) (- (range-high high) gap)))
                  (learn-of greater (range (+ (range-low low) gap) +endless+))))
           (when (and (range-p x) (range-p y))
             (case holds
               (= (learn-of a y) (learn-of b x))
               ((< <=) (ordered a b x y (if (eq holds '<) 1 0)))
               ((> >=) (ordered b a y x (if (eq holds '>) 1 0)))))))))))

(defun branches (test &aux (node (bare test)) (args (c1form-args node)))
  "Walks TEST. Returns the state where it is true, and that where it is false."
  (case (c1form-name node)
    (c::fmla-not (multiple-value-bind (yes no) (branches (first args)) (values no yes)))
    ((c::fmla-and c::fmla-or)
     (let ((and-p (eq (c1form-name node) 'c::fmla-and)) (left :unreachable))
       (dolist (part (append (first args) (rest args)))
         (multiple-value-bind (yes no) (branches part)
           (setf left (join-states left (if and-p no yes))
                 *state* (if and-p yes no))))
       (if and-p (values *state* left) (values left *state*))))
    (t (let* ((before *assignments*)
              (formula (nth-value 1 (used-fact node)))
              (var (variable-of node)))
         (flet ((where (truth &aux (*state* *state*))
                  (cond ((not var) (when (= before *assignments*) (learn-from formula truth)))
                        ((and truth (eq (variable-fact var) :list)) (learn var :cons)))
                  *state*))
           (values (where t) (where nil)))))))

(defun walk-assertion (node &aux (var (variable-of (assertion-parts node))) (operands (first (c1form-args node))))
  (mapc #'walk operands)
  (let ((fact (fact-of-type (asserted-type node) node)))
    ;; That of a parameter comes before all of the function's body, and closures see it too.
    (if (and var (not (special-p var)) (not (assigned-p var)) (parameter-assertion-p node))
        (setf (note var :fact) (narrowed (note var :fact) fact))
        (learn var fact))))

;;; Calls

(defun used-fact (node)
  "Walks NODE, whose value is used. Then ECL cannot drop its check of a list."
  (multiple-value-bind (fact formula) (walk node)
    (loop for part = formula then (second part)
          while (and (consp part) (member (first part) '(car cdr endp)))
          do (learn-of (second part) :list))
    (values fact formula)))

(defun walk-call (node operands &aux (facts (mapcar #'used-fact operands)))
  (multiple-value-bind (name args) (call-parts node)
    (case (if (eq (c1form-name node) 'structure-write) 'si:structure-set (and name (inline-possible name (c1form-env node)) name))
      (si:structure-set (first (last facts)))
      ((error si::ecase-error si::etypecase-error) (setf *state* :unreachable) :nothing)
      (si::do-check-type (and (second args) (fact-of-type (constant-of (second args)) node)))
      ((cons list*) (and (rest args) :cons))
      (list (if args :cons :list)))))

(defun walk-formula (node maker operands &aux (args (c1form-args node)) (before *assignments*))
  (let* ((formulas (loop for operand in operands
                         for fact = (used-fact operand)
                         collect (operand-formula (bare operand) (and (not (eq fact :nothing)) fact))))
         (formula (apply maker node formulas)))
    (when (and (index-p node) (= before *assignments*))
      (learn-of (first formulas) (access-shape (third args) (length (rest formulas))))
      (dolist (index (rest formulas))
        (learn-of index *indices*)))
    (values (formula-fact formula) (and (= before *assignments*) formula))))

;;; Control

(defun arrive (tag &aux (old (note tag :state :unreachable)))
  "Notes that control reaches TAG in this state."
  (let ((new (join-states old *state*)))
    (unless (or (eq new old) (and (listp old) (= (length old) (length new)) (every #'equalp (mapcar #'cdr old) (mapcar #'cdr new))))
      (when (eql (note tag :round) *round*)
        (setf *changed* t)
        (when (and (> *round* +patient-rounds+) (listp old))
          (setf new (remove-if-not #'(lambda (entry) (equalp (cdr entry) (state-fact (car entry) old))) new))))
      (setf (note tag :state) new))))

(defun walk-tagbody (var statements &aux (entry (lasting *state*)))
  "One that a closure or a cleanup jumps into knows only what lasts."
  (dolist (statement statements)
    (cond ((not (tag-p statement)) (walk statement))
          ((or (var-kind var) (> *round* +most-rounds+)) (setf *state* entry))
          (t (arrive statement)
             (setf (note statement :round) *round*
                   *state* (note statement :state :unreachable))))))

(defun walk-block (block body &aux (entry *state*))
  (setf (note block :state) :unreachable
        (note block :fact) :nothing)
  (let ((fact (walk body)))
    (setf *state* (if (zerop (var-ref (blk-var block))) (join-states *state* (note block :state)) (lasting entry)))
    (join fact (note block :fact))))

(defun walk-unknown (node &aux (entry (lasting *state*)))
  "Its children may run in any order, or not at all."
  (map-children #'(lambda (child) (setf *state* entry) (walk child) child) node)
  (setf *state* entry)
  nil)

(defun walk-values (vars node)
  (let ((formula (nth-value 1 (walk node))))
    (loop for var in vars
          for rest = (and (consp formula) (eq (first formula) 'values) (rest formula)) then (rest rest)
          collect (formula-fact (first rest)))))

(defun walk-node (node &aux (args (c1form-args node)))
  (case (c1form-name node)
    ;; At top level, a form that does nothing leaves NIL.
    (progn (let ((fact nil)) (dolist (form (first args) fact) (setf fact (and form (walk form))))))
    (let* (loop for var in (first args) for value in (second args) do (give var (value-for var value) t))
          (if (first args) (values (walk (third args))) (walk (third args))))
    (setq (let ((fact (value-for (first args) (second args)))) (give (first args) fact) fact))
    (psetq (mapc #'give (first args) (mapcar #'value-for (first args) (second args))) nil)
    (multiple-value-setq (mapc #'give (first args) (walk-values (first args) (second args))) nil)
    (multiple-value-bind (loop for var in (first args) for fact in (walk-values (first args) (second args)) do (give var fact t))
                         (values (walk (third args))))
    (values (first (mapcar #'walk (first args))))
    (if (multiple-value-bind (yes no) (branches (first args))
          (let* ((then (progn (setf *state* yes) (walk (second args))))
                 (after (shiftf *state* no))
                 (else (walk (third args))))
            (setf *state* (join-states after *state*))
            (join then else))))
    ((c::fmla-and c::fmla-or c::fmla-not) (setf *state* (multiple-value-call #'join-states (branches node))) nil)
    (block (walk-block (first args) (second args)))
    (return-from (let ((fact (walk (third args))) (block (first args)))
                   (setf (note block :fact) (join (note block :fact) fact)
                         (note block :state) (join-states (note block :state :unreachable) *state*)
                         *state* :unreachable)
                   :nothing))
    (tagbody (walk-tagbody (first args) (second args)) nil)
    (go (unless (or (var-kind (tag-var (first args))) (> *round* +most-rounds+))
          (arrive (first args)))
        (setf *state* :unreachable)
        :nothing)
    (locals (mapc #'walk-function (first args))
            (values (walk (second args))))
    (with-places (values (walk (second args))))
    (si:fset (if (fifth args) (walk-unknown node) (walk-function (first args))))
    (ffi:c-inline (cond ((assertion-p node) (walk-assertion node))
                        (t (mapc #'walk (first args))
                           (dolist (operand (first args))
                             (when (variable-of operand)
                               (give (variable-of operand) nil)))))
                  nil)
    (ffi:c-progn (dolist (var (first args)) (give var nil))
                 (walk-unknown node))
    (t (cond ((variable-of node) (variable-fact (variable-of node)))
             ((get (c1form-name node) 'call) (walk-call node (first (last args))))
             ((and (call-parts node) (not (c1form-p (call-parts node)))) (walk-call node (nth-value 1 (call-parts node))))
             (t (walk-unknown node))))))

(defun walk (node)
  "Returns the fact of NODE, and its formula if it has one."
  (if (or (eq (c1form-name node) 'location) (constant-p node))
      (fact node)
      (multiple-value-bind (fact formula)
          (multiple-value-bind (maker operands) (formula-maker node)
            (if (and maker (not (variable-of node))) (walk-formula node maker operands) (walk-node node)))
        (when (and (not (eq fact :nothing)) (declared-fact node) (trusting-p node))
          (setf fact (narrowed fact (declared-fact node))))
        (when (or fact (> *round* 1))
          (setf (note node :fact) fact))
        (values fact formula))))

(defun infer (node)
  (loop for *round* from 1
        while (let ((*changed* nil) (*state* '()))
                (walk node)
                *changed*))
  node)

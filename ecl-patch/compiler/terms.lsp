;;;; terms.lsp - choosing the C types and the guards of a formula
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A TERM is an operation whose operands are terms. Each has a fact, which holds once the guards before it have passed.
;;;; An integer is computed in the first word that holds its range, so nothing overflows. An operand of which too little is
;;;; known is guarded to be a fixnum, or what it is declared to be.
;;;;
;;;; Where a result is known to fit in 64 bits, only that many LOW bits are asked of the operands of + - * and the logical
;;;; functions, and of the value that is shifted left. A right shift, a division and a comparison need all.

(in-package "GFCACHE-COMPILER")

(defstruct (term (:constructor %term (operation kind fact operands large-p))
                 (:print-object (lambda (self stream) (write (term-as-list self) :stream stream))))
  (operation nil :type symbol)
  (kind :object :type symbol)           ; the name of a word, :OBJECT or :BOOL
  fact
  (operands '() :type list)
  large-p                               ; whether it starts from more than fixnums, so that a bignum is no surprise
  data
  (uses 0 :type fixnum)
  (text nil :type (or null string)))

(defun term-as-list (term &aux (data (term-data term)))
  (if (eq (term-operation term) 'leaf)
      data
      `(,(intern (symbol-name (term-operation term)) "KEYWORD") ,@(and data (list (tree-as-list data)))
        ,@(mapcar #'term-as-list (term-operands term)))))

(defvar *planned* '() "Each formula that has a term, what was asked of it, and that term.")
(defvar *guards* 0)
(defvar *branches* 0 "Those of the terms that are no guards.")

(defmacro planned ((formula asked) form)
  "A formula that stands twice is computed once."
  `(or (loop for (other other-asked term) in *planned* thereis (and (eq other ,formula) (eq other-asked ,asked) term))
       (let ((term ,form))
         (push (list ,formula ,asked term) *planned*)
         term)))

(defun term (operation kind fact &rest operands)
  (dolist (operand operands)
    (incf (term-uses operand)))
  (%term operation kind fact operands
         (or (some #'term-large-p operands) (and (member operation '(leaf constant element convert)) (word kind) (not (eq kind 'small))))))

(defun with-data (data term)
  (setf (term-data term) data)
  term)

(defun give-up ()
  (throw 'plan nil))

(defun branching (term &optional (count 1))
  (incf *branches* count)
  term)

(defun constant-term (integer low-p &aux (fact (range integer integer)))
  (cond ((word-for fact (if low-p 64 128)) (with-data integer (term 'constant (word-for fact) fact)))
        (low-p (with-data (ldb (byte 64 0) integer) (term 'constant 'unsigned fact)))
        (t (give-up))))

(defun restated (fact term &optional (kind (term-kind term)))
  "TERM, converted to KIND, and known to be in FACT."
  (if (and (eq kind (term-kind term)) (eq fact (term-fact term))) term (term 'convert kind fact term)))

;;; Guards

(defun type-term (wanted term &aux (fact (term-fact term)))
  (cond ((within-p fact wanted) (with-data 1 (term 'constant :bool nil term)))
        ((eq (meet fact wanted) :nothing) (with-data 0 (term 'constant :bool nil term)))
        (t (branching (with-data wanted (term 'typep :bool nil term))
                      (if (shape-p wanted) (count-if #'identity (list (shape-element wanted) (shape-simple wanted))) 0)))))

(defun sure-p (test)
  (destructuring-bind (&optional a b) (mapcar #'term-fact (term-operands test))
    (case (term-operation test)
      (constant (eql (term-data test) 1))
      (below (and (natural-p a) (< (range-high a) (range-low b))))
      (>= (>= (range-low a) (range-high b))))))

(defun guarded (test term &optional (fact (term-fact term)))
  "The guards within a TEST that is sure to hold are still made."
  (cond ((sure-p test) (term 'progn (term-kind term) fact test term))
        (t (incf *guards*)
           (term 'require (term-kind term) fact test term))))

(defun assumed (wanted term &aux (fact (meet (term-fact term) wanted)))
  (cond ((eq fact :nothing) (give-up))
        ((within-p (term-fact term) wanted) term)
        (t (guarded (type-term wanted term) term fact))))

(defun likely-fact (formula)
  "What the value of FORMULA is guessed to be."
  (cond ((leaf-p formula)
         (let* ((node (leaf-node formula))
                (site (and (eq (c1form-name node) 'site-call) (first (c1form-args node)))))
           (cond ((or (member (c1form-name node) '(deliver boxed-operation boxed-variable)) (guess node)) :other)
                 ((declared-fact node))
                 ((and site (member (site-kind site) '(:reader :structure-reader)))
                  ;; The compiler has no reason of its own to refuse a slot's type.
                  (some #'(lambda (type) (and type (ignore-errors (fact-of-type type node)))) (reader-types (site-name site)))))))
        ((and (consp formula) (member (first formula) '(assume known))) (likely-fact (third formula)))))

;;; Integers

(defun in-word (term &aux (word (word-for (term-fact term))))
  (when (and (eq (term-kind term) :object) (not (eq word 'small)))
    (incf *branches*))
  (restated (term-fact term) term (or word 'unsigned)))

(defun as-fixnum (term &optional (range *fixnums*))
  (in-word (assumed range term)))

(defun plan-integer (formula &optional low-p &aux (term (plan formula low-p)) (fact (term-fact term)))
  (cond ((word (term-kind term)) term)
        ((and (range-p fact) (or low-p (word-for fact))) (in-word term))
        (t (planned (formula :integer)
             (let ((likely (meet fact (meet (likely-fact formula) *integers*))))
               (when (or (eq likely :nothing) (eq (term-kind term) :bool))
                 (give-up))
               (as-fixnum term (if (word-for likely 64) likely *fixnums*)))))))

(defun integer-term (operation low-p &rest operands)
  "If no word holds the result, the operands are guarded to be fixnums."
  (flet ((try (operands)
           (let* ((fact (apply #'range-of operation (mapcar #'term-fact operands)))
                  (kind (if low-p (or (word-for fact 64) 'unsigned) (word-for fact))))
             (and kind (apply #'term operation kind fact operands)))))
    (or (try operands)
        (try (list* (as-fixnum (first operands))
                    (and (rest operands)
                         (list (as-fixnum (second operands) (if (eq operation 'ash) (range most-negative-fixnum 62) *fixnums*))))))
        (give-up))))

(defun in-common (operation a b)
  "A and B in one word, which holds their quotient too if OPERATION divides."
  (flet ((word-of (x y)
           (word-for (hull (hull (term-fact x) (term-fact y))
                           (if (member operation '(floor truncate mod rem))
                               (range-of 'floor (term-fact x) (term-fact y))
                               (term-fact x))))))
    (unless (word-of a b)
      (setf a (as-fixnum a) b (as-fixnum b)))
    (values (restated (term-fact a) a (word-of a b)) (restated (term-fact b) b (word-of a b)))))

(defun plan-shift (value count low-p &aux (counts (formula-fact count)))
  (let* ((a (plan-integer value (and low-p (range-p counts) (natural-p counts))))
         (b (plan-integer count)))
    (unless (member (word-for (term-fact b)) '(small signed))
      (setf b (as-fixnum b)))
    (branching (integer-term 'ash low-p a b) (if (only-integer (term-fact b)) 0 1))))

(defun plan-division (operation dividend divisor &aux (size (only-integer (formula-fact divisor))))
  (if (and (eq operation 'mod) size (<= 1 size (ash 1 64)) (= (logcount size) 1))
      (integer-term 'logand t (plan-integer dividend t)
                    (integer-term '- nil (plan-integer divisor) (constant-term 1 nil)))
      (multiple-value-bind (a b) (in-common operation (plan-integer dividend) (plan-integer divisor))
        (when (<= (range-low (term-fact b)) 0 (range-high (term-fact b)))
          (setf b (guarded (term '/= :bool nil b (constant-term 0 nil)) b)))
        (let ((fact (range-of operation (term-fact a) (term-fact b))))
          (restated fact (term operation (term-kind a) fact a b) (word-for fact))))))

(defun plan-known (fact formula low-p &aux (word (word-for fact 64)))
  (let* ((term (plan formula (or low-p word)))
         (fact (if (eq (meet (term-fact term) fact) :nothing) (give-up) (narrowed (term-fact term) fact))))
    (restated fact term (or (and (word (term-kind term)) (word-for fact 64)) (term-kind term)))))

;;; Data

(defun plan-element (array index value &aux (a (plan array)) (i (plan-integer index)))
  (let* ((element (element-of (term-fact a)))
         (fact (element-fact (term-fact a)))
         (branches (if (member element '(nil :string)) 1 0)))
    (when (eq fact :other)
      (give-up))
    (if value
        (let* ((new (assumed fact (plan value)))
               (stored (cond ((range-p fact) (in-word new))
                             (fact (assumed (if (eq element 'base-char) (range 0 255) *codes*) (term 'char-code 'small *codes* new)))
                             (t new))))
          (branching (term 'store (term-kind new) (term-fact new) a i stored new) branches))
        (branching (if (eq fact :character)
                       (term 'code-char :object fact (term 'element 'small *codes* a i))
                       (term 'element (or (word-for fact) :object) fact a i))
                   branches))))

(defun plan-eql (x y &aux (a (plan x)) (b (plan y)))
  (flet ((immediate-p (fact) (if (range-p fact) (subrange-p fact *fixnums*) (and fact (not (eq fact :other)))))
         (symbol-p (formula) (and (leaf-p formula) (constant-p (leaf-node formula)) (symbolp (constant-of (leaf-node formula))))))
    (cond ((and (word-for (term-fact a)) (word-for (term-fact b)) (word-for (hull (term-fact a) (term-fact b))))
           (multiple-value-call #'term '= :bool nil (in-common '= (in-word a) (in-word b))))
          ((or (immediate-p (term-fact a)) (immediate-p (term-fact b)) (symbol-p x) (symbol-p y)) (term 'eq :bool nil a b))
          (t (branching (term 'eql :bool nil a b) 2)))))

;;; Any formula

(defun plan-operation (low-p operation a &optional b c)
  (ecase operation
    (assume (assumed a (plan b)))
    (require (let ((test (plan a))) (guarded test (plan b))))
    (known (plan-known a b low-p))
    (likely (let ((term (plan a)) (element (element-of (likely-fact a))))
              (if (and element (not (eq (meet (term-fact term) (shape element)) :nothing)))
                  (assumed (shape element (if (eq element :string) '(*) '*)) term)
                  term)))
    (values (let ((first (plan a))) (term 'values (term-kind first) (term-fact first) first (plan b))))
    ((+ - * logand logior logxor) (integer-term operation low-p (plan-integer a low-p) (plan-integer b low-p)))
    (lognot (integer-term operation low-p (plan-integer a low-p)))
    (ash (plan-shift a b low-p))
    (abs (integer-term operation nil (plan-integer a)))
    ((integer-length logcount)
     (let ((term (plan-integer a)))
       (integer-term operation nil (if (word-for (term-fact term) 64) term (as-fixnum term)))))
    ((max min) (multiple-value-call #'integer-term operation nil (in-common operation (plan-integer a) (plan-integer b))))
    ((floor truncate mod rem) (plan-division operation a b))
    ((= /= < <= > >=) (multiple-value-call #'term operation :bool nil (in-common operation (plan-integer a) (plan-integer b))))
    (below (term operation :bool nil (plan-integer a) (plan-integer b)))
    (and (term operation :bool nil (plan a) (plan b)))
    ((not array-has-fill-pointer-p) (term operation :bool nil (plan a)))
    (functionp (branching (term operation :bool nil (plan a))))
    (typep (type-term a (plan b)))
    (eql (plan-eql a b))
    (char-code (term operation 'small *codes* (plan a)))
    (code-char (term operation :object :character (plan-integer a)))
    ((char-upcase char-downcase) (branching (term operation 'small *codes* (plan a))))
    ((upper-case-p lower-case-p both-case-p alpha-char-p alphanumericp) (branching (term operation :bool nil (plan a))))
    (digit-char-p (branching (term operation :object nil (plan a))))
    ((car cdr endp) (let* ((list (plan a)) (fact (term-fact list)))
                      (when (eq (meet fact :list) :nothing)
                        (give-up))
                      (branching (term operation (if (eq operation 'endp) :bool :object) nil list) (case fact (:cons 0) (:list 1) (t 2)))))
    ((length array-total-size array-dimension)
     (let* ((array (plan a))
            (fact (operation-fact operation (term-fact array) (formula-fact b))))
       (when (and (eq operation 'length) (eq (meet (term-fact array) *vectors*) :nothing))
         (give-up))
       (branching (with-data b (term operation 'small fact array)) (if (shape-p (term-fact array)) 0 1))))
    ((element store) (plan-element a b c))
    (symbol-value (let ((value (branching (with-data a (term operation :object nil)) 2)))
                    (guarded (term 'boundp :bool nil value) value)))
    (set (let ((value (plan b)))
           (branching (with-data a (term operation :object nil (guarded (with-data a (term 'variablep :bool nil)) value))) 2)))))

(defun plan (formula &optional low-p)
  "The term for FORMULA. If LOW-P, an integer in it may have only its low bits."
  (cond ((integerp formula) (constant-term formula low-p))
        ((leaf-p formula) (planned (formula :all) (with-data formula (term 'leaf (leaf-kind formula) (leaf-fact formula)))))
        ((and low-p (member (first formula) '(+ - * logand logior logxor lognot ash known)))
         (planned (formula :low) (apply #'plan-operation t formula)))
        (t (planned (formula :all) (apply #'plan-operation nil formula)))))

(defun plan-formula (formula)
  "A term for FORMULA, its count of guards, and that of its other branches. NIL if it is sure or likely to fail."
  (let ((*planned* '()) (*guards* 0) (*branches* 0))
    (catch 'plan
      (let ((term (plan formula)))
        (values term *guards* *branches*)))))

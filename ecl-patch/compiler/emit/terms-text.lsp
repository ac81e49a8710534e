;;;; terms-text.lsp - the C of each operation of a term
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; What reads memory or calls is a statement, so it runs once and in its turn. The rest is C that cannot overflow:
;;;; where a signed type might, it computes in an unsigned one.

(in-package "GFCACHE-COMPILER")

(defvar *failure* nil "The label of the fallback.")
(defvar *inline-p* nil "Whether the budget lets this expression do without shared functions.")

(defun kind-c-type (kind)
  (case kind (:object "cl_object") (:bool "int") (t (word-c-type (word kind)))))

(defun bits (kind)
  (word-bits (word kind)))

(defun unsigned-p (kind)
  (natural-p (word-range (word kind))))

(defun integer-text (integer kind)
  (cond ((< (abs integer) (ash 1 31)) (c "((~A)~D)" (kind-c-type kind) integer))
        ((= (bits kind) 64) (c "((~A)0x~Xu)" (kind-c-type kind) (ldb (byte 64 0) integer)))
        (t (c "((~A)_ECL_WIDE(0x~Xu,0x~Xu))" (kind-c-type kind) (ldb (byte 64 64) integer) (ldb (byte 64 0) integer)))))

(defun named (term &aux (text (term-c term)))
  "C for TERM that may stand twice."
  (if (or (eq (term-operation term) 'constant) (every #'(lambda (char) (or (alphanumericp char) (char= char #\_))) text))
      text
      (setf (term-text term) (local (kind-c-type (term-kind term)) "~A" text))))

(defun term-c (term)
  (or (term-text term)
      (progn (mapc #'term-c (term-operands term))
             (setf (term-text term) (funcall (get (term-operation term) 'term) term (term-operands term)))
             (if (> (term-uses term) 1) (named term) (term-text term)))))

(defun as (kind term &aux (own (term-kind term)))
  "C for TERM as a KIND."
  (cond ((eq kind own) (term-c term))
        ((eq own :bool) (if (eq kind :object) (c "ecl_make_bool(~A)" (term-c term)) (as kind (restated nil term :object))))
        ((eq own :object) (c "~A(~A)" (word-unboxer (word (if (eq (word-for (term-fact term)) 'small) 'small kind))) (term-c term)))
        ((not (eq kind :object)) (if (eq (kind-c-type kind) (kind-c-type own)) (term-c term) (c "((~A)~A)" (kind-c-type kind) (term-c term))))
        ((eq (word-for (term-fact term)) 'small) (c "_ECL_FIXNUM(~A)" (term-c term)))
        (t (local "cl_object" "~:[~*~;ecl_likely(~:*~A) ? _ECL_FIXNUM(~A) : ~]~A(~A)"
                  (and *inline-p* (bounds-text *fixnums* term)) (named term) (word-boxer (word own)) (named term)))))

(defun object (term)
  "C for TERM as an object, that may stand twice."
  (if (eq (term-kind term) :object) (named term) (local "cl_object" "~A" (as :object term))))

(defmacro define-term (names lambda-list &body body)
  "BODY gives the C of a TERM, and sees its NAME, its KIND and its DATA. The statements of its operands are written."
  `(dolist (name ',(if (listp names) names (list names)))
     (let ((name name))
       (setf (get name 'term)
             #'(lambda (term operands &aux (kind (term-kind term)) (data (term-data term)))
                 (declare (ignorable kind data))
                 name
                 (destructuring-bind ,lambda-list operands ,@body))))))

(defun statement (term control &rest args)
  (local (kind-c-type (term-kind term)) "~?" control args))

(define-term leaf () (leaf-text data))
(define-term constant (&optional operand) (if operand (c "~D" data) (integer-text data kind)))
(define-term values (first second) (and second (term-c first)))
(define-term progn (first second) (and first (term-c second)))
(define-term convert (a) (if (and (word kind) (eq (term-kind a) :object)) (c "((~A)~A)" (kind-c-type kind) (as kind a)) (as kind a)))

(define-term require (test a)
  (line "if (ecl_unlikely(!~A)) goto ~A;" (term-c test) *failure*)
  (term-c a))

;;; Integers

(define-term (+ - * logand logior logxor) (a b)
  (let* ((exact (word-for (hull (term-fact term) (hull (term-fact a) (term-fact b))) (bits kind)))
         (in (or exact (word-unsigned (word kind)))))
    (c "((~A)(~A ~A ~A))" (kind-c-type kind) (as in a)
       (ecase name ((+ - *) (symbol-name name)) (logand "&") (logior "|") (logxor "^")) (as in b))))

(define-term lognot (a) (c "(~~~A)" (as kind a)))
(define-term (max min) (a b) (c "((~A)(~A ~:[<~;>~] ~A ? ~1@*~A : ~3@*~A))" (kind-c-type kind) (named a) (eq name 'max) (named b)))

(define-term abs (a)
  (named a)
  (c "((~A)(~A < 0 ? -~A : ~:*~A))" (kind-c-type kind) (term-c a) (as (word-unsigned (word kind)) a)))

(define-term (integer-length logcount) (a)
  (let ((n (if (natural-p (term-fact a)) (named a) (local "cl_index" "~A < 0 ? ~~~:*~A : ~:*~A" (named a)))))
    (if (eq name 'logcount) (c "((cl_fixnum)__builtin_popcountll(~A))" n) (c "((cl_fixnum)(~A ? 64 - __builtin_clzll(~:*~A) : 0))" n))))

(define-term ash (a count)
  (let ((low (range-low (term-fact count))) (high (range-high (term-fact count))) (own (term-kind a)))
    (when (< low 0 high)
      (named a))
    (let* ((n (named count))
           (left (c "~A << ~A" (as (word-unsigned (word kind)) a) n))
           (right (c "~A >> -~A" (term-c a) n)))
      (when (>= high (bits kind))
        (setf left (if (>= low (bits kind)) "0" (c "~A < ~D ? ~A : 0" n (bits kind) left))))
      (when (<= low (- (bits own)))
        (setf right (cond ((not (unsigned-p own)) (c "~A >> (~A > -~D ? -~1@*~A : ~D - 1)" (term-c a) n (bits own)))
                          ((<= high (- (bits own))) "0")
                          (t (c "~A > -~D ? ~A : 0" n (bits own) right)))))
      (flet ((cast (text) (c "((~A)(~A))" (kind-c-type kind) text)))
        (cond ((>= low 0) (cast left))
              ((<= high 0) (cast right))
              (t (c "(~A >= 0 ? ~A : ~A)" n (cast left) (cast right))))))))

;;; C truncates. Where the signs differ, the floor is one less.
(define-term (floor truncate mod rem) (a b)
  (let ((operator (if (member name '(floor truncate)) "/" "%"))
        (divisor (only-integer (term-fact b))))
    (cond ((or (member name '(truncate rem)) (and (natural-p (term-fact a)) (natural-p (term-fact b))))
           (c "(~A ~A ~A)" (term-c a) operator (term-c b)))
          ((and (eq name 'floor) divisor (plusp divisor) (= (logcount divisor) 1)) (c "(~A >> ~D)" (term-c a) (1- (integer-length divisor))))
          (t (let* ((x (named a))
                    (y (named b))
                    (r (statement term "~A % ~A" x y))
                    (differ (if (natural-p (term-fact b)) (c "(~A < 0)" r) (c "((~A != 0) & ((~:*~A ^ ~A) < 0))" r y))))
               (if (eq name 'floor) (c "(~A / ~A - ~A)" x y differ) (c "(~A + (~A ? ~A : 0))" r differ y)))))))

(define-term (= /= < <= > >=) (a b) (c "(~A ~A ~A)" (term-c a) (comparison name) (term-c b)))
(define-term below (i n) (c "(~A < ~A)" (as 'unsigned i) (as 'unsigned n)))
(define-term and (a b) (c "(~A && ~A)" (term-c a) (term-c b)))
(define-term not (a) (c "(!~A)" (term-c a)))

;;; Types

(defun all-of (&rest tests)
  (c "(~:[1~;~:*~{~A~^ && ~}~])" (remove nil tests)))

(defun bounds-tests (wanted known text kind)
  "That TEXT, which is a KIND in the range KNOWN, is in WANTED."
  (cond ((eq (meet known wanted) :nothing) (list "0"))
        ((and (equalp wanted *fixnums*) (not (unsigned-p kind)) (not (subrange-p known wanted))) (list (c "_ECL_IS_SMALL(~A)" text)))
        (t (list (and (< (range-low known) (range-low wanted)) (c "~A >= ~A" text (integer-text (range-low wanted) kind)))
                 (and (> (range-high known) (range-high wanted)) (c "~A <= ~A" text (integer-text (range-high wanted) kind)))))))

(defun bounds-text (wanted term)
  (apply #'all-of (bounds-tests wanted (term-fact term) (named term) (term-kind term))))

(defun integer-test (wanted known x)
  (let ((small (meet (meet known *fixnums*) *fixnums*))
        (wide (word-range (word 'wide))))
    (flet ((fixnum-tests () (if (eq small :nothing) (list "0") (bounds-tests wanted small (c "ecl_fixnum(~A)" x) 'small))))
      (cond ((eq (word-for known) 'small) (apply #'all-of (fixnum-tests)))
            ((subrange-p wanted *fixnums*) (apply #'all-of (c "ECL_FIXNUMP(~A)" x) (fixnum-tests)))
            ((subrange-p *integers* wanted) (c "(ECL_FIXNUMP(~A) || ECL_BIGNUMP(~:*~A))" x))
            (t (c "(ECL_FIXNUMP(~A) ? ~A : ecl_gfcache_is_bignum_in(~0@*~A,~*~A,~A))" x (apply #'all-of (fixnum-tests))
                  (integer-text (max (range-low wanted) (range-low wide)) 'wide)
                  (integer-text (min (range-high wanted) (range-high wide)) 'wide)))))))

(defun element-code (element)
  (case element ((nil) "_ecl_aet_any") (:string "_ecl_aet_string") (t (c "ecl_aet_~A" (second (assoc element *elements*))))))

(defun dimension-text (array shape axis)
  (if (eql (rank-of shape) 1) (c "~A->vector.dim" array) (c "~A->array.dims[~D]" array axis)))

(defun array-test (wanted known x &aux (have (or known *arrays*)))
  (let* ((element (and (shape-element wanted) (not (eq (shape-element wanted) (shape-element have))) (shape-element wanted)))
         (rank (and (not (rank-of have)) (rank-of wanted)))
         (simple (and (shape-simple wanted) (not (shape-simple have)))))
    (apply #'all-of
           (append (if (and (not *inline-p*) simple)
                       (list (c "ecl_gfcache_is_array(~A,~A,~D,1)" x (element-code element) (or rank -1)))
                       (list (cond ((eq element :string) (c "ECL_STRINGP(~A)" x))
                                   (known (and rank (c "_ECL_HAS_RANK(~A,~D)" x rank)))
                                   ((eql rank 1) (c "ECL_VECTORP(~A)" x))
                                   (rank (c "!ECL_IMMEDIATE(~A) && _ECL_HAS_RANK(~:*~A,~D)" x rank))
                                   (t (c "ECL_ARRAYP(~A)" x)))
                             (and element (not (eq element :string)) (c "~A->array.elttype == ~A" x (element-code element)))
                             (and simple (c "_ECL_IS_SIMPLE(~A)" x))))
                   (loop for size in (and (rank-of wanted) (shape-dimensions wanted))
                         for axis from 0
                         when (integerp size) collect (c "~A == ~Du" (dimension-text x wanted axis) size))))))

(define-term typep (a)
  (cond ((word (term-kind a)) (bounds-text data a))
        ((range-p data) (integer-test data (term-fact a) (object a)))
        ((shape-p data) (statement term "~A" (array-test data (term-fact a) (object a))))
        (t (c "(ECL_~A(~A))" (ecase data (:character "CHARACTERP") (:cons "CONSP") (:list "LISTP")) (object a)))))

(define-term functionp (a) (statement term "_ECL_IS_FUNCTION(~A)" (object a)))

(define-term eq (a b) (c "(~A == ~A)" (as :object a) (as :object b)))

(define-term eql (a b)
  (statement term "~A == ~A || (!ECL_IMMEDIATE(~0@*~A) && ~:*~A->d.t <= t_last_number && ecl_eql(~:*~A,~A))" (object a) (object b)))

;;; Characters

(define-term char-code (a) (c "ECL_CHAR_CODE(~A)" (term-c a)))
(define-term code-char (a) (c "_ECL_CHARACTER(~A)" (term-c a)))

(define-term (char-upcase char-downcase upper-case-p lower-case-p both-case-p alpha-char-p alphanumericp) (a)
  (c "_ecl_~A(~A)" (substitute #\_ #\- (string-downcase name)) (term-c a)))

(define-term digit-char-p (a)
  (c "(~A < 0 ? ECL_NIL : _ECL_FIXNUM(~:*~A))" (local "cl_fixnum" "_ecl_digit_weight(~A)" (term-c a))))

;;; Data

;;; ECL's own function signals. A call that comes back would cost the C compiler much more.
(define-term (car cdr endp) (a)
  (unless (within-p (term-fact a) :list)
    (line "if (ecl_unlikely(!ECL_LISTP(~A))) { ecl_~A(~0@*~A); __builtin_unreachable(); }" (named a) (string-downcase name)))
  (if (eq name 'endp)
      (c "Null(~A)" (term-c a))
      (statement term "~:[Null(~A) ? ECL_NIL : ~;~*~]_ECL_SHARED(cl_object,ECL_CONS_~A(~A))"
                 (eq (term-fact a) :cons) (named a) (symbol-name name) (named a))))

(define-term array-has-fill-pointer-p (a) (c "ECL_ARRAY_HAS_FILL_POINTER_P(~A)" (named a)))

(define-term (length array-total-size array-dimension) (a)
  (let ((x (object a)) (shape (term-fact a)))
    (cond ((only-integer (term-fact term)) (integer-text (only-integer (term-fact term)) kind))
          ((eq name 'array-total-size) (statement term "~A->array.dim" x))
          ((eq name 'array-dimension) (statement term "~A" (dimension-text x shape data)))
          ((not (and (shape-p shape) (eql (rank-of shape) 1)))
           (statement term "ECL_VECTORP(~A) ? (cl_fixnum)_ECL_SHARED(cl_index,~:*~A->vector.fillp) : ecl_length(~:*~A)" x))
          ((shape-simple shape) (statement term "~A->vector.fillp" x))
          (t (statement term "_ECL_SHARED(cl_index,~A->vector.fillp)" x)))))

(defun place-text (array index)
  (destructuring-bind (&optional type member) (nthcdr 3 (assoc (element-of (term-fact array)) *elements*))
    (and type (c "_ECL_SHARED(~A,~A->array.self.~A[~A])" type (named array) member (term-c index)))))

(defun accessor-name (array)
  (case (element-of (term-fact array)) (bit "bit") (:string "string_code") (t "element")))

(define-term element (a i)
  (statement term "~A" (or (place-text a i) (c "_ecl_~A(~A,~A)" (accessor-name a) (term-c a) (term-c i)))))

(define-term store (a i stored new)
  (let ((value (if (element-fact (term-fact a)) (term-c stored) (object stored))))
    (if (place-text a i)
        (line "~A = ~A;" (place-text a i) value)
        (line "_ecl_set_~A(~A,~A,~A);" (accessor-name a) (term-c a) (term-c i) value))
    (term-c new)))

(defun symbol-text (var)
  (text (c::var-loc var)))

(define-term symbol-value () (statement term "_ECL_SHARED(cl_object,*_ECL_BINDING(~A))" (symbol-text data)))
(define-term boundp (value) (c "(~A != OBJNULL)" (term-c value)))
(define-term variablep () (c "!(~A->symbol.stype & ecl_stp_constant)" (symbol-text data)))
(define-term set (value) (let ((new (object value))) (line "_ECL_SHARED(cl_object,*_ECL_BINDING(~A)) = ~A;" (symbol-text data) new) new))

;;;; formulas.lsp - ECL's small functions, in terms of a few operations
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (char< a b)   =>   (< (char-code (assume :character A)) (char-code (assume :character B)))
;;;;
;;;; A FORMULA is an integer, a LEAF, or an operation and its operands. All operands are evaluated, from left to right.
;;;; Most operations mean what their names do, on integers or on objects that need no check. Only those on lists, and
;;;; LENGTH, check their operand and signal. These are the others:
;;;;
;;;;   (assume FACT x)    x, if it is in FACT. Otherwise the formula FAILS, and ECL's own function must be called.
;;;;   (require test x)   x, if the test holds. Otherwise it fails.
;;;;   (known FACT x)     x, which is sure to be in FACT
;;;;   (likely x)         x, assumed to have the elements that it is declared to
;;;;   (below i n)        whether 0 <= i < n

(in-package "GFCACHE-COMPILER")

;;; A value that the formula is given.
(defstruct (leaf (:constructor leaf (node fact)) (:print-object (lambda (self stream) (declare (ignore self)) (princ "_" stream))))
  node fact
  (kind :object :type symbol)           ; of the C variable that holds it
  (text nil :type (or null string))
  placeholder)                          ; its node in ECL's own call

;;; Each function has rows of its least and most arguments, and of how to make its formula. That may give NIL.
(defparameter *formulas* (make-hash-table :test 'eq))

(defmacro define-formula (names lambda-list &body body)
  "BODY sees the NAME of the function, and the NODE that calls it."
  (let ((least (or (position '&rest lambda-list) (length lambda-list))))
    `(dolist (name ',(if (listp names) names (list names)))
       (let ((name name))
         (push (list ,least ,(if (member '&rest lambda-list) 6 least)
                     #'(lambda (node ,@lambda-list) (declare (ignorable node)) name ,@body))
               (gethash name *formulas*))))))

(defun chain (operation operands)
  (reduce #'(lambda (a b) (list operation a b)) operands))

;;; Integers

(define-formula (+ * - logand logior logxor max min) (a b &rest more) (chain name (list* a b more)))
(define-formula (lognot abs integer-length logcount) (a) `(,name ,a))
(define-formula (ash c::shift) (a count) `(ash ,a ,count))
(define-formula (logand logior logxor) (a) `(logior ,a 0))
(define-formula - (a) `(- 0 ,a))
(define-formula 1+ (a) `(+ ,a 1))
(define-formula 1- (a) `(- ,a 1))
(define-formula logeqv (a b) `(lognot (logxor ,a ,b)))
(define-formula lognand (a b) `(lognot (logand ,a ,b)))
(define-formula lognor (a b) `(lognot (logior ,a ,b)))
(define-formula logandc1 (a b) `(logand (lognot ,a) ,b))
(define-formula logandc2 (a b) `(logand ,a (lognot ,b)))
(define-formula logorc1 (a b) `(logior (lognot ,a) ,b))
(define-formula logorc2 (a b) `(logior ,a (lognot ,b)))

(define-formula expt (base power)
  (let ((b (only-integer (formula-fact base))) (powers (formula-fact power)))
    (cond ((and b (only-integer powers) (<= 0 (only-integer powers) 200)) `(+ ,(expt b (only-integer powers)) 0))
          ((not (eql b 2)) nil)
          ((within-p powers *indices*) `(ash 1 ,power))
          (t `(require (>= ,power 0) (ash 1 ,power))))))

(define-formula (mod rem) (a b) `(,name ,a ,b))
(define-formula floor (a b) `(values (floor ,a ,b) (mod ,a ,b)))
(define-formula truncate (a b) `(values (truncate ,a ,b) (rem ,a ,b)))
(define-formula ceiling (a b) (let ((minus `(- 0 ,a))) `(values (- 0 (floor ,minus ,b)) (- 0 (mod ,minus ,b)))))
(define-formula / (a b) `(require (= (rem ,a ,b) 0) (truncate ,a ,b)))

(defun comparisons (operation operands)
  (chain 'and (loop for (a . others) on operands
                    nconc (loop for b in others collect (list operation a b) while (eq operation '/=)))))

(define-formula (= /= < <= > >=) (a b &rest more) (comparisons name (list* a b more)))
(define-formula zerop (a) `(= ,a 0))
(define-formula plusp (a) `(> ,a 0))
(define-formula minusp (a) `(< ,a 0))
(define-formula evenp (a) `(= (logand ,a 1) 0))
(define-formula oddp (a) `(/= (logand ,a 1) 0))
(define-formula logtest (a b) `(/= (logand ,a ,b) 0))
(define-formula logbitp (index a)
  (let ((index `(assume ,*indices* ,index)))
    `(require (>= ,index 0) (/= (logand (ash ,a (- 0 ,index)) 1) 0))))

;;; Characters. The operations from CHAR-UPCASE on take codes.

(defun code (character)
  `(char-code (assume :character ,character)))

(define-formula (char-code char-int) (c) (code c))
(define-formula code-char (n) `(code-char (assume ,*codes* ,n)))
(define-formula (char-upcase char-downcase) (c) `(code-char (,name ,(code c))))
(define-formula (upper-case-p lower-case-p both-case-p alpha-char-p alphanumericp digit-char-p) (c) `(,name ,(code c)))

(define-formula (char= char/= char< char<= char> char>=) (a b &rest more)
  (comparisons (find-symbol (subseq (symbol-name name) 4) "CL") (mapcar #'code (list* a b more))))

(define-formula (char-equal char-not-equal char-lessp char-not-greaterp char-greaterp char-not-lessp) (a b &rest more)
  (comparisons (ecase name (char-equal '=) (char-not-equal '/=) (char-lessp '<) (char-not-greaterp '<=) (char-greaterp '>) (char-not-lessp '>=))
               (loop for c in (list* a b more) collect `(char-upcase ,(code c)))))

;;; Types and lists

(define-formula (consp listp integerp ext:fixnump characterp arrayp vectorp stringp bit-vector-p
                 simple-vector-p simple-string-p simple-bit-vector-p si:base-string-p) (x)
  (let ((name (symbol-name name)))
    `(typep ,(fact-of-type (find-symbol (string-right-trim "-" (subseq name 0 (1- (length name)))) "CL") node) ,x)))

(define-formula functionp (x) `(functionp ,x))
(define-formula atom (x) `(not (typep :cons ,x)))
(define-formula eql (a b) `(eql ,a ,b))
(define-formula endp (x) (and (>= (safety-of node) 2) `(endp ,x)))

;;; Below safety 2, ECL's own code for these is inline and checks nothing.
(define-formula (car cdr caar cadr cdar cddr caaar caadr cadar caddr cdaar cdadr cddar cdddr caaaar caaadr caadar caaddr
                 cadaar cadadr caddar cadddr cdaaar cdaadr cdadar cdaddr cddaar cddadr cdddar cddddr) (x)
  (and (>= (safety-of node) 2)
       (reduce #'(lambda (letter list) (list (if (char= letter #\A) 'car 'cdr) list))
               (string-trim "CR" (symbol-name name)) :from-end t :initial-value x)))

;;; Arrays

(define-formula length (x) `(length ,x))
(define-formula array-total-size (a) `(array-total-size (assume ,*arrays* ,a)))
(define-formula fill-pointer (v)
  (let ((v `(assume ,*vectors* ,v)))
    `(require (array-has-fill-pointer-p ,v) (length ,v))))

(define-formula array-dimension (a axis)
  (let ((shape (narrowed (formula-fact a) (and (leaf-p a) (declared-fact (leaf-node a))))))
    (and (shape-p shape) (rank-of shape) (integerp axis) (< -1 axis (rank-of shape))
         `(array-dimension (assume ,(access-shape :dimensions (rank-of shape)) ,a) ,axis))))

(defun access (array index value)
  (if value `(store ,array ,index ,value) `(element ,array ,index)))

;;; Where bounds are checked, these are called only after an INDEX, and with that check off.
(defun unchecked-access (name node array index &optional value)
  (and (< (safety-of node) 2)
       (not (c::policy-array-bounds-check (c1form-env node)))
       (access `(likely (known ,(case name
                                  ((svref si:svset) (shape t '(*)))
                                  ((char schar si:char-set si:schar-set) *strings*)
                                  (t *arrays*))
                               ,array))
               `(known ,*indices* ,index) value)))

(define-formula (row-major-aref svref char schar) (a i) (unchecked-access name node a i))
(define-formula (si:row-major-aset si:svset si:char-set si:schar-set) (a i value) (unchecked-access name node a i value))

(defun sequence-access (vector index &optional value)
  (let ((vector `(likely (assume ,*vectors* ,vector)))
        (index `(assume ,*fixnums* ,index)))
    (access vector `(require (below ,index (length ,vector)) ,index) value)))

(define-formula elt (v i) (sequence-access v i))
(define-formula si:elt-set (v i value) (sequence-access v i value))

(defun access-shape (kind rank)
  "What an access needs. KIND is as in gfcache-words.h."
  (ecase kind
    (:dimensions (shape nil (make-list rank :initial-element '*)))
    (:array *arrays*)
    (:string *strings*)
    (:simple-vector *simple-vectors*)))

(defun checked-index (kind array indices)
  "The row-major index."
  (let* ((array `(assume ,(access-shape kind (length indices)) ,array))
         (sum `(require (typep ,*arrays* ,array) 0)))
    (loop for axis from 0
          for index in indices
          for size = (if (eq kind :array) `(array-total-size ,array) `(array-dimension ,array ,axis))
          for fixnum = `(assume ,*fixnums* ,index)
          for checked = `(known ,*indices* (require (below ,fixnum ,size) ,fixnum))
          do (setf sum (if (zerop axis) checked `(+ (* ,sum ,size) ,checked))))
    `(known ,*indices* ,sum)))

;;; Nodes

(defun special-p (var)
  (and var (member (var-kind var) '(c::special c::global))))

(defun index-p (node)
  (and (eq (c1form-name node) 'primitive) (eq (first (c1form-args node)) 'index)))

(defun formula-maker (node &aux (args (c1form-args node)))
  "If NODE has a formula: a function that makes it from NODE and those of its operands, and then their nodes."
  (case (c1form-name node)
    (primitive (values #'(lambda (node a &rest more)
                           (ecase (first args)
                             (typep `(typep ,(third (c1form-args node)) ,a))
                             (index (checked-index (third (c1form-args node)) a more))))
                       (second args)))
    (setq (when (and (special-p (first args)) (>= (safety-of node) 2))
            (values #'(lambda (node value) `(set ,(first (c1form-args node)) ,value)) (rest args))))
    (t (if (and (special-p (variable-of node)) (not (constant-p node)) (>= (safety-of node) 2))
           #'(lambda (node) `(symbol-value ,(variable-of node)))
           (multiple-value-bind (name operands) (call-parts node)
             (let ((row (and (symbolp name)
                             (find-if #'(lambda (row) (<= (first row) (length operands) (second row))) (gethash name *formulas*)))))
               (when (and row (not (note node :fallback)) (remembering (node :inline) (inline-possible name (c1form-env node))))
                 (values (third row) operands))))))))

(defun operand-formula (node fact)
  (if (and (integerp (constant-of node)) (word-for fact)) (constant-of node) (leaf node fact)))

;;; Facts

(defun operation-fact (operation a &optional b)
  "That of OPERATION, on values with the facts A and B."
  (case operation
    ((+ - * max min floor truncate mod rem) (and (range-p a) (range-p b) (range-of operation a b)))
    (abs (and (range-p a) (range-of operation a)))
    ;; These return for no operands but integers.
    ((logand logior logxor ash lognot integer-length logcount)
     (range-of operation (if (range-p a) a *integers*)
               (if (range-p b) b *integers*)))
    ((char-code char-upcase char-downcase) *codes*)
    (code-char (and (within-p a *codes*) :character))
    ((length array-total-size array-dimension)
     (let ((size (and (shape-p a) (shape-simple a) (rank-of a)
                      (if (eq operation 'array-dimension)
                          (nth (only-integer b) (shape-dimensions a))
                          (and (= (rank-of a) 1) (first (shape-dimensions a)))))))
       ;; ECL's C makes some simple strings shorter than their dimension.
       (if (integerp size) (range (if (eq operation 'length) 0 size) size) *indices*)))
    (element (element-fact a))))

(defun formula-fact (formula)
  "What is sure of the function's value, even where its FORMULA fails."
  (typecase formula
    (integer (range formula formula))
    (leaf (leaf-fact formula))
    (cons (destructuring-bind (operation a &optional b c) formula
            (case operation
              (assume (let ((fact (formula-fact b))) (and fact (within-p fact a) fact)))
              (known (narrowed (formula-fact b) a))
              ((likely values) (formula-fact a))
              ((store set) (formula-fact (or c b)))
              ((require typep symbol-value) nil)
              (t (operation-fact operation (formula-fact a) (formula-fact b))))))))

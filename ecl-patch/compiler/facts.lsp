;;;; facts.lsp - what can be known of a value
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A FACT is a set of values: a RANGE of integers, a SHAPE of arrays, :CHARACTER, :CONS, :LIST, or :OTHER for some that
;;;; are none of those. NIL is all values, and :NOTHING is none. Facts are compared without SUBTYPEP.

(in-package "GFCACHE-COMPILER")

(defstruct (shape (:constructor shape (&optional element (dimensions '*) simple)))
  (element nil :type symbol)            ; an upgraded type, :STRING for either of a string's, or NIL for any
  (dimensions '* :type (or list (eql *))) ; as in a type
  (simple nil :type boolean))

(defparameter *arrays* (shape))
(defparameter *vectors* (shape nil '(*)))
(defparameter *strings* (shape :string '(*)))
(defparameter *simple-vectors* (shape t '(*) t))

;;; Each upgraded type, with ECL's name for it. For those that are not floats: their fact, their C type and their member
;;; of ECL's union.
(defparameter *elements*
  `((t "object" nil "cl_object" "t") (bit "bit" ,(range 0 1))
    (character "ch" :character "ecl_character" "c") (base-char "bc" :character "ecl_base_char" "bc")
    ,@(loop for bits in '(8 16 32 64)
            for unsigned in '(ext:byte8 ext:byte16 ext:byte32 ext:byte64)
            for signed in '(ext:integer8 ext:integer16 ext:integer32 ext:integer64)
            for (b i) = (list (format nil "b~D" bits) (format nil "i~D" bits))
            collect (list unsigned b (bits-range bits nil) (format nil "uint~D_t" bits) b)
            collect (list signed i (bits-range bits t) (format nil "int~D_t" bits) i))
    (single-float "sf" :other) (double-float "df" :other) (long-float "lf" :other)
    (si::complex-single-float "csf" :other) (si::complex-double-float "cdf" :other) (si::complex-long-float "clf" :other)))

(defun element-of (fact)
  (and (shape-p fact) (shape-element fact)))

(defun element-fact (fact &aux (element (element-of fact)))
  (if (eq element :string) :character (third (assoc element *elements*))))

(defun rank-of (shape)
  (and (listp (shape-dimensions shape)) (length (shape-dimensions shape))))

;;; Unions and intersections. Either may have more values than it must.

(defun text-element-p (element)
  (member element '(character base-char :string)))

(defun join (a b)
  (cond ((or (eq a b) (eq b :nothing)) a)
        ((eq a :nothing) b)
        ((and (range-p a) (range-p b)) (hull a b))
        ((and (shape-p a) (shape-p b))
         (let ((x (shape-element a)) (y (shape-element b)) (rank (and (eql (rank-of a) (rank-of b)) (rank-of a))))
           (shape (cond ((eq x y) x) ((and (eql rank 1) (text-element-p x) (text-element-p y)) :string))
                  (if rank (mapcar #'(lambda (m n) (if (eql m n) m '*)) (shape-dimensions a) (shape-dimensions b)) '*)
                  (and (shape-simple a) (shape-simple b)))))
        ((and (member a '(:cons :list)) (member b '(:cons :list))) :list)))

(defun within-p (a b)
  "Whether B, which is not :OTHER, has all values of A."
  (if (and (range-p a) (range-p b)) (subrange-p a b) (equalp (join a b) b)))

(defun meet-shapes (a b &aux (x (shape-element a)) (y (shape-element b)))
  (flet ((either (m n)
           (cond ((eq m '*) n) ((or (eq n '*) (eql m n)) m) (t (return-from meet-shapes :nothing)))))
    (shape (cond ((and (eq x :string) (text-element-p y)) y)
                 ((and (eq y :string) (text-element-p x)) x)
                 ((or x y) (either (or x '*) (or y '*))))
           (if (and (rank-of a) (eql (rank-of a) (rank-of b)))
               (mapcar #'either (shape-dimensions a) (shape-dimensions b))
               (either (shape-dimensions a) (shape-dimensions b)))
           (or (shape-simple a) (shape-simple b)))))

(defun meet (a b)
  (cond ((or (eq a b) (null b)) a)
        ((null a) b)
        ((and (range-p a) (range-p b))
         (let ((low (max (range-low a) (range-low b))) (high (min (range-high a) (range-high b))))
           (cond ((> low high) :nothing) ((subrange-p a b) a) (t (range low high)))))
        ((and (shape-p a) (shape-p b)) (meet-shapes a b))
        ((and (member a '(:cons :list)) (member b '(:cons :list))) :cons)
        (t :nothing)))

(defun narrowed (fact more)
  "What is known of a value once MORE is, for as long as it lives. ADJUST-ARRAY can change the dimensions of an array
that is not simple. Code where the two conflict never runs, but it is written."
  (let ((new (meet fact more)))
    (cond ((eq new :nothing) fact)
          ((and (shape-p new) (not (shape-simple new)) (rank-of new))
           (shape (shape-element new) (make-list (rank-of new) :initial-element '*)))
          (t new))))

;;; Objects and types

(defun object-fact (object)
  "A file's arrays may come back with other types of elements."
  (typecase object
    (integer (range object object))
    (character :character)
    (cons :cons)
    (null :list)
    ((or number symbol) :other)))

(defun interval-fact (&optional (low '*) (high '*) &rest more)
  (flet ((bound (bound step)
           (typecase bound
             (integer bound)
             ((cons integer null) (+ (first bound) step))
             (t (if (eq bound '*) nil (return-from interval-fact nil))))))
    (let ((low (bound low 1)) (high (bound high -1)))
      (cond ((or more (and low high (> low high))) nil)
            (t (values (range (or low (- +endless+)) (or high +endless+))
                       (every #'(lambda (bound) (or (null bound) (< (integer-length bound) 127))) (list low high))))))))

(defun array-fact (env simple &optional (element '*) (dimensions '*) &rest more)
  (let ((upgraded (and (not (eq element '*)) (upgraded-element element env))))
    (when (and (integerp dimensions) (< -1 dimensions array-rank-limit))
      (setf dimensions (make-list dimensions :initial-element '*)))
    (when (and (not more)
               (or (eq dimensions '*)
                   (and (si:proper-list-p dimensions) (< (length dimensions) array-rank-limit)
                        (every #'(lambda (size) (or (eq size '*) (and (typep size 'fixnum) (>= size 0)))) dimensions))))
      (let ((known (first (assoc upgraded *elements*))))
        (values (shape known dimensions simple) (or (eq element '*) known))))))

(defun type-fact (type env)
  "A fact that has all values of TYPE, and whether it has no others. ENV is the one in which TYPE has its meaning."
  (flet ((parts (types) (mapcar #'(lambda (part) (multiple-value-list (type-fact part env))) types)))
    (case type
      ((t nil) nil)
      (character (values :character t))
      (cons (values :cons t))
      (list (values :list t))
      ((base-char standard-char extended-char) :character)
      (t (let* ((type (and (or (symbolp type) (and (si:proper-list-p type) (symbolp (first type)))) (expand-type type env)))
                (args (and (consp type) (rest type))))
           (case (if (consp type) (first type) type)
             (integer (apply #'interval-fact args))
             ((array simple-array) (apply #'array-fact env (eq (if (consp type) (first type) type) 'simple-array) args))
             ((float short-float single-float double-float long-float ratio complex) :other)
             ((character base-char) :character)
             (cons :cons)
             ((eql member) (and args (reduce #'join args :key #'object-fact)))
             (and (let ((fact (reduce #'meet (parts args) :key #'first :initial-value nil)))
                    (and (not (eq fact :nothing)) fact)))
             (or (let* ((parts (parts args))
                        (fact (and parts (reduce #'join parts :key #'first))))
                   (values fact (and (eq (element-of fact) :string)
                                     (loop for element in '(character base-char)
                                           for half = (shape element (shape-dimensions fact) (shape-simple fact))
                                           always (find-if #'(lambda (part) (and (second part) (within-p half (first part)))) parts))))))))))))

;;; Nodes

(defun fact (node)
  "What is sure of the value of NODE. The pass INFER notes it."
  (if (constant-p node) (object-fact (constant-of node)) (note node :fact)))

(defun fact-of-type (type node)
  (and (not (eq type t)) (values (remembering (type :fact) (narrowed nil (type-fact type (c1form-env node)))))))

(defun declared-fact (node)
  "What ECL takes the value of NODE for. Even in safe code, nothing need have checked that."
  (and (not (eq (c1form-type node) t))
       (values (remembering (node :declared) (fact-of-type (c1form-primary-type node) node)))))

(defun kind-fact (kind)
  "That of all values which a C variable of ECL's KIND can hold."
  (cond ((member kind '(:object c::lexical c::closure c::special c::global :bool :void :cstring :char*)) nil)
        ((word kind) (word-range (word kind)))
        (t (values (remembering (kind :holds) (or (type-fact (host-lisp-type kind) nil) :other))))))

(defun safety-of (node &aux (env (c1form-env node)))
  (values (remembering (env :safety) (c::cmp-env-optimization 'safety env))))

(defun trusting-p (node &aux (env (c1form-env node)))
  "Whether declarations need no check at NODE."
  (values (remembering (env :trusting) (policy-assume-right-type env))))

;;;; Seeded programs of integers, characters, lists, arrays and structures, and the arguments to call them on.
;;;; A program says (:CHECK type form) and (:LET variable type form body) where a value is declared.

(defpackage #:words (:use #:common-lisp))
(in-package #:words)

(defstruct cell (content 0))
(defstruct (wide-cell (:include cell)) (word 0 :type (unsigned-byte 64)))
(deftype octet () '(unsigned-byte 8))
(deftype table (element) `(simple-array ,element (*)))

(defvar *notes*)
(defvar *special*)
(defun note (value) (push value *notes*) value)

(defvar *state*)
(defvar *safety*)
(defvar *safe* nil "Whether declarations are checked, and so may be wrong.")
(defvar *variables* '() "Each has a name and a type.")
(defvar *counters* '() "Those that must not be assigned.")
(defvar *exits* '())
(defvar *loops* 0)
(defvar *element* nil "The type of the elements of V.")

(defun below (n) (mod (ash (setf *state* (mod (+ (* *state* 6364136223846793005) 1442695040888963407) (expt 2 64))) -33) n))
(defun pick (list) (nth (below (length list)) list))
(defun one-in (n) (zerop (below n)))

(defmacro one-of (&rest weights-and-forms)
  (let ((sum 0))
    `(let ((choice (below ,(loop for weight in weights-and-forms by #'cddr sum weight))))
       (cond ,@(loop for (weight form) on weights-and-forms by #'cddr collect `((< choice ,(incf sum weight)) ,form))))))

;;; Integers and their types

(defparameter *ranges*
  `((fixnum ,most-negative-fixnum ,most-positive-fixnum) (bit 0 1) (octet 0 255) ((integer -5 70) -5 70) ((mod 64) 0 63)
    ((integer 1 (1000)) 1 999) (unsigned-byte 0 nil) (integer nil nil) ((integer * -1) nil -1)
    ((and fixnum unsigned-byte) 0 ,most-positive-fixnum)
    ,@(loop for bits in '(16 32 62 63 64 64 65 128) collect `((unsigned-byte ,bits) 0 ,(1- (expt 2 bits))))
    ,@(loop for bits in '(8 32 63 64 64 65 128) collect `((signed-byte ,bits) ,(- (expt 2 (1- bits))) ,(1- (expt 2 (1- bits)))))))

(defun bounds (type) (rest (assoc type *ranges* :test #'equal)))
(defun some-type () (if (one-in 3) t (first (pick *ranges*))))

(defun edge ()
  (one-of 3 (- (below 12) 3)
          1 (- (below 2000) 1000)
          4 (* (pick '(1 1 -1)) (+ (expt 2 (pick '(7 8 31 32 60 61 61 61 62 63 63 64 64 65 127 128 140))) (pick '(-2 -1 -1 0 0 1))))
          1 (* (pick '(1 -1)) (+ (* (below (expt 2 31)) (expt 2 (below 34))) (below (expt 2 31))))))

(defun value-of (type)
  (destructuring-bind (&optional low high) (bounds type)
    (let ((n (one-of 3 (edge) 1 (or low (edge)) 1 (or high (edge)))))
      (cond ((one-in 60) (pick (list n 1/2 'x #\a)))
            ((and low high) (+ low (mod (- n low) (- high low -1))))
            (low (abs n))
            (high (- -1 (abs n)))
            (t n)))))

(defun fitted (type form)
  "Mostly FORM made to fit TYPE, in one of the ways that programs do that."
  (destructuring-bind (&optional low high) (bounds type)
    (cond ((or (not (or low high)) (and *safe* (one-in 12))) form)
          ((not low) `(- -1 (abs ,form)))
          ((not high) `(abs ,form))
          ((and (zerop low) (= (logcount (1+ high)) 1))
           (one-of 2 `(ldb (byte ,(integer-length high) 0) ,form) 2 `(logand ,form ,high) 1 `(mod ,form ,(1+ high))))
          (t (one-of 1 `(max ,low (min ,form ,high)) 1 `(+ ,low (mod ,form ,(- high low -1))))))))

;;; Arrays

(defparameter *elements* '(t t bit octet (unsigned-byte 32) (unsigned-byte 64) (signed-byte 8) (signed-byte 64) fixnum))

(defun array-type (element)
  (one-of 3 t 3 `(table ,element) 1 `(simple-array ,element (4)) 2 `(array ,element (*)) 1 'vector 1 `(array ,element)))

(defun vector-plan (type element &aux (simple-p (and (consp type) (member (first type) '(table simple-array)) (not (one-in 30)))))
  (list :array (if (and (consp type) (not (one-in 30))) element (pick *elements*))
        (if (one-in 30) '(3) '(4)) (if simple-p :simple (pick '(:simple :adjustable :displaced :fill-pointer))) (below 1000)))

(defun build (plan)
  "A new object for PLAN, so that each run has its own."
  (case (and (consp plan) (first plan))
    (:array (destructuring-bind (element dimensions how *state*) (rest plan)
              (let* ((size (reduce #'* dimensions))
                     (array (apply #'make-array dimensions :element-type element
                                   (ecase how
                                     (:simple '())
                                     (:adjustable '(:adjustable t))
                                     (:fill-pointer '(:fill-pointer 2))
                                     (:displaced (list :displaced-to (make-array (+ size 9) :element-type element) :displaced-index-offset 5))))))
                (dotimes (i size array)
                  (setf (row-major-aref array i)
                        (loop for value = (case element (base-char (some-character 256)) (character (some-character)) (t (value-of element)))
                              when (typep value (if (eq element t) 'integer element)) return value))))))
    (:cell (if (second plan) (make-wide-cell :content (third plan) :word (ldb (byte 64 0) (third plan))) (make-cell :content (third plan))))
    (t (copy-tree plan))))

(defun some-character (&optional (limit char-code-limit))
  (code-char (mod (one-of 4 (char-code (pick (coerce "@AZ[`az{/09:m Mk" 'list))) 1 (pick '(0 127 128 181 223 228 196 255 256 945 913 1635 #x1F600)))
                  limit)))

;;; Forms

(defun variable-form () (first (pick (append *variables* *counters*))))

(defun index-form (depth)
  (one-of 3 (below 3) 4 `(mod ,(integer-form (1- depth)) 3) 2 `(logand ,(variable-form) 1) 1 (if *safe* (pick '(n 3 4 -1)) 1)))

(defun count-form (depth)
  (one-of 5 (* (pick '(1 -1)) (pick '(0 1 3 13 31 32 33 60 61 62 63 64 65 127 128 130))) 2 'n 1 '(- n)
          2 `(- (mod ,(integer-form (1- depth)) 141) 70) 1 `(logand ,(variable-form) 63) 1 `(- (logand ,(variable-form) 63))))

(defun byte-form ()
  (one-of 4 `(byte ,(pick '(0 1 8 32 61 62 63 64 64 65)) ,(pick '(0 0 0 1 8 32 60 64 70)))
          1 `(byte (logand ,(variable-form) 127) ,(below 9))
          1 `(byte 8 (* 8 (logand ,(variable-form) 7)))))

(defun character-form (depth)
  (one-of 3 'ch 2 (some-character) 3 `(,(pick '(char aref elt)) s ,(index-form depth))
          1 `(,(pick '(char-upcase char-downcase)) ,(character-form (1- depth)))
          1 `(code-char (logand ,(integer-form (1- depth)) 255))))

(defun place-form (depth)
  (one-of 4 `(,(pick '(aref aref row-major-aref elt)) v ,(index-form depth)) 1 `(aref m ,(index-form 0) ,(index-form depth))
          1 '(cell-content c) 1 '*special* 1 `(,(pick '(car cadr first second)) l)))

(defun test-form (depth)
  (flet ((some-integers (&optional (count (pick '(2 2 2 3 4)))) (loop repeat count collect (integer-form (1- depth)))))
    (one-of 5 `(,(pick '(< <= > >= = /=)) ,(variable-form) ,@(some-integers 1))
            2 `(,(pick '(< <= > >= = /=)) ,@(some-integers))
            2 `(,(pick '(zerop plusp minusp evenp oddp)) ,@(some-integers 1))
            1 `(,(pick '(eql logtest)) ,@(some-integers 2))
            1 `(logbitp ,(one-of 1 (below 70) 1 `(logand ,(variable-form) 127)) ,@(some-integers 1))
            2 `(typep ,(one-of 3 (variable-form) 1 (integer-form (1- depth))) ',(first (pick *ranges*)))
            1 `(typep ,(pick '(v s m l)) ',(one-of 3 (array-type (pick *elements*))
                                                    2 (pick '(string simple-string simple-base-string (string 4) simple-vector bit-vector
                                                              (array * (* *)) (simple-array t (3 3)) (array t 2) simple-array cons list))))
            1 (pick '((cell-p c) (wide-cell-p c) (typep c 'wide-cell) (cell-p l) (endp (cddr l)) (consp (cdr l)) (atom (cdddr l))))
            2 `(,(pick '(char= char/= char< char<= char> char>= char-equal char-not-equal char-lessp char-not-greaterp char-greaterp
                         char-not-lessp))
                ,@(loop repeat (pick '(2 2 3)) collect (character-form (1- depth))))
            1 `(,(pick '(alpha-char-p upper-case-p lower-case-p both-case-p alphanumericp digit-char-p)) ,(character-form depth))
            2 (if (plusp depth)
                  (one-of 2 `(,(pick '(and or)) ,(test-form (1- depth)) ,(test-form (1- depth))) 1 `(not ,(test-form (1- depth))))
                  `(< ,(variable-form) ,(edge))))))

(defun operation-form (depth)
  (flet ((operand () (integer-form (1- depth)))
         (unknown () (one-of 1 (variable-form) 1 `(note ,(edge)) 3 `(+ ,(variable-form) ,(integer-form (1- depth))))))
    ;; Only at safety 3 must a third argument be evaluated before a wrong type among the first two is signalled.
    (one-of 8 `(,(pick '(+ - * * logand logior logxor max min)) ,(unknown) ,(operand)
                ,@(and (one-in 4) (list (if (= *safety* 3) (operand) (variable-form)))))
            4 `(,(pick '(+ - * logand logior logxor)) ,(operand) ,(operand))
            1 `(,(pick '(logeqv lognand lognor logandc1 logandc2 logorc1 logorc2)) ,(operand) ,(operand))
            2 `(,(pick '(- 1+ 1- lognot abs integer-length logcount)) ,(operand))
            3 `(,(pick '(floor ceiling truncate round mod rem)) ,(unknown) ,(one-of 3 (pick '(1 -1 2 7 -7 256)) 2 `(logior ,(operand) 1) 1 (unknown)))
            1 `(numerator (expt ,(pick '(2 2 3)) ,(count-form depth)))
            1 `(numerator (/ ,(unknown) ,(pick '(1 -1 2 3))))
            4 `(ash ,(unknown) ,(count-form depth))
            2 `(,(pick '(ldb ldb mask-field)) ,(byte-form) ,(operand))
            1 `(,(pick '(dpb deposit-field)) ,(operand) ,(byte-form) ,(operand)))))

(defun assignment (depth)
  (destructuring-bind (name type) (pick *variables*)
    `(:setq ,name ,type ,(fitted (if (and (eq type t) (one-in 2)) (some-type) type) (integer-form depth)))))

(defun loop-form (depth &aux (counter (gentemp "I")) (limit (one-of 3 (below 4) 1 `(logand ,(variable-form) 3))))
  (let* ((*counters* (cons (list counter) *counters*))
         (*loops* (1+ *loops*))
         (body (loop repeat (1+ (below 2)) collect (statement (1- depth)))))
    (one-of 2 `(dotimes (,counter ,limit) ,@body)
            1 `(loop for ,counter from ,limit downto -1 do ,@body)
            1 `(do ((,counter ,(pick (list 0 (1- most-positive-fixnum) (- (expt 2 64) 2))) (1+ ,counter)) (left 3 (1- left))) ((<= left 0)) ,@body)
            1 `(loop for ,counter across v repeat 3 do ,@body)
            1 `(dolist (,counter l) (note ,counter) ,@body))))

(defun statement (depth)
  (one-of 6 (assignment depth)
          2 `(setf ,(place-form depth) ,(let ((value (integer-form depth))
                                              ;; An array of fixnums holds more, though its declaration says that it does not.
                                              (*safe* (and *safe* (not (eq *element* 'fixnum)))))
                                          (fitted (pick (list 'bit 'octet *element*)) value)))
          1 `(setf (,(pick '(char aref elt)) s ,(index-form depth)) ,(character-form depth))
          1 `(note ,(test-form depth))
          2 `(when ,(test-form depth) ,(statement (1- depth)))
          1 `(when (and (adjustable-array-p v) (not (array-has-fill-pointer-p v)))
               (adjust-array v ,(if *safe* (pick '(1 6)) 6) :initial-element 1))
          3 (if (and (plusp depth) (< *loops* 2)) (loop-form depth) (assignment depth))))

(defun binding-form (depth &aux (name (gentemp "X")) (type (some-type)))
  (let* ((value (fitted (if (eq type t) (some-type) type) (integer-form (1- depth))))
         (*variables* (cons (list name type) *variables*)))
    `(:let ,name ,type ,value (progn ,@(loop repeat (below 3) collect (statement (1- depth))) ,(integer-form (1- depth))))))

(defun control-form (depth &aux (name (gentemp "B")))
  (flet ((operand () (integer-form (1- depth))))
    (one-of 5 `(if ,(test-form depth) ,(operand) ,(operand))
            5 (binding-form depth)
            2 (assignment (1- depth))
            2 (let ((type (some-type))) `(:check ,type ,(fitted type (operand))))
            2 (let ((*exits* (cons name *exits*))) `(block ,name ,(statement (1- depth)) ,(operand)))
            2 (if *exits* `(if ,(test-form 0) (return-from ,(pick *exits*) ,(operand)) ,(operand)) (operand))
            1 `(flet ((,name () ,(operand))) ,(statement 0) (+ (,name) (funcall (note-function #',name))))
            1 `(catch 'out ,(statement (1- depth)) (when ,(test-form 0) (throw 'out ,(operand))) ,(operand))
            1 `(unwind-protect ,(operand) ,(let ((*exits* '())) (assignment 0)))
            1 `(let ((*special* ,(operand))) ,(operand))
            1 (let ((variable (first (pick *variables*))))
                `(progn (when (typep ,variable '(signed-byte 70)) (check-type ,variable (signed-byte ,(pick '(70 70 64))))) ,(operand)))
            2 `(multiple-value-bind (q r) (,(pick '(floor ceiling truncate)) ,(variable-form) ,(pick '(3 -3 8 -1 (logior n 1))))
                 ,(let ((*counters* (list* '(q) '(r) *counters*))) `(- (logxor q r) ,(operand)))))))

(defun note-function (function) function)

(defun integer-form (depth)
  (if (<= depth 0)
      (one-of 6 (variable-form) 2 (edge) 1 `(note ,(variable-form)))
      (one-of 2 (variable-form)
              12 (operation-form depth)
              4 (fitted (pick '((unsigned-byte 64) (unsigned-byte 32) fixnum)) (operation-form depth))
              3 (place-form depth)
              1 (pick '((length v) (length s) (length l) (array-dimension m 1) (array-total-size m)
                        (if (wide-cell-p c) (wide-cell-word c) 0) (or (digit-char-p ch) -1)))
              1 `(char-code ,(character-form depth))
              6 (control-form depth))))

(defun program (seed)
  "Its parameters, each with a type, its policy, its body, and some plans of arguments for it."
  (let* ((*state* seed)
         (*safety* (nth (mod seed 5) '(2 2 0 1 3)))
         (*safe* (plusp *safety*))
         (*variables* (loop for name in '(a b d) collect (list name (some-type))))
         (*element* (pick *elements*))
         (text (pick '(character base-char)))
         (others `((n ,(pick '(t fixnum (integer -200 200)))) (v ,(array-type *element*))
                   (m ,(pick '(t (simple-array t (3 3)) (array * (* *)))))
                   (s ,(pick `(t string simple-string (simple-array ,text (*))))) (ch ,(pick '(t character))) (l t) (c t))))
    (values (append *variables* others)
            `((safety ,*safety*) (debug ,(pick '(0 0 0 0 1 2 3))) (space ,(pick '(0 0 0 0 2))))
            `(progn ,@(loop repeat (below 3) collect (statement 2))
                    (multiple-value-call #'list ,(integer-form 3) ,@(mapcar #'first *variables*)))
            (loop repeat 16
                  collect (append (loop for (nil type) in *variables* collect (value-of type))
                                  (list (one-of 3 (- (below 6) 2) 2 (- (below 141) 70))
                                        (vector-plan (second (assoc 'v others)) *element*)
                                        (list :array t (if (one-in 40) '(3 2) '(3 3)) (if (one-in 9) :displaced :simple) (below 1000))
                                        (list :array text '(4) (if (one-in 5) (pick '(:displaced :fill-pointer)) :simple) (below 1000))
                                        (if (one-in 40) 65 (some-character))
                                        (if (one-in 30) (cons 1 2) (list (edge) (edge)))
                                        (if (one-in 40) 'x (list :cell (one-in 2) (edge)))))))))

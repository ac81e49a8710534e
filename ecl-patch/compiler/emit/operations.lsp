;;;; operations.lsp - the C of arithmetic, comparisons and arrays on values that may have no box
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; Each has a fast path for the operands that it expects. For any others it boxes them, and runs its FALLBACK:
;;;; ECL's own call, with a placeholder for each operand that is no constant.

(in-package "GFCACHE-COMPILER")

(defun arithmetic-name (name)
  (ecase name (+ "plus") (- "minus") (* "times") (/ "divide")))

(defun filled (fallback values)
  (loop for arg in (nth-value 1 (call-parts fallback))
        for value in values
        when (equal (c1form-args arg) '("operand"))
          do (setf (c1form-args arg) (list (as-loc value))))
  fallback)

(defun write-either (fallback values tests object control &rest args)
  "Writes a statement for where the C TESTS hold. Elsewhere OBJECT gets the value of FALLBACK."
  (when tests
    (line "if (_ECL_SURELY(~{~A~^ && ~}))" tests))
  (apply #'line control args)
  (when tests
    (line "else")
    (braced (write-into object (filled fallback values)))))

(defun operands-as (kind values kinds mixed)
  "VALUES as C floats of KIND, and the C tests that this needs. KINDS are their likely ones. If MIXED, one that is
only likely to have KIND may be a fixnum instead, while another has KIND."
  (loop for value in values
        for own in kinds
        for open = (and mixed (eq own kind) (not (value-kind value)))
        for (number test) = (multiple-value-list (as-float kind value (and (not open) own)))
        collect number into numbers
        when test collect test into tests
        when open collect (nth-value 1 (as-float kind value)) into choices
        count (eq (value-kind value) kind) into sure
        finally (return (values numbers (append tests (and choices (zerop sure) (list (format nil "(~{~A~^ || ~})" choices))))))))

(defun second-nan-wins-p (name kinds)
  "The C compiler that built ECL was free to swap the operands of a sum or a product."
  (and (member name '(+ *))
       (every #'float-kind-p kinds)
       (flet ((nan (kind) (abs (coerce (funcall 'si::nan) (kind-type kind)))))
         (minusp (float-sign (funcall name (nan (first kinds)) (- (nan (second kinds)))))))))

(defun float-text (name kind kinds a b unchecked whole-p &aux (type (c-type kind)) (f (if (eq kind :float) "f" "")))
  "C for the function NAME of the floats A and B, or of A if B is NIL. Then the C test that it needs, if any.
WHOLE-P says that B was a fixnum."
  (flet ((settled (number) (format nil "_ecl_settle_~A(~A)" type number)))
    (ecase name
      ((+ - * / 1+ 1-)
       (cond (unchecked (c "~A ~A ~A" a (symbol-name name) b))
             (b (c "_ecl_~A_~A(~A,~A,_ECL_SWAP(~:[0~;1~],~:[0~;1~]))" (arithmetic-name name) type a b
                   (second-nan-wins-p name (substitute kind nil kinds)) (second-nan-wins-p name (list kind kind))))
             ((eq name '-) (c "-~A" a))
             ((eq name '/) (c "_ecl_divide_~A(1,~A,0)" type a))
             (t (c "_ecl_~:[minus~;plus~]_~A(~A,1,0)" (eq name '1+) type a))))
      (float a)
      (abs (c "__builtin_fabs~A(~A)" f a))
      (sqrt (values (c "__builtin_sqrt~A(~A)" f a) (c "__builtin_isgreaterequal(~A,0.0)" a)))
      ((sin cos tan exp log)
       (values (c "__builtin_~A~A(~A)" (string-downcase name) f (settled a))
               (c "_ECL_PROCESSOR_TRAPS~:[~; && __builtin_isgreater(~A,0.0)~]" (eq name 'log) a)))
      ;; A larger integer may lose its last bits as a float, and so its parity.
      (expt (values (c "__builtin_pow~A(~A,~A)" f (settled a) (settled b))
                    (c "_ECL_PROCESSOR_TRAPS && __builtin_is~:[~;less~]greater(~A,0.0) && __builtin_islessgreater(~A,0.0) && ~
                        __builtin_isless(__builtin_fabs(~:*~A),16777216.0)" whole-p a b)))
      ((max min)
       (values (c "~A ~:[<~;>~] ~A ? ~A : ~A" a (eq name 'max) b a b)
               (c "!__builtin_isunordered(~A,~A) && (~0@*~A != ~A || !__builtin_signbit(~0@*~A) == !__builtin_signbit(~A))" a b))))))

(defun comparison (name)
  (ecase name ((= zerop) "==") (/= "!=") ((< minusp) "<") ((> plusp) ">") (<= "<=") (>= ">=")))

(defun computed (kind in sort how kinds values fallback &aux (name (call-parts fallback)) (type (c-type in)))
  (multiple-value-bind (numbers tests) (operands-as in values kinds (and (eq sort :arithmetic) (> (count in kinds) 1)))
    (destructuring-bind (a &optional b) numbers
      (if (eq sort :test)
          (let ((object (local "cl_object"))
                (b (or b "0")))
            (write-either fallback values
                          (if (eq how :operator) tests `(,@tests ,(format nil "!__builtin_isunordered(~A,(~A)~A)" a type b)))
                          object "~A = ecl_make_bool(~A ~A ~A);" object a (comparison name) b)
            (value :object object))
          (multiple-value-bind (expression guard)
              (float-text name in kinds a b (eq how :operator) (and b (eq (value-kind (second values)) :fixnum)))
            (if (or tests guard)
                (let ((object (local "cl_object" "_ECL_TAG_~A" type))
                      (carried (local "double" "0")))
                  (write-either fallback values (append tests (and guard (list guard))) object
                                "~A = _ecl_carry_~A(_ecl_settle_~:*~A(~A));" carried type expression)
                  (retyped kind (value :object object :number carried :tagged t)))
                (value :kind in :number (local type "_ecl_settle_~A(~A)" type expression))))))))

(defun on-pairs (name values inline-p)
  (pair-value (local "struct ecl_gfcache_pair" "~:[ecl_gfcache_~A~;_ecl_~A_pairs~](~{~A~^,~})" inline-p (arithmetic-name name)
                     (mapcar #'as-pair values))))

;;; It computes IN a kind of float, on OPERANDS that are likely to have KINDS. HOW is :INLINE, :OPERATOR where ECL
;;; itself would write C's operator, :SHARED for a call on pairs, or :FALLBACK.
(define-producer operation (in sort how kinds operands fallback)
  (let ((values (mapcar #'produce operands)))
    (ecase how
      ((:inline :operator) (computed kind in sort how kinds values fallback))
      (:shared (on-pairs (call-parts fallback) values nil))
      (:fallback (retyped kind (value :object (object-of (filled fallback values))))))))

;;; It delivers an OPERATION, to no sink. Whether an unused one still traps is up to ECL.
(define-node boxed-operation (operation)
  (braced (if (eq *destination* 'trash)
              (destructuring-bind (operands fallback) (last (c1form-args operation) 2)
                (c2expr (filled fallback (mapcar #'produce operands))))
              (hand-on (produce operation) nil))))

;;; Where nothing tells which float it gives.
(define-producer pair-arithmetic (name inline-p operands)
  (on-pairs name (mapcar #'produce operands) inline-p))

;;; The OPERANDS are an array of floats of the kind IN, an index and, for a store, the new element.
(define-producer element (in operands fallback)
  (destructuring-bind (&whole values array index &optional new) (mapcar #'produce operands)
    (let ((place (format nil "(~A)->array.self.~:[sf~;df~][ecl_fixnum(~A)]" (as-box array) (eq in :double) (as-box index))))
      (if new
          (multiple-value-bind (number test) (as-float in new)
            (let ((object (and test (local "cl_object" (as-object new)))))
              (write-either fallback values (and test (list test)) object "~A = ~A;" place number)
              (if test (value :object object :number (as-carried new) :tagged t) new)))
          (value :kind in :number (local (c-type in) place))))))

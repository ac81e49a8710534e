;;;; raw-operations.lsp - arithmetic, comparisons and arrays on floats without boxes
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; Each has a fast path for the operands that it expects. For any others it boxes them, and runs the code that ECL
;;;; would have written.

(in-package "COMPILER")

;;; A name, its count of arguments, its sort, and what that sort needs. In C text, ~0@* is the type.
(defparameter *raw-operations*
  '((+ 2 :arithmetic "plus" "+") (- 2 :arithmetic "minus" "-") (* 2 :arithmetic "times" "*") (/ 2 :arithmetic "divide" "/")
    (1+ 1 :function "_ecl_plus_~A(~*~A,1,0)") (1- 1 :function "_ecl_minus_~A(~*~A,1,0)") (/ 1 :function "_ecl_divide_~A(1,~*~A,0)")
    (- 1 :function "~2*-~A") (abs 1 :function "~*__builtin_fabs~A(~A)")
    (sqrt 1 :function "~*__builtin_sqrt~A(~A)" "__builtin_isgreaterequal(~A,0.0)")
    (sin 1 :library "_ECL_PROCESSOR_TRAPS") (cos 1 :library "_ECL_PROCESSOR_TRAPS") (tan 1 :library "_ECL_PROCESSOR_TRAPS")
    (exp 1 :library "_ECL_PROCESSOR_TRAPS") (log 1 :library "_ECL_PROCESSOR_TRAPS && __builtin_isgreater(~A,0.0)")
    (expt 2 :power)
    (max 2 :choice ">") (min 2 :choice "<")
    (float 2 :conversion)
    (= 2 :test "==") (/= 2 :test "!=") (< 2 :test "<") (> 2 :test ">") (<= 2 :test "<=") (>= 2 :test ">=")
    (zerop 1 :test "==") (plusp 1 :test ">") (minusp 1 :test "<")
    (row-major-aref 2 :load) (si:row-major-aset 3 :store)))

(defun raw-operation (node)
  "If NODE calls one of those: its sort, its arguments, and the rest of its row."
  (multiple-value-bind (name args) (gfcache-call-parts node)
    (let ((row (and name (symbolp name)
                    (find-if #'(lambda (row) (and (eq (first row) name) (= (second row) (length args)))) *raw-operations*))))
      (when (and row (inline-possible name (c1form-env node)))
        (values (third row) args (cdddr row))))))

(defun raw-array-kind (node array)
  "AREF has made its checks by now, and left an unsafe access."
  (let ((type (c1form-primary-type array))
        (env (gfcache-type-env node)))
    (and (not (eq type t))
         (< (cmp-env-optimization 'safety (c1form-env node)) 2)
         (raw-remembering ((raw-type-key type env) :element)
           (and (not (subtypep type nil env))
                (find-if #'(lambda (kind) (subtypep type `(array ,(raw-lisp-type kind)) env)) '(:double :float)))))))

(defun raw-widest (args)
  (let ((kinds (mapcar #'raw-guess args)))
    (and (notany #'(lambda (arg) (eq (raw-declared-kind arg) :long)) args)
         (or (find :double kinds) (find :float kinds)))))

(defun raw-operation-kind (node)
  "That in which it computes, or NIL if it has no fast path."
  (multiple-value-bind (sort args) (raw-operation node)
    (case sort
      ((:load :store) (raw-array-kind node (first args)))
      (:conversion (and (raw-constant (second args)) (raw-guess (second args))))
      ;; These compare an integer exactly, and return one of the two as it is.
      ((:test :choice)
       (let ((kind (raw-widest args)))
         (and (every #'(lambda (arg &aux (constant (raw-constant arg)))
                         (if (and (integerp constant) (eq sort :test))
                             (< (abs constant) (ash 1 24))
                             (and (member (raw-guess arg) (list kind nil)) (not (eq (raw-declared-kind arg) :fixnum)))))
                     args)
              kind)))
      ((nil) nil)
      (t (raw-widest args)))))

(defun raw-guess-operation (node declared)
  (multiple-value-bind (sort args) (raw-operation node)
    (unless (eq sort :test)
      (values (raw-operation-kind node)
              (if (or declared (member sort '(:load :store :conversion))
                      (some #'(lambda (arg) (member (nth-value 1 (raw-guess arg)) '(:fresh :boxed))) args))
                  :fresh
                  :weak)))))

(defun raw-typed-p (args)
  (every #'(lambda (arg) (member (raw-declared-kind arg) '(:double :float :fixnum))) args))

(defun raw-unchecked-p (node args)
  "Whether ECL itself trusts the types, and writes a C operator."
  (and (policy-assume-right-type (c1form-env node)) (raw-typed-p (cons node args))))

(defun raw-already-p (node)
  "Whether ECL's own code for an operation has no box among its operands, and computes in C."
  (multiple-value-bind (sort args) (raw-operation node)
    (and (every #'(lambda (arg &aux (var (gfcache-variable-of arg))) (or (raw-constant arg) (and var (not (raw-note var :pair)))))
                args)
         (if (eq sort :test) (raw-typed-p args) (and (eq sort :arithmetic) (raw-unchecked-p node args))))))

(defun raw-second-nan-wins-p (name kinds)
  "The C compiler that built ECL was free to swap the operands of a sum or a product."
  (and (member name '(+ *))
       (every #'raw-float-p kinds)
       (member :ieee-floating-point *features*)
       (flet ((nan (kind) (abs (coerce (funcall 'si::nan) (raw-lisp-type kind)))))
         (minusp (float-sign (funcall name (nan (first kinds)) (- (nan (second kinds)))))))))

(defun raw-original (node values)
  "The call NODE on VALUES, for ECL's own code."
  (let ((call (copy-structure node)))
    (setf (c1form-args call) (copy-list (c1form-args node))
          (second (c1form-args call))
          (loop for arg in (second (c1form-args node))
                for value in values
                for copy = (copy-structure arg)
                unless (raw-constant arg)
                  do (setf (c1form-name copy) 'location
                           (c1form-args copy) (list (value-as-loc value)))
                collect copy))
    call))

(defun wt-raw-either (node values tests object fast)
  "Calls FAST for where the C TESTS hold. Elsewhere OBJECT gets the value of NODE."
  (wt-raw "if (_ECL_SURELY(~{~A~^ && ~}))" (or tests '("1")))
  (wt-nl-open-brace)
  (funcall fast)
  (wt-nl-close-brace)
  (when tests
    (wt " else")
    (wt-nl-open-brace)
    (wt-raw-into object (raw-original node values))
    (wt-nl-close-brace)))

(defun raw-result (node values kind tests control &rest args)
  "The value of a C expression where TESTS hold."
  (let ((type (raw-c-type kind)))
    (if (null tests)
        (raw-value :kind kind :raw (raw-declare type "_ecl_settle_~A(~?)" type control args))
        (let ((object (raw-declare "cl_object" "_ECL_TAG_~A" type))
              (carried (raw-declare "double" "0")))
          (wt-raw-either node values tests object
                         #'(lambda () (wt-raw "~A = _ecl_carry_~A(_ecl_settle_~:*~A(~?));" carried type control args)))
          (raw-value :object object :raw carried :marked t)))))

(defun raw-array-writer (node kind args)
  (let ((writers (loop for arg in args for wanted in (list nil nil kind) collect (raw-operand arg wanted))))
    #'(lambda ()
        (destructuring-bind (&whole values array index &optional new) (mapcar #'funcall writers)
          (let ((place (format nil "(~A)->array.self.~:[sf~;df~][ecl_fixnum(~A)]" (raw-text (value-as-loc array)) (eq kind :double)
                               (raw-text (value-as-loc index)))))
            (if new
                (multiple-value-bind (raw test) (value-as kind (if (member (value-kind new) (list kind nil)) new (value-unsure new)))
                  (let ((object (and test (raw-declare "cl_object" (value-as-object new)))))
                    (wt-raw-either node values (and test (list test)) object #'(lambda () (wt-raw "~A = ~A;" place raw)))
                    (if test (raw-value :object object :raw (value-as-carried new) :marked t) new)))
                (raw-value :kind kind :raw (raw-declare (raw-c-type kind) place))))))))

(defun raw-operands-as (kind values kinds mixed)
  "VALUES as C floats of KIND, and the C tests that this needs. KINDS are their likely ones. If MIXED, one that is
only likely to have KIND may be a fixnum instead, while another has KIND."
  (loop for value in values
        for own in kinds
        for open = (and mixed (eq own kind) (not (value-kind value)))
        for (raw test) = (multiple-value-list (value-as kind value (and (not open) own)))
        collect raw into raws
        when test collect test into tests
        when open collect (nth-value 1 (value-as kind value)) into choices
        count (eq (value-kind value) kind) into sure
        finally (return (values raws (append tests (and choices (zerop sure) (list (format nil "(~{~A~^ || ~})" choices))))))))

(defun raw-computed (node values kinds unchecked)
  "Writes the operation NODE on VALUES, and returns its value."
  (multiple-value-bind (sort args row) (raw-operation node)
    (let* ((kind (raw-operation-kind node))
           (name (gfcache-call-parts node))
           (type (raw-c-type kind))
           (suffix (if (eq kind :float) "f" "")))
      (multiple-value-bind (raws tests)
          (raw-operands-as kind values kinds (and (eq sort :arithmetic) (> (count kind kinds) 1)))
        (destructuring-bind (a &optional (b "0")) raws
          (flet ((result (guard control &rest args)
                   (apply #'raw-result node values kind (append tests (and guard (list guard))) control args)))
            (ecase sort
              (:arithmetic
               (if unchecked
                   (result nil "~A ~A ~A" a (second row) b)
                   (result nil "_ecl_~A_~A(~A,~A,_ECL_SWAP(~:[0~;1~],~:[0~;1~]))" (first row) type a b
                           (raw-second-nan-wins-p name (substitute kind nil kinds)) (raw-second-nan-wins-p name (list kind kind)))))
              (:function (result (and (second row) (format nil (second row) a)) (first row) type suffix a))
              (:library (result (format nil (first row) a) "__builtin_~(~A~)~A(_ecl_settle_~A(~A))" name suffix type a))
              ;; A larger integer may lose its last bits as a float, and so its parity.
              (:power (result (format nil "_ECL_PROCESSOR_TRAPS && __builtin_is~:[~;less~]greater(~A,0.0) && ~
                                           __builtin_islessgreater(~A,0.0) && __builtin_isless(__builtin_fabs(~:*~A),16777216.0)"
                                      (eq (value-kind (second values)) :fixnum) a b)
                              "__builtin_pow~A(_ecl_settle_~A(~A),_ecl_settle_~A(~A))" suffix type a type b))
              (:choice (result (format nil "!__builtin_isunordered(~A,~A) && (~0@*~A != ~A || ~
                                            !__builtin_signbit(~0@*~A) == !__builtin_signbit(~A))" a b)
                               "~A ~A ~A ? ~0@*~A : ~*~A" a (first row) b))
              (:conversion (value-trusted kind (result nil "~A" a)))
              (:test (let ((object (raw-declare "cl_object"))
                           (ordered (and (not (raw-typed-p args)) (format nil "!__builtin_isunordered(~A,(~A)~A)" a type b))))
                       (wt-raw-either node values (append tests (and ordered (list ordered))) object
                                      #'(lambda () (wt-raw "~A = ecl_make_bool(~A ~A ~A);" object a (first row) b)))
                       (raw-value :object object))))))))))

(defun raw-operation-writer (node)
  (multiple-value-bind (sort args) (raw-operation node)
    (let* ((kind (raw-operation-kind node))
           (unchecked (and (eq sort :arithmetic) (raw-unchecked-p node args)))
           (kinds (loop for arg in args
                        collect (or (if unchecked (raw-declared-kind arg) (raw-guess arg))
                                    (find (raw-declared-kind arg) '(:fixnum))
                                    (and (member sort '(:test :choice)) kind)))))
      (if (member sort '(:load :store))
          (raw-array-writer node kind args)
          (let ((writers (loop for arg in args for own in kinds collect (raw-operand arg (or own kind)))))
            #'(lambda ()
                (let ((values (loop for writer in writers
                                    for own in kinds
                                    for value = (funcall writer)
                                    collect (cond (unchecked (value-trusted own value))
                                                  ((member (value-kind value) (list nil (or own :fixnum) (or own kind))) value)
                                                  (t (value-unsure value))))))
                  ;; Whether an unused one still traps is up to ECL.
                  (cond ((eq *destination* 'trash)
                         (c2expr* (raw-original node values))
                         (raw-value :object "ECL_NIL"))
                        (t (raw-computed node values kinds unchecked))))))))))

(defun raw-c-number-p (node &aux (*cmp-env* (c1form-env node)))
  (c-number-type-p (c1form-primary-type node)))

(defun raw-integer-writer (node)
  "If NODE is arithmetic that ECL would leave to its library, a writer that does it inline for fixnums."
  (multiple-value-bind (sort args row) (raw-operation node)
    (when (and (eq sort :arithmetic) (not (equal (second row) "/"))
               (not (and (policy-assume-right-type (c1form-env node))
                         (every #'raw-c-number-p (cons node args)))))
      (let ((writers (loop for arg in args collect (raw-operand arg nil))))
        #'(lambda ()
            (let ((objects (loop for value in (mapcar #'funcall writers)
                                 collect (if (value-object value)
                                             (raw-text (value-as-loc value))
                                             (format nil "ecl_gfcache_box(~A)" (value-as-pair value))))))
              (raw-value :object (raw-declare "cl_object" "_ecl_~A_objects(~{~A~^,~})" (first row) objects))))))))

(defun raw-generic-p (node)
  "Whether NODE is arithmetic that may give a float, and that ECL leaves to its library. Nothing tells which float."
  (multiple-value-bind (sort args) (raw-operation node)
    (and (eq sort :arithmetic)
         (not (raw-operation-kind node))
         (notany #'(lambda (part) (eq (raw-declared-kind part) :long)) (cons node args))
         (not (eq (raw-declared-kind node) :fixnum))
         (some #'(lambda (arg &aux (type (c1form-primary-type arg)) (env (gfcache-type-env arg)))
                   (or (eq type t)
                       (raw-remembering ((raw-type-key type env) :open)
                         (not (or (raw-c-number-p arg) (subtypep type 'rational env))))))
               args))))

(defun raw-generic-writer (node kind)
  (multiple-value-bind (sort args row) (raw-operation node)
    (declare (ignore sort))
    (let ((writers (loop for arg in args collect (raw-operand arg kind))))
      #'(lambda ()
          (let ((pair (raw-declare "struct ecl_gfcache_pair" "_ecl_~A_pairs(~{~A~^,~})" (first row)
                                   (mapcar #'value-as-pair (mapcar #'funcall writers)))))
            (raw-value :object (format nil "~A._ecl_object" pair) :raw (format nil "~A._ecl_carried" pair) :marked t))))))

;;;; values.lsp - the C of values that may have no box
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A PRODUCER is a node that gives a VALUE, and has no destination. Its first argument is the kind that the value
;;;; surely has, or NIL. The node DELIVER hands a producer's value on to ECL.

(in-package "GFCACHE-COMPILER")

;;; Each part is a C expression that no later statement changes.
(defstruct (value (:constructor value (&key kind object number tagged call)))
  (kind nil :type symbol)
  object                                ; NIL if there surely is no box
  number                                ; with a kind, the number itself, and otherwise a pair's double or NIL
  tagged                                ; whether the object may be a tag
  call)                                 ; the C pair that a call returned, whose other values the thread has

(defmacro define-producer (name lambda-list &body body)
  `(setf (get ',name 'producer) #'(lambda (kind ,@lambda-list) (declare (ignorable kind)) ,@body)))

(defun produce (node)
  (apply (get (c1form-name node) 'producer) (c1form-args node)))

;;; The parts of a value

(defun c-type (kind)
  (ecase kind (:double "double") (:float "float") (:fixnum "cl_fixnum")))

(defun literal (number)
  (cond ((integerp number) (format nil "((cl_fixnum)~D)" number))
        ((ext:float-nan-p number) "__builtin_nan(\"\")")
        ((ext:float-infinity-p number) (format nil "(~:[~;-~]__builtin_inf())" (minusp number)))
        (t (multiple-value-bind (digits exponent sign) (integer-decode-float number)
             (format nil "(~:[~;-~]0x~Xp~D~:[~;f~])" (or (minusp sign) (minusp (float-sign number))) digits exponent
                     (typep number 'single-float))))))

(defun pair-p (value)
  (or (value-tagged value) (not (value-object value))))

(defun as-object (value)
  "The object of its pair."
  (or (value-object value) (concatenate 'string "_ECL_TAG_" (c-type (value-kind value)))))

(defun as-carried (value)
  (cond ((or (not (value-number value)) (eq (value-kind value) :fixnum)) "0")
        ((eq (value-kind value) :float) (format nil "_ecl_carry_float(~A)" (value-number value)))
        (t (value-number value))))

(defun as-pair (value)
  (concatenate 'string (as-object value) "," (as-carried value)))

(defun as-box (value)
  (if (pair-p value) (format nil "ecl_gfcache_box(~A)" (as-pair value)) (value-object value)))

(defun as-loc (value)
  "For ECL, which boxes a C number if it must."
  (if (value-object value) (value-loc (as-box value)) (value-loc (value-number value) (value-kind value))))

(defun as-float (kind value &optional (likely kind))
  "VALUE as a C float of KIND. Then the C test that this needs, if any. LIKELY is its own kind, or NIL if
it may be a fixnum as well."
  (let ((own (c-type (or (float-kind-p likely) kind)))
        (object (value-object value)))
    (multiple-value-bind (number test)
        (cond ((value-kind value) (value-number value))
              ((float-kind-p likely) (values (format nil "_ecl_~A_of(~A)" own (as-pair value)) (format nil "_ecl_is_~A(~A)" own object)))
              ((eq likely :fixnum) (values (format nil "ecl_fixnum(~A)" object) (format nil "ECL_FIXNUMP(~A)" object)))
              (t (values (format nil "_ecl_as_~A(~A)" own (as-pair value)) (format nil "_ecl_fits_~A(~A)" own object))))
      (values (if (eq (or (value-kind value) likely kind) kind) number (format nil "(~A)~A" (c-type kind) number))
              test))))

(defun retyped (kind value)
  "VALUE, which is known to have KIND. With NIL, it is known to have none."
  (cond ((eq kind (value-kind value)) value)
        ((null kind) (value :object (as-object value) :number (as-carried value) :tagged (pair-p value)))
        (t (value :kind kind :object (value-object value) :tagged (value-tagged value)
                  :number (if (eq kind :fixnum)
                              (format nil "ecl_fixnum(~A)" (value-object value))
                              (local (c-type kind) (as-float kind value)))))))

(defun pair-value (pair &optional call)
  (value :object (concatenate 'string pair "._ecl_object") :number (concatenate 'string pair "._ecl_carried")
         :tagged t :call (and call pair)))

;;; Sinks

(defun carried-name (index)
  (format nil "_ecl_carried~D" index))

(defun place-of (sink &aux (place (sink-place sink)))
  (cond ((eq place :result) "*_ecl_result")
        ((integerp place) (carried-name place))
        (t (values (remembering (sink :name) (new-name))))))

(defun sink-value (kind sink object &aux (place (place-of sink)))
  (value :kind kind :object object :tagged t
         :number (if (eq kind :float) (format nil "_ecl_float_of(_ECL_TAG_float,~A)" place) place)))

(defun hand-on (value sink)
  "Gives VALUE to ECL's destination, which is SINK unless that is NIL."
  (cond ((not sink)
         (unwind-exit (cond ((eq *destination* 'trash) (value-loc "ECL_NIL"))
                            ((value-call value) (call-loc (local "cl_object" "_ecl_return_pair(cl_env_copy,~A)" (value-call value))))
                            (t (as-loc value)))))
        ((sink-place sink)
         (line "~A = ~A;" (place-of sink) (as-carried value))
         ;; A tag needs no count of values.
         (unwind-exit (funcall (if (or (value-call value) (not (value-object value))) #'call-loc #'value-loc) (as-object value))))
        (t (multiple-value-bind (number test) (as-float (sink-kind sink) value)
             (unwind-exit (value-loc (if (or (not test) (policy-assume-no-errors))
                                         number
                                         (format nil "(~A ? ~A : ecl_to_~A(~A))" test number (c-type (sink-kind sink)) (as-box value)))
                                     (sink-kind sink)))))))

(define-node deliver (producer sink)
  (braced (hand-on (produce producer) sink)))

;;; BODY binds variables that are pairs, whose doubles these SINKS have.
(define-node with-doubles (sinks body)
  (braced (line "double ~{~A = 0~^, ~};" (mapcar #'place-of sinks))
          (c2expr body)))

;;; A use that needs an object boxes the variable, once.
(define-node boxed-variable (var sink inline-p)
  (line "~:[~*~;if (_ECL_IS_TAG(~A)) ~]~A = ecl_gfcache_box(~:*~A,~A);" inline-p (text var) (text var) (place-of sink))
  (unwind-exit var))

;;; After its check, a parameter's double is good whether or not it came in a box.
(define-node checked-parameter (producer sink)
  (braced (line "~A = ~A;" (place-of sink) (as-carried (produce producer)))
          (unwind-exit (value-loc "ECL_NIL"))))

;;; Producers

(define-producer constant (number box)
  (value :kind kind :number (literal number)
         :object (if (integerp number) (format nil "ecl_make_fixnum(~D)" number) (and box (object-of box)))))

;;; Any NODE, with its box.
(define-producer object (node)
  (retyped kind (value :object (object-of node))))

;;; Any NODE, in which some deliver to SINK.
(define-producer gather (sink node)
  (line "double ~A = 0;" (place-of sink))
  (sink-value kind sink (object-of node)))

;;; SOURCE is a variable that ECL keeps as a C number, or the node that reads one: ECL may yet put another in its place.
(define-producer unboxed-variable (source)
  (let ((number (local (c-type kind) "~A" (text (if (var-p source) source (variable-of source))))))
    (value :kind kind :number number :object (and (eq kind :fixnum) (local "cl_object" "ecl_make_fixnum(~A)" number)))))

(define-producer pair-variable (var sink assigned-p)
  (if assigned-p
      (value :tagged t :object (local "cl_object" "~A" (text var)) :number (local "double" (place-of sink)))
      (sink-value kind sink (text var))))

(define-producer assignment (var node reader)
  (let ((*destination* var))
    (c2expr* node))
  (produce reader))

(define-producer retype (producer)
  (retyped kind (produce producer)))

;;; A check that fails boxes the value, and signals what ECL's own would.
(define-producer check (bounds producer type)
  (let ((value (produce producer)))
    (multiple-value-bind (number test) (as-float kind value)
      (let ((tests (append (and test (list test))
                           (loop for bound in bounds
                                 for operator in '(">" "<")
                                 unless (eq bound '*)
                                   collect (format nil "~A ~A~:[=~;~] ~A" number operator (consp bound)
                                                   (literal (if (consp bound) (first bound) bound)))))))
        (when tests
          (line "if (ecl_unlikely(!(~{~A~^ && ~})))" tests)
          (braced (line "FEwrong_type_argument(~A,~A);" (object-of type) (as-box value))))))
    (retyped kind value)))

;;;; raw-values.lsp - writing C in which a value may be a float without a box
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A WRITER is a function that writes the C statements for a node, and returns its VALUE. A node of our own holds
;;;; one, and hands the value on to ECL's destination. gfcache-floats.h says what a pair is.

(in-package "COMPILER")

;;; Each part is a C expression that no later statement changes.
(defstruct (raw-value (:conc-name value-) (:constructor raw-value (&key object raw kind marked multiple)))
  object                                ; NIL if there surely is no box
  raw                                   ; with a kind, the number itself, and otherwise a pair's double or NIL
  kind                                  ; that which it surely has, or :FIXNUM
  marked                                ; whether the object may be a mark
  multiple)                             ; whether the thread has its other values

;;; A SINK is a destination that takes a pair. The object goes where ECL puts it.
(defstruct (raw-sink (:conc-name sink-) (:constructor raw-sink (kind place)))
  kind                                  ; what it asks for, or NIL
  place                                 ; the C double, or NIL if ECL's destination is itself raw
  used                                  ; whether any node writes that
  (sure :unwritten)                     ; the kind that all values so far had, or NIL
  boxed)                                ; whether any came with an object

(defun raw-name ()
  (format nil "_ecl_r~D" (incf (raw-note 'file :names 0))))

(defun raw-c-type (kind)
  (string-downcase kind))

(defun raw-loc (text &optional (kind :object))
  (make-var :kind kind :loc text :type (if (eq kind :object) t (raw-lisp-type kind))))

(defun raw-text (loc)
  (with-output-to-string (*compiler-output1*) (wt loc)))

(defun wt-raw (control &rest args)
  (wt-nl (apply #'format nil control args)))

(defun raw-declare (type &optional control &rest args)
  (let ((name (raw-name)))
    (wt-raw "~A ~A~@[ = ~?~];" type name control args)
    name))

(defun raw-literal (number)
  (cond ((integerp number) (format nil "((cl_fixnum)~D)" number))
        ((ext:float-nan-p number) "__builtin_nan(\"\")")
        ((ext:float-infinity-p number) (format nil "(~:[~;-~]__builtin_inf())" (minusp number)))
        (t (multiple-value-bind (digits exponent sign) (integer-decode-float number)
             (format nil "(~:[~;-~]0x~Xp~D~:[~;f~])" (or (minusp sign) (minusp (float-sign number))) digits exponent
                     (typep number 'single-float))))))

;;; The parts of a value, as C

(defun value-pair-p (value)
  (or (value-marked value) (not (value-object value))))

(defun value-as-object (value)
  "The object of its pair."
  (or (value-object value) (format nil "_ECL_TAG_~A" (raw-c-type (value-kind value)))))

(defun value-as-carried (value)
  (cond ((or (not (value-raw value)) (eq (value-kind value) :fixnum)) "0")
        ((eq (value-kind value) :float) (format nil "_ecl_carry_float(~A)" (value-raw value)))
        (t (value-raw value))))

(defun value-as-pair (value)
  (format nil "~A,~A" (value-as-object value) (value-as-carried value)))

(defun value-as-loc (value)
  "For ECL, which boxes a raw one if it must."
  (cond ((not (value-object value)) (raw-loc (value-raw value) (value-kind value)))
        ((value-marked value) (raw-loc (format nil "ecl_gfcache_box(~A)" (value-as-pair value))))
        (t (raw-loc (value-object value)))))

(defun value-as (kind value &optional (likely kind))
  "VALUE as a C float of KIND. Then the C test that this needs, if any. LIKELY is its own kind, or NIL if
it may be a fixnum as well."
  (let ((own (raw-c-type (or (raw-float-p likely) kind)))
        (object (value-object value)))
    (multiple-value-bind (raw test)
        (cond ((value-kind value) (value-raw value))
              ((raw-float-p likely) (values (format nil "_ecl_~A_of(~A)" own (value-as-pair value))
                                            (format nil "_ecl_is_~A(~A)" own object)))
              ((eq likely :fixnum) (values (format nil "ecl_fixnum(~A)" object) (format nil "ECL_FIXNUMP(~A)" object)))
              (t (values (format nil "_ecl_as_~A(~A)" own (value-as-pair value)) (format nil "_ecl_fits_~A(~A)" own object))))
      (values (if (eq (or (value-kind value) likely kind) kind) raw (format nil "(~A)~A" (raw-c-type kind) raw))
              test))))

(defun value-unsure (value)
  (raw-value :object (value-as-object value) :raw (value-as-carried value) :marked (value-pair-p value)))

(defun value-trusted (kind value)
  "VALUE, which is known to have KIND."
  (if (value-kind value)
      value
      (raw-value :kind kind :object (value-object value) :marked (value-marked value)
                 :raw (if (eq kind :fixnum)
                          (format nil "ecl_fixnum(~A)" (value-object value))
                          (raw-declare (raw-c-type kind) (value-as kind value))))))

;;; Nodes

(defun raw-node (node write)
  "A node of our own, to stand for NODE. The function WRITE must leave by ECL's exit."
  (let ((new (copy-structure node))
        (parents (c1form-parents node)))
    (setf (raw-note 'file :used) t
          (c1form-name new) 'gfcache-raw
          (c1form-args new) (list write)
          (c1form-parents new) (if parents (push new (rest parents)) (list new)))
    new))

(setf (gethash 'gfcache-raw *c2-dispatch-table*)
      #'(lambda (node write)
          (declare (ignore node))
          (wt-nl-open-brace)
          (funcall write)
          (wt-nl-close-brace)))

(defun wt-raw-into (name node &optional (kind :object))
  "ECL's own code for NODE."
  (let ((*destination* (raw-loc name kind)))
    (c2expr* node)))

(defun raw-object (node)
  (let ((name (raw-declare "cl_object")))
    (wt-raw-into name node)
    name))

(defun raw-finish (value sink)
  "Hands VALUE to ECL's destination, which is SINK unless that is NIL."
  (flet ((object (text &optional (counted (value-multiple value)))
           (unwind-exit (if counted `(ffi:c-inline (:object) ,text () nil values) (raw-loc text)))))
    (cond ((not sink)
           (cond ((eq *destination* 'trash) (unwind-exit (raw-loc "ECL_NIL")))
                 ((not (value-multiple value)) (unwind-exit (value-as-loc value)))
                 (t (object (raw-declare "cl_object" "_ecl_return_pair(cl_env_copy,~A)" (value-multiple value))))))
          ((sink-place sink)
           (setf (sink-sure sink) (and (member (sink-sure sink) (list :unwritten (value-kind value))) (raw-float-p (value-kind value)))
                 (sink-boxed sink) (or (sink-boxed sink) (value-object value)))
           (wt-raw "~A = ~A;" (sink-place sink) (value-as-carried value))
           (object (value-as-object value) (or (value-multiple value) (not (value-object value)))))
          ((value-kind value) (unwind-exit (raw-loc (value-as (sink-kind sink) value) (sink-kind sink))))
          (t (multiple-value-bind (raw test) (value-as (sink-kind sink) value)
               (unwind-exit (raw-loc (if (policy-assume-no-errors)
                                         raw
                                         (format nil "(~A ? ~A : ecl_to_~A(~A))" test raw (raw-c-type (sink-kind sink))
                                                 (raw-text (value-as-loc value))))
                                     (sink-kind sink))))))))

(defun raw-deliver (node writer sink)
  (when sink
    (setf (sink-used sink) t))
  (raw-node node #'(lambda () (raw-finish (funcall writer) sink))))

(defun sink-value (sink object)
  "What has been written to SINK and the C variable OBJECT."
  (let ((kind (raw-float-p (sink-sure sink)))
        (place (sink-place sink)))
    (raw-value :kind kind :marked t :object (and (or (not kind) (sink-boxed sink)) object)
               :raw (if (eq kind :float) (format nil "_ecl_float_of(_ECL_TAG_float,~A)" place) place))))

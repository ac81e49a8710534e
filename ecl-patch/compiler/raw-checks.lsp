;;;; raw-checks.lsp - finding ECL's checks of float declarations, and making them without a box
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A check that fails boxes the value, and signals what ECL's own would.

(in-package "COMPILER")

(defun raw-range (type node &aux (env (gfcache-type-env node)))
  "If NODE's TYPE is all floats of a kind between two bounds: that kind, and the bounds as it has them."
  (let ((kind (raw-float-p (raw-type-kind type env))))
    (when kind
      (let ((expanded (gfcache-expand-type type env)))
        (cond ((atom expanded) (and (subtypep (raw-lisp-type kind) expanded env) kind))
              ((and (member (first expanded) '(double-float single-float short-float))
                    (every #'(lambda (bound) (or (eq bound '*) (eq (raw-object-kind (if (consp bound) (first bound) bound)) kind)))
                           (rest expanded)))
               (values kind (rest expanded))))))))

(defun raw-assertion-p (node)
  "Whether NODE is ECL's inline C that signals a type error, on a test, a type and a variable."
  (and (eq (c1form-name node) 'ffi:c-inline) (search "FEwrong_type_argument(#1,#2)" (fourth (c1form-args node)))))

(defun raw-check-parts (node)
  "If NODE checks that a value is a float in a range: the value's node, the type, and the node that gives the type."
  (labels ((range-p (type)
             ;; TYPEP itself lets a NaN pass for any range.
             (multiple-value-bind (kind bounds) (raw-range type node)
               (and kind (or (null bounds) (policy-inline-type-checks (c1form-env node))))))
           (type-node (tree)
             (gfcache-some-node #'(lambda (node) (and (raw-assertion-p node) (second (first (c1form-args node))))) tree)))
    (let ((args (c1form-args node))
          (form (c1form-form node)))
      (case (c1form-name node)
        (ext:checked-value
         (let ((type-node (and (range-p (first args)) (type-node (last (c1form-args (third args)))))))
           (and type-node (values (second args) (first args) type-node))))
        ;; That of a parameter.
        (ffi:c-inline
         (when (and (consp form) (eq (first form) 'type-assertion) (raw-assertion-p node) (range-p (third form)))
           (values (third (first args)) (third form) (second (first args)))))))))

(defun raw-passed-check (node &aux (args (c1form-args node)))
  "If NODE is a check that ECL leaves out, its value's node."
  (and (eq (c1form-name node) 'ext:checked-value)
       (raw-float-p (raw-declared-kind (second args)))
       (subtypep (c1form-primary-type (second args)) (first args) (gfcache-type-env node))
       (second args)))

(defun raw-checked (value type type-node)
  "Writes ECL's check that VALUE has TYPE."
  (multiple-value-bind (kind bounds) (raw-range type type-node)
    (let ((value (if (member (value-kind value) (list kind nil)) value (value-unsure value))))
      (multiple-value-bind (raw test) (value-as kind value)
        (let ((tests (append (and test (list test))
                             (loop for bound in bounds
                                   for op in '(">" "<")
                                   unless (eq bound '*)
                                     collect (format nil "~A ~A~:[=~;~] ~A" raw op (consp bound)
                                                     (raw-literal (if (consp bound) (first bound) bound)))))))
          (when tests
            (wt-raw "if (ecl_unlikely(!(~{~A~^ && ~})))" tests)
            (wt-nl-open-brace)
            (wt-raw "FEwrong_type_argument(~A,ecl_gfcache_box(~A));" (raw-object type-node) (value-as-pair value))
            (wt-nl-close-brace))))
      (value-trusted kind value))))

(defun raw-rewrite-vector-check (node)
  "If NODE checks for a simple vector of floats, a node that spares most of those the call of TYPEP."
  (when (raw-assertion-p node)
    (destructuring-bind (type-node variable) (rest (first (c1form-args node)))
      (let* ((declared (nth-value 1 (c1form-constant-p type-node)))
             (type (and declared (gfcache-expand-type declared (gfcache-type-env node)))))
        (when (and (consp type) (eq (first type) 'simple-array) (member (second type) '(double-float single-float))
                   (typep (third type) '(or (eql 1) (cons (or (eql *) fixnum) null))))
          (let ((length (if (typep (third type) '(cons fixnum)) (first (third type)) -1)))
            (raw-node node #'(lambda ()
                               (wt-raw "if (ecl_unlikely(!_ecl_is_plain_vector(~A,ecl_aet_~:[sf~;df~],~D)))"
                                       (raw-object variable) (eq (second type) 'double-float) length)
                               (wt-nl-open-brace)
                               (let ((*destination* 'trash))
                                 (c2expr* node))
                               (wt-nl-close-brace)
                               (unwind-exit (raw-loc "ECL_NIL"))))))))))

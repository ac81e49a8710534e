;;;; types.lsp - what the types of nodes say
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A KIND is :FIXNUM, :DOUBLE, :FLOAT or :LONG, for a number of that C type.

(in-package "GFCACHE-COMPILER")

(defun subtype-p (type super node &aux (env (environment-of-types (c1form-env node))))
  "The one question about types. TYPE means what it does at NODE."
  (cond ((or (eq type super) (eq super t)) t)
        ((and (symbolp type) (symbolp super) (or (not env) (every #'standard-name-p (list type super))))
         (values (remembering (type (values (remembering (super :supertype) (list super))))
                   (subtypep type super env))))
        (t (values (subtypep type super env)))))

(defun standard-name-p (symbol)
  (eq (symbol-package symbol) (symbol-package t)))

(defun float-kind-p (kind)
  (find kind '(:double :float)))

(defun kind-type (kind)
  (ecase kind (:fixnum 'fixnum) (:double 'double-float) (:float 'single-float) (:long 'long-float)))

(defun object-kind (object)
  (typecase object (fixnum :fixnum) (double-float :double) (single-float :float) (long-float :long)))

(defun type-kind (type node)
  "That of each value of TYPE, or NIL. SUBTYPEP is slow, so most types are spared it."
  (flet ((kind-of (part) (type-kind part node))
         (ask ()
           (let ((kind (find-if #'(lambda (kind) (subtype-p type (kind-type kind) node)) '(:fixnum :double :float :long))))
             (and kind (not (subtype-p type nil node)) kind))))
    (cond ((member type '(t nil)) nil)
          ((atom type) (and (symbolp type) (ask)))
          (t (case (first type)
               (eql (object-kind (second type)))
               (values (and (not (member (second type) lambda-list-keywords)) (kind-of (second type))))
               (and (some #'kind-of (rest type)))
               ((or member) (let ((kinds (mapcar (if (eq (first type) 'or) #'kind-of #'object-kind) (rest type))))
                              (and (every #'eq kinds (rest kinds)) (first kinds))))
               ((not satisfies function cons array simple-array vector complex) nil)
               (t (ask)))))))

(defun declared-kind (node &aux (type (c1form-type node)))
  (and (not (eq type t)) (values (remembering (node :kind) (type-kind type node)))))

;;; ECL's checks of types

(defun float-range (type node)
  "If TYPE is all floats of a kind between two bounds: that kind, and the bounds as it has them. TYPEP itself
lets a NaN pass for any range, so where ECL would call that, there must be none."
  (let ((kind (float-kind-p (type-kind type node))))
    (when kind
      (let ((expanded (expand-type type (c1form-env node))))
        (cond ((atom expanded) (and (subtype-p (kind-type kind) expanded node) kind))
              ((and (member (first expanded) '(double-float single-float short-float))
                    (or (null (rest expanded)) (c::policy-inline-type-checks (c1form-env node)))
                    (every #'(lambda (bound) (or (eq bound '*) (eq (object-kind (if (consp bound) (first bound) bound)) kind)))
                           (rest expanded)))
               (values kind (rest expanded))))))))

(defun asserted-type (node &aux (args (c1form-args node)))
  "If NODE is the inline C with which ECL checks a variable's type, that type."
  (and (eq (c1form-name node) 'ffi:c-inline)
       (if (eq (fourth args) (fifth (c::simple-type-assertion nil t)))
           (constant-of (second (first args)))
           (car (rassoc (fourth args) c::+simple-type-assertions+)))))

(defun assertion-p (node)
  (and (eq (c1form-name node) 'ffi:c-inline) (values (remembering (node :asserted) (asserted-type node)))))

(defun parameter-assertion-p (node &aux (form (c1form-form node)))
  (and (consp form) (eq (first form) 'c::type-assertion)))

(defun assigned-p (var)
  "To ECL, a check is an assignment too."
  (and (var-set-nodes var)
       (values (remembering (var :assigned)
                 (loop for (node parent) in (var-set-nodes var)
                       thereis (not (and (variable-of node) parent (assertion-p parent))))))))

(defun assertion-of (node)
  "If NODE checks a value or a parameter: the node of ECL's that signals, and the type."
  (case (c1form-name node)
    (ext:checked-value
     (let* ((check (third (c1form-args node)))
            (body (if (eq (c1form-name check) 'let*) (third (c1form-args check)) check))
            (choice (and (eq (c1form-name body) 'progn) (first (first (c1form-args body)))))
            (assertion (and choice (if (eq (c1form-name choice) 'ext:compiler-typecase) (first (last (tails choice))) choice))))
       (when (and assertion (assertion-p assertion))
         (values assertion (first (c1form-args node))))))
    (ffi:c-inline (when (parameter-assertion-p node)
                    (values node (third (c1form-form node)))))))

(defun assertion-parts (assertion &aux (operands (first (c1form-args assertion))))
  "The node of its variable, and that of its type. ECL gives none for a few common types."
  (values (first (last operands)) (second operands)))

(defun float-check (node)
  "If NODE checks for a float in a range: its kind, its bounds, the node of the value and that of the type."
  (multiple-value-bind (assertion type) (assertion-of node)
    (multiple-value-bind (kind bounds) (and assertion (float-range type node))
      (when kind
        (multiple-value-bind (variable type-node) (assertion-parts assertion)
          (values kind bounds (if (eq node assertion) variable (second (c1form-args node))) type-node))))))

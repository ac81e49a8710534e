;;;; effective-method.lsp - effective method forms as direct functions
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

;;; Nothing that a record accepts can capture a variable, so each is a place on the C stack.
;;; A SCOPE is a list of entries, innermost first:
;;;   (name :lexical index)  (name :special)  (name si::symbol-macro expander)
;;;   (:block name label . used-p)  (:tag name label)

(defvar *record-variables*)
(defvar *record-labels*)

(defun plain-method-function (direct-function)
  (gfcache-method-function +plain-method+ direct-function))

(defun link-call-method (method next-methods)
  (link-method (effective-method-function method)
               (mapcar #'effective-method-function next-methods)))

(defun give-up-record (&optional condition)
  (declare (ignore condition))
  (throw 'form-record nil))

(defun constant-record (value)
  (make-record 'quote value '()))

(defun sequence-record (parts &optional (main (1- (length parts))))
  (cond ((null parts) (constant-record nil))
        ((null (rest parts)) (first parts))
        (t (make-record 'progn main parts))))

(defun form-records (forms scope)
  (loop for form in forms collect (convert-form form scope)))

(defun expand-in-scope (form scope)
  "The variables' entries are as in a macro's environment."
  (macroexpand-1 form (list (remove-if #'keywordp scope :key #'first))))

(defun new-record-variable ()
  (make-record 'variable (1- (incf *record-variables*)) '()))

(defun convert-bindings (names inits body scope sequential)
  "Binds NAMES around BODY, which may have declarations. Each of INITS makes a record, of a scope."
  (multiple-value-bind (declarations forms documentation specials) (si::process-declarations body nil)
    (declare (ignore declarations documentation))
    (labels ((specialp (name)
               (or (si:specialp name) (member name specials)))
             (store (record)
               (make-record 'setq (1- (incf *record-variables*)) (list record)))
             (bind (names inits inner)
               (destructuring-bind (&optional name &rest more) names
                 (cond ((null names)
                        (sequence-record (form-records forms (nconc (loop for name in specials collect (list name :special))
                                                                    inner))))
                       ((or (not (symbolp name)) (constantp name) (member name '(.combined-method-args. *next-methods*)))
                        (give-up-record))
                       ((specialp name)
                        (make-record 'special name (list (funcall (first inits) inner)
                                                         (bind more (rest inits) (cons (list name :special) inner)))))
                       (t (let ((setting (store (funcall (first inits) inner))))
                            (sequence-record (list setting (bind more (rest inits)
                                                                 (cons (list name :lexical (1- *record-variables*))
                                                                       inner))))))))))
      (cond (sequential (bind names inits scope))
            ((notany #'specialp names)
             (bind names (loop for init in inits collect (constantly (funcall init scope))) scope))
            ;; No init form may see an earlier binding.
            (t (let* ((settings '())
                      (values (loop for init in inits
                                    do (push (store (funcall init scope)) settings)
                                    collect (constantly (make-record 'variable (1- *record-variables*) '())))))
                 (sequence-record (reverse (cons (bind names values scope) settings)))))))))

(defun convert-setq (name value scope)
  (let ((entry (assoc name scope)))
    (cond ((or (not (symbolp name)) (constantp name) (member name '(.combined-method-args. *next-methods*)))
           (give-up-record))
          ((nth-value 1 (expand-in-scope name scope)) (convert-form `(setf ,name ,value) scope))
          ((eq (second entry) :lexical) (make-record 'setq (third entry) (list (convert-form value scope))))
          (t (make-record 'set name (list (convert-form value scope)))))))

(defun convert-tagbody (statements scope)
  (let ((first *record-labels*)
        (segments (list '())))
    (dolist (statement statements)
      (if (consp statement)
          (push statement (first segments))
          (progn (push (list :tag statement (+ first (length segments))) scope)
                 (push '() segments))))
    (incf *record-labels* (length segments))
    (make-record 'tagbody first (loop for segment in (reverse segments)
                                      collect (sequence-record (form-records (reverse segment) scope))))))

(defun convert-arguments (function scope)
  "For an APPLY of FUNCTION to the call's arguments, as the option :ARGUMENTS makes it."
  (if (equal function '#'list)
      (make-record 'arguments-from 0 '())
      (destructuring-bind (operator (head lambda-list (declaration (kind &rest ignored)) form)) function
        (let* ((others (member '&optional lambda-list))
               (required (ldiff lambda-list others)))
          (unless (and (equal (list operator head declaration kind) '(function lambda declare ignore)) (member '&rest others))
            (give-up-record))
          (convert-form `(let ,(loop for name in required for i from 0 collect `(,name (nth-argument ,i)))
                           ,(if (and (= (length others) 3) (member (third others) ignored))
                                form
                                `(destructuring-bind ,others (arguments-from ,(length required)) ,form)))
                        scope)))))

(defun scope-label (kind name scope)
  (or (find-if #'(lambda (entry) (and (eq (first entry) kind) (eql (second entry) name))) scope)
      (give-up-record)))

(defun convert-operator (operator forms scope)
  "The record for a form whose OPERATOR is special, to Lisp or to records. Otherwise NIL."
  (macrolet ((with (lambda-list &body body) `(destructuring-bind ,lambda-list forms ,@body)))
    (flet ((record (datum &rest forms) (make-record operator datum (form-records forms scope))))
      (case operator
        (call-method (link-call-method (first forms) (second forms)))
        (quote (with (value) (constant-record value)))
        ((the ext:truly-the) (with (type form) (declare (ignore type)) (convert-form form scope)))
        (progn (sequence-record (form-records forms scope)))
        ((and or) (if forms (apply #'record nil forms) (constant-record (eq operator 'and))))
        (if (with (test then &optional else) (record nil test then else)))
        (multiple-value-prog1
            (with (main &rest after)
              (let ((before (if (and (consp main) (eq (first main) 'progn) (rest main)) (rest main) (list main))))
                (sequence-record (form-records (append before after) scope) (1- (length before))))))
        (locally (convert-bindings '() '() forms scope t))
        ((let let*)
         (with (bindings &rest body)
           (loop for binding in bindings
                 for (name . init) = (if (consp binding) binding (list binding))
                 collect name into names
                 collect (destructuring-bind (&optional form) init #'(lambda (scope) (convert-form form scope))) into inits
                 finally (return (convert-bindings names inits body scope (eq operator 'let*))))))
        (multiple-value-bind
            (with (names form &rest body)
              (let ((variables (loop for nil in names collect (new-record-variable))))
                (sequence-record (list (make-record 'multiple-value-setq nil (cons (convert-form form scope) variables))
                                       (convert-bindings names (mapcar #'constantly variables) body scope t))))))
        (symbol-macrolet
            (with (macros &rest body)
              (dolist (macro macros)
                (destructuring-bind (name expansion) macro
                  (when (or (si:specialp name) (constantp name))
                    (give-up-record))
                  (push (list name 'si::symbol-macro (constantly expansion)) scope)))
              (convert-bindings '() '() body scope t)))
        (setq (if (oddp (length forms))
                  (give-up-record)
                  (sequence-record (loop for (name value) on forms by #'cddr collect (convert-setq name value scope)))))
        (function (with (name)
                    (if (and (si::valid-function-name-p name) (not (member name '(call-next-method next-method-p))))
                        (make-record 'funcall 'si:coerce-to-function (list (constant-record name)))
                        (give-up-record))))
        (block (with (name &rest body)
                 (let* ((entry (list :block name (1- (incf *record-labels*))))
                        (record (sequence-record (form-records body (cons entry scope)))))
                   (if (cdddr entry) (make-record 'block (third entry) (list record)) record))))
        (return-from (with (name &optional value)
                       (let ((entry (scope-label :block name scope)))
                         (setf (cdddr entry) t)
                         (make-record 'go (third entry) (list (convert-form value scope))))))
        (tagbody (convert-tagbody forms scope))
        (go (with (tag) (record (third (scope-label :tag tag scope)) nil)))
        (catch (with (tag &rest body) (record nil tag `(progn ,@body))))
        (throw (with (tag value) (record nil tag value)))
        (progv (with (names values &rest body) (record nil names values `(progn ,@body))))
        ((unwind-protect multiple-value-call) (with (first &rest more) (apply #'record nil first more)))
        ((nth-argument arguments-from) (record (first forms)))
        (apply (and (equal (rest forms) '(.combined-method-args.)) (convert-arguments (first forms) scope)))
        ;; The standard COMPUTE-EFFECTIVE-METHOD returns this.
        (funcall (and (functionp (first forms))
                      (equal (rest forms) '(.combined-method-args. *next-methods*))
                      (link-method (first forms) '())))))))

(defun convert-form (form scope)
  (let ((operator (and (consp form) (first form))))
    (cond ((or (member form '(.combined-method-args. *next-methods*))
               (member operator '(declare call-next-method next-method-p))
               (not (symbolp operator)))
           (give-up-record))
          ((and operator (convert-operator operator (rest form) scope)))
          (t (multiple-value-bind (expansion expanded) (expand-in-scope form scope)
               (cond (expanded (convert-form expansion scope))
                     ((consp form)
                      (when (or (null operator) (special-operator-p operator))
                        (give-up-record))
                      (make-record 'funcall operator (form-records (rest form) scope)))
                     ((or (not (symbolp form)) (keywordp form) (member form '(t nil))) (constant-record form))
                     ((eq (second (assoc form scope)) :lexical) (make-record 'variable (third (assoc form scope)) '()))
                     (t (make-record 'symbol-value form '()))))))))

(defun form-record (form &aux (*record-variables* 0) (*record-labels* 0))
  "A direct function that evaluates FORM without bytecodes, or NIL if FORM needs them. They also report its errors."
  (catch 'form-record
    (let ((record (call-with-handler 'error #'give-up-record #'(lambda () (convert-form form '())))))
      (if (zerop *record-variables*) record (make-record 'let *record-variables* (list record))))))

(defun form-method-function (form)
  "A method function that evaluates an effective method form."
  (let ((record (form-record form)))
    (if record
        (plain-method-function record)
        (gfcache-method-function +two-argument-method+
                                 (coerce `(ext:lambda-block interpreted-combination (.combined-method-args. *next-methods*)
                                            (declare (special .combined-method-args. *next-methods*))
                                            ,form)
                                         'function)))))

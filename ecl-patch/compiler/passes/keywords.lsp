;;;; keywords.lsp - parsing constant keywords at compile time
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (flet ((f (a &key b) ...)) (f 1 :b 2))   =>   (flet ((TWIN (a B GIVEN) ...)) (flet ((f (a &key b) (TWIN ...))) (TWIN 1 2 t)))
;;;;   (make-point :y 2)                        =>   (if <make-point is still that function> (si:make-structure CLASS 0 2) (make-point :y 2))
;;;;
;;;; A call with any other keyword stays as it is, and so do its errors.

(in-package "GFCACHE-COMPILER")

(defconstant +most-parsed-keys+ 16)

(defun parsable-p (pairs keys)
  (and (evenp (length pairs)) (loop for key in pairs by #'cddr always (and (keywordp key) (member key keys)))))

(defun with-arguments (forms function &aux (vars (loop for form in forms collect (if (keywordp form) form (gensym)))))
  "FUNCTION makes a form of what stands for the values of FORMS."
  `(let* ,(loop for var in vars for form in forms unless (eq var form) collect (list var form))
     (declare (ignorable ,@(remove-if #'keywordp vars)))
     ,(funcall function vars)))

;;; Local functions

(defun mentions-p (tree symbol)
  (or (eq tree symbol) (and (consp tree) (loop for tail on tree thereis (mentions-p (first tail) symbol)))))

(defun specifiers (body &rest ignored)
  (remove-if #'(lambda (specifier) (member (first specifier) ignored)) (si::process-declarations body t)))

(defun key-parameters (definition form)
  "If DEFINITION in FORM can have a twin: its required parameters, and for each key its keyword, variable, default and flag.
ECL checks a key's declared type only if it is given, so such a function stays."
  (when (and (typep definition '(cons symbol (cons cons))) (si:proper-list-p definition) (si:proper-list-p (second definition))
             (member '&key (second definition)) (not (note (second definition) :twin)))
    (multiple-value-bind (required optional rest keys-p keys others-p aux) (ignore-errors (si::process-lambda-list (second definition) 'function))
      (and keys-p (<= 1 (first keys) +most-parsed-keys+) (<= (first required) +most-parsed-keys+) (zerop (first optional))
           (not rest) (not others-p) (null (rest aux))
           (not (mentions-p (specifiers (cddr form) 'dynamic-extent 'type 'special) (first definition)))
           (loop with declared = (specifiers (cddr definition) 'ignore 'ignorable 'special 'dynamic-extent)
                 for (key var default flag) on (rest keys) by #'cddddr
                 never (or (not (keywordp key)) (eq key :allow-other-keys) (mentions-p declared var) (mentions-p declared 'debug))
                 collect (list key var default flag) into parameters
                 finally (return (values parameters (rest required))))))))

(defun split-definition (definition keys required)
  "Returns the function that parses, and its twin."
  (let* ((name (first definition))
         (twin (make-symbol (symbol-name name)))
         (others (loop for nil in required collect (gensym)))
         (pairs (loop repeat (* 2 (length keys)) collect (gensym)))
         (lambda-list `(,@others &key ,@(loop for (key) in keys for (value given) on pairs by #'cddr collect `((,key ,value) nil ,given)))))
    (setf (note lambda-list :twin) (list twin (length required) (mapcar #'first keys))
          (note name :twins) t)
    (multiple-value-bind (declarations body) (si::find-declarations (cddr definition))
      (values `(,name ,lambda-list (,twin ,@others ,@pairs))
              `(,twin (,@required ,@pairs &aux ,@(loop for (nil var default flag) in keys
                                                       for (value given) on pairs by #'cddr
                                                       collect `(,var (if ,given ,value ,default))
                                                       when flag collect `(,flag ,given)))
                 ,@declarations
                 (block ,name ,@body))))))

(defun split-definitions (form &aux parsers twins others)
  "In LABELS the parsers come first, so that each is known when a call of it is read."
  (dolist (definition (second form))
    (multiple-value-bind (keys required) (key-parameters definition form)
      (if keys
          (multiple-value-bind (parser twin) (split-definition definition keys required)
            (push parser parsers)
            (push twin twins))
          (push definition others))))
  (cond ((null twins) nil)
        ((eq (first form) 'labels) `(labels (,@parsers ,@twins ,@(reverse others)) ,@(cddr form)))
        (t `(flet ,twins (flet (,@parsers ,@(reverse others)) ,@(cddr form))))))

(defun twin-call (form &aux (fun (c::cmp-env-search-function (first form))))
  (destructuring-bind (&optional twin count keys) (and (fun-p fun) (note (third (c::fun-lambda-expression fun)) :twin))
    (when (and twin (<= count (length (rest form))) (parsable-p (nthcdr count (rest form)) keys))
      (with-arguments (rest form)
        #'(lambda (args &aux (pairs (nthcdr count args)))
            `(,twin ,@(ldiff args pairs)
                    ,@(loop for key in keys
                            for place = (nth-value 2 (get-properties pairs (list key)))
                            append (list (second place) (and place t)))))))))

;;; Structures

(defun constructor-call (form slots &aux (name (first form)) (known (gensym)))
  "SLOTS has each one's keyword and type, and then its default if that is a constant."
  (when (and (<= (length slots) +most-parsed-keys+) (parsable-p (rest form) (mapcar #'first slots))
             (loop for (key nil . default) in slots always (or default (get-properties (rest form) (list key)))))
    (with-arguments (rest form)
      #'(lambda (pairs &aux (values (loop for (key nil default) in slots collect (getf pairs key `',default))))
          `(let ((,known (si:cons-car (load-time-value (clos::gfcache-constructor-cell ',name ',slots)))))
             (if (and (eq (function-cell ,name) (si:cons-car ,known))
                      ,@(loop for value in values for (nil type) in slots unless (eq type t)
                              collect `(typep (any-value ,value) ',(testable-type type c::*cmp-env*))))
                 (si:make-structure (si:cons-cdr ,known) ,@values)
                 (symbol-macrolet ((plain-constructor t)) (,name ,@pairs))))))))

(defun keywords (form &aux (name (first form)))
  (or (and (symbolp name) (si:proper-list-p form)
           (cond ((member name '(flet labels))
                  ;; ECL makes such a form of each LAMBDA, with FUNCTION for its body.
                  (and (si:proper-list-p (second form)) (not (typep (cddr form) '(cons (cons (eql function)) null)))
                       (not (policy-debug-ihs-frame)) (split-definitions form)))
                 ((and (note name :twins) (twin-call form)))
                 ((and c::*current-function* (or (null (rest form)) (keywordp (second form))))
                  (let ((slots (clos::constructor-slots name)))
                    (and slots (inline-possible name) (not (c::cmp-env-search-function name)) (not (compiler-macro-function name))
                         (not (c::cmp-env-search-symbol-macro 'plain-constructor))
                         (constructor-call form slots))))))
      form))

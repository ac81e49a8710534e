;;;; An effective method form means as a record what it means as bytecodes.

(in-package #:traps)

(defvar *special* :global)
(defmacro twice (form) `(progn ,form ,form))
(define-symbol-macro first-note (car *notes*))

(defun outcome (function)
  (let ((*special* :outer))
    (list (noting (catch 'out (handler-case (multiple-value-list (funcall function)) (error (c) (type-of c))))) *special*)))

(defun records-that-differ (forms)
  "Those of FORMS that get no record, or whose record does not do what EVAL does."
  (loop for form in forms
        for record = (funcall 'clos::form-record form)
        unless (and record (equal (outcome record) (outcome (lambda () (eval form)))))
          collect form))

(defcase records-bind-special-variables
  (once (records-that-differ
         '(*special* pi (setq *special* 1) %unbound
           (let ((*special* 1) (x *special*)) (list x (symbol-value '*special*)))
           (let* ((*special* 1) (x *special*)) (setq *special* 2) (list x *special*))
           (let ((x 1)) (declare (special x)) (let ((x 2)) (list x (locally (declare (special x)) x) (symbol-value 'x))))
           (let ((x 1)) (let ((x (1+ x)) (y x)) (declare (fixnum x) (optimize speed)) (list x y)))
           (progv (list '*special*) '(3) (note *special*) (values 1 2))
           (progn (block nil (let ((*special* 1)) (return))) (note *special*))
           (let (a (b)) (setq a 1 b 2) (the (values t t) (values a b)))))
        ()))

(defcase records-jump
  (once (records-that-differ
         '((block a (note 1) (block b (return-from a (values 2 3))) (note 4))
           (block a (list (block a (return-from a 1)) (+ 1 (return-from a (values)))))
           (block a (if (and (return-from a 1)) 2 3))
           (block a (multiple-value-prog1 (values 1 2) (return-from a (values 3 4 5))))
           (block a (multiple-value-call #'list (values 1 2) (return-from a 3)))
           (let ((i 0)) (tagbody 1 (note i) (tagbody (if (< (incf i) 3) (go 1) (go end)) end (go out)) (note :no) out))
           (loop for i below 4 for x in '(a b c) when (oddp i) collect x)
           (dotimes (i 3 :done) (dolist (x '(1 2)) (note (* i x))))
           (catch 'a (catch 'b (note (throw 'a (values 1 2)))))
           (progn (block nil (catch 'out (return))) (throw 'out 5))
           (throw 'nowhere 1)))
        ()))

(defcase records-clean-up
  (once (records-that-differ
         '((unwind-protect (values 1 2 3) (note (floor 7 2)))
           (unwind-protect (values) (note 1))
           (block a (unwind-protect (return-from a (values 1 2)) (block b (return-from b (note 3)))))
           (block a (unwind-protect (throw 'out 1) (return-from a 2)))
           (catch 'a (unwind-protect (throw 'a (values 1 2)) (catch 'b (throw 'b (note 3)))))
           (let ((*special* 1)) (unwind-protect (let ((*special* 2)) (error "Out.")) (note *special*)))
           (tagbody (unwind-protect (go end) (note 1)) (note 2) end)))
        ()))

(defcase records-take-several-values-and-expand-macros
  (once (records-that-differ
         '((multiple-value-bind (a *special* c) (floor 7 2) (list a (symbol-value '*special*) c))
           (multiple-value-bind (a) (values) a)
           (let (a b) (multiple-value-setq (a b) (floor 7 2)) (list a b (nth-value 1 (floor 9 5))))
           (multiple-value-call #'list (values) (values 1 2) (multiple-value-list (values 3 4)))
           (twice (note 1)) (prog2 1 (values 2 3) 4) (case (note 2) (1 :one) (2 :two))
           (destructuring-bind (a &key (b 2)) '(1) (list a b))
           (progn (note 1) (setq first-note 2) first-note)
           (let ((first-note 1)) (incf first-note))
           (let ((x (list 1))) (symbol-macrolet ((y (car x))) (setq y 2) (push 3 y) x))))
        ()))

(defcase closures-and-bad-forms-stay-bytecodes
  (once (mapcar 'clos::form-record '((mapcar (lambda (x) x) '(1)) (flet ((f ())) (f)) (if) (go nowhere) (let ((t 1)))
                                     (call-next-method)))
        (nil nil nil nil nil nil))
  (define-method-combination %mapping () ((all ()))
    `(block nil (mapc (lambda (x) (return (list x (call-method ,(first all))))) '(1))))
  (defgeneric %f (x) (:method-combination %mapping) (:method (x) x))
  (always (%f 2) (1 2)))

(defcase warm-record-calls-what-its-operator-is-now
  (defun %operator (&rest values) (cons :old values))
  (define-method-combination %operated :operator %operator)
  (defgeneric %f (x) (:method-combination %operated))
  (defmethod %f %operated ((x integer)) 1)
  (defmethod %f %operated (x) 2)
  (once (list (%f 0) (%f 0)) ((:old 1 2) (:old 1 2)))
  (setf (fdefinition '%operator) (lambda (&rest values) (cons :new values)))
  (once (%f 0) (:new 1 2))
  (fmakunbound '%operator)
  (once (signals undefined-function (%f 0)) t))

(defcase combination-reads-its-arguments
  (define-method-combination %reading () ((all ()))
    (:arguments &whole whole a &optional (b :none) &key (c :none))
    `(list ,whole ,a ,b ,c (call-method ,(first all))))
  (define-method-combination %first () ((all ())) (:arguments a)
    `(unwind-protect (call-method ,(first all)) (note ,a)))
  (defgeneric %f (a z &optional b &key) (:method-combination %reading) (:method (a z &optional b &key c d) b c d z))
  (defgeneric %g (a b) (:method-combination %first) (:method (a b) b))
  (always (list (%f 1 2) (%f 1 2 3 :d 4 :c 5)) (((1 2) 1 :none :none 2) ((1 2 3 :d 4 :c 5) 1 3 5 2)))
  (always (noting (%g 1 2)) (2 1)))

(defcase before-and-after-methods-pass-arguments-and-keep-values
  (defmethod %f :before ((x integer) &rest more) (note (cons :before more)) (values))
  (defmethod %f ((x number) &rest more) (values-list more))
  (defmethod %f :after ((x rational) &rest more) (note (cons :after more)) (values :not :these))
  (defun %all (&rest arguments) (noting (multiple-value-list (apply #'%f arguments))))
  (always (list (%all 1) (%all 1 2) (%all 1/2 2 3) (%all 1 2 3 4 5 6 7))
          ((() (:before) (:after)) ((2) (:before 2) (:after 2)) ((2 3) (:after 2 3))
           ((2 3 4 5 6 7) (:before 2 3 4 5 6 7) (:after 2 3 4 5 6 7))))
  (always (list (noting (multiple-value-list (%f 1))) (noting (multiple-value-list (%f 1 2 3)))
                (noting (multiple-value-list (%f 1 2 3 4 5 6))))
          ((() (:before) (:after)) ((2 3) (:before 2 3) (:after 2 3)) ((2 3 4 5 6) (:before 2 3 4 5 6) (:after 2 3 4 5 6)))))

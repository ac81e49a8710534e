;;;; Direct entries: what the dead-state pass keeps, and what a user still sees of a method.

(in-package #:traps)

(defun live (lambda-form) (values (clos::live-method-state lambda-form nil)))

(defcase state-used-locally-stays
  (once (live '(lambda (x) (call-next-method))) (:next-methods :saved-arguments))
  (once (live '(lambda (x &key y) (call-next-method))) (:next-methods :frame))
  (once (live '(lambda (x) (call-next-method x))) (:next-methods))
  (once (live '(lambda (x) (next-method-p))) (:next-methods))
  (once (live '(lambda (x) (macrolet ((m () (list 'call-next-method))) (m)))) (:next-methods :saved-arguments)))

(defcase state-used-only-by-a-closure-stays
  (once (live '(lambda (x) (lambda () (call-next-method)))) (:next-methods :saved-arguments))
  (once (live '(lambda (&rest x) (lambda () (call-next-method)))) (:next-methods :argument-list))
  (once (live '(lambda (x) (lambda () #'call-next-method))) (:next-methods :saved-arguments :closure))
  (once (live '(lambda (x &optional y) (lambda () #'call-next-method))) (:next-methods :argument-list :closure))
  (once (live '(lambda (x) (lambda () (setq clos::*next-methods* nil)))) (:specials)))

(defcase dead-state-goes
  (once (live '(lambda (x &rest y) (lambda () (list x y)))) ())
  (once (live '(lambda (x) '(call-next-method))) ())
  (once (live '(lambda (x) (macrolet ((m (form) (declare (ignore form)))) (m (call-next-method))))) ()))

(defcase next-method-is-reached-by-every-kind-of-call
  (defmethod %f (x how) (list :base x))
  (macrolet ((define (&rest bodies)
               `(progn ,@(loop for body in bodies for i from 0
                               collect `(defmethod %f (x (how (eql ,i))) ,body)))))
    (define (funcall #'call-next-method) (multiple-value-call #'call-next-method)
            (multiple-value-call #'call-next-method (values)) (funcall #'call-next-method x how)
            (apply #'call-next-method x (list how)) (funcall 'call-next-method) (apply 'call-next-method '())
            (and (funcall #'next-method-p) (list :base x)) (and (multiple-value-call #'next-method-p) (list :base x))))
  (always (remove-duplicates (loop for how below 9 collect (%f 1 how)) :test #'equal) ((:base 1))))

(defun c-of (&rest forms)
  (call-with-file forms (lambda (source &aux (*standard-output* (make-broadcast-stream)))
                          (compile-file source :c-file t :verbose nil)
                          (with-open-file (in (compile-file-pathname source :type :c))
                            (loop for line = (read-line in nil) while line collect line)))))

(defun count-lines (text lines) (count text lines :test #'search))

(defcase clean-up-changes-no-inlining
  (defun %decisions ()
    (let ((c (c-of '(declaim (inline %in) (notinline %out))
                   '(defun %in (x) (+ x 12345))
                   '(defun %out (x) (+ x 23456))
                   '(defmethod %f (x) (%in (%out (%in x)))))))
      (list (count-lines "fixnum(12345)" c) (count-lines "fixnum(23456)" c) (plusp (count-lines "cclosure" c)))))
  (once (%decisions) (3 1 nil))
  (once (let ((pass #'clos::live-method-state)
              (si:*ignore-package-locks* t))
          (setf (fdefinition 'clos::live-method-state)
                (lambda (form env) form env (values '(:next-methods :argument-list :closure) '(:function))))
          (unwind-protect (%decisions)
            (setf (fdefinition 'clos::live-method-state) pass)))
        (3 1 t)))

(defcase compiled-method-lists-its-arguments-only-for-a-closure
  (defun %lists-p (form) (plusp (count-lines "ECL_SYM(\"LIST\"" (c-of form))))
  (once (%lists-p '(defmethod %f (x &key) (call-next-method))) nil)
  (once (%lists-p '(defun %g () (defmethod %f (x &key) (call-next-method)))) nil)
  (once (%lists-p '(defmethod %f (x &key) (lambda () (call-next-method)))) t))

(defcase next-method-inside-a-local-inline-function
  (defmethod %f (x &key) :general)
  (defmethod %f ((x integer) &key)
    (flet ((inner () (call-next-method)))
      (declare (inline inner))
      (list (inner) (inner))))
  (always (%f 1) (:general :general)))

(defcase next-method-in-a-default-form
  (defmethod %f (x &optional y) (list :general y))
  (defmethod %f ((x integer) &optional (y (call-next-method))) (list :integer y))
  (always (list (%f 1) (%f 1 2)) ((:integer (:general nil)) (:integer 2))))

(defcase local-function-shadows-next-method
  (defmethod %f (x) :general)
  (defmethod %f ((x integer))
    (let ((next (lambda () (call-next-method))))
      (list (funcall next) (next-method-p))))
  (always (%f 1) (:general t)))

(defcase special-parameters
  (defvar %special :global)
  (defun %see () %special)
  (defmethod %f (%special) (%see))
  (defmethod %f ((%special integer)) (setq %special :set) (list (%see) (call-next-method)))
  (always (list (%f 1) %special) ((:set 1) :global)))

(defcase ignored-parameters-draw-no-warning
  (once (let ((*standard-output* (make-broadcast-stream)))
          (nth-value 1 (compile nil '(lambda ()
                                      (defmethod %f (x &rest more &key key)
                                        (declare (ignore more key))
                                        (lambda () (call-next-method)))))))
        nil))

(defcase documentation-and-trace
  (defmethod %f ((x integer)) "Doubles." (* 2 x))
  (defmethod %f :around (x) "Passes on." (call-next-method))
  (once (sort (mapcar (lambda (m) (documentation m t)) (generic-function-methods #'%f)) #'string<)
        ("Doubles." "Passes on."))
  (always (%f 21) 42)
  (once (let ((text (with-output-to-string (*trace-output*)
                      (eval '(progn (trace %f) (%f 21) (untrace %f))))))
          (list (and (search "%F 21" text) t) (and (search "%F 42" text) t)))
        (t t)))

(defcase errors-and-backtraces-name-the-function
  (eval '(defmethod %f ((x integer))
          (loop for i from 1 to (si:ihs-top) collect (si::ihs-fname i))))
  (eval '(defmethod %f :around (x) (call-next-method)))
  (always (count '%f (%f 1)) 2)
  (defmethod %g ((x integer) &optional y) y)
  (defun %g-plain (x &optional y) (list x y))
  (defun %names-it (name &rest arguments)
    (handler-case (apply name arguments)
      (error (condition) (and (search "%G" (princ-to-string condition)) t))))
  (always (list (%names-it '%g) (%names-it '%g 's)) (t t))
  ;; The method itself counts these. Not every ECL's compiler names a function in that error.
  (always (or (%names-it '%g 1 2 3) (not (%names-it '%g-plain 1 2 3))) t))

(defcase runaway-recursion-overflows-the-stack
  (defmethod %f (x) (declare (optimize (safety 0))) (%f x))
  (defmethod %g ((x integer) &rest more) (declare (optimize (safety 0))) (apply #'%g x more))
  (defmethod %g :around ((x integer) &rest more) (call-next-method))
  (once (signals ext:stack-overflow (%f 1)) t)
  (once (signals ext:stack-overflow (%g 1 2)) t)
  (once (signals ext:stack-overflow (%f 1)) t))

(defcase user-method-lambda-in-a-chain
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf))
  (eval '(defmethod %f (x) :general))
  (defmethod make-method-lambda ((gf %gf) method form env)
    `(lambda (arguments next) (list :wrapped (length arguments) (funcall ,(call-next-method) arguments next))))
  (eval '(defmethod %f ((x number)) (list :number (call-next-method))))
  (always (%f 1) (:wrapped 1 (:number :general))))

(defcase arithmetic-in-combinations-is-exact
  (define-method-combination %product () ((all ()))
    `(let* ((a (call-method ,(first all))) (b (* a a)))
       (let ((a b) (b a)) (list a b (+ a b) (* a b 2)))))
  (defgeneric %f (x) (:method-combination %product) (:method (x) x))
  (always (%f 3) (9 3 12 54))
  (always (%f 0.5) (0.25 0.5 0.75 0.25))
  (always (%f 4294967296) (18446744073709551616 4294967296 18446744078004518912 158456325028528675187087900672))
  (defgeneric %g (x) (:method-combination +) (:method + (x) x) (:method + ((x number)) x))
  (always (= (%g most-positive-fixnum) (* 2 most-positive-fixnum)) t)
  (always (signals type-error (%f 's)) t))

(defcase combination-binds-a-special-variable
  (defvar %depth 0)
  (define-method-combination %binding () ((all ())) `(let ((%depth 1)) (call-method ,(first all))))
  (defgeneric %f (x) (:method-combination %binding) (:method (x) %depth))
  (always (%f 1) 1))

(defcase slot-functions-give-one-value-whatever-their-methods-give
  (defclass %a () ((empty :reader %empty)))
  (defmethod slot-missing (class (o %a) name operation &optional value) (values nil :extra))
  (defmethod slot-unbound (class (o %a) name) (values))
  (let ((o (make-instance '%a)))
    (always (multiple-value-list (slot-boundp o 'none)) (nil))
    (always (multiple-value-list (slot-value o 'none)) (nil))
    (always (multiple-value-list (setf (slot-value o 'none) 1)) (1))
    (always (multiple-value-list (slot-value o 'empty)) (nil))
    (always (multiple-value-list (%empty o)) (nil))))

(defcase arguments-arrive-in-order-however-many
  (defmethod %plain ((x integer) &rest more) (cons x (copy-list more)))
  (defmethod %combined (x &rest more) (cons x (copy-list more)))
  (defmethod %combined ((x integer) &rest more) (declare (ignore more)) (call-next-method))
  (defmethod %combined :before (x &rest more) (declare (ignore more)))
  (defun %wrong-counts (function)
    (loop for count from 1 to 70
          for arguments = (loop for i below count collect i)
          unless (equal (apply function arguments) arguments) collect count))
  (always (mapcar #'%wrong-counts (list #'%plain #'%combined)) (() ()))
  (always (list (%plain 1 2 3 4 5) (%plain 1 2 3 4 5 6) (%combined 1 2 3 4 5 6 7 8))
          ((1 2 3 4 5) (1 2 3 4 5 6) (1 2 3 4 5 6 7 8))))

(defcase method-function-keeps-no-next-method
  (defgeneric %f (x))
  (defparameter %functions (loop for i below 20 collect (method-function (eval `(defmethod %f ((x (eql ,i))) (call-next-method))))))
  (defun %call (function &aux (next (make-instance 'standard-method :lambda-list '(x) :specializers (list (find-class t))
                                                                    :function (lambda (arguments more) more arguments))))
    (assert (equal (funcall function '(1) (list next)) '(1)))
    (ext:make-weak-pointer next))
  (once (let ((pointers (join (spawn (lambda () (mapcar #'%call %functions))))))
          (dotimes (i 3) (collect-garbage))
          (< (count-if #'ext:weak-pointer-value pointers) 5))
        t))

(defcase next-method-as-a-function-has-the-arguments-as-they-came
  (defmethod %f (x y) (list x y))
  (defmethod %f ((x number) y &aux (early (funcall #'call-next-method)))
    (declare (ignore y))
    (setq x :assigned)
    (flet ((again (&rest arguments) (if arguments (apply #'call-next-method 7 arguments) (call-next-method))))
      (list x early (again) (again :other) #'call-next-method)))
  (always (let ((answer (%f (* 1.5d0 (opaque 2)) :given)))
            (%f 0 :later)
            (append (butlast answer) (list (funcall (fifth answer)) (funcall (fifth answer) 8 :last))))
          (:assigned (3d0 :given) (3d0 :given) (7 :other) (3d0 :given) (8 :last))))

;;;; DEFMETHOD sees each use of the next method that a compiler will see.

(in-package #:traps)

(defun answers-of-bodies (name definitions bodies)
  "The warnings from compiling a method for each of BODIES, and what each returns. The next method gives 20."
  (list (load-compiled `(,@definitions
                         (defmethod ,name (x how) 20)
                         ,@(loop for body in bodies for i from 0
                                 collect `(defmethod ,name (x (how (eql ,i))) ,@body))))
        (loop for i below (length bodies) collect (attempt (lambda () (funcall name 1 i))))))

(defcase next-method-inside-c-progn
  (once (answers-of-bodies '%f '()
                           '(((let ((sum 0) (i 0))
                                (declare (:int sum i))
                                (ffi:c-progn (i) "for (#0 = 0; #0 < 3; #0++) {" (incf sum (call-next-method)) "}")
                                sum))
                             ((let ((found nil)) (ffi:c-progn () "{" (setq found (next-method-p)) "}") found))))
        (() (60 t))))

(defcase next-method-behind-a-macro-in-the-c-branch
  (once (answers-of-bodies '%f '((defmacro %above () '(call-next-method)))
                           '(((ext:with-backend
                                :bytecodes (error "Compile this.")
                                :c/c++ (ffi:c-inline ((%above)) (:int) :int "#0+1" :one-liner t)))
                             ((ffi:c-inline ((%above)) (:int) :int "#0+2" :one-liner t))
                             ((macrolet ((here () '(%above))) (ext:with-backend :c/c++ (here))))))
        (() (21 22 20))))

(defcase next-method-in-the-c-compilers-special-forms
  (once (answers-of-bodies '%f '((defmacro %above () '(call-next-method))
                                 (eval-when (:compile-toplevel :load-toplevel) (defvar %*form* 0))
                                 (defmacro %chosen () %*form*))
                           '(((ext:compiler-typecase x (string 0) (t (%above))))
                             ((ext:compiler-let ((%*form* '(call-next-method))) (%chosen)))
                             ((ext:truly-the fixnum (%above)))
                             ((ext:checked-value fixnum (%above)))
                             ((eval-when (:execute) (%above)))
                             ((symbol-macrolet ((above (%above))) above))
                             ((progv '() '() (multiple-value-prog1 (%above))))))
        (() (20 20 20 20 20 20 20))))

(defcase next-method-from-a-compiler-macro
  (once (answers-of-bodies '%f '((defun %above () :function)
                                 (eval-when (:compile-toplevel)
                                   (define-compiler-macro %above () '(call-next-method))))
                           '(((%above)) ((funcall (lambda () (%above)))) ((declare (notinline %above)) (%above))))
        (() (20 20 :function))))

;; Not every ECL's compiler uses those of the file that it is compiling. A plain function shows which.
(defcase next-method-from-a-compiler-macro-of-the-same-file
  (defparameter %answers
    (answers-of-bodies '%f '((defun %above () :function)
                             (define-compiler-macro %above () '(call-next-method))
                             (defun %probe () :function)
                             (define-compiler-macro %probe () 20)
                             (defun %plain () (%probe)))
                       '(((%above)) ((funcall (lambda () (%above)))) ((declare (notinline %above)) (%above)))))
  (once (list (first %answers) (subst :as-plain (funcall '%plain) (butlast (second %answers))) (last (second %answers)))
        (() (:as-plain :as-plain) (:function))))

(defcase ftype-of-call-next-method-draws-no-warning
  (once (answers-of-bodies '%f '()
                           '(((declare (ftype (function (&rest t) t) call-next-method)) (call-next-method))
                             ((declare (notinline call-next-method)) (call-next-method))
                             ((declare (ignorable #'call-next-method #'next-method-p)) 20)
                             ((locally (declare (ftype (function () t) next-method-p)) (and (next-method-p) 20)))
                             ((let ((y x)) (declare (inline call-next-method)) (call-next-method y how)))))
        (() (20 20 20 20 20))))

(defcase method-keeps-all-when-a-macro-fails-the-first-time
  (defparameter %expansions 0)
  (defmacro %moody () (if (= (incf %expansions) 1) (error "Not yet.") '(call-next-method)))
  (defmethod %f (x) 20)
  (eval '(defmethod %f ((x integer)) (list (%moody) (next-method-p))))
  (always (%f 1) (20 t)))

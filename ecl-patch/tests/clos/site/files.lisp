;;;; Compiled files with sites: their format, and what they keep alive.

(in-package #:traps)

(defun survivors (make)
  "How many stay alive of the objects that 20 calls of MAKE return. A stray pointer may keep a few."
  (let ((pointers (join (spawn (lambda () (loop for i below 20 collect (ext:make-weak-pointer (funcall make i))))))))
    (dotimes (i 4) (collect-garbage))
    (count-if #'ext:weak-pointer-value pointers)))

(defcase newer-file-says-so
  (defun %load-format (number)
    (handler-case (call-with-cc-flags (format nil "-DECL_GFCACHE_FORMAT=~D" number) (lambda () (load-compiled '((note :loaded)))))
      (error (c) (and (search "needs_a_newer_gfcache" (princ-to-string c)) :newer))))
  (once (noting (%load-format 3)) (nil :loaded))
  (once (noting (%load-format 999)) (:newer)))

(defcase macros-of-the-users-c-do-not-reach-the-header
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defmethod %f ((a %a)) 2)
  (load-with-sites '%warm '((ffi:clines "#define key 1" "#define count 2" "#define site 3" "#define found 4")
                            (defun %all (o) (list (%x o) (%f o) (setf (%x o) 3)))))
  (always (%all (make-instance '%a)) (1 2 3)))

(defcase site-keeps-no-argument-and-no-class
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defmethod %f ((a %a) b) b)
  (load-with-sites '%warm '((defun %use (o) (dotimes (i 4) (list (%f o o) (setf (%x o) o) (%x o) (slot-value o 'x) (typep o '%a))) o)))
  (once (< (survivors (lambda (i) i (%use (make-instance '%a)))) 5) t)
  (once (< (survivors (lambda (i &aux (class (make-instance 'standard-class :direct-superclasses (list (find-class '%a)))))
                        i (%use (make-instance class))
                        (reinitialize-instance class :direct-superclasses '())
                        (%use (make-instance '%a))
                        (remove-direct-subclass (find-class 'standard-object) class)
                        class))
           5)
        t))

(defcase site-keeps-nothing-once-it-is-invalidated
  (defclass %a () ())
  (defparameter %names (loop for i below 20 collect (intern (format nil "~A-~D" '%f i) '#:traps)))
  (load-with-sites '%warm `((defun %never () ,@(loop for name in %names collect `(defgeneric ,name (x))))
                            (defun %call (i o) (ecase i ,@(loop for name in %names for i from 0 collect `(,i (,name o)))))))
  (defun %kept-after (change)
    (survivors (lambda (i &aux (name (nth i %names)) (secret (vector i)))
                 (add-constant-method (ensure-generic-function name :lambda-list '(x)) (list (find-class '%a)) secret)
                 (dotimes (n 4) (%call i (make-instance '%a)))
                 (assert (plusp (%warm)))
                 (funcall change name)
                 secret)))
  (once (< (%kept-after (lambda (name) (drop-method (fdefinition name) '() '%a))) 5) t)
  (once (< (%kept-after (lambda (name)
                          (remove-direct-method (find-class '%a) (first (generic-function-methods (fdefinition name))))
                          (fmakunbound name)))
           5)
        t))

(defcase sites-go-with-their-file
  (defclass %a () ((x :initform 1 :reader %x)))
  (defmethod %f ((a %a)) 2)
  (defparameter %loaded nil)
  (defun %use (function &aux (block (si::compiled-function-block function)))
    (dotimes (i 4) (funcall function (make-instance '%a)))
    (si:unload-foreign-module block)
    block)
  (once (call-with-file '((setf %loaded (lambda (o) (list (%f o) (%x o) (slot-value o 'x) (find-class '%a)))))
                        (lambda (file &aux (*standard-output* (make-broadcast-stream)) (fasl (compile-file file)))
                          (< (survivors (lambda (i) i (load fasl :verbose nil) (%use (shiftf %loaded nil)))) 5)))
        t)
  ;; What they were attached to now changes.
  (defmethod %f ((a %a)) 3)
  (defclass %a () (y (x :initform 4 :reader %x)))
  (always (list (%f (make-instance '%a)) (%x (make-instance '%a))) (3 4)))

(defcase stand-alone-program-has-sites
  (require :cmp)
  (once (call-with-file
         '((defclass cl-user::a () ((cl-user::x :initform 1 :reader cl-user::x)))
           (let ((cl-user::o (make-instance 'cl-user::a)))
             (princ (loop repeat 4 sum (cl-user::x cl-user::o)))
             (princ (ffi:c-inline () () :bool "_ECL_TABLE(_ecl_sites)[1] != 0" :one-liner t))))
         (lambda (file &aux (*standard-output* (make-broadcast-stream)) (*package* (find-package '#:cl-user))
                         (object (compile-file file :system-p t))
                         (program (funcall (find-symbol "BUILD-PROGRAM" "C") (make-pathname :type "bin" :defaults file)
                                           :lisp-files (list object) :epilogue-code '(progn (terpri) (ext:quit)))))
           (values (read-line (ext:run-program (namestring program) '() :input nil)))))
        "4T"))

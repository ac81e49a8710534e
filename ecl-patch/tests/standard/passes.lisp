;;;; Code that stock compiles gives the same here, whatever our passes make of it.

(in-package #:traps)

(defcase float-range-may-end-at-infinity
  (once (progn (in-compiled-file
                 (deftype %distance ()
                   (list 'double-float 0d0 ext:double-float-positive-infinity))
                 (defun %f (x) (let ((y (* x 2d0))) (declare (type %distance y)) (+ y 1d0)))
                 (defmethod %g ((o symbol) x) (declare (type %distance x)) (* x 2)))
               (list (%f 1d0) (%g 'a 1d0)))
        (3d0 2d0)))

(defcase small-float-method-may-catch-in-c
  (once (progn (in-compiled-file
                 (defmethod %f ((o symbol) x)
                   (declare (double-float x))
                   (ffi:c-inline () () :void "{cl_env_ptr e = ecl_process_env(); ECL_CATCH_ALL_BEGIN(e) { cl_list(1, ECL_T); } ECL_CATCH_ALL_END;}")
                   (* x 2d0)))
               (%f 'a 2d0))
        4d0))

(defcase macro-in-a-method-may-take-a-circular-list
  (defmacro %cycle-nth (n list) `(nth ,n ',list))
  (once (let ((result (cell :stalled)) (colours (list :red :green :blue)))
          (setf (cdr (last colours)) colours)
          (spawn (lambda ()
                   (eval `(defmethod %f ((i integer)) (let ((n (1+ i))) (%cycle-nth n ,colours))))
                   (poke result (%f 6))))
          (wait-until (lambda () (not (eq (peek result) :stalled))) 5)
          (peek result))
        :green))

(defcase circular-data-may-stand-anywhere-in-a-method
  (defmacro %ignoring (&rest parts) (declare (ignore parts)) 1d0)
  (defparameter %ring (let ((ring (list 'a 'b))) (setf (cddr ring) ring)))
  (load-compiled `((defmacro %ignoring (&rest parts) (declare (ignore parts)) 1d0)
                   (defmethod %f ((o symbol) x &rest more)
                     (declare (double-float x))
                     (let ((y (* x (%ignoring ,%ring (declare . ,%ring)))))
                       (flet ((ring () ',%ring))
                         (block nil (return (+ y (apply #'+ more) (if (eq (third (ring)) 'a) 1d0 0d0)))))))))
  (always (%f 'a 2d0 3d0) 6d0))

(defcase users-c-keeps-its-labels-and-statics
  (in-compiled-file
   (defmethod %count ((o symbol) x)
     (declare (double-float x))
     (* x (ffi:c-inline () () :double "{ static int calls; goto counted; counted: @(return) = ++calls; }")))
   (defun %twice (x) (declare (double-float x)) (+ (%count 'a x) (%count 'b x))))
  (once (%twice 1d0) 3d0))

(defcase users-macros-do-not-reach-the-floats
  (in-compiled-file
   (ffi:clines "#define object 1" "#define carried 2" "#define pair 3" "#define first 4" "#define result 5" "#define x0 6")
   (defmethod %scale ((o symbol) x) (declare (double-float x)) (* x 2d0))
   (defun %f (x y) (+ (%scale 'a x) (* x y))))
  (always (%f 1d0 3) 5d0))

(defcase type-means-what-its-environment-makes-it
  ;; The release's DEFTYPE takes no environment.
  (once (if (ignore-errors (eval '(deftype %probe (&environment env) env t)) (typep 1 '%probe))
            (progn (in-compiled-file
                    (defmacro %element () 'double-float)
                    (deftype %vector (&environment env) `(simple-array ,(macroexpand-1 '(%element) env) (*)))
                    (macrolet ((%element () 'single-float))
                      (defun %twice (a) (declare (optimize (safety 0)) (type %vector a)) (* 2 (row-major-aref a 0)))))
                   (funcall '%twice (make-array 1 :element-type 'single-float :initial-element 1.5)))
            3.0)
        3.0))

#+x86_64
(defcase assembly-has-both-dialects
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defmethod %one ((a %a)) 1)
  (defmethod %two ((a %a) (b %a)) 2)
  (defmethod %any ((x integer)) 3)
  (defmethod %any ((x symbol)) 4)
  (call-with-cc-flags "-masm=intel"
                      (lambda ()
                        (load-with-sites '%warm '((defun %all (o x y)
                                                    (declare (double-float x y))
                                                    (list (%one o) (%two o o) (%any 1) (%any :k) (%any nil) (setf (%x o) 5) (%x o)
                                                          (- (* x y) 1d0) (/ x y)))))))
  (always (%all (make-instance '%a) 2d0 5d0) (1 2 3 4 4 5 5 9d0 0.4d0))
  (once (%warm) 5))

(defcase debugger-works-in-a-frame-compiled-at-debug-3
  (once (call-with-file
         '((declaim (optimize (debug 3)))
           (defun cl-user::plain (cl-user::n) (error "It went wrong at ~A." cl-user::n)))
         (lambda (file)
           (let ((stream (ext:run-program (ext:argv 0) (list "--norc" "--eval" (format nil "(load (compile-file ~S))" file))
                                          :input :stream :error :output :wait nil)))
             (flet ((answer (form end)
                      ;; The debugger drops what was typed before it started.
                      (sleep 0.2)
                      (write-line form stream)
                      (finish-output stream)
                      (loop for line = (read-line stream) thereis (find-if (lambda (part) (search part line)) end))))
               (prog1 (list (answer "(plain 1)" '("Broken at")) (answer "(* 6 (length (make-list 7)))" '("42" "SEGMENTATION")))
                 (close (two-way-stream-output-stream stream)))))))
        ("Broken at" "42")))

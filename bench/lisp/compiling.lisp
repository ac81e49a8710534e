;;;; What compiled code costs: the time to compile it, its size, and the time to load it.

(eval-when (:compile-toplevel :load-toplevel :execute)
  (require :asdf))

(in-package #:bench)

(defun compile-rows (&rest names)
  (let ((*standard-output* (make-broadcast-stream)))
    (loop for name in names
          collect (compile-file (format nil "~A.lisp" name) :output-file (format nil "again-~A.fas" name)))))

;;; cl-containers, with the libraries that it needs

(defun library-directory ()
  (merge-pathnames "library/" (uiop:getcwd)))

(defun library-fasls ()
  "In the order of loading."
  (asdf:initialize-output-translations
   `(:output-translations (t (,(library-directory) :**/ :*.*.*)) :ignore-inherited-configuration))
  (loop for component in (asdf:required-components "cl-containers" :other-systems t)
        when (typep component 'asdf:cl-source-file)
          collect (find "fas" (asdf:output-files 'asdf:compile-op component) :key #'pathname-type :test #'equal)))

(defun compile-library (&aux (fasls (library-fasls)))
  (uiop:delete-directory-tree (library-directory) :validate t :if-does-not-exist :ignore)
  (let ((*standard-output* (make-broadcast-stream)))
    (handler-bind ((warning #'muffle-warning))
      (asdf:load-system "cl-containers")))
  fasls)

(defun compiled-library ()
  "Another process compiles it if need be, so this one has loaded none of it."
  (unless (every #'probe-file (library-fasls))
    (ext:setenv "GFC_ROW" "compile-time-containers")
    (uiop:run-program (list (ext:argv 0) "--norc" "--nodebug" "--load" "driver.lisp" "--eval" "(ext:quit)")))
  (library-fasls))

(defun real-time-of (function)
  "Real time, so that the C compiler and the loader count."
  (let ((start (seconds #'get-internal-real-time)))
    (values (length (funcall function)) (* 1d9 (- (seconds #'get-internal-real-time) start)))))

(defun size-of (fasls)
  (values 0 (loop for fasl in fasls
                  for table = (ext:run-program "size" (list (namestring fasl)))
                  do (read-line table)
                  sum (+ (read table) (read table)))))

(macrolet ((define (time size compile &optional (compiled compile))
             `(progn (defrow ,time (:figure) (lambda () (real-time-of (lambda () ,compile))))
                     (defrow ,size (:figure) (lambda () (size-of ,compiled))))))
  (define compile-time compile-size (compile-rows "calls"))
  (define compile-time-core compile-size-core (compile-rows "core"))
  (define compile-time-containers compile-size-containers (compile-library) (compiled-library)))

(defrow load-containers (:figure)
  (let ((fasls (compiled-library)))
    (ext:gc t)
    (lambda () (real-time-of (lambda () (dolist (fasl fasls fasls) (load fasl :verbose nil)))))))

;;; Long forms

(defun numbered (prefix i)
  (intern (format nil "~A~D" prefix i)))

(defun long-forms (kind n)
  (ecase kind
    (:steps `((defun f (x y) (let ((s 0d0)) ,@(loop for i below n collect `(incf s (* ,(+ i 0.5d0) (- x y ,i)))) s))))
    (:integers `((defun f (x y) (let ((s 0)) ,@(loop for i below n collect `(setq s (logxor (+ s (* ,(+ i 2) (- x y ,i))) (ash s -3)))) s))))
    (:series `((defun longitude (days)
                 (let ((tau (/ days 365250d0)))
                   (+ ,@(loop for i below n collect `(* ,(/ 1d0 (1+ i)) (cos (+ ,(* i 0.37d0) (* ,(* i 62.83d0) tau))))))))))
    (:instances `((defclass pt () ((x :initarg :x) (y :initarg :y)))
                  (defparameter *table* (list ,@(loop for i below n collect `(make-instance 'pt :x ,i :y ,(+ (mod i 99) 0.5d0)))))))
    (:calls `(,@(loop for i below 20 collect `(defmethod ,(numbered "G" i) ((o cons) (p symbol)) o))
              (defun f (o p) ,@(loop for i below n collect `(,(numbered "G" (mod i 20)) o p)))))
    (:draw `((defclass pen () ((x :initform 0d0 :accessor px)))
             (defmethod move ((o pen) x y) (declare (double-float x y)) (setf (px o) (+ (* x x) (* y 0.5d0) (px o))))
             (defun f (o s) ,@(loop for i below n collect `(move o (* s ,(+ i 0.5d0)) (* s ,(+ i 0.25d0)))))))))

(defun compile-long-forms (kind n &aux (*package* (find-package '#:bench)))
  (with-open-file (out "long.lisp" :direction :output :if-exists :supersede)
    (format out "~{~S~%~}" (long-forms kind n)))
  (compile-rows "long"))

(ffi:clines "#include <sys/resource.h>")

(defun peak-of-all ()
  "The most megabytes that this process, or a C compiler that it ran, has had."
  (flet ((peak (children)
           (ffi:c-inline (children) (:bool) :long
                         "{ struct rusage usage; getrusage(#0 ? RUSAGE_CHILDREN : RUSAGE_SELF, &usage); @(return) = usage.ru_maxrss; }")))
    (/ (max (peak nil) (peak t)) 1024d0)))

(macrolet ((define (&rest kinds)
             `(progn ,@(loop for kind in kinds
                             nconc (loop for n in '(200 2000)
                                         collect `(defrow ,(intern (format nil "LONG-~A-~D" kind n)) (:figure)
                                                    (progn (require :cmp)
                                                           (lambda () (real-time-of (lambda () (compile-long-forms ,kind ,n)))))))
                             collect `(defrow ,(intern (format nil "LONG-~A-MEMORY" kind)) (:figure)
                                        (lambda () (values (length (compile-long-forms ,kind 2000)) (peak-of-all))))))))
  (define :steps :integers :series :instances :calls :draw))

(defclass root () ())
(defgeneric scaled (object n))
(defgeneric all-set-p (object n &rest more) (:method-combination and))

(defrow compile-methods (:figure)
  (let ((form `(lambda ()
                 ,@(loop for i below 50
                         for class = (numbered "KIND" i)
                         for reader = (numbered "READER" i)
                         do (eval `(defclass ,class (root) ((value :accessor ,reader))))
                         collect `(defmethod scaled ((o ,class) (n number)) (* n (call-next-method) (,reader o)))
                         collect `(defmethod all-set-p and ((o ,class) (n number) &rest more) (declare (ignore more)) (,reader o))))))
    (require :cmp)
    (lambda () (real-time-of (lambda () (let ((*standard-output* (make-broadcast-stream))) (list (compile nil form))))))))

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
  (define compile-time compile-size (compile-rows "methods" "hierarchy"))
  (define compile-time-yardstick compile-size-yardstick (compile-rows "yardstick"))
  (define compile-time-containers compile-size-containers (compile-library) (compiled-library)))

(defrow load-containers (:figure)
  (let ((fasls (compiled-library)))
    (ext:gc t)
    (lambda () (real-time-of (lambda () (dolist (fasl fasls fasls) (load fasl :verbose nil)))))))

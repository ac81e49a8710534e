;;;; Seeded calls of ECL's library, each printed with what came of it. Stock ECL loads this too, and must print the same.
;;;;
;;;; A family is a function that makes one call. No call meets a fault that the patch mends, or runs off the end of an object on stock.

(defpackage #:library (:use #:common-lisp))
(in-package #:library)

(defvar *state*)
(defvar *widest* 955 "The greatest code of a character.")
(defvar *families* '())
(defvar *calls* '() "What the user's functions have been given.")

(defun below (n)
  (setf *state* (ldb (byte 48 0) (+ (* *state* 25214903917) 11)))
  (mod (ash *state* -17) n))

(defun chance (percent) (< (below 100) percent))
(defun any (choices) (elt choices (below (length choices))))
(defmacro pick (&rest forms) `(case (below ,(length forms)) ,@(loop for form in forms for i from 0 collect `(,i ,form))))
(defmacro deffamily (name &body body) `(push (cons ',name (lambda () ,@body)) *families*))

(defun portrait (x &optional (depth 0))
  "X as plain data, with the kind of each vector."
  (typecase x
    (cons (if (> depth 400) :deep (cons (portrait (car x) (1+ depth)) (portrait (cdr x) (1+ depth)))))
    (character (intern (concatenate 'string "U+" (write-to-string (char-code x) :base 16 :radix nil :pretty nil)) '#:library))
    (vector (list (array-element-type x) (typep x 'simple-array) (loop for i below (length x) collect (portrait (aref x i) depth))))
    ((or symbol number) x)
    (t (class-name (class-of x)))))

(defun outcome (function)
  (block nil
    (handler-bind ((error (lambda (condition)
                            (return (list :error (type-of condition) (mapcar #'restart-name (remove 'abort (compute-restarts) :key #'restart-name))
                                          (portrait (typecase condition
                                                      (type-error (let ((datum (type-error-datum condition)))
                                                                    ;; A new vector may hold anything.
                                                                    (list (if (vectorp datum) (length datum) datum) (type-error-expected-type condition))))
                                                      (simple-condition (simple-condition-format-control condition)))))))))
      (portrait (multiple-value-list (funcall function))))))

(defun call (name &rest arguments)
  "The call, its outcome, the calls of the user's functions, and the arguments afterwards."
  (let* ((*calls* '()) (before (portrait arguments)) (outcome (outcome (lambda () (apply name arguments)))))
    (list name before outcome (portrait (reverse *calls*)) (portrait arguments))))

(defun watched (function) (lambda (&rest arguments) (push (copy-list arguments) *calls*) (apply function arguments)))

(dolist (name '("library-sequences" "library-text" "library-types"))
  (load (make-pathname :name name :defaults *load-truename*) :verbose nil))

(defun transcribe (family first count)
  (loop for seed from first repeat count
        do (let* ((*state* (+ (* seed 1000003) 12345))
                  (*widest* (progn (below 2) (pick 255 955 955)))
                  (result (funcall (cdr (assoc family *families* :test #'string=)))))
             (let ((*print-pretty* nil) (*package* (find-package '#:library)))
               (format t "~D ~A~%" seed (substitute #\Space #\Newline (prin1-to-string result)))))))

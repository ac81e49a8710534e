;;;; A program whose arguments choose what it does.

(defpackage #:greeter (:use #:cl) (:export #:main))
(in-package #:greeter)

(defvar *restored* nil)
(uiop:register-image-restore-hook (lambda () (setf *restored* t)) nil)

(defun asked-p (word) (member word (uiop:raw-command-line-arguments) :test #'equal))

(when (asked-p "batch") (setf uiop:*lisp-interaction* nil))

(defun main ()
  (when (asked-p "quit") (uiop:quit 7))
  (when (asked-p "fail") (error "It failed."))
  (when (asked-p "compile")
    (let ((function (compile nil '(lambda (x) (* x 6)))))
      (format t "~:[native~;bytecodes~] ~D~%" (nth-value 1 (si:bc-split function)) (funcall function 7))))
  (when (asked-p "modules")
    (require :deflate)
    (format t "koi8-r ~D, ~:[un~;~]documented, ~(~A~) from ~A~%"
            (aref (ext:string-to-octets (string (code-char #x430)) :external-format :koi8-r) 0)
            (documentation 'car 'function) (package-name "DEFLATE") (truename "SYS:")))
  (format t "area ~D, ~S, ~:[not ~;~]restored, ~:[no~;linked~] sockets~%"
          (shapes:area (make-instance 'shapes:square :side 3)) uiop:*command-line-arguments* *restored*
          (equalp (sb-bsd-sockets:make-inet-address "127.0.0.1") #(127 0 0 1))))

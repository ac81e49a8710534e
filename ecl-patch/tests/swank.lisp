;;;; A session with Debian's Swank, the server of SLIME, through the messages that Emacs sends.

(in-package #:traps)

(require :sockets)

(defparameter *home* (make-temporary-directory))
(ext:setenv "HOME" (namestring *home*))
(ext:setenv "XDG_CACHE_HOME" (namestring *home*))
;;; As the manual advises. Swank itself leaves DEBUG at 3, where floats have boxes.
(with-open-file (out (merge-pathnames ".swank.lisp" *home*) :direction :output)
  (print '(declaim (optimize (debug 1))) out))
(let ((*standard-output* (make-broadcast-stream)) (*error-output* (make-broadcast-stream)))
  (load "/usr/share/common-lisp/source/slime/swank-loader.lisp")
  (funcall (find-symbol "INIT" "SWANK-LOADER")))

(defparameter *emacs*
  (let ((socket (make-instance 'sb-bsd-sockets:inet-socket :type :stream :protocol :tcp)))
    (sb-bsd-sockets:socket-connect socket #(127 0 0 1) (swank:create-server :port 0))
    (sb-bsd-sockets:socket-make-stream socket :input t :output t :element-type 'character)))

(defun ask (form)
  "The value of a request, or else the event by which Swank opens its debugger."
  (with-standard-io-syntax
    (let* ((*package* (find-package "SWANK-IO-PACKAGE"))
           (*print-readably* nil)
           (text (prin1-to-string `(:emacs-rex ,form "CL-USER" t 1))))
      (format *emacs* "~6,'0X~A" (length text) text)
      (finish-output *emacs*)
      (flet ((next (count &aux (text (make-string count))) (read-sequence text *emacs*) text))
        (loop for event = (read-from-string (next (parse-integer (next 6) :radix 16)))
              when (eq (first event) :return) return (second (second event))
              when (eq (first event) :debug) return event)))))

(defun output (text)
  (first (ask `(swank:eval-and-grab-output ,text))))

(defun compile-defun (text)
  "What C-c C-c sends."
  (third (ask `(swank:compile-string-for-emacs ,text "area.lisp" '((:position 1)) nil nil))))

(defcase evaluated-method-is-bytecodes-and-compiled-one-is-fast
  (ask '(swank:interactive-eval "(defmethod area ((x double-float)) (* x x))"))
  (once (length (lines-with "runs as bytecodes" (output "(gfcache:explain 'area)"))) 1)
  (once (compile-defun "(defmethod area ((x double-float)) (* 2 x x))") t)
  (once (length (lines-with "It is on the fast path." (output "(gfcache:explain 'area)"))) 1)
  (once (calls-in (output "(gfcache:with-profile (:calls t) (dotimes (i 9) (princ (area 2d0))))") "AREA") 9)
  (once (output "(princ (area 2d0))") "8.0d0")
  (once (length (lines-with "Nothing is on a slow path" (output "(gfcache:report)"))) 1))

(defcase misspelt-name-reaches-the-debugger-with-its-cause
  (once (first (fourth (ask '(swank:interactive-eval "(gfcache:explain 'areas)"))))
        "There is no generic function or class named AREAS. Did you mean AREA?"))

(ext:run-program "rm" (list "-r" (namestring *home*)))

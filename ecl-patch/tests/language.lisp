;;;; The language that the cases are written in, and how they report.

(defpackage #:traps
  (:use #:common-lisp #+ecl #:clos #+sbcl #:sb-mop)
  (:import-from #+ecl #:gray #+sbcl #:sb-gray
                #:fundamental-character-output-stream #:stream-write-char
                #:stream-line-column))

(in-package #:traps)

(declaim (ftype function attempt))

;;; Portability

(defun getenv (name)
  (let ((value (#+ecl ext:getenv #+sbcl sb-ext:posix-getenv name)))
    (and (plusp (length value)) value)))

(defun leave (status)
  (finish-output *standard-output*)
  (finish-output *error-output*)
  #+ecl (ext:exit status)
  #+sbcl (sb-ext:exit :code status :abort t))

(defun collect-garbage ()
  #+ecl (ext:gc t)
  #+sbcl (sb-ext:gc :full t))

(defvar *skipped* nil "True once the case has asked a Lisp without threads for one.")

(defun spawn (function)
  "Run FUNCTION in a new thread.  JOIN returns what ATTEMPT made of it."
  (flet ((body () (attempt function)))
    #+(and ecl threads) (mp:process-run-function "case" #'body)
    #+(and ecl (not threads)) (progn (setf *skipped* t) (error "No thread can run ~A." #'body))
    #+sbcl (sb-thread:make-thread #'body)))

(defun join (thread)
  (values (#+threads mp:process-join #+sbcl sb-thread:join-thread #-(or threads sbcl) identity thread)))

#+(or threads sbcl)
(defun interrupt (thread function)
  (#+ecl mp:interrupt-process #+sbcl sb-thread:interrupt-thread thread function))

(defmacro locked ((lock) &body body)
  #+threads `(mp:with-lock (,lock) ,@body)
  #+sbcl `(sb-thread:with-mutex (,lock) ,@body)
  #-(or threads sbcl) `(progn ,lock ,@body))

(defun cell (&optional value)
  "A place shared by threads.  A write happens before any read that sees it."
  (cons #+threads (mp:make-lock) #+sbcl (sb-thread:make-mutex) #-(or threads sbcl) nil value))

(defun peek (cell) (locked ((car cell)) (cdr cell)))
(defun poke (cell value) (locked ((car cell)) (setf (cdr cell) value)))

(defun wait-until (predicate &optional (seconds 30))
  "True as soon as PREDICATE is; false after SECONDS."
  (loop with end = (+ (get-internal-real-time) (* seconds internal-time-units-per-second))
        when (funcall predicate) return t
        when (> (get-internal-real-time) end) return nil
        do (sleep 0.001)))

(defvar *armed* nil)

#+(or threads sbcl)
(defun jumping-out (seconds function)
  "Calls FUNCTION over and over in a thread, which interrupts keep throwing out of it. False if it got stuck."
  (let* ((stop nil) (jumps 0) (ended nil)
         (thread (spawn (lambda ()
                          (loop until stop do (catch :out (let ((*armed* t)) (loop until stop do (ignore-errors (funcall function))))))
                          (setq ended t)))))
    (sleep 0.1)
    (loop with end = (+ (get-internal-real-time) (* seconds internal-time-units-per-second))
          for before = jumps
          while (< (get-internal-real-time) end)
          do (interrupt thread (lambda () (incf jumps) (when *armed* (throw :out nil))))
             (loop repeat 5000 while (= jumps before) do (sleep 0.0002)))
    (setq stop t)
    (wait-until (lambda () ended) 3)))

;;; Reporting

(defvar *passed* 0)
(defvar *failed* 0)
(defvar *case* nil "Name of the running case.")
(defvar *started* nil "Universal time at which it began.")
(defvar *live* nil "False once the rest of the case is to be skipped.")
(defvar *checks* 0)
(defvar *mismatch* nil "The first (GOT WANT) of the case that differed.")

(defun one-line (object)
  (let ((*package* (find-package '#:traps))
        (*print-pretty* nil) (*print-readably* nil) (*print-length* 30) (*print-level* 6))
    (substitute #\Space #\Newline
                (handler-case (prin1-to-string object)
                  (serious-condition () "#<unprintable>")))))

(defun report (name mismatch)
  (if mismatch
      (format t "~&FAIL ~(~A~) got ~A want ~A~%"
              name (one-line (first mismatch)) (one-line (second mismatch)))
      (format t "~&ok ~(~A~)~%" name))
  (if mismatch (incf *failed*) (incf *passed*))
  (finish-output))

(defun finish ()
  (format t "~&~D passed, ~D failed~%" *passed* *failed*)
  (leave (if (zerop *failed*) 0 1)))

(defun give-up (got)
  (report (or *case* "file") (list got :completion))
  (finish))

(defun summarize (condition)
  (let ((text (handler-case (princ-to-string condition) (serious-condition () ""))))
    (list :signalled (type-of condition) (subseq text 0 (min 100 (length text))))))

(defun attempt (function)
  (handler-case (values (funcall function))
    (serious-condition (condition) (summarize condition))))

(defun check (form function want times)
  (incf *checks*)
  (dotimes (i (if (and *live* (not *skipped*)) times 0))
    (let ((got (attempt function)))
      (unless (or *skipped* (equal got want))
        (format *error-output* "~&; ~(~A~), check ~D, call ~D: ~A => ~A~%"
                *case* *checks* (1+ i) (one-line form) (one-line got))
        (unless *mismatch* (setf *mismatch* (list got want)))
        (return)))))

(defun begin-case (name)
  (let ((only (getenv "TRAPS_ONLY")))
    (when (or (null only) (string-equal only name))
      (setf *case* name *live* t *skipped* nil *checks* 0 *mismatch* nil *started* (get-universal-time)))))

(defun run-step (function)
  (when *live*
    (handler-case (funcall function)
      (serious-condition (condition)
        (setf *live* nil)
        (unless *mismatch* (setf *mismatch* (list (summarize condition) :completion)))))))

(defun end-case ()
  (cond ((null *case*))
        (*skipped* (format t "~&skip ~(~A~)~%" *case*))
        (t (report *case* (or *mismatch* (and (zerop *checks*) '(:no-checks :completion))))))
  (setf *case* nil *live* nil *started* nil))

;;; The language of the cases

(defun localize (name form)
  (cond ((consp form) (cons (localize name (car form)) (localize name (cdr form))))
        ((and (symbolp form) (eql 0 (position #\% (symbol-name form))))
         (intern (concatenate 'string (symbol-name name) (symbol-name form)) '#:traps))
        (t form)))

(defmacro as-at-top-level (form)
  "Expand FORM in the null environment: DEFMETHOD may expand otherwise inside a function."
  (macroexpand-1 form))

(defmacro defcase (name &body steps)
  "Run STEPS in order, each as a top level form of its own.  Symbols that begin with %
are private to the case.  An unhandled error ends only this case."
  `(progn
     (begin-case ',name)
     ,@(loop for step in (localize name steps)
             when (member (first step) '(defparameter defvar))
               collect `(declaim (special ,(second step)))
             collect (if (member (first step) '(once always defmacro defstruct define-condition))
                         step
                         `(run-step (lambda () (as-at-top-level ,step)))))
     (end-case)))

(defmacro once (form want)
  "FORM, evaluated once, is EQUAL to the literal WANT."
  `(check ',form (lambda () ,form) ',want 1))

(defmacro always (form want)
  "FORM is EQUAL to the literal WANT on a cold cache and on a warm one, which it leaves warm."
  `(check ',form (lambda () ,form) ',want 25))

(defmacro signals (type form)
  "T if FORM signals a condition of TYPE, otherwise (:RETURNED value)."
  `(handler-case (list :returned ,form) (,type () t)))

(defmacro in-compiled-file (&body forms)
  `(load-compiled ',forms))

(defmacro at-each-policy (lambda-list &body body)
  "The same function three times: at safety 0, 1 and 3."
  `(list ,@(loop for policy in '(((speed 3) (safety 0)) ((speed 3) (safety 1)) ((speed 1) (safety 3)))
                 collect `(lambda ,lambda-list (declare (optimize ,@policy)) ,@body))))

(defun agreed (functions &rest arguments)
  "What all FUNCTIONS make of ARGUMENTS, or (:DIFFER answer...)."
  (let ((answers (loop for f in functions collect (attempt (lambda () (apply f arguments))))))
    (if (every (lambda (a) (equal a (first answers))) answers) (first answers) (cons :differ answers))))

(declaim (notinline opaque))
(defmacro with-profile-of (options &body forms)
  "What GFCACHE:WITH-PROFILE expands into. A release that compiles the cases may not know each option."
  `(funcall (find-symbol "CALL-WITH-PROFILE" "GFCACHE") (lambda () ,@forms) ,@options))

(defun opaque (x) x)

(defvar *sink*)
(defun allocate (count) (dotimes (i count) (setq *sink* (make-string 200))))

(defvar *notes* '())

(defun note (object) (push object *notes*) object)

(defmacro noting (form)
  "A list of the value of FORM and all that was given to NOTE meanwhile."
  `(let* ((*notes* '()) (value ,form)) (cons value (reverse *notes*))))

(defun answers-during (call change)
  "The distinct results of CALL, run over and over in another thread while this one
repeats CHANGE for a second."
  (let* ((state (cell :starting))
         (thread (spawn (lambda ()
                          (poke state :running)
                          (loop with answers = '()
                                do (dotimes (i 100) (pushnew (attempt call) answers :test #'equal))
                                while (eq (peek state) :running)
                                finally (return answers))))))
    (wait-until (lambda () (eq (peek state) :running)))
    (unwind-protect
         (loop with end = (+ (get-internal-real-time) internal-time-units-per-second)
               do (funcall change)
               while (< (get-internal-real-time) end))
      (poke state :done))
    (join thread)))

(defun drop-method (gf qualifiers &rest specializers)
  "Remove the method whose SPECIALIZERS are these class names and (EQL object) lists."
  (remove-method gf (find-method gf qualifiers
                                 (loop for s in specializers
                                       collect (if (consp s)
                                                   (intern-eql-specializer (second s))
                                                   (find-class s))))))

(defun add-constant-method (gf specializers value)
  "Add a primary method that returns VALUE, by the metaobject protocol alone."
  (let ((method (make-instance 'standard-method
                               :lambda-list (loop for nil in specializers collect (gensym))
                               :qualifiers '()
                               :specializers specializers
                               :function (lambda (arguments next-methods)
                                           (declare (ignore arguments next-methods))
                                           value))))
    (add-method gf method)
    method))

;;;; Runs the programs of extents-generate.lisp natively, against bytecodes, whose objects are all in the heap. What has
;;;; escaped must reach nothing on the stack, and is used again after the stack has been overwritten.

(in-package #:extents)

;;; What the programs call

(defvar *notes*)
(defvar *kept*)
(defvar *fuel*)

(define-condition ping () ((payload :initarg :payload :reader payload)))
(define-condition idle () ())

(defvar *unrelated* (make-condition 'idle))

(defun note (value) (push value *notes*) value)
(defun mix (a b) (mod (+ (* 3 a) b) 101))
(defun total (&rest numbers) (reduce #'mix numbers :initial-value 1))
(defun total-of (sequence) (reduce #'mix sequence))
(defun call-on (function x) (funcall function x))
(defun ping (x) (signal 'ping :payload x) x)
(defun again (x &optional condition &aux (restart (find-restart 'again condition))) (if restart (invoke-restart restart x) x))
(defun spend () (when (minusp (decf *fuel*)) (throw :fuel :tired)))

(defmacro junk ()
  "The C compiler gives this array the places whose extents have ended."
  '(let ((junk (make-array 24 :initial-element -1)))
    (declare (dynamic-extent junk))
    (traps::later junk)
    nil))

(defun keep (object)
  (when (traps::reaches-stack-p object)
    (note :on-the-stack))
  (push object *kept*)
  0)

(defun own-restarts ()
  (remove-if-not (lambda (restart) (member (restart-name restart) '(again other))) (compute-restarts)))

(defun keep-restarts ()
  (dolist (restart (own-restarts) 0)
    (keep (si::restart-function restart))
    (setf (first *kept*) restart)))

(defun misuse (sequence)
  (handler-case (1+ (traps::opaque sequence))
    (type-error (condition) (keep (type-error-datum condition)))))

(defun look-around ()
  "As a debugger would. It changes nothing."
  (signal 'idle)
  (mapc #'princ-to-string (own-restarts)))

(defun intrude ()
  #+threads (mp:interrupt-process mp:*current-process* #'look-around)
  0)

;;; Running them

(defun attempt (function &rest arguments &aux (*fuel* 200))
  (catch :fuel (catch :out (handler-case (apply function arguments) (control-error () :dead-exit)))))

(defun outcome (function arguments &aux (*notes* '()) (*kept* '()))
  (list (traps::later (apply #'attempt function arguments))
        (loop for object in *kept*
              collect (typecase object
                        (function (traps::later (attempt object 1)))
                        (restart (princ-to-string object))
                        (t (coerce object 'list))))
        *notes*))

(defparameter *calls* '((0) (1 4 5) (2 3 1 4 1 5)))

(defun compile-programs (seeds directory &aux (source (merge-pathnames "extents.lisp" directory)) (*package* (find-package '#:extents)))
  "Their functions, and how many objects their C puts on the stack."
  (with-open-file (out source :direction :output :if-exists :supersede)
    (let ((*print-pretty* nil))
      (format out "(in-package #:extents)~%(defparameter *functions* (list~{~%~S~}))" (mapcar #'program seeds))))
  (let* ((log (make-string-output-stream))
         (fasl (let ((*standard-output* log) (*error-output* log)) (compile-file source :c-file t))))
    (assert fasl () "The seeds from ~D did not compile:~%~A" (first seeds)
            (let ((text (get-output-stream-string log))) (subseq text (max 0 (- (length text) 2000)))))
    (load fasl :verbose nil)
    (values (symbol-value '*functions*)
            (with-open-file (in (compile-file-pathname source :type :c))
              (loop for line = (read-line in nil) while line count (search "_ecl_stack_closure" line))))))

(defun failure (seed function &aux (oracle (coerce (program seed) 'function)))
  (loop for arguments in *calls*
        for wanted = (outcome oracle arguments)
        for got = (outcome function arguments)
        thereis (unless (equal got wanted)
                  (let ((*package* (find-package '#:extents)))
                    (format t "~&Seed ~D fails:~%~S~%On ~S~%it gave ~S~%and not ~S~%" seed (program seed) arguments got wanted))
                  t)))

(defun fuzz (first count directory &optional (run #'funcall))
  "The seeds that fail, and how many closures lay on the stack. RUN calls a function that compares some programs."
  (loop for start from first below (+ first count) by 25
        for seeds = (loop for seed from start below (min (+ start 25) (+ first count)) collect seed)
        for (functions closures) = (multiple-value-list (compile-programs seeds directory))
        sum closures into all
        nconc (funcall run (lambda () (loop for seed in seeds for function in functions when (failure seed function) collect seed)))
          into failed
        finally (return (values failed all))))

;;;; Full stacks, and how the process ends when nothing else helps.

(in-package #:traps)

(defvar *depth* 0)

(defun overflow-type (function)
  (handler-case (list :returned (funcall function))
    (ext:stack-overflow (condition) (ext:stack-overflow-type condition))))

(defun here-and-in-threads (function)
  "The distinct types of overflow that FUNCTION signals: five times here, and then in each of three threads."
  (flet ((repeat () (loop repeat 5 collect (overflow-type function))))
    (remove-duplicates (append (repeat) (loop repeat 3 append (join (spawn #'repeat)))))))

(defun fill-c-stack () (declare (optimize (safety 2))) (list (fill-c-stack)))
(defun fill-binding-stack () (progv (make-list 50 :initial-element '*depth*) (make-list 50) (list (fill-binding-stack))))
(defun fill-frame-stack () (catch 'a (catch 'b (catch 'c (catch 'd (list (fill-frame-stack)))))))

(defcase runaway-method-in-one-thread-after-another
  (defmethod %f (x) (list (%f x)))
  (once (loop repeat 3 collect (join (spawn (lambda () (signals serious-condition (%f 1)))))) (t t t)))

(defcase every-stack-overflows-any-number-of-times
  (once (here-and-in-threads #'fill-c-stack) (ext:c-stack))
  (once (here-and-in-threads #'fill-binding-stack) (ext:binding-stack))
  (once (here-and-in-threads #'fill-frame-stack) (ext:frame-stack)))

(defcase overflow-leaves-the-limits-as-they-were
  (defun %limits () (mapcar #'ext:get-limit '(ext:c-stack ext:binding-stack ext:frame-stack)))
  (defparameter %before (%limits))
  (mapc #'overflow-type (list #'fill-c-stack #'fill-binding-stack #'fill-frame-stack))
  (once (equal (%limits) %before) t))

(defcase threads-overflow-at-once
  (once (mapcar #'join (loop repeat 4 collect (spawn (lambda () (loop repeat 5 always (overflow-type #'fill-c-stack))))))
        (t t t t)))

(defcase handler-of-an-overflow-overflows
  (defun %nested (fill)
    (let ((inner nil))
      (list (overflow-type (lambda ()
                             (handler-bind ((ext:stack-overflow (lambda (c) c (setq inner (overflow-type fill)))))
                               (funcall fill))))
            inner)))
  (always (%nested #'fill-c-stack) (ext:c-stack ext:c-stack))
  (always (%nested #'fill-binding-stack) (ext:binding-stack ext:binding-stack))
  (always (%nested #'fill-frame-stack) (ext:frame-stack ext:frame-stack)))

(defcase cleanup-forms-run-after-an-overflow
  (defun %deep (counts)
    (unwind-protect (progn (incf (car counts)) (%deep counts))
      (ignore-errors (error "Also in a cleanup form."))
      (incf (cdr counts))))
  (once (loop repeat 3 for counts = (cons 0 0)
              always (and (symbolp (overflow-type (lambda () (%deep counts)))) (= (car counts) (cdr counts))))
        t))

(defcase continuing-extends-the-stack
  (defun %bind (n) (if (zerop n) :bottom (progv (make-list 100 :initial-element '*depth*) (make-list 100) (%bind (1- n)))))
  (defun %catch (n) (if (zerop n) :bottom (catch 'a (catch 'b (catch 'c (catch 'd (%catch (1- n))))))))
  (once (join (spawn (lambda ()
                       (handler-bind ((ext:stack-overflow #'continue))
                         (list (%bind (floor (ext:get-limit 'ext:binding-stack) 30))
                               (%catch (ext:get-limit 'ext:frame-stack)))))))
        (:bottom :bottom)))

(defcase deep-data-overflows-in-ecls-own-functions
  (defun %nest (n) (let ((x nil)) (dotimes (i n x) (setq x (list x)))))
  (defparameter %a (%nest 1000000))
  (defparameter %b (%nest 1000000))
  (once (remove 'ext:c-stack
                (mapcar #'overflow-type
                        (list (lambda () (equal %a %b)) (lambda () (equalp %a %b)) (lambda () (tree-equal %a %b))
                              (lambda () (and (copy-tree %a) t)) (lambda () (and (subst 1 2 %a) t))
                              (lambda () (and (nsubst 1 2 %a) t)) (lambda () (and (sublis '((1 . 2)) %a) t))
                              (lambda () (and (nsublis '((1 . 2)) %a) t)))))
        ())
  (once (signals ext:stack-overflow (length (write-to-string %a :pretty nil :level nil))) t)
  (once (signals ext:stack-overflow (length (read-from-string (make-string 1000000 :initial-element #\()))) t)
  (once (signals ext:stack-overflow (let ((form 1)) (dotimes (i 1000000 (eval form)) (setq form (list '1+ form))))) t))

(defcase runaway-protocols-overflow
  (defclass %a () ((x :reader %x)))
  (defclass %b () ())
  (defclass %c () ((x :initform (make-instance '%c))))
  (defgeneric %f (x))
  (defmethod slot-unbound (class (o %a) name) (%x o))
  (defmethod initialize-instance :after ((o %b) &key) (make-instance '%b))
  (defmethod no-applicable-method ((gf (eql #'%f)) &rest arguments) (apply gf arguments))
  (once (loop repeat 2
              always (and (eq t (signals ext:stack-overflow (%x (make-instance '%a))))
                          (eq t (signals ext:stack-overflow (make-instance '%b)))
                          (eq t (signals ext:stack-overflow (make-instance '%c)))
                          (eq t (signals ext:stack-overflow (%f 1)))))
        t))

(defun exit-status (&rest forms)
  (nth-value 1 (apply #'output-of (ext:argv 0) (loop for form in forms collect "--eval" collect form))))

(defcase fatal-errors-never-exit-with-zero
  (defparameter %define "(defun f () (list (f)))")
  (once (exit-status %define "(ext:quit)") 0)
  (once (exit-status %define "(f)") 1)
  (once (exit-status %define "(labels ((g (c) c (handler-bind ((serious-condition #'g)) (f)))) (g nil))") 1)
  (once (exit-status "(invoke-debugger (make-condition 'error))") 1)
  #+threads
  (once (exit-status "(progn (mp:process-run-function 'a (lambda () (ext:quit 3))) (sleep 60))") 3))

;;;; Finalizers and interrupts, which run Lisp in the middle of other code.

(in-package #:traps)

(defun litter (finalizer &optional (count 20))
  (dotimes (i count) (ext:set-finalizer (make-array 1) finalizer)))

(defun wrong-answers (finalizer call want &optional (calls 100000))
  "How often CALL does not give WANT while FINALIZER runs in its allocations, and whether that ran."
  (let* ((ran nil)
         (counting (lambda (x) (setq ran t) (funcall finalizer x))))
    (list (loop repeat 10
                do (litter counting)
                sum (loop repeat calls count (not (equal (funcall call) want))))
          ran)))

(defcase finalizer-runs-inside-a-call
  (load-compiled '((defun %constant-method-function (tag)
                     (lambda (arguments next) (declare (ignore arguments next)) tag))
                   (defun %finalizer (tag) (lambda (x) (declare (ignore x)) tag))))
  (defgeneric %f (a b c))
  (add-method #'%f (make-instance 'standard-method :lambda-list '(a b c) :qualifiers '()
                                                   :specializers (make-list 3 :initial-element (find-class t))
                                                   :function (%constant-method-function :right)))
  (once (wrong-answers (%finalizer :wrong) (lambda () (%f 1 2 3)) :right) (0 t)))

(defcase finalizer-runs-while-an-argument-is-allocated
  (defmethod %f ((x float)) :right)
  (load-compiled '((defun %call (i) (declare (fixnum i)) (%f (float i 1d0)))
                   (defun %call-with (f i) (declare (fixnum i)) (funcall f (float i 1d0)))
                   (defun %finalizer (tag) (lambda (x) (declare (ignore x)) tag))))
  (once (wrong-answers (%finalizer :wrong) (lambda () (%call 7)) :right) (0 t))
  (once (wrong-answers (%finalizer :wrong) (lambda () (%call-with #'%f 7)) :right) (0 t)))

(defcase finalizer-spares-the-values
  (defmethod %f (x &rest more) (values x more 3))
  (defmethod %f :after (x &rest more) (copy-list more))
  (once (wrong-answers (lambda (x) (values x x x x)) (lambda () (multiple-value-list (%f 1 2))) '(1 (2) 3)) (0 t)))

(defcase finalizer-spares-a-bignum-in-the-making
  (defparameter %big (expt 7 200))
  (once (wrong-answers (lambda (x) x (* (expt 3 500) %big)) (lambda () (= (/ (* %big %big) %big) %big)) t 20000)
        (0 t)))

(defcase finalizer-outgrows-the-stack-that-holds-the-arguments
  (defmethod %f (x &rest more) (copy-list more))
  (defmethod %f :around (x &rest more) (call-next-method))
  (defparameter %arguments (loop for i below 80 collect i))
  (once (join (spawn (lambda ()
                       (wrong-answers (lambda (x)
                                        (ext:set-limit 'ext:lisp-stack (+ 1000 (ext:get-limit 'ext:lisp-stack)))
                                        (apply #'list (make-list 2000 :initial-element x)))
                                      (lambda () (apply #'%f 0 %arguments))
                                      %arguments 5000))))
        (0 t)))

(defcase finalizer-redefines-what-is-being-called
  (defclass %a () ((x :initform 1 :reader %x)))
  (defmethod %f ((o %a) &rest more) (cons (%x o) more))
  (once (let ((n 0))
          (wrong-answers (lambda (x)
                           (declare (ignore x))
                           (eval `(defclass %a () (,@(and (oddp (incf n)) '(pad)) (x :initform 1 :reader %x))))
                           (eval '(defmethod %f :around ((o %a) &rest more) (call-next-method))))
                         (lambda () (%f (make-instance '%a) 2))
                         '(1 2) 30000))
        (0 t)))

(defvar *listener* nil "A stray pointer may keep some litter until a later case, which must not hear it.")

(defun litter-that-notes (function)
  (let ((listener *listener*))
    (litter (lambda (x) (declare (ignore x)) (when (eq *listener* listener) (note (funcall function))))))
  (dotimes (i 3) (collect-garbage) (make-array 10000)))

(defun distinct-notes (function)
  (let ((*listener* (list nil)))
    (remove-duplicates (rest (noting (funcall function))))))

(defcase finalizer-waits-for-the-end-of-a-definition
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf))
  (eval '(defmethod %f (x) :old))
  ;; This runs when the old method has gone and the new one has not come.
  (defmethod remove-method :after ((gf %gf) method)
    (litter-that-notes (lambda () (attempt (lambda () (%f 1))))))
  (once (distinct-notes (lambda () (eval '(defmethod %f (x) :new)))) (:new)))

(defcase finalizer-waits-for-the-end-of-an-update
  (defclass %a () ())
  (defclass %b () ((x :initform 1)))
  (defparameter %o (make-instance '%a))
  (defmethod update-instance-for-different-class :before ((old %a) (new %b) &key)
    (litter-that-notes (lambda () (slot-boundp %o 'x))))
  (once (distinct-notes (lambda () (change-class %o '%b))) (t)))

(defun survives-jumps (body)
  "Interrupts a thread that repeats BODY, and jumps out of it each time."
  (let* ((stop (list nil))
         (armed (list nil))
         (thread (spawn (lambda ()
                          (loop until (car stop)
                                do (catch 'out
                                     (setf (car armed) t)
                                     (funcall body stop)
                                     (setf (car armed) nil)))
                          :finished))))
    (dotimes (i 500)
      (sleep 0.001)
      (interrupt thread (lambda () (when (shiftf (car armed) nil) (throw 'out nil)))))
    (setf (car stop) t)
    (join thread)))

(defcase jump-out-of-a-special-binding
  (defvar %*x* nil)
  (once (survives-jumps (lambda (stop) (loop until (car stop) do (let ((%*x* 1)) %*x*)))) :finished)
  (once (survives-jumps (lambda (stop) (loop until (car stop) do (progv '(%*x* %*y*) '(1) %*x*)))) :finished)
  (once (survives-jumps (lambda (stop)
                          (loop initially (assert (null %*x*)) until (car stop) do (let ((%*x* 1)) (list %*x*)))))
        :finished))

#+threads
(defcase first-thread-is-interrupted-while-it-allocates
  (once (let* ((first mp:*current-process*)
               (count (list 0))
               (thread (spawn (lambda ()
                                (dotimes (i 300)
                                  (interrupt first (lambda () (incf (car count))))
                                  (wait-until (lambda () (> (car count) i))))))))
          (loop while (mp:process-active-p thread) do (make-list 1000))
          (car count))
        300))

;;; A handler that did would wait for that lock for ever, and stop the watchdog too. So another ECL runs FORM.
(defun finishes-among-interrupts-p (form)
  (let ((program `(let* ((count (list 0))
                         (pointer (ext:make-weak-pointer count))
                         (worker mp:*current-process*)
                         (thread (mp:process-run-function
                                  nil (lambda ()
                                        (dotimes (i 1000)
                                          (mp:interrupt-process worker (lambda () (make-array 1000) (incf (car count))))
                                          (loop until (> (car count) i) do (sleep 0.0001)))))))
                    (loop while (mp:process-active-p thread) do ,form)
                    (ext:quit 7)))
        (*package* (find-package '#:traps)))
    (eql 7 (nth-value 1 (ext:run-program "timeout" (list "-s" "KILL" "120" (si:argv 0) "--norc"
                                                         "--eval" (prin1-to-string program))
                                         :input nil :output nil)))))

#+threads
(defcase interrupt-never-lands-under-the-collectors-lock
  (once (remove-if #'finishes-among-interrupts-p
                   '((gensym) (eval '(list 1)) (ext:make-weak-pointer count) (ext:weak-pointer-value pointer)))
        nil))

#+threads
(defcase interrupt-waits-for-the-outermost-mask
  (once (rest (noting (mp:without-interrupts
                        (interrupt mp:*current-process* (lambda () (note :interrupted)))
                        (mp:without-interrupts (make-list 10))
                        (mp:with-lock ((mp:make-lock)) (gfcache:clear))
                        (note :masked))))
        (:masked :interrupted)))

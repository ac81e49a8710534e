;;;; Holding another thread still in the middle of a definition or an update. No clock decides a case.

(in-package #:traps)

(defvar *park* nil "In the thread that is to park, a function that does so.")

(defun park (&rest ignored)
  (declare (ignore ignored))
  (when *park* (funcall (shiftf *park* nil))))

(defun while-parked (start body)
  "Calls START in a thread, and BODY once that has called PARK. The thread goes on when BODY has returned.
Returns BODY's value, or what went wrong in the thread."
  (let* ((state (cell :starting))
         (thread (spawn (lambda ()
                          (let ((*park* (lambda ()
                                          (poke state :parked)
                                          (loop until (eq (peek state) :free) do (sleep 0.001)))))
                            (funcall start)
                            :finished))))
         (value (unwind-protect (if (wait-until (lambda () (eq (peek state) :parked))) (funcall body) :never-parked)
                  (poke state :free)))
         (end (join thread)))
    (if (eq end :finished) value end)))

(defun without-waiting (function)
  "FUNCTION's value, or :WAITED if some wait for a parked thread ran out meanwhile."
  (let* ((before (funcall 'clos::expired-waits))
         (value (funcall function)))
    (if (= before (funcall 'clos::expired-waits)) value :waited)))

(defun beside-parked (form body)
  (while-parked (lambda () (eval form)) (lambda () (without-waiting body))))

(defun misses-during (name function)
  (flet ((misses () (getf (funcall (intern "STATISTICS" "GFCACHE") name) :misses)))
    (let ((before (misses)))
      (funcall function)
      (- (misses) before))))

(defun in-threads (count function)
  "What FUNCTION gives for each number below COUNT, in threads that start together."
  (let ((ready (cell 0)))
    (mapcar #'join (loop for i below count
                         collect (let ((i i))
                                   (spawn (lambda ()
                                            (locked ((car ready)) (incf (cdr ready)))
                                            (loop until (= (peek ready) count))
                                            (funcall function i))))))))

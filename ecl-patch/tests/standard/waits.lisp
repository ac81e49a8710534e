;;;; Condition variables, semaphores, mailboxes, barriers and joins lose no wake, and outlive any jump.

(in-package #:traps)

(defun ended-p (thread)
  (wait-until (lambda () (not (mp:process-active-p thread)))))

(defun result (function)
  "What FUNCTION returns in another thread."
  (let ((thread (spawn function)))
    (if (ended-p thread) (join thread) :stuck)))

(defun survives-jumps-p (wait wake)
  "Whether a thread that calls WAIT and is thrown out of it, and one that calls WAKE, both go on."
  (let* ((done (cell nil))
         (rival (spawn (lambda () (loop until (peek done) do (funcall wake)) :ended)))
         (ended (jumping-out 2 wait)))
    (poke done t)
    (and ended (ended-p rival) (eq (join rival) :ended))))

(defun sleeper (function)
  "Starts a thread, and gives it time to wait in FUNCTION."
  (let ((started (cell nil)))
    (prog1 (spawn (lambda () (catch :out (poke started t) (funcall function))))
      (wait-until (lambda () (peek started)))
      (sleep 0.1))))

(defcase jumps-out-of-a-condition-variable
  (defparameter %lock (mp:make-lock))
  (defparameter %variable (mp:make-condition-variable))
  (defparameter %faults 0)
  (defun %wait (seconds)
    (mp:with-lock (%lock)
      (unwind-protect (if seconds
                          (mp:condition-variable-timedwait %variable %lock seconds)
                          (mp:condition-variable-wait %variable %lock))
        (unless (and (mp:holding-lock-p %lock) (= (mp:lock-count %lock) 1))
          (incf %faults)))))
  (defun %wake () (mp:with-lock (%lock) (mp:condition-variable-signal %variable)))
  (once (list (survives-jumps-p (lambda () (%wait (and (zerop (random 2)) 1/10000))) #'%wake) %faults) (t 0)))

(defcase jumps-out-of-a-signal
  (defparameter %lock (mp:make-lock))
  (defparameter %variable (mp:make-condition-variable))
  (once (survives-jumps-p (lambda () (mp:condition-variable-signal %variable) (mp:condition-variable-broadcast %variable))
                          (lambda () (mp:with-lock (%lock) (mp:condition-variable-timedwait %variable %lock 1/100))))
        t))

(defcase jumps-out-of-a-semaphore
  (defparameter %semaphore (mp:make-semaphore))
  (once (list (survives-jumps-p (lambda () (mp:wait-on-semaphore %semaphore :timeout (and (zerop (random 2)) 1/10000)))
                                (lambda () (when (zerop (mp:semaphore-count %semaphore)) (mp:signal-semaphore %semaphore))))
              (mp:semaphore-wait-count %semaphore))
        (t 0)))

(defcase jumps-out-of-a-mailbox
  (defparameter %mailbox (mp:make-mailbox :count 1))
  (once (survives-jumps-p (lambda () (mp:mailbox-read %mailbox)) (lambda () (mp:mailbox-try-send %mailbox t))) t))

(defcase jumps-out-of-a-barrier
  (defparameter %barrier (mp:make-barrier 2))
  (once (list (survives-jumps-p (lambda () (mp:barrier-wait %barrier)) (lambda () (mp:barrier-unblock %barrier)))
              (mp:barrier-arrivers-count %barrier))
        (t 0)))

(defcase jumps-out-of-a-join
  (defparameter %thread (spawn #'values))
  (once (survives-jumps-p (lambda () (join %thread)) (lambda () (join (setq %thread (spawn #'values))))) t))

(defcase killed-waiter-leaves-its-mailbox-free
  (defparameter %mailbox (mp:make-mailbox :count 1))
  (defun %kill-in (function)
    (let ((thread (spawn function)))
      (sleep 0.3)
      (mp:process-kill thread)
      (mp:process-join thread)))
  (once (progn (%kill-in (lambda () (mp:mailbox-read %mailbox)))
               (mp:mailbox-send %mailbox :first)
               (%kill-in (lambda () (mp:mailbox-send %mailbox :second)))
               (list (mp:mailbox-try-send %mailbox :third) (mp:mailbox-read %mailbox) (mp:mailbox-try-read %mailbox)))
        (nil :first nil)))

(defcase waiter-that-jumps-passes-its-wake-on
  (defun %other-gets-it (wait wake)
    (let* ((state (cell nil))
           (jumper (sleeper wait))
           (other (sleeper wait)))
      (interrupt jumper (lambda () (poke state :in) (wait-until (lambda () (eq (peek state) :woken))) (throw :out nil)))
      (wait-until (lambda () (peek state)))
      (funcall wake)
      (poke state :woken)
      (and (ended-p jumper) (ended-p other) (join other))))
  (defparameter %mailbox (mp:make-mailbox))
  (defparameter %semaphore (mp:make-semaphore))
  (once (%other-gets-it (lambda () (mp:mailbox-read %mailbox)) (lambda () (mp:mailbox-send %mailbox :message))) :message)
  (once (%other-gets-it (lambda () (mp:wait-on-semaphore %semaphore)) (lambda () (mp:signal-semaphore %semaphore))) 1))

(defcase signal-wakes-one-waiter-and-broadcast-the-rest
  (defparameter %lock (mp:make-lock))
  (defparameter %variable (mp:make-condition-variable))
  (defparameter %asleep 0)
  (defun %asleep-p (count) (wait-until (lambda () (mp:with-lock (%lock) (= %asleep count)))))
  (defun %wait () (mp:with-lock (%lock) (incf %asleep) (prog1 (mp:condition-variable-wait %variable %lock) (decf %asleep))))
  (once (let ((threads (loop repeat 5 collect (spawn #'%wait))))
          (list (%asleep-p 5)
                (progn (mp:condition-variable-signal %variable) (%asleep-p 4))
                (progn (collect-garbage) (interrupt (car (last (remove-if-not #'mp:process-active-p threads))) #'values) (sleep 0.1) %asleep)
                (progn (mp:condition-variable-broadcast %variable) (%asleep-p 0))
                (mapcar #'join threads)))
        (t t 4 t (t t t t t))))

(defcase wake-goes-to-its-own-semaphore
  (once (let* ((semaphores (loop repeat 80 collect (mp:make-semaphore)))
               (threads (mapcar (lambda (semaphore) (spawn (lambda () (mp:wait-on-semaphore semaphore)))) semaphores)))
          (wait-until (lambda () (every #'plusp (mapcar #'mp:semaphore-wait-count semaphores))))
          (loop for semaphore in (reverse semaphores) and thread in (reverse threads)
                do (mp:signal-semaphore semaphore)
                always (ended-p thread)))
        t))

(defcase waiter-for-two-units-leaves-one-to-another
  (defparameter %semaphore (mp:make-semaphore))
  (once (let ((two (sleeper (lambda () (mp:wait-on-semaphore %semaphore :count 2))))
              (one (sleeper (lambda () (mp:wait-on-semaphore %semaphore)))))
          (list (progn (mp:signal-semaphore %semaphore) (ended-p one))
                (progn (mp:signal-semaphore %semaphore most-positive-fixnum) (ended-p two))))
        (t t)))

(defcase timed-wait-ends-by-time-or-by-wake
  (defparameter %lock (mp:make-lock))
  (defparameter %variable (mp:make-condition-variable))
  (defun %wait (seconds) (mp:with-lock (%lock) (mp:condition-variable-timedwait %variable %lock seconds)))
  (once (let ((start (get-internal-real-time)))
          (list (%wait 0) (%wait 1/10) (>= (- (get-internal-real-time) start) (* 9/100 internal-time-units-per-second))))
        (nil nil t))
  (once (loop for seconds in '(100 1d100)
              for thread = (sleeper (lambda () (%wait seconds)))
              do (wait-until (lambda () (mp:condition-variable-signal %variable) (not (mp:process-active-p thread))))
              collect (join thread))
        (t t)))

(defcase woken-thread-takes-interrupts-until-it-has-the-lock
  (defparameter %lock (mp:make-lock))
  (defparameter %variable (mp:make-condition-variable))
  (once (let* ((seen (cell nil))
               (thread (spawn (lambda () (mp:with-lock (%lock) (poke seen :waits) (mp:condition-variable-wait %variable %lock))))))
          (wait-until (lambda () (peek seen)))
          (list (mp:with-lock (%lock)
                  (mp:condition-variable-signal %variable)
                  (sleep 0.1)
                  (interrupt thread (lambda () (poke seen :interrupted)))
                  (wait-until (lambda () (eq (peek seen) :interrupted))))
                (join thread)))
        (t t)))

(defcase bad-argument-leaves-no-lock-held
  (defparameter %semaphore (mp:make-semaphore))
  (defparameter %barrier (mp:make-barrier 1))
  (once (signals type-error (mp:wait-on-semaphore %semaphore :timeout :soon)) t)
  (once (signals type-error (mp:barrier-unblock %barrier :reset-count -1)) t)
  (once (result (lambda () (mp:signal-semaphore %semaphore) (list (mp:wait-on-semaphore %semaphore) (mp:barrier-wait %barrier))))
        (1 :unblocked)))

;;;; No way out of a mask loses an interrupt, and no jump leaves a lock held.

(in-package #:traps)

(defcase interrupt-comes-on-each-way-out-of-a-mask
  (defmacro %masked (&body exit)
    `(mp:without-interrupts (mp:interrupt-process mp:*current-process* (lambda () (note :interrupt))) (note :masked) ,@exit))
  (once (join (spawn (lambda ()
                       (noting (progn (ignore-errors (%masked (error "It went wrong."))) (note 1)
                                      (catch :out (%masked (throw :out nil))) (note 2)
                                      (block out (%masked (return-from out))) (note 3)
                                      (%masked (mp:with-restored-interrupts (note 4)))
                                      (catch :out (let ((ext:*interrupts-enabled* nil)) (%masked (throw :out nil))))
                                      5)))))
        (5 :masked :interrupt 1 :masked :interrupt 2 :masked :interrupt 3 :masked :interrupt 4 :masked :interrupt)))

(defcase kill-survives-an-error-out-of-without-interrupts
  (defun %survives-p ()
    (let* ((state (list :starting))
           (thread (spawn (lambda ()
                            (ignore-errors
                             (mp:without-interrupts
                               (setf (car state) :masked)
                               (loop until (eq (car state) :killed) do (allocate 1))
                               (allocate 20000)
                               (error "It went wrong.")))
                            (loop until (eq (car state) :done) do (allocate 1))))))
      (wait-until (lambda () (eq (car state) :masked)))
      (mp:process-kill thread)
      (setf (car state) :killed)
      (prog1 (not (wait-until (lambda () (not (mp:process-active-p thread))) 1))
        (setf (car state) :done))))
  (once (loop repeat 5 count (%survives-p)) 0))

(defcase jump-out-of-a-new-generic-function-leaves-no-lock
  (once (let ((result (cell :stalled)))
          (jumping-out 3 (lambda () (ensure-generic-function (gensym) :lambda-list '(x))))
          (spawn (lambda () (eval '(defgeneric %f (x))) (poke result :defined)))
          (wait-until (lambda () (eq (peek result) :defined)) 5)
          (peek result))
        :defined))

(defcase jump-leaves-no-lock-held
  (defparameter %lock (mp:make-lock))
  (defparameter %rwlock (mp:make-rwlock))
  (defparameter %table (make-hash-table :synchronized t))
  (defun %use ()
    (mp:with-lock (%lock) (opaque 1))
    (mp:with-rwlock (%rwlock :read) (opaque 1))
    (mp:with-rwlock (%rwlock :write) (opaque 1))
    (setf (gethash 1 %table) (gethash 2 %table)))
  (once (let* ((done (cell nil))
               (rival (spawn (lambda () (loop until (peek done) do (%use) (sleep 0.0001)) (poke done :ended))))
               (ended (jumping-out 2 #'%use)))
          (poke done t)
          (list ended (wait-until (lambda () (eq (peek done) :ended)) 5) (and rival (mp:get-lock %lock nil))))
        (t t t)))

(defcase masked-code-writes-to-its-environment
  (load-compiled '((ffi:clines "#include <signal.h>")
                   (defun %write-masked ()
                     (ffi:c-inline () () :void "{ const cl_env_ptr env = ecl_process_env();
                        ecl_disable_interrupts_env(env);
                        raise(ecl_get_option(ECL_OPT_THREAD_INTERRUPT_SIGNAL));
                        *(volatile cl_index *)&env->nvalues = 0;
                        ecl_enable_interrupts_env(env); }"))))
  (once (join (spawn (lambda ()
                       (noting (mp:without-interrupts
                                 (interrupt mp:*current-process* (lambda () (note :interrupt)))
                                 (%write-masked)
                                 (note :written)
                                 :ended)))))
        (:ended :written :interrupt)))

(defcase jump-leaves-the-list-of-threads-unlocked
  (once (let ((done (cell nil)))
          (spawn (lambda () (loop until (peek done) do (mp:all-processes)) (poke done :ended)))
          (list (prog1 (jumping-out 1 #'mp:all-processes) (poke done t)) (wait-until (lambda () (eq (peek done) :ended)))))
        (t t)))

(defcase jump-out-of-starting-a-thread-is-harmless
  (once (jumping-out 2 (lambda ()
                         (let ((thread (mp:process-run-function "short" #'values)))
                           (loop while (mp:process-active-p thread) do (mp:process-yield)))))
        t))

(defcase jump-out-of-directory-leaks-no-descriptor
  (defun %descriptors () (length (directory "/proc/self/fd/*" :resolve-symlinks nil)))
  (once (let ((before (%descriptors)))
          (list (jumping-out 1 #'%descriptors) (<= 1 (%descriptors) before)))
        (t t)))

(defcase waiting-for-a-lock-ends-by-time-or-by-interrupt
  (defparameter %lock (mp:make-lock))
  (once (mp:with-lock (%lock)
          (let ((waiter (spawn (lambda () (catch :out (mp:with-lock (%lock) :got))))))
            (list (join (spawn (lambda () (list (mp:with-lock (%lock :wait-form 0.05) :got) (mp:with-lock (%lock :wait-form nil) :got)))))
                  (wait-until (lambda ()
                                (ignore-errors (interrupt waiter (lambda () (ignore-errors (throw :out :interrupted)))))
                                (not (mp:process-active-p waiter))))
                  (join waiter)
                  (signals error (mp:with-lock (%lock) :again)))))
        ((nil nil) t :interrupted t)))

(defcase kill-of-an-ending-thread-is-harmless
  (once (loop repeat 2000
              count (let* ((state (list nil))
                           (thread (mp:process-run-function "short" (lambda () (setf (car state) t) (dotimes (i (random 200)))))))
                      (loop until (car state) do (mp:process-yield))
                      (ignore-errors (mp:process-kill thread))
                      (mp:process-join thread)
                      t))
        2000))

(defcase killed-profile-ends
  (defun %profile () (gfcache:with-profile (:stream (make-broadcast-stream) :calls (zerop (random 2))) :taken))
  (once (list (jumping-out 3 #'%profile) (%profile)) (t :taken)))

(defcase jump-out-of-defclass-leaves-one-definition-whole
  (defclass %left () ())
  (defclass %right () ())
  (defparameter %forms '((defclass %a (%left) ((l :initform 1 :reader %l))) (defclass %a (%right) ((r :initform 2 :reader %r)))))
  (defparameter %seen '())
  (mapc #'eval %forms)
  (once (jumping-out 3 (lambda ()
                         (let ((o (make-instance '%a)))
                           (pushnew (if (typep o '%left) (attempt (lambda () (funcall '%l o))) (attempt (lambda () (funcall '%r o)))) %seen))
                         (eval (nth (random 2) %forms))))
        t)
  (once (set-difference %seen '(1 2)) ()))

;;;; MP:COMPARE-AND-SWAP and MP:ATOMIC-INCF find a slot where it is now.

(in-package #:traps)

(defun swap (object name old new) (mp:compare-and-swap (slot-value object name) old new))
(defun bump (object name) (mp:atomic-incf (slot-value object name)))

(defcase atomic-operations-update-an-obsolete-instance
  (defclass %a () ((x :initform 1) (y :initform 10)))
  (defparameter %swapped (make-instance '%a))
  (defparameter %bumped (make-instance '%a))
  (once (list (swap %swapped 'x 1 2) (bump %bumped 'x)) (1 1))
  (defclass %a () ((new :initform 100) (y :initform 10) (x :initform 1)))
  (once (list (swap %swapped 'x 2 3) (bump %bumped 'x)) (2 2))
  (once (loop for o in (list %swapped %bumped) collect (loop for name in '(new x y) collect (slot-value o name)))
        ((100 3 10) (100 3 10))))

#+threads
(defcase atomic-operations-follow-change-class
  (defclass %a () ((x :initform 1) (gone :initform 5)))
  (defclass %b () ((shared :initform 7 :allocation :class) (empty) (text :initform "text") (x)))
  (defparameter %o (make-instance '%a))
  (once (list (bump %o 'x) (bump %o 'gone)) (1 5))
  (change-class %o '%b)
  (once (list (bump %o 'x) (swap %o 'x 3 4) (swap %o 'x 3 5) (bump %o 'shared) (slot-value %o 'shared)) (2 3 4 7 8))
  (once (list (signals unbound-slot (bump %o 'empty)) (signals unbound-slot (swap %o 'empty 1 2))
              (signals type-error (bump %o 'text)) (slot-boundp %o 'empty))
        (t t t nil))
  (defmethod slot-missing (class (o %b) name operation &optional value) operation)
  (once (list (bump %o 'gone) (swap %o 'gone 1 2)) (mp:atomic-incf mp:compare-and-swap)))

(defcase no-increment-is-lost
  (defclass %a () ((x :initform 0)))
  (defparameter %o (make-instance '%a))
  (defclass %a () (pad (x :initform 0)))
  (mapc #'join (loop repeat 4 collect (spawn (lambda () (dotimes (i 50000) (bump %o 'x))))))
  (once (slot-value %o 'x) 200000))

(defun count-across-switches (step read)
  "How many of another thread's STEPs on an instance are missing in what READ gives, while its class keeps changing."
  (let* ((classes (list (find-class 'counter) (find-class 'other-counter)))
         (o (make-instance 'counter))
         (stop (list nil))
         (thread (spawn (lambda () (loop until (car stop) do (funcall step o) count t)))))
    (dotimes (i 8000) (sleep 0.00001) (change-class o (nth (mod i 2) classes)))
    (setf (car stop) t)
    (- (join thread) (funcall read o))))

(defclass counter () ((n :initform 0)))
(defclass other-counter (counter) ())

#+threads
(defcase no-write-is-lost-across-change-class
  (defun %n (o) (slot-value o 'n))
  (in-compiled-file
   (defun %steps ()
     (list (lambda (o) (mp:atomic-incf (slot-value o 'n)))
           (lambda (o) (let ((n (slot-value o 'n))) (mp:compare-and-swap (slot-value o 'n) n (1+ n))))
           (lambda (o) (mp:atomic-incf (standard-instance-access o 0)))
           (lambda (o) (let ((n (standard-instance-access o 0))) (mp:compare-and-swap (standard-instance-access o 0) n (1+ n))))
           (lambda (o) (incf (standard-instance-access o 0)))
           (lambda (o) (declare (standard-object o) (optimize (safety 0))) (si:instance-set o 0 (1+ (standard-instance-access o 0)))))))
  (once (loop for step in (funcall '%steps) collect (count-across-switches step #'%n)) (0 0 0 0 0 0)))

;; It stands in for another thread. A real switch waits for an operation that is under way, and that has interrupts masked.
(defparameter *slot-mover*
  "static cl_object victim, model;
static cl_env_ptr stepped;
static void after_steps(void) {
  if (stepped->disable_interrupts) return;
  model->instance.slots[0] = victim->instance.slots[0];
  victim->instance.slots = model->instance.slots;
}")

#+(and x86_64 threads)
(defcase switch-lands-anywhere-in-an-atomic-operation
  (defparameter %operations '((mp:atomic-incf (slot-value o 'n)) (mp:compare-and-swap (slot-value o 'n) 0 1)
                              (mp:atomic-incf (standard-instance-access o 0)) (mp:compare-and-swap (standard-instance-access o 0) 0 1)))
  (load-compiled
   `((ffi:clines ,*stepper* ,*slot-mover*)
     (defun %operate (i o) (ecase i ,@(loop for operation in %operations for i from 0 collect `(,i ,operation))))
     ;; Whether the switch came in time, the operation's value, the slot's, and LIKE, which must live as long.
     (defun %step (i count o like)
       (ffi:c-inline (count o like) (:int :object :object) :void "victim = #1, model = #2, stepped = ecl_process_env(); start_stepping(#0);")
       (let* ((value (%operate i o)) (came (ffi:c-inline () () :bool "stop_stepping()" :one-liner t :side-effects t)))
         (list came value (slot-value o 'n) like)))))
  (defun %outcomes (i)
    (%operate i (make-instance 'counter))
    (loop for count from 0
          for (came value slot) = (%step i count (make-instance 'counter) (make-instance 'counter))
          collect (list value slot) into all
          while came
          finally (assert (> count 10))
                  (return (remove-duplicates all :test #'equal))))
  (once (loop for i below 4 collect (%outcomes i)) (((0 1)) ((0 1)) ((0 1)) ((0 1)))))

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

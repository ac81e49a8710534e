;;;; GFCACHE:WITH-PROFILE, as it counts calls.

(in-package #:traps)

(defmacro profiled (&body forms)
  `(profile (lambda () ,@forms) :calls t))

(defun counts (text &rest names)
  "A list of one name stands for that class's constructor."
  (loop with *package* = (find-package '#:traps)
        for name in names
        for words = (format nil (if (and (consp name) (null (rest name))) "(MAKE-INSTANCE '~{~S~})" "~S") name)
        collect (loop for line in (lines-with words text)
                      thereis (and (eql 14 (search words line))
                                   (member (position #\Space line :start (+ 14 (length words))) (list nil (+ 14 (length words))))
                                   (calls-in line (subseq line 14))))))

(defcase every-kind-of-site-is-counted-and-then-attaches-again
  (load-with-sites '%attached
                   '((defclass %a () ((x :initarg :x :accessor %x)))
                     (defmethod %one ((a %a)) 1)
                     (defmethod %two ((a %a) (b integer)) b)
                     (defmethod %eql ((n (eql 1))) 1)
                     (defmethod %raw ((a %a) y) (declare (double-float y)) (* y 2d0))
                     (defmethod %keyed ((a %a) &key (k 0)) k)
                     (defun %run (count &aux (sum 0d0))
                       (declare (double-float sum))
                       (dotimes (i count sum)
                         (let ((a (make-instance '%a :x 1)))
                           (setf (%x a) (+ (%x a) (%one a) (%two a 2) (%eql 1) (%keyed a :k 3)))
                           (incf sum (%raw a (float (%x a) 1d0))))))))
  (once (%run 5) 80d0)
  (defparameter %before (%attached))
  (defun %misses () (loop for name in '(%x %one %two %eql %raw) collect (getf (gfcache:statistics name) :misses)))
  (defparameter %misses (%misses))
  (once (noting (counts (profiled (note (%run 1000))) '%x '(setf %x) '%one '%two '%eql '%raw '%keyed '(%a)))
        ((2000 1000 1000 1000 1000 1000 1000 1000) 16000d0))
  (once (list (%run 5) (> %before 5) (- (%attached) %before) (equal (%misses) %misses)) (80d0 t 0 t))
  ;; The instance has 80 bytes, and the double is unboxed again.
  (once (boxes-per-call '%run) 5))

(defcase cold-new-and-anonymous-functions-are-counted
  (defmethod %cold (x) x)
  (defgeneric %own (x))
  (set-funcallable-instance-function #'%own (lambda (x) (list x)))
  (defmethod %wide (a b c d e f g) g)
  (once (counts (profiled (eval '(defmethod %new (x) x))
                          (eval '(defgeneric %new-own (x)))
                          (set-funcallable-instance-function #'%new-own #'identity)
                          (dotimes (i 7) (%cold 1) (%own 1) (apply '%new '(1)) (funcall '%new-own 1) (%wide 1 2 3 4 5 6 7)))
                '%cold '%own '%new '%new-own '%wide)
        (7 7 7 7 7))
  (once (list (%own 1) (getf (gfcache:statistics '%own) :misses)) ((1) 0))
  (once (let ((gf (make-instance 'standard-generic-function :lambda-list '(x)
                                 :method-combination (generic-function-method-combination #'%cold))))
          (add-constant-method gf (list (find-class t)) 1)
          (calls-in (profiled (funcall gf 1) (funcall gf 2)) (format nil "~S  custom-method-function" gf)))
        2))

(defcase each-construction-is-counted-once
  (defclass %plain () ())
  (defclass %node () ())
  (defclass %wrapped () ())
  (defclass %made () ())
  (define-condition %oops (error) ())
  (defmethod initialize-instance :after ((x %node) &key (depth 0)) (when (plusp depth) (make-instance '%node :depth (1- depth))))
  (defmethod initialize-instance :around ((x %wrapped) &key) (call-next-method))
  (defmethod make-instance :before ((name (eql '%made)) &key))
  (defun %run ()
    (dolist (name '(%plain %wrapped %made))
      (make-instance name)
      (apply #'make-instance (find-class name) '()))
    (make-instance '%node :depth 4)
    (make-condition '%oops))
  (once (loop repeat 2 collect (counts (profiled (%run)) '(%plain) '(%node) '(%wrapped) '(%made) '(%oops)) do (%run))
        ((2 5 2 2 1) (2 5 2 2 1))))

(defcase values-and-jumps-pass-through
  (defmethod %f (x) (values x 2 3))
  (once (multiple-value-list (with-profile-of (:stream nil :calls t) (%f 1))) (1 2 3))
  (once (let ((out (make-string-output-stream)))
          (list (catch 'out (with-profile-of (:stream out :calls t) (throw 'out (%f 1))))
                (length (lines-with "           1  " (get-output-stream-string out)))))
        (1 1))
  (once (lines-with "was called" (profiled 1)) ("No generic function or constructor was called.")))

(defcase bad-profiles-are-refused-and-leave-none-running
  (defmethod %f (x) x)
  (once (noting (signals type-error (with-profile-of (:count -1) (note 1)))) (t))
  (once (noting (signals type-error (with-profile-of (:stream 5) (note 1)))) (t))
  (once (noting (counts (profiled (%f 1) (note (signals error (with-profile-of () (note 1)))) (%f 1)) '%f)) ((2) t))
  (once (counts (profiled (%f 1)) '%f) (1)))

(defcase definitions-inside-a-profile-take-effect-and-last
  (defclass %a () ((x :initform 1 :reader %x)))
  (defmethod %f ((x integer)) :old)
  (defmethod %g (x) :standard)
  (defun %all () (list (%f 1) (%g 1) (%x (make-instance '%a))))
  (always (%all) (:old :standard 1))
  (once (noting (counts (profiled (note (%all))
                                  (eval '(defmethod %f ((x integer)) :new))
                                  (eval '(defmethod initialize-instance :after ((a %a) &key) (incf (slot-value a 'x))))
                                  (eval '(defmethod %x :around ((a %a)) (- (call-next-method))))
                                  (set-funcallable-instance-function #'%g (constantly :own))
                                  (note (%all)))
                        '%f '%g '%x '(%a)))
        ((2 2 2 2) (:old :standard 1) (:new :own -2)))
  (always (%all) (:new :own -2)))

(defcase method-redefined-in-a-loop-is-named
  (defmethod %f (x) x)
  (once (length (lines-with (format nil "The function ~A lost cached answers" '%f)
                            (profiled (dotimes (i 10) (eval '(defmethod %f (x) x)) (%f 1)))))
        1)
  (once (lines-with "lost cached" (profiled (%f 1))) ()))

(defcase other-threads-are-counted
  (defclass %a () ((x :initform 1 :reader %x)))
  (defun %work () (loop repeat 20000 sum (%x (make-instance '%a))))
  (once (noting (counts (profiled (note (mapcar #'join (list (spawn '%work) (spawn '%work))))) '%x '(%a)))
        ((40000 40000) (20000 20000))))

(defcase profiles-come-and-go-under-a-running-thread
  (load-compiled '((defclass %a () ((x :initform 1 :reader %x)))
                   (defmethod %f ((a %a)) (1+ (%x a)))
                   (defun %call () (%f (make-instance '%a)))))
  (once (answers-during '%call (lambda () (with-profile-of (:stream nil :calls t) (eval '(defmethod %f ((a %a)) 2))))) (2)))

(defcase a-finished-profile-keeps-no-class-alive
  (defclass %a () ())
  (defmethod %f ((x %a)) 1)
  (defun %use ()
    (let ((class (make-instance 'standard-class :direct-superclasses (list (find-class '%a)))))
      (%f (make-instance class))
      (remove-direct-subclass (find-class '%a) class)
      (ext:make-weak-pointer class)))
  ;; In a thread, whose stack leaves no stale pointer to the profile's rows.
  (defun %freed-p (&aux (pointers (join (spawn (lambda () (with-profile-of (:stream nil :calls t) (loop repeat 200 collect (%use))))))))
    (wait-until (lambda () (collect-garbage) (< (count-if #'ext:weak-pointer-value pointers) 20)) 2))
  ;; The collector is conservative, so a stray word can keep one profile's classes. A leak keeps those of each.
  (once (loop repeat 3 thereis (%freed-p)) t))

;;;; Nobody waits for another thread's definition, and everybody sees all of it or none.

(in-package #:traps)

(defcase debugger-in-one-thread-stops-no-other
  (defclass %a () ((x :initform 1 :reader %x)))
  (defclass %other () ())
  (defmethod %f ((o %a)) :old)
  (once (beside-parked
         '(ignore-errors (handler-bind ((error #'park)) (eval '(defmethod initialize-instance :after ((o %other)) 1))))
         (lambda ()
           (let ((o (make-instance '%a)))
             (list (%x o)
                   (progn (eval '(defmethod %f ((o %a)) :new)) (%f o))
                   (progn (eval '(defmethod initialize-instance :after ((o %a) &key) (note :made)))
                          (rest (noting (make-instance '%a))))
                   (answers-during (lambda () (%f o)) (lambda () (defmethod %f ((o %a)) :new)))))))
        (1 :new (:made) (:new))))

(defcase blocked-metaclass-hook-stops-no-other-definition
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defmethod initialize-instance :after ((c %meta) &key) (park))
  (once (beside-parked '(defclass %a () () (:metaclass %meta))
                       (lambda ()
                         (eval '(progn (defclass %b () () (:metaclass %meta)) (defmethod %f ((x %b)) :done)))
                         (let ((b (make-instance '%b)))
                           (list (%f b) (misses-during '%f (lambda () (%f b)))))))
        (:done 0)))

(defcase blocked-dependent-stops-no-call
  (defclass %watcher () ())
  (defmethod %f (x) :old)
  (defmethod update-dependent (gf (w %watcher) &rest what) (when (eq (first what) 'add-method) (park)))
  (add-dependent #'%f (make-instance '%watcher))
  (once (beside-parked '(defmethod %f ((x integer)) :new)
                       (lambda () (list (%f 1) (misses-during '%f (lambda () (%f 1))))))
        (:new 0)))

(defcase dependents-are-told-in-order-also-after-a-jump
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defclass %watcher () ())
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defmethod update-dependent (gf (w %watcher) &rest what) (note (list (first what) (join (spawn (lambda () (%f 1)))))))
  (add-dependent #'%f (make-instance '%watcher))
  (defmethod add-method :after ((gf %gf) method) (throw '%out nil))
  (once (rest (noting (catch '%out (eval '(defmethod %f (x) :new))))) ((nil :old) (remove-method :new) (add-method :new))))

(defcase half-replaced-method-is-still-the-old-one
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defmethod remove-method :after ((gf %gf) method) (park))
  (always (%f 1) :old)
  (once (beside-parked '(defmethod %f (x) :new)
                       (lambda () (list (%f 1) (apply '%f '(s)) (length (compute-applicable-methods #'%f '(1))))))
        (:old :old 1))
  (always (%f 1) :new))

(defcase old-lambda-list-holds-until-the-commit
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :one))
  (defmethod add-method :after ((gf %gf) method) (park))
  ;; Only compiled calls go through the entry point.
  (load-compiled '((defun %both () (list (ignore-errors (funcall '%f 1)) (ignore-errors (funcall '%f 1 2))))))
  (always (%both) (:one nil))
  (once (beside-parked '(defgeneric %f (x y) (:generic-function-class %gf) (:method (x y) :two)) '%both) (:one nil))
  (always (%both) (nil :two))
  (once (getf (gfcache:statistics '%f) :entry-point) :fixed))

(defcase half-redefined-class-is-still-the-old-one
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defmethod reinitialize-instance :after ((c %meta) &key) (park))
  (defclass %a () ((x :initarg :x :reader %get) (y :initform :y)) (:default-initargs :x :old) (:metaclass %meta))
  (defclass %b (%a) () (:metaclass %meta))
  (defparameter %o (make-instance '%b))
  (defun %ask ()
    (list (%get %o) (%get (make-instance '%b)) (slot-exists-p %o 'z) (ignore-errors (slot-value %o 'y))
          (signals error (and (make-instance '%a :z 1) nil)) (signals error (and (reinitialize-instance %o :z :z) nil))))
  (always (%ask) (:old :old nil :y t t))
  (once (beside-parked '(defclass %a () ((z :initarg :z :initform :z :reader %get) (x))
                          (:default-initargs :z :z) (:metaclass %meta))
                       #'%ask)
        (:old :old nil :y t t))
  (always (%ask) (:z :z t nil (:returned nil) (:returned nil))))

(defcase new-names-appear-with-the-commit
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defmethod ensure-class-using-class :after (class (name (eql '%a)) &key) (note (class-name (find-class '%a))) (park))
  (defun %ask ()
    (list (and (find-class '%a nil) t) (and (fboundp '%x) (fboundp '(setf %x)) t) (ignore-errors (not (typep 1 '%a)))
          (signals undefined-function (%defined-or (lambda () (funcall '%x 1))))))
  (defun %defined-or (function)
    (handler-case (funcall function) ((and error (not undefined-function)) () :defined)))
  (once (beside-parked '(defclass %a () ((x :accessor %x)) (:metaclass %meta)) #'%ask) (nil nil nil t))
  (always (%ask) (t t t (:returned :defined))))

(defcase fboundp-knows-each-kind-of-name
  (defmethod (setf %x) (value o) value)
  (defmacro %m () nil)
  (defun %bound () (loop for name in '((setf %x) %x %m if car nil (setf %m)) collect (and (fboundp name) t)))
  (always (%bound) (t nil t t t nil nil))
  (fmakunbound '(setf %x))
  (always (%bound) (nil nil t t t nil nil))
  (once (loop for name in '(1 "x" (setf) (setf %x %x) (other %x)) collect (signals type-error (fboundp name)))
        (t t t t t)))

(defcase subtypes-are-old-until-the-commit
  (defclass %mixin () ())
  (defclass %a () ())
  (defun %ask () (values (subtypep '%a '%mixin)))
  (defmethod ensure-class-using-class :after ((class class) (name (eql '%a)) &key) (assert (%ask)) (park))
  (once (beside-parked '(defclass %a (%mixin) ()) #'%ask) nil)
  (always (%ask) t))

(defcase type-name-is-old-until-the-commit
  (defclass %a () ())
  (defclass %b () ())
  (defparameter %o (make-instance '%a))
  (setf (find-class '%alias) (find-class '%a))
  (defun %ask () (and (funcall 'typep %o (intern (symbol-name '%alias) '#:traps)) t))
  (once (beside-parked '(clos::gfcache-call-with-definition
                         nil (lambda () (setf (find-class '%alias) (find-class '%b)) (park)))
                       #'%ask)
        t)
  (always (%ask) nil))

(defcase instance-of-an-uncommitted-layout-never-moves-back
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defparameter %o (make-instance '%a))
  (defmethod update-instance-for-redefined-class :after ((o %a) added lost plist &key) (note added))
  (defmethod ensure-class-using-class :after ((class class) (name (eql '%a)) &key)
    (setf (slot-value %o 'y) :y)
    (make-instances-obsolete class)
    (park))
  (once (beside-parked '(defclass %a () (y (x :initform 1 :accessor %x)))
                       (lambda () (noting (list (incf (%x %o)) (slot-value %o 'y) (%x (make-instance '%a))))))
        ((2 :y 1)))
  (once (noting (list (%x %o) (slot-value %o 'y))) ((2 :y) ())))

(defcase methods-of-a-protocol-wait-for-no-other-function-of-it
  (defclass %a () ((x :initform 1)))
  (defmethod add-direct-method :after ((class (eql (find-class '%a))) method) (park))
  (once (beside-parked '(defmethod initialize-instance :after ((o %a) &key extra) (note extra))
                       (lambda ()
                         (eval '(defmethod shared-initialize :after ((o %a) names &key other) (note other)))
                         (list (rest (noting (make-instance '%a :other 2))) (signals error (make-instance '%a :extra 1)))))
        ((2) t))
  (always (rest (noting (make-instance '%a :other 2 :extra 1))) (2 1)))

;;; The debugger, handlers and interrupts

(defun debugging (at-the-prompt function)
  "Calls FUNCTION with no handlers. The real debugger calls AT-THE-PROMPT, and then continues."
  (progv '(ext:*invoke-debugger-hook* si:*handler-clusters* *debugger-hook*)
      (list nil nil (lambda (condition hook) (declare (ignore hook)) (note (attempt at-the-prompt)) (continue condition)))
    (rest (noting (funcall function)))))

(defcase debugger-publishes-nothing-and-continue-resumes
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defmethod remove-method :after ((gf %gf) method) (cerror "Go on." "Half-way."))
  (defun %prompt ()
    (eval '(defmethod %g (x) :typed))
    (list (%f 1) (join (spawn (lambda () (list (%f 1) (funcall '%g 1))))) (misses-during '%g (lambda () (funcall '%g 1)))))
  (once (debugging #'%prompt (lambda () (eval '(defmethod %f (x) :new)))) ((:old (:old :typed) 0)))
  (always (%f 1) :new))

(defcase prompt-defines-the-same-function-without-waiting
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defmethod remove-method :after ((gf %gf) method) (break))
  (once (debugging (lambda () (without-waiting (lambda () (eval '(defmethod %f ((x integer)) :typed)) (%f 1))))
                   (lambda ()
                     (let ((ext:*invoke-debugger-hook* *debugger-hook*)) (eval '(defmethod %f (x) :new)))))
        (:typed))
  (always (list (%f 1) (%f 's)) (:typed :new))
  (once (misses-during '%f (lambda () (%f 1))) 0))

(defcase calls-are-cached-inside-the-debugger
  (defgeneric %two (a b))
  (defun %work ()
    (eval '(defmethod %f ((x integer)) x))
    (misses-during '%f (lambda () (dotimes (i 100) (funcall '%f i)))))
  (once (block nil (handler-bind ((error (lambda (c) (declare (ignore c)) (return (%work)))))
                     (eval '(defmethod %two (a) a))))
        1))

(defcase handler-defines-by-itself-and-sees-the-change-so-far
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defmethod add-method :after ((gf %gf) method) (signal "Added."))
  (defun %handle (condition)
    (declare (ignore condition))
    (eval '(defmethod %g (x) :handled))
    (note (list (%f 1) (join (spawn (lambda () (list (%f 1) (funcall '%g 1))))) (misses-during '%g (lambda () (funcall '%g 1))))))
  (once (rest (noting (handler-bind ((simple-condition #'%handle)) (eval '(defmethod %f (x) :new)))))
        ((:new (:old :handled) 0))))

(defcase interrupt-defines-by-itself-and-sees-the-old
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defmethod remove-method :after ((gf %gf) method) (park))
  (defparameter %thread nil)
  (defun %interrupt (function)
    (let ((answer (cell :none)))
      (interrupt %thread (lambda () (poke answer (attempt function))))
      (wait-until (lambda () (not (eq (peek answer) :none))))
      (peek answer)))
  (once (beside-parked '(progn (setq %thread mp:*current-process*) (defmethod %f (x) :new))
                       (lambda ()
                         (list (%interrupt (lambda () (eval '(defmethod %g (x) :g)) (%f 1)))
                               (funcall '%g 1) (%f 1)
                               (%interrupt (lambda () (eval '(defmethod %f ((x integer)) :integer)) (%f 1)))
                               (%f 1))))
        (:old :g :old :integer :integer))
  (always (list (%f 1) (%f 's)) (:integer :new)))

#+threads
(defcase interrupt-that-was-masked-is-no-part-of-the-definition
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defmethod remove-method :after ((gf %gf) method)
    (mp:without-interrupts
      (interrupt mp:*current-process* (lambda () (note (attempt (lambda () (%f 1))))))))
  (once (rest (noting (eval '(defmethod %f (x) :new)))) (:old)))

(defcase jump-out-of-defmethod-leaves-a-method
  (defclass %a () ())
  (defmethod %f ((x %a)) 1)
  (defun %lost ()
    (let* ((state (cell :running)) (armed (list nil)) (lost 0)
           (thread (spawn (lambda ()
                            (loop while (eq (peek state) :running)
                                  do (catch '%out
                                       (unwind-protect
                                            (progn (setf (car armed) t) (dotimes (i 200) (defmethod %f ((x %a)) 1)))
                                         (setf (car armed) nil)))
                                     (unless (eql 1 (ignore-errors (join (spawn (lambda () (%f (make-instance '%a)))))))
                                       (incf lost)))))))
      (dotimes (i 300)
        (sleep 0.002)
        (interrupt thread (lambda () (when (shiftf (car armed) nil) (throw '%out nil)))))
      (poke state :done)
      (list (join thread) lost (length (generic-function-methods #'%f)))))
  (once (%lost) (nil 0 1)))

(defcase jump-between-the-removal-and-the-addition-leaves-a-method
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defparameter %when :before)
  (defmethod remove-method :around ((gf %gf) method) (unless (eq %when :before) (call-next-method)) (throw '%out nil))
  (always (progn (catch '%out (eval '(defmethod %f (x) :new))) (%f 1)) :old)
  (setq %when :after)
  (always (progn (catch '%out (eval '(defmethod %f (x) :new))) (%f 1)) :new))

;;; Checking first

(defcase defgeneric-that-does-not-fit-changes-nothing
  (defgeneric %f (x) (:method (x) :kept))
  (defmethod %f ((x integer)) :integer)
  (always (%f 's) :kept)
  (once (signals program-error (eval '(defgeneric %f (x y)))) t)
  (once (misses-during '%f (lambda () (assert (eq (%f 's) :kept)))) 0))

(defcase class-made-its-own-ancestor-by-mistake
  (defclass %a () ((x :initform 1)))
  (defclass %b (%a) ())
  (defclass %c (%forward) ())
  (always (list (signals simple-error (eval '(defclass %a (%b) ()))) (signals simple-error (eval '(defclass %a (%a) ())))
                (signals simple-error (eval '(defclass %forward (%c) ()))))
          (t t t))
  (always (slot-value (make-instance '%b) 'x) 1)
  (defclass %forward (%a) ())
  (always (slot-value (make-instance '%c) 'x) 1))

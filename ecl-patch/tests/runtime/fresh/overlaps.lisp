;;;; Definitions in several threads: none is refused, and none is lost.

(in-package #:traps)

(defcase second-definition-of-a-parked-function-goes-ahead
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defmethod remove-method :after ((gf %gf) method) (park))
  (once (while-parked (lambda () (eval '(defmethod %f (x) :parked)))
                      (lambda ()
                        (list (without-waiting (lambda () (eval '(defmethod %f ((x integer)) :integer))))
                              (%f 1)
                              ;; Nobody waits for that thread again.
                              (without-waiting (lambda () (eval '(defmethod %f (x) :third)) (%f 's))))))
        (:waited :integer :third))
  (always (list (%f 1) (%f 's) (length (generic-function-methods #'%f))) (:integer :parked 2))
  (once (misses-during '%f (lambda () (%f 1))) 0))

(defcase subclass-is-claimed-with-its-superclass
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defclass %a () () (:metaclass %meta))
  (defclass %b (%a) () (:metaclass %meta))
  (defmethod compute-slots :before ((c %meta)) (park))
  (once (beside-parked '(defclass %a () ((x :initform 1)) (:metaclass %meta))
                       (lambda () (eval '(defclass %b (%a) ((y :initform 2)) (:metaclass %meta)))))
        :waited)
  (always (let ((b (make-instance '%b))) (list (slot-value b 'x) (slot-value b 'y))) (1 2)))

(defcase overtaken-finalization-leaves-nothing-stale
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defclass %mixin () ((z :initform 3)))
  (defparameter %where nil)
  (defmethod compute-class-precedence-list :around ((c %meta))
    (prog1 (call-next-method) (when (eq %where :precedence) (park))))
  (defmethod compute-slots :around ((c %meta)) (prog1 (call-next-method) (when (eq %where :slots) (park))))
  (defun %try (where &aux (a (gensym)) (b (gensym)))
    (eval `(progn (defclass ,a () () (:metaclass %meta)) (defclass ,b (,a) () (:metaclass %meta))))
    (setq %where where)
    (beside-parked `(defclass ,a () ((x :initform 1)) (:metaclass %meta))
                   (lambda () (eval `(defclass ,a (%mixin) ((y :initform 2)) (:metaclass %meta)))))
    (loop for o in (list (make-instance a) (make-instance b))
          collect (list (and (typep o '%mixin) t)
                        (loop for slot in '(x y z) when (slot-exists-p o slot) collect (slot-value o slot)))))
  (once (%try :slots) ((t (2 3)) (t (2 3))))
  (once (%try :precedence) ((t (2 3)) (t (2 3)))))

(defcase first-methods-of-one-name-end-in-one-function
  (once (loop repeat 100
              for name = (gensym)
              do (in-threads 3 (lambda (i) (eval `(defmethod ,name ((x (eql ,i))) ,i))))
              always (equal (mapcar name '(0 1 2)) '(0 1 2)))
        t))

(defcase function-created-beside-a-parked-one-is-kept
  (defmethod ensure-generic-function-using-class :after ((gf null) (name (eql '%f)) &key) (park))
  (once (while-parked (lambda () (eval '(defmethod %f ((x symbol)) :parked)))
                      (lambda () (eval '(defmethod %f ((x integer)) :second)) (funcall '%f 1)))
        :second)
  (always (list (funcall '%f 1) (funcall '%f 's)) (:second :parked)))

(defcase class-created-beside-a-parked-one-keeps-its-subclasses
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defmethod initialize-instance :after ((c %meta) &key) (park))
  (once (while-parked (lambda () (eval '(defclass %a () ((x :initform 1 :reader %x)) (:metaclass %meta))))
                      (lambda ()
                        (handler-bind ((warning #'muffle-warning))
                          (class-name (eval '(defclass %b (%a) () (:metaclass %meta)))))))
        %b)
  (always (list (funcall '%x (make-instance '%b)) (length (generic-function-methods (fdefinition '%x)))) (1 1)))

(defcase class-created-beside-one-that-is-parked-earlier-is-kept
  (defmethod ensure-class-using-class :before ((class null) (name (eql '%a)) &key) (park))
  (defmethod ensure-class-using-class :before ((class null) (name (eql '%c)) &key) (park))
  (once (beside-parked '(defclass %a () ((x :initform 1)))
                       (lambda () (eval '(progn (defclass %a () ((x :initform 2))) (defclass %b (%a) ())))))
        :waited)
  (always (slot-value (make-instance '%b) 'x) 1)
  (once (beside-parked '(handler-bind ((warning #'muffle-warning)) (defclass %d (%c) ()))
                       (lambda () (eval '(defclass %c () ((x :initform 3))))))
        :waited)
  (always (slot-value (make-instance '%d) 'x) 3))

(defcase subclasses-of-one-undefined-class-all-get-it
  (once (loop repeat 50
              for (base . names) = (loop repeat 4 collect (gensym))
              do (in-threads 4 (lambda (i)
                                 (handler-bind ((warning #'muffle-warning))
                                   (eval (if (= i 3)
                                             `(defclass ,base () ((x :initform 1)))
                                             `(defclass ,(nth i names) (,base) ()))))))
              always (loop for name in names always (eql 1 (slot-value (make-instance name) 'x))))
        t))

(defcase undefined-superclass-stays-valid-while-it-is-defined
  (defun %try (&aux (base (gensym)) (done (cell nil)))
    (let* ((class (handler-bind ((warning #'muffle-warning)) (eval `(defclass ,(gensym) (,base) ()))))
           (superclass (find-class base)))
      (first (in-threads 2 (lambda (i)
                             (if (= i 0)
                                 (loop until (peek done) always (validate-superclass class superclass))
                                 (unwind-protect (eval `(defclass ,base () ()))
                                   (poke done t))))))))
  (once (loop repeat 200 always (%try)) t))

(defcase undefined-superclass-is-defined-twice-at-once
  (defmethod change-class :before ((c forward-referenced-class) new &key) (park))
  (handler-bind ((warning #'muffle-warning)) (eval '(defclass %b (%a) ())))
  (once (beside-parked '(defclass %a () ((x :initform 1)))
                       (lambda () (eval '(defclass %a () ((x :initform 2)))) (slot-value (make-instance '%b) 'x)))
        2)
  (always (slot-value (make-instance '%b) 'x) 1)
  (once (handler-case (change-class (find-class '%a) 'standard-class) (error () :refused)) :refused))

(defcase superclass-is-defined-during-the-warning-that-it-is-not
  (once (while-parked (lambda ()
                        (handler-bind ((warning (lambda (c) (park) (muffle-warning c))))
                          (eval '(defclass %b (%a) ()))))
                      (lambda () (class-name (eval '(defclass %a () ((x :initform 1)))))))
        %a)
  (always (slot-value (make-instance '%b) 'x) 1))

;;; A thread meets such a class when the last of its undefined ancestors has just been defined.
(defcase only-superclass-is-not-finalized-yet
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defparameter %later t)
  (defmethod finalize-inheritance :around ((c %meta)) (unless %later (call-next-method)))
  (defclass %a () ((x :initform 1)) (:metaclass %meta))
  (once (progn (setq %later nil) (class-finalized-p (find-class '%a))) nil)
  (always (slot-value (make-instance (eval '(defclass %b (%a) () (:metaclass %meta)))) 'x) 1))

(defcase class-defined-beside-its-superclass-ends-on-the-new-one
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defparameter %where nil)
  (defmethod shared-initialize :after ((c %meta) names &key) (when (eq %where :early) (park)))
  (defmethod compute-slots :before ((c %meta)) (when (eq %where :middle) (park)))
  (defmethod reinitialize-instance :after ((c %meta) &key) (when (eq %where :late) (park)))
  (defgeneric %f (x) (:method (x) :plain))
  (defun %try (where &aux (a (gensym)) (b (gensym)) (mixin (gensym)))
    (eval `(progn (defclass ,mixin () ()) (defmethod %f ((x ,mixin)) :mixed) (defclass ,a () (x) (:metaclass %meta))))
    (setq %where where)
    (let ((o (beside-parked `(defclass ,a (,mixin) ((y :initform 2)) (:metaclass %meta))
                            (lambda ()
                              (eval `(defclass ,b (,a) () (:metaclass %meta)))
                              (let ((o (make-instance b))) (%f o) o)))))
      (list (%f o) (slot-value o 'y) (slot-exists-p o 'x))))
  (once (mapcar #'%try '(:early :middle :late)) ((:mixed 2 nil) (:mixed 2 nil) (:mixed 2 nil))))

(defcase shared-lists-lose-nothing
  (defclass %base () ())
  (defgeneric %watched (x))
  (defun %work (i)
    (dotimes (j 200)
      (let ((class (make-instance 'standard-class :direct-superclasses (list (find-class '%base))))
            (method (eval `(defmethod ,(gensym) ((x %base)) 1)))
            (dependent (list i j)))
        (add-dependent #'%watched dependent)
        (add-dependent (find-class '%base) dependent)
        (when (oddp j)
          (remove-direct-subclass (find-class '%base) class)
          (remove-method (method-generic-function method) method)
          (remove-dependent #'%watched dependent)
          (remove-dependent (find-class '%base) dependent)))))
  (defun %dependents (object &aux (count 0)) (map-dependents object (lambda (d) d (incf count))) count)
  (once (in-threads 4 #'%work) (nil nil nil nil))
  (once (list (length (class-direct-subclasses (find-class '%base))) (length (specializer-direct-methods (find-class '%base)))
              (%dependents #'%watched) (%dependents (find-class '%base)))
        (400 400 400 400)))

(defcase list-that-changes-meanwhile-is-read-again
  (defclass %a () ((list :initform '(1))))
  (once (let ((o (make-instance '%a)) (first t))
          (clos::change-slot o 'list (lambda (list) (when (shiftf first nil) (push 2 (slot-value o 'list))) (cons 3 list))))
        (3 2 1)))

(defcase classes-with-the-same-readers-in-opposite-orders
  (defgeneric %x (o))
  (defgeneric %y (o))
  (defun %work (i)
    (loop with slots = '((x :initform 1 :reader %x) (y :initform 2 :reader %y))
          repeat 100
          for o = (make-instance (eval `(defclass ,(gensym) () ,(if (evenp i) slots (reverse slots)))))
          always (= (+ (%x o) (%y o)) 3)))
  (once (in-threads 2 #'%work) (t t))
  (once (mapcar (lambda (gf) (length (generic-function-methods gf))) (list #'%x #'%y)) (200 200)))

(defcase deep-hierarchy-is-redefined-in-few-frames
  (defclass %root () ())
  (defparameter %leaf (let ((class (find-class '%root)))
                        (dotimes (i 300 class) (setq class (make-instance 'standard-class :direct-superclasses (list class))))))
  (defparameter %most 0)
  (defmethod compute-slots :before ((class (eql %leaf))) (setq %most (si::frs-top)))
  (once (let ((base (si::frs-top))) (eval '(defclass %root () ((x :initform 1)))) (< 0 (- %most base) 20)) t)
  (always (slot-value (make-instance %leaf) 'x) 1))

(defcase overtaken-definition-is-not-part-of-each
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defclass %left () ())
  (defclass %right () ())
  (defclass %a () () (:metaclass %meta))
  (defmethod direct-slot-definition-class :before ((c %meta) &key) (park))
  (once (beside-parked '(defclass %a (%left) ((l :initarg :x)) (:default-initargs :x 1) (:metaclass %meta))
                       (lambda () (eval '(defclass %a (%right) ((r :initarg :x)) (:default-initargs :x 2) (:metaclass %meta)))))
        :waited)
  (always (let ((o (make-instance '%a))) (list (and (typep o '%left) t) (slot-value o 'l) (slot-exists-p o 'r))) (t 1 nil))
  (defgeneric %f (x))
  (once (beside-parked '(defgeneric %f (x) (:method ((x (eql (park)))) :parked) (:method (x) :parked))
                       (lambda () (eval '(defgeneric %f (x) (:method ((x integer)) :second) (:method (x) :second)))))
        :waited)
  (always (list (%f nil) (%f 1) (%f 's)) (:parked :parked :parked)))

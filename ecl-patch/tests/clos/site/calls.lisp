;;;; A warm site of a named function sees each change that a plain call would.
;;;; Each case compiles its own callers, and %WARM counts the sites that answer by themselves.

(in-package #:traps)

(defcase sites-answer-at-every-policy
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defclass %b (%a) ())
  (defmethod %two ((a %a) b (c %a) d e f g) (values g b))
  (defmethod (setf %two) (value (a %a)) (list value))
  (defstruct (%s (:conc-name %s) (:constructor %make)) (v 5))
  (defun %check (policy)
    (load-with-sites '%warm `((defun %all (o s)
                                (declare (optimize ,@policy))
                                (list (setf (%x o) 3) (%x o) (multiple-value-list (%two o 2 o 4 5 6 7))
                                      (setf (%two o) 8) (%sv s)))))
    (list (%warm) (loop repeat 4 append (list (%all (make-instance '%a) (%make)) (%all (make-instance '%b) (%make)))
                        into all finally (return (remove-duplicates all :test #'equal)))
          (%warm)))
  (once (remove-duplicates (mapcar #'%check '(() ((safety 0)) ((safety 3) (debug 3)) ((space 3)))) :test #'equal)
        ((0 ((3 3 (7 2) (8) 5)) 5))))

(defcase definitions-in-the-same-file-get-sites
  (load-with-sites '%warm '((defun %all (o) (list (%x o) (setf (%x o) 1) (%f 0 o) (%g o) (%plain o)))
                            (defclass %a () ((x :initform (+ 0 1) :accessor %x)))
                            (defmethod %f (n (a %a)) n)
                            (defgeneric %g (a))
                            (defun %plain (a) (declare (ignore a)) :plain)))
  (defmethod %g ((a %a)) :g)
  (always (%all (make-instance '%a)) (1 1 0 :g :plain))
  (once (%warm) 4))

(defcase warm-site-sees-methods-come-and-go
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defclass %b (%a) ())
  (defparameter %o (make-instance '%b))
  (defmethod %f ((a %a) b) :a)
  (load-with-sites '%warm '((defun %all (o) (list (%f o 1) (setf (%x o) 1) (%x o)))))
  (always (%all %o) (:a 1 1))
  (once (%warm) 3)
  (defmethod %f ((a %b) b) :b)
  (defmethod %x :around ((a %b)) :around)
  (defmethod (setf %x) ((value integer) (a %b)) :integer)
  (always (%all %o) (:b :integer :around))
  (defmethod %f ((a %b) (b (eql 1))) :one)
  (drop-method #'%x '(:around) '%b)
  (always (%all %o) (:one :integer 1))
  (drop-method #'%f '() '%b '(eql 1))
  (drop-method #'(setf %x) '() 'integer '%b)
  (always (%all %o) (:b 1 1))
  (once (%warm) 3))

(defcase warm-site-sees-its-class-change-after-its-table-has-grown
  (defclass %a () ((x :initform 1 :reader %x)))
  (defclass %other () ((y :initform 2) (x :initform 3)))
  (defclass %b (%a) ())
  (defmethod %f ((a %a)) :a)
  (defmethod %f ((a %other)) :other)
  (load-with-sites '%warm '((defun %all (o) (list (%f o) (%x o)))))
  (always (%all (make-instance '%b)) (:a 1))
  (dotimes (i 40) (%all (make-instance (eval `(defclass ,(gensym) (%a) ())))))
  (always (%all (make-instance '%b)) (:a 1))
  (defparameter %o (make-instance '%b))
  (defclass %b (%other %a) ())
  (always (list (%all %o) (%all (make-instance '%b))) ((:other 1) (:other 3))))

(defcase warm-site-sees-its-name-bound-anew
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defparameter %o (make-instance '%a))
  (defmethod %f ((a %a)) :f)
  (defmethod %g ((a %a)) :g)
  (defparameter %old (list #'%f #'%x #'(setf %x)))
  (load-with-sites '%warm '((defun %all (o) (list (%f o) (%x o) (setf (%x o) 1)))))
  (defun %bind (functions) (setf (values (fdefinition '%f) (fdefinition '%x) (fdefinition '(setf %x))) (values-list functions)))
  (always (%all %o) (:f 1 1))
  (%bind (list #'%g #'%g (constantly :set)))
  (always (%all %o) (:g :g :set))
  (%bind %old)
  (always (%all %o) (:f 1 1))
  (once (%warm) 3))

(defcase writer-that-is-bound-to-a-reader-is-called
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %write (o) (setf (%x o) 2))))
  ;; With such a lambda list the count of arguments does not give it away.
  (defgeneric %other (a &optional b))
  (add-method #'%other (make-instance 'standard-method :lambda-list '(a &optional b) :specializers (list (find-class '%a))
                                                       :function (method-function (first (generic-function-methods #'%x)))))
  (setf (fdefinition '(setf %x)) #'%other)
  (always (list (%other %o) (signals error (%write %o)) (%x %o)) (1 t 1)))

(defcase site-that-attaches-during-a-binding-is-detached
  (defclass %a () ())
  (defmethod %f ((a %a)) :old)
  (load-with-sites '%warm '((defun %call () (%f (make-instance '%a)))))
  (always (%call) :old)
  ;; FMAKUNBOUND calls this before it unbinds the name.
  (let* ((si:*ignore-package-locks* t) (old #'si::clear-compiler-properties))
    (setf (fdefinition 'si::clear-compiler-properties) (lambda (name) (when (eq name '%f) (%call)) (funcall old name)))
    (unwind-protect (fmakunbound '%f) (setf (fdefinition 'si::clear-compiler-properties) old)))
  (once (signals undefined-function (%call)) t))

(defcase warm-site-sees-its-name-unbound
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defparameter %o (make-instance '%a))
  (defmethod %f ((a %a)) :f)
  (defmethod %g ((a %a)) :g)
  (load-with-sites '%warm '((defun %one (i o) (ecase i (0 (%f o)) (1 (%x o)) (2 (setf (%x o) 1)) (3 (%g o)) (4 (%none o))))))
  (defun %all ()
    (loop for i below 5 collect (handler-case (%one i %o) (undefined-function () :undefined))))
  (always (%all) (:f 1 1 :g :undefined))
  (mapc #'fmakunbound '(%f %x (setf %x)))
  (setf (macro-function '%g) (constantly nil))
  (always (%all) (:undefined :undefined :undefined :undefined :undefined))
  (once (equal (handler-case (%one 2 %o) (undefined-function (c) (cell-error-name c))) '(setf %x)) t))

(defcase name-bound-while-a-site-attaches-is-seen
  (defclass %a () ())
  (defparameter %o (make-instance '%a))
  (defmethod %f ((a %a)) :f)
  (defmethod %g ((a %a)) :g)
  (defparameter %both (list #'%f #'%g))
  (load-with-sites '%warm '((defun %call (o) (%f o))))
  (defparameter %stale 0)
  (once (set-difference (answers-during (lambda () (%call %o))
                                        (lambda ()
                                          (loop for function in %both for want in '(:f :g)
                                                do (setf (fdefinition '%f) function)
                                                   (dotimes (i 20) (unless (eq (%call %o) want) (incf %stale))))))
                        '(:f :g))
        ())
  (once %stale 0))

;; A call that attaches allocates, between its look at the name and the filling of its site.
(defcase name-bound-by-a-finalizer-while-a-site-attaches-is-seen
  (defclass %a () ())
  (defmethod %f ((a %a)) :f)
  (defmethod %g ((a %a)) :g)
  (load-with-sites '%warm '((defun %after-finalizer (o f g &aux (ran nil))
                              (dotimes (i 20)
                                (ext:set-finalizer (make-array 1) (lambda (x) x (setf (fdefinition '%f) g ran t))))
                              (loop repeat 10000000
                                    do (setf (fdefinition '%f) f)
                                    until ran
                                    do (%f o)
                                    when ran return (%f o)))))
  (once (loop with f = #'%f repeat 10 collect (%after-finalizer (make-instance '%a) f #'%g) into answers
              finally (return (remove-duplicates (remove nil answers))))
        (:g)))

(defcase warm-site-is-traced
  (defclass %a () ((x :initform 1 :reader %x)))
  (defmethod %f ((a %a)) :f)
  (defstruct (%s (:conc-name %s) (:constructor %make)) (v 5))
  (load-with-sites '%warm '((defun %all (o) (list (%f o) (%x o) (%sv (%make))))))
  (defun %traced ()
    (let* ((*trace-output* (make-string-output-stream)) (values (%all (make-instance '%a)))
           (output (get-output-stream-string *trace-output*)))
      (list values (count-if (lambda (name) (search (string name) output)) '(%f %x %sv)))))
  (always (%traced) ((:f 1 5) 0))
  (eval '(trace %f %x %sv))
  (always (%traced) ((:f 1 5) 3))
  (eval '(untrace %f %x %sv))
  (always (%traced) ((:f 1 5) 0))
  (once (%warm) 3))

(defcase warm-site-obeys-a-discriminating-function
  (defclass %a () ())
  (defmethod %f ((a %a)) :method)
  (load-with-sites '%warm '((defun %call () (%f (make-instance '%a)))))
  (always (%call) :method)
  ;; The standard one fills the cache again.
  (let ((standard (compute-discriminating-function #'%f)))
    (set-funcallable-instance-function #'%f (lambda (x) (list :own (funcall standard x)))))
  (always (%call) (:own :method)))

(defcase site-with-the-wrong-count-of-arguments-signals
  (defclass %a () ())
  (defgeneric %f (a))
  (load-with-sites '%warm '((defun %call (n o) (ecase n (1 (%f o)) (2 (%f o o))))))
  (add-constant-method #'%f (list (find-class '%a)) :any)
  (always (list (%call 1 (make-instance '%a)) (signals program-error (%call 2 (make-instance '%a)))) (:any t))
  (fmakunbound '%f)
  (defgeneric %f (a b))
  (add-constant-method #'%f (list (find-class '%a) (find-class t)) :any)
  (always (list (%call 2 (make-instance '%a)) (signals program-error (%call 1 (make-instance '%a)))) (:any t)))

(defcase wrong-guess-only-costs-time
  (defclass %a () ())
  (defclass %b () ())
  (defmethod %f ((x %a) y) :first)
  (load-with-sites '%warm '((defun %call (x y) (%f (make-instance x) (make-instance y)))))
  (fmakunbound '%f)
  (defmethod %f (x (y %a)) :a)
  (defmethod %f (x (y %b)) :b)
  (always (list (%call '%a '%a) (%call '%b '%b) (%call '%a '%b) (%call '%b '%a)) (:a :b :b :a))
  (defmethod %f ((x %b) (y %a)) :both)
  (always (list (%call '%a '%a) (%call '%b '%b) (%call '%a '%b) (%call '%b '%a)) (:a :b :b :both)))

(defcase wrong-guess-of-an-eql-key-only-costs-time
  (defmethod %f ((x (eql 1)) y) :first)
  (load-with-sites '%warm '((defun %call (x y) (%f x y))))
  (always (%call 1 2) :first)
  (once (%warm) 1)
  (fmakunbound '%f)
  (defmethod %f (x (y (eql 1))) :one)
  (defmethod %f (x (y (eql 2))) :two)
  (always (list (%call 1 1) (%call 2 2) (%call 1 2) (%call 2 1)) (:one :two :two :one)))

(defcase gray-stream-sees-a-new-method
  (defclass %sink (fundamental-character-output-stream) ())
  (defparameter %s (make-instance '%sink))
  (defmethod stream-write-char ((s %sink) c) (note :old) (values 1 2))
  (defmethod gray:stream-write-byte ((s %sink) byte) (note byte) nil)
  (always (noting (multiple-value-call #'list (write-char #\a %s) (write-byte 7 %s))) ((#\a 7) :old 7))
  (defmethod stream-write-char :before ((s %sink) (c (eql #\a))) (note :new))
  (always (list (noting (write-char #\a %s)) (signals type-error (write-char 1 %s))) ((#\a :new :old) t)))

(defcase site-tells-built-in-and-eql-arguments-apart
  (defclass %a () ())
  (defparameter %one (make-instance '%a))
  (defmethod %f (x) t)
  (defmethod %f ((x keyword)) :keyword)
  (defmethod %f ((x null)) :null)
  (defmethod %f ((x %a)) :a)
  (load-with-sites '%warm '((defun %all (list) (mapcar (lambda (x) (%f x)) list))))
  (defun %each () (%all (list 'a :a nil '(1) 1d0 (read-from-string "1d0") 2d0 %one (make-instance '%a))))
  (always (%each) (t :keyword :null t t t t :a :a))
  (defmethod %f ((x (eql 1d0))) :one)
  (defmethod %f ((x (eql %one))) :it)
  (always (%each) (t :keyword :null t :one :one t :it :a)))

;; Each class has its slot elsewhere, and meets sites that are warm on the others. So keys collide.
(defcase site-tells-classes-apart
  (defparameter %count 40)
  (defparameter %objects
    (loop for i below %count
          for class = (eval `(defclass ,(intern (format nil "~A-~D" '%a i) '#:traps) ()
                               (,@(loop repeat i collect `(,(gensym) :initform :other)) (x :initform ,i :accessor %x))))
          do (eval `(progn (defmethod %one ((a ,class)) ,i) (defmethod %two ((a standard-object) (b ,class)) ,i)))
          collect (make-instance class)))
  (defun %wrong ()
    (load-with-sites '%warm '((defun %all (o i)
                                (list (%one o) (%two (first %objects) o) (%x o) (- (setf (%x o) (- i)))
                                      (- (slot-value o 'x)) (setf (slot-value o 'x) i) (%x o)))))
    (gfcache:clear)
    (loop for o in %objects for i from 0
          append (loop repeat 4 for got = (%all o i) unless (every (lambda (n) (eql n i)) got) collect got)))
  (once (%wrong) ())
  ;; The C that other processors get.
  (once (call-with-cc-flags "-U__GCC_ASM_FLAG_OUTPUTS__" #'%wrong) ())
  (once (%warm) 6))

(defcase site-keeps-the-order-of-evaluation-and-local-functions
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defparameter %o (make-instance '%a))
  (defmethod %f (n (a %a) m) (list :old n m))
  (load-with-sites '%warm '((defun %ordered (change) (%f (note 1) (progn (note 2) %o) (progn (funcall change) (note 3))))
                            (defun %assigned (o) (let ((x o)) (%f 0 x (setf x 4))))
                            (defun %shadowed (o) (flet ((%x (o) o :flet) ((setf %x) (v o) v o :setf)) (list (%x o) (setf (%x o) 2))))
                            (defun %notinline (o) (declare (notinline %x)) (%x o))))
  (always (list (noting (%ordered #'values)) (%assigned %o) (%shadowed %o) (%notinline %o))
          (((:old 1 3) 1 2 3) (:old 0 4) (:flet :setf) 1))
  (once (%ordered (lambda () (eval '(defmethod %f (n (a %a) m) (list :new n m))))) (:new 1 3)))

(defcase site-signals-with-restarts
  (defclass %a () ((x :accessor %x)))
  (defmethod %f ((a %a)) :f)
  (defstruct (%s (:conc-name %s) (:constructor %make)) v)
  (load-with-sites '%warm '((defun %read (o) (%x o)) (defun %call (o) (%f o)) (defun %field (s) (%sv s))))
  (defparameter %o (make-instance '%a))
  (setf (%x %o) 1)
  (always (list (%read %o) (%call %o) (%field (%make :v 2))) (1 :f 2))
  (slot-makunbound %o 'x)
  (defmethod slot-unbound (class (o %a) name) (restart-case (call-next-method) (use-value (v) v)))
  (always (handler-bind ((unbound-slot (lambda (c) (use-value :given c)))) (%read %o)) :given)
  (always (list (signals error (%read 1)) (signals error (%call 1)) (signals type-error (%field %o)) (signals type-error (%field 1)))
          (t t t t)))

(defcase runaway-site-signals-at-safety-0
  (defclass %a () ())
  (load-with-sites '%warm '((defmethod %f ((a %a)) (declare (optimize (safety 0))) (%f a))))
  (once (list (signals ext:stack-overflow (%f (make-instance '%a))) (%warm)) (t 1)))

;; This one ends by itself within the stack's reserve, so a missing check gives an answer and no crash.
(defcase site-signals-as-soon-as-the-stack-is-full
  (defclass %a () ())
  (load-with-sites '%warm `((defmethod %f ((a %a) beyond)
                              (declare (optimize (safety 0)) (fixnum beyond))
                              (when (ffi:c-inline () () :bool
                                                  ,(format nil "~{~A~%~}" '("{ char here; int full = 0;"
                                                                            "##define ecl_cs_overflow() (full = 1)"
                                                                            "ecl_cs_check(ecl_process_env(), here);"
                                                                            "##undef ecl_cs_overflow"
                                                                            "@(return) = full; }")))
                                (incf beyond))
                              (if (> beyond 10) :unchecked (%f a beyond)))))
  (once (list (signals ext:stack-overflow (%f (make-instance '%a) 0)) (%warm)) (t 1)))

(defcase loop-that-never-returns-sees-each-change
  (defclass %a () ((x :initform 0 :reader %x) (y :initform 0)))
  (defclass %mixin () ())
  (defparameter %o (make-instance '%a))
  (defmethod %f ((a %a)) 0)
  (load-with-sites '%warm '((defun %spin (i o)
                              (declare (optimize (safety 0)))
                              (ecase i
                                (0 (loop while (eql (%f o) 0)))
                                (1 (loop while (eql (%x o) 0)))
                                (2 (loop while (eql (slot-value o 'y) 0)))
                                (3 (loop until (typep o '%mixin)))
                                (4 (loop while (eql (%f o) 1))))
                              :ended)))
  (defun %ends-by (i change)
    (let* ((before (%warm)) (thread (spawn (lambda () (%spin i %o)))))
      (wait-until (lambda () (> (%warm) before)) 0.5)
      (eval change)
      (join thread)))
  (once (loop for change in '((defmethod %f ((a %a)) 1) (setf (slot-value %o 'x) 1) (setf (slot-value %o 'y) 1)
                              (defclass %a (%mixin) ((x :reader %x) y)) (setf (fdefinition '%f) #'identity))
              for i from 0
              collect (%ends-by i change))
        (:ended :ended :ended :ended :ended)))

(defcase site-is-old-until-the-commit
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defmethod reinitialize-instance :after ((c %meta) &key) (park))
  (defclass %mixin () ((y :initform 2)))
  (defclass %a () ((x :initform 1 :reader %x)) (:metaclass %meta))
  (defparameter %o (make-instance '%a))
  (defmethod %f ((a %a)) :a)
  (defmethod %f :around ((a %mixin)) :mixin)
  (load-with-sites '%warm '((defun %all (o) (list (%f o) (%x o) (slot-value o 'x) (typep o '%mixin) (slot-exists-p o 'y)))))
  (always (%all %o) (:a 1 1 nil nil))
  (once (beside-parked '(defclass %a (%mixin) ((x :initform 1 :reader %x)) (:metaclass %meta))
                       (lambda () (remove-duplicates (loop repeat 5 collect (%all %o)) :test #'equal)))
        ((:a 1 1 nil nil)))
  (always (%all %o) (:mixin 1 1 t t)))

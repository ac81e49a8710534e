;;;; Users' metaobjects and method functions, as the MOP describes them.

(in-package #:traps)

(defun add-own-method (gf class function &rest qualifiers)
  (add-method gf (make-instance 'standard-method :lambda-list '(x) :qualifiers qualifiers
                                                 :specializers (list (find-class class)) :function function)))

(defun by-the-mop (arguments next)
  (list (and (typep (first next) 'method) t) (funcall (method-function (first next)) arguments (rest next))))

(defcase own-method-function-gets-method-objects
  (defgeneric %f (x) (:method (x) :general) (:method ((x real)) (list :real (call-next-method))))
  (add-own-method #'%f 'integer #'by-the-mop)
  (add-own-method #'%f 'number #'by-the-mop)
  (always (%f 1) (t (:real (t :general))))
  (add-own-method #'%f 'integer (lambda (arguments next) (equal next (rest (compute-applicable-methods #'%f arguments)))))
  (always (%f 1) t))

(defcase next-method-of-an-around-method-is-a-method
  (defgeneric %f (x) (:method (x) :general) (:method :before (x) (note :before)))
  (defgeneric %g (x) (:method-combination list) (:method list (x) 1) (:method list ((x integer)) 2))
  (add-own-method #'%f 'integer #'by-the-mop :around)
  (add-own-method #'%g 'integer #'by-the-mop :around)
  (always (noting (%f 1)) ((t :general) :before))
  (always (%g 1) (t (2 1))))

(defcase next-methods-from-a-combination-are-methods
  (define-method-combination %ended () ((all ())) `(call-method ,(first all) (,@(rest all) (make-method :last))))
  (defgeneric %f (x) (:method-combination %ended))
  (add-own-method #'%f t #'by-the-mop)
  (add-own-method #'%f 'integer #'by-the-mop)
  (always (%f 1) (t (t :last))))

(defcase method-function-written-for-stock-calls-its-next-method
  (defgeneric %f (x) (:method (x) :general) (:method ((x number)) (list :number (call-next-method))))
  (add-own-method #'%f 'integer (lambda (arguments next) (funcall (first next) arguments (rest next))))
  (add-own-method #'%f 'rational (lambda (arguments next) (apply (first next) (list arguments (rest next)))))
  (add-own-method #'%f 'real (lambda (arguments next) (multiple-value-call (first next) arguments (rest next))))
  (always (%f 1) (:number :general))
  (once (functionp (first (generic-function-methods #'%f))) nil)
  (once (signals type-error (every (first (generic-function-methods #'%f)) '(1))) t))

(defcase method-function-takes-a-list-of-any-length
  (defparameter %plain (method-function (defmethod %f (&rest all) (values-list all))))
  (defparameter %linked (method-function (defmethod %f :around (&rest all) (declare (ignore all)) (call-next-method))))
  (always (loop for n to 8
                for arguments = (loop for i below n collect i)
                always (equal (multiple-value-list (funcall %plain arguments '())) arguments)
                always (equal (multiple-value-list (funcall %linked arguments (list %plain))) arguments))
          t)
  (once (signals program-error (funcall (method-function (defmethod %g (x) x)) '(1 2) '())) t))

(defcase method-function-follows-its-next-methods
  (defclass %method (standard-method) ())
  (defparameter %caller (method-function (defmethod %f (x) (list (call-next-method)))))
  (defun %constant (value) (lambda (arguments next) (declare (ignore arguments next)) value))
  (defun %next (class value) (make-instance class :lambda-list '(x) :specializers (list (find-class t))
                                                  :function (%constant value)))
  (defparameter %next (list (%next 'standard-method :first)))
  (always (funcall %caller '(1) %next) (:first))
  (setf (first %next) (%next '%method :second))
  (always (funcall %caller '(1) %next) (:second))
  (let ((function (%constant :third)))
    (defmethod method-function ((method %method)) function))
  (always (funcall %caller '(1) %next) (:third)))

(defcase own-method-function-behind-one-that-stock-compiled
  (defgeneric %f (x) (:method (x) :general))
  (add-own-method #'%f 'number #'by-the-mop)
  (clos::install-method '%f '() '(integer) '(x)
                        (lambda (x) x (funcall (first clos::*next-methods*) (symbol-value 'clos::.combined-method-args.)
                                               (rest clos::*next-methods*))))
  (always (%f 1) (t :general)))

(defcase defgeneric-ensures-its-function-once
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defmethod initialize-instance :after ((gf %gf) &key) (note :made))
  (defmethod ensure-generic-function-using-class :before ((gf %gf) name &key (lambda-list nil given) &allow-other-keys)
    (declare (ignore lambda-list))
    (when given (note :redefined)))
  (defparameter %form '(defgeneric %f (x) (:generic-function-class %gf) (:method (x) x)))
  (once (rest (noting (eval %form))) (:made))
  (once (rest (noting (eval %form))) (:redefined))
  (once (rest (noting (load-compiled (list (subst '%g '%f %form))))) (:made))
  (always (list (%f 1) (%g 2)) (1 2)))

(defcase method-class-with-a-mixin-behind-it
  (defclass %noted () ((remark :initform :remark :reader %remark)))
  (defclass %method (standard-method %noted) ())
  (defgeneric %f (x) (:method-class %method))
  (eval '(defmethod %f (x) (list x)))
  (always (list (%f 1) (%remark (first (generic-function-methods #'%f)))) ((1) :remark)))

(defcase every-metaobject-class-takes-mixins-on-both-sides
  (defclass %front () ((front :initform :front :reader %front)))
  (defclass %back () ((back :initform :back :reader %back)))
  (macrolet ((define (&rest pairs)
               `(progn ,@(loop for (name parent . options) in pairs
                               collect `(defclass ,name (%front ,parent %back) () ,@options)))))
    (define (%class standard-class) (%funcallable-class funcallable-standard-class)
            (%direct standard-direct-slot-definition) (%effective standard-effective-slot-definition)
            (%reader standard-reader-method) (%writer standard-writer-method) (%method standard-method)
            (%gf standard-generic-function (:metaclass funcallable-standard-class))))
  (defmethod validate-superclass ((c %class) (s standard-class)) t)
  (defmethod validate-superclass ((c %funcallable-class) (s funcallable-standard-class)) t)
  (defmethod direct-slot-definition-class ((c %class) &key &allow-other-keys) (find-class '%direct))
  (defmethod effective-slot-definition-class ((c %class) &key &allow-other-keys) (find-class '%effective))
  (defmethod reader-method-class ((c %class) slot &key &allow-other-keys) (find-class '%reader))
  (defmethod writer-method-class ((c %class) slot &key &allow-other-keys) (find-class '%writer))
  (eval '(progn (defclass %a () ((x :initform 1 :accessor %x)) (:metaclass %class))
                (defclass %b (funcallable-standard-object) ((y :initform 2 :reader %y)) (:metaclass %funcallable-class))
                (defgeneric %f (o) (:generic-function-class %gf) (:method-class %method))
                (defmethod %f (o) (%y (make-instance '%b)))
                (defmethod %f ((o %a)) (list (incf (%x o)) (call-next-method)))))
  (always (%f (make-instance '%a)) (2 2))
  (once (loop with a = (find-class '%a)
              for x in `(,a ,(find-class '%b) ,@(class-direct-slots a) ,@(class-slots a) ,#'%f
                         ,@(mapcar (lambda (f) (first (generic-function-methods f))) (list #'%x #'(setf %x) #'%f)))
              count (equal (list (%front x) (%back x)) '(:front :back)))
        8))

(defcase mixin-of-metaobjects-gains-a-slot
  (defclass %back () ())
  (defclass %method (standard-method %back) ())
  (defclass %gf (standard-generic-function %back) () (:metaclass funcallable-standard-class))
  (defclass %class (standard-class %back) ())
  (defmethod validate-superclass ((c %class) (s standard-class)) t)
  (eval '(progn (defclass %a () ((x :initform 1 :reader %x)) (:metaclass %class))
                (defgeneric %f (o) (:method-class %method) (:generic-function-class %gf))
                (defmethod %f ((o %a)) (%x o))))
  (defun %use () (cons (%f (make-instance '%a))
                       (loop for x in (list #'%f (find-class '%a) (first (generic-function-methods #'%f)))
                             collect (and (slot-exists-p x 'more) (slot-value x 'more)))))
  (always (%use) (1 nil nil nil))
  (defclass %back () ((more :initform 2)))
  (always (%use) (1 2 2 2))
  (make-instances-obsolete 'standard-object)
  (always (%use) (1 2 2 2)))

(defcase writer-of-another-metaclass-is-a-writer-method
  (defclass %class (standard-class) ())
  (defmethod validate-superclass ((c %class) (s standard-class)) t)
  (defclass %a () ((x :accessor %x)) (:metaclass %class))
  (once (type-of (first (generic-function-methods #'(setf %x)))) standard-writer-method))

(defcase each-accessor-asks-for-its-method-class
  (defclass %class (standard-class) ())
  (defmethod validate-superclass ((c %class) (s standard-class)) t)
  (defmethod reader-method-class :before ((c %class) slot &key &allow-other-keys) (note (slot-definition-name slot)))
  (defmethod writer-method-class :before ((c %class) slot &key &allow-other-keys) (note :writer))
  (once (noting (eval '(progn (defclass %a () ((x :reader %x :reader %y) (z)) (:metaclass %class)) nil)))
        (nil x x)))

(defcase refused-definition-leaves-the-old-one
  (defclass %class (standard-class) ())
  (defmethod validate-superclass ((c %class) (s standard-class)) t)
  (defclass %a () ())
  (defmethod %f ((o %a)) :old)
  (once (signals error (eval '(defmethod %f ((o %no-class)) :new))) t)
  (once (signals error (eval '(defclass %a () () (:metaclass %class)))) t)
  (once (signals error (change-class (find-class '%a) '%class)) t)
  (once (signals error (macroexpand-1 '(call-method 42))) t)
  (once (list (type-of (find-class '%a)) (length (generic-function-methods #'%f))) (standard-class 1))
  (always (%f (make-instance '%a)) :old))

(defcase instances-stay-functions-when-their-class-is-redefined
  (defun %call (&aux (o (make-instance '%fun)))
    (set-funcallable-instance-function o (lambda () :called))
    (list (functionp o) (funcall o)))
  (defclass %mixin () ())
  (defclass %fun () () (:metaclass funcallable-standard-class))
  (always (%call) (t :called))
  (defclass %fun (%mixin funcallable-standard-object) () (:metaclass funcallable-standard-class))
  (always (%call) (t :called))
  (defclass %fun () ((x)) (:metaclass funcallable-standard-class))
  (always (%call) (t :called)))

(defcase method-class-by-name-beside-a-function-class-as-an-object
  (defclass %method (standard-method) ())
  (ensure-generic-function '%f :lambda-list '(x) :method-class '%method
                               :generic-function-class (find-class 'standard-generic-function))
  (once (eq (generic-function-method-class (fdefinition '%f)) (find-class '%method)) t))

(defcase system-class-is-not-known-by-its-name
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defmethod compute-applicable-methods-using-classes ((gf %gf) classes) (values (last (call-next-method)) t))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :general) (:method ((x integer)) :integer))
  (reinitialize-instance (class-of #'%f) :name 'standard-generic-function)
  (always (%f 1) :general))

(defcase large-instance-is-no-class
  (defparameter %o (make-instance (make-instance 'standard-class :direct-slots (loop repeat 30 collect (list :name (gensym))))))
  (always (signals type-error (si:instance-new-stamp %o)) t))

;; MOP, funcallable instances
(defcase funcallable-instance-is-a-function-from-birth
  (defclass %a () ((tag :initform :tag)) (:metaclass funcallable-standard-class))
  (defmethod %kind ((x function)) :function)
  (defmethod %kind (x) :other)
  (defun %tests (x) (list (%kind x) (and (functionp x) t) (and (typep x 'function) t) (typecase x (function :yes) (t :no))))
  (always (let ((o (make-instance '%a))) (set-funcallable-instance-function o #'list) (%tests o)) (:function t t :yes))
  (always (%tests (make-instance '%a)) (:function t t :yes))
  (always (values (subtypep '%a 'function)) t))

(defcase function-that-awaits-its-code-cannot-be-called
  (defclass %a () () (:metaclass funcallable-standard-class))
  (once (list (signals error (funcall (make-instance '%a))) (signals error (apply (make-instance '%a) (make-list 80)))) (t t)))

(defcase dependent-of-a-reader-is-told-of-its-new-method
  (defclass %holder () ((x :reader %x)))
  (defclass %listener () ())
  (defmethod update-dependent (gf (listener %listener) &rest arguments) (note (first arguments)))
  (add-dependent #'%x (make-instance '%listener))
  (once (let ((*notes* '()))
          (eval '(defclass %holder () ((x :reader %x) y)))
          (count 'add-method *notes*))
        1))

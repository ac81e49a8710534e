;;;; Warm sites of slots, types and class names see each change.

(in-package #:traps)

(defcase slot-site-follows-the-layout
  (defclass %a () ((x :initform 1) y))
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %all (o)
                              (with-slots (x) o
                                (list x (incf x 0) (slot-boundp o 'y) (slot-exists-p o 'z))))))
  (always (%all %o) (1 1 nil nil))
  (once (%warm) 4)
  (defclass %a () ((z :initform 3) (y :initform 2) x))
  (always (list (%all %o) (slot-value %o 'z)) ((1 1 nil t) 3))
  (defclass %a () ((x :allocation :class :initform 5) (y :allocation :class :initform 6)))
  (always (%all %o) (5 5 t nil))
  (defclass %a () ())
  (defmethod slot-missing (class (o %a) name operation &optional value) (declare (ignore value)) 0)
  (always (subseq (%all %o) 0 2) (0 0))
  (always (signals error (%all 7)) t))

(defcase slot-site-sees-the-protocol-gain-a-method
  (defclass %a () ((x :initform 1 :reader %x)))
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %all (o) (list (slot-value o 'x) (%x o) (setf (slot-value o 'x) 1) (slot-boundp o 'x)))))
  (always (noting (%all %o)) ((1 1 1 t)))
  (defmethod slot-value-using-class :before (class (o %a) slot) (note :read))
  (defmethod (setf slot-value-using-class) :before (value class (o %a) slot) (note :write))
  (defmethod slot-boundp-using-class :before (class (o %a) slot) (note :test))
  (always (noting (%all %o)) ((1 1 1 t) :read :read :write :test))
  (drop-method #'slot-value-using-class '(:before) t '%a t)
  (drop-method #'(setf slot-value-using-class) '(:before) t t '%a t)
  (drop-method #'slot-boundp-using-class '(:before) t '%a t)
  (always (noting (%all %o)) ((1 1 1 t))))

(defcase unbound-slot-with-its-own-definition-class-signals
  (defclass %meta (standard-class) ())
  (defclass %slot (standard-effective-slot-definition) ())
  (defmethod validate-superclass ((class %meta) (super standard-class)) t)
  (defmethod effective-slot-definition-class ((class %meta) &key) (find-class '%slot))
  (defmethod slot-value-using-class :before ((class %meta) o slot) (note :read))
  (defclass %a () ((x :reader %x)) (:metaclass %meta))
  (defmethod slot-unbound (class (o %a) name) (list name))
  (load-with-sites '%warm '((defun %all (o) (list (slot-value o 'x) (%x o)))))
  (always (noting (%all (make-instance '%a))) (((x) (x)) :read :read)))

(defcase accessor-among-other-methods-follows-its-slot
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defmethod %x ((o list)) :list)
  (defmethod (setf %x) (value (o list)) :list)
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %all (o) (list (%x o) (setf (%x o) 1)))))
  (always (list (%all %o) (%all nil)) ((1 1) (:list :list)))
  (defmethod slot-value-using-class :before (class (o %a) slot) (note :read))
  (defmethod (setf slot-value-using-class) :before (value class (o %a) slot) (note :write))
  (always (noting (%all %o)) ((1 1) :read :write))
  (drop-method #'slot-value-using-class '(:before) t '%a t)
  (drop-method #'(setf slot-value-using-class) '(:before) t t '%a t)
  (always (noting (%all %o)) ((1 1)))
  (defclass %a () ((y :initform 2) (x :initform 1 :accessor %x)))
  (always (list (%all (make-instance '%a)) (%all %o) (slot-value %o 'y)) ((1 1) (1 1) 2))
  (always (signals unbound-slot (%all (slot-makunbound %o 'x))) t))

;; The instance changes between the choice of the method and its run.
(defcase accessor-among-other-methods-checks-its-instance
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defclass %b () ((y :initform :other) (x :accessor %x)))
  (defmethod %x ((o list)) :list)
  (defmethod (setf %x) (value (o list)) :list)
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %count (o) (loop repeat 200 always (= (incf (%x o)) (%x o))))))
  (once (answers-during (lambda () (%count %o)) (lambda () (change-class %o '%b) (change-class %o '%a))) (t)))

(defcase question-that-stock-asks-by-name-goes-by-the-name
  (defclass %a () (x))
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %all (o)
                              (declare (notinline slot-value slot-boundp slot-exists-p))
                              (list (setf (slot-value o 'x) 1) (slot-value o 'x) (slot-boundp o 'x) (slot-exists-p o 'x)))))
  (defun %while-wrapped (name &aux (si:*ignore-package-locks* t) (old (fdefinition name)))
    (dotimes (i 3) (%all %o))
    (setf (fdefinition name) (lambda (&rest arguments) (list (apply old arguments))))
    (unwind-protect (progn (%all %o) (%all %o) (%all %o)) (setf (fdefinition name) old)))
  (always (%all %o) (1 1 t t))
  (once (%warm) 4)
  (once (mapcar #'%while-wrapped '((setf slot-value) slot-value slot-boundp slot-exists-p))
        (((1) 1 t t) (1 (1) t t) (1 1 (t) t) (1 1 t (t)))))

(defcase write-through-a-site-survives-updates
  (defclass %a () ((x :initform 0 :accessor %x) (y :initform 0)))
  (defclass %b () (pad (y :initform 0) (x :initform 0 :accessor %x)))
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %count (o)
                              (loop repeat 200
                                    always (and (= (incf (%x o)) (%x o)) (= (decf (slot-value o 'y)) (slot-value o 'y))
                                                (= (%x o) (- (slot-value o 'y))))))))
  (once (answers-during (lambda () (%count %o)) (lambda () (change-class %o '%b) (change-class %o '%a))) (t)))

(defcase type-site-follows-the-hierarchy
  (defclass %known () ())
  (defclass %a () ())
  (load-with-sites '%warm '((defun %all (o) (list (typep o '%known) (typep o '%later) (typecase o (%later 1) (%known 2) (t 3))))))
  (defclass %later () ())
  (defparameter %o (make-instance '%a))
  (always (list (%all %o) (%all 7) (%all nil)) ((nil nil 3) (nil nil 3) (nil nil 3)))
  (once (%warm) 2)
  (defclass %a (%known) ())
  (always (%all %o) (t nil 2))
  (defclass %known (%later) ())
  (always (%all %o) (t t 1))
  (change-class %o '%later)
  (always (%all %o) (nil t 1)))

(defcase type-site-follows-its-name
  (defclass %a () ())
  (defclass %b () ())
  (load-with-sites '%warm '((defun %test (o) (typep o '%name))
                            (defun %find () (find-class '%name nil))
                            (defun %need () (find-class '%name))))
  (defun %all ()
    (list (%test (make-instance '%a)) (%test (make-instance '%b)) (%test 7)
          (position (%find) (list nil (find-class '%a) (find-class '%b)))))
  (always (list (signals error (%all)) (signals error (%need)) (%find)) (t t nil))
  (setf (find-class '%name) (find-class '%a))
  (always (%all) (t nil nil 1))
  (once (%warm) 2)
  (setf (find-class '%name) (find-class '%b))
  (always (%all) (nil t nil 2))
  (eval '(deftype %name () 'integer))
  (always (%all) (nil nil t 2))
  (setf (find-class '%name) nil)
  (always (list (%all) (signals error (%need))) ((nil nil t 0) t)))

(defcase literal-nil-is-an-argument-like-any-other
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defmethod %f ((a null) (b null)) :both)
  (load-with-sites '%warm '((defun %all (o)
                              (list (setf (%x o) nil) (setf (slot-value o 'x) nil) (%x o) (%f nil nil) (find-class '%none nil)
                                    (class-name (class-of nil)) (slot-exists-p nil 'x)))))
  (always (%all (make-instance '%a)) (nil nil nil :both nil null nil)))

(defcase type-site-of-a-built-in-class-asks-about-each-object
  (load-with-sites '%warm '((defun %all (list) (loop for x in list collect (typep x '%name)))))
  (setf (find-class '%name) (find-class 'number))
  (always (%all (list 'a 1 "s" 2.0 #'print-object)) (nil t nil t nil)))

(defcase class-name-at-a-site-is-old-until-the-commit
  (defclass %a () ())
  (defclass %b () ())
  (setf (find-class '%name) (find-class '%a))
  (load-with-sites '%warm '((defun %find () (eq (find-class '%name) (find-class '%a)))))
  (always (%find) t)
  (once (beside-parked '(clos::gfcache-call-with-definition
                         nil (lambda () (setf (find-class '%name) (find-class '%b)) (park)))
                       (lambda () (list (%find) (%find) (%find))))
        (t t t))
  (always (%find) nil))

;; As on stock, a compiled test of a class that the compiler knew goes by the names of classes.
(defcase type-site-sees-a-superclass-renamed
  (defclass %base () ())
  (defclass %a (%base) ())
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %test (o) (typep o '%base))))
  (always (%test %o) t)
  (setf (class-name (find-class '%base)) '%other)
  (always (eq (%test %o) (si::of-class-p %o '%base)) t))

(defcase structure-site-checks-its-argument
  (defstruct (%s (:conc-name %s) (:constructor %make)) (a 1) (b 2))
  (defstruct (%sub (:include %s) (:constructor %make-sub)) c)
  (defstruct (%other (:constructor %make-other)) x y)
  (load-with-sites '%warm '((defun %read (s) (%sb s))))
  (always (list (%read (%make)) (%read (%make-sub :b 3)) (signals type-error (%read (%make-other)))) (2 3 t))
  (once (%warm) 1)
  (once (signals program-error (funcall '%sb)) t)
  (setf (fdefinition '%sb) #'%sa)
  (always (%read (%make)) 1))

(defcase class-of-in-compiled-code
  (defclass %a () ())
  (load-compiled '((defun %class (x) (multiple-value-list (progn (values 1 2) (class-of x))))))
  (always (equal (mapcar #'%class (list (make-instance '%a) nil :k))
                 (mapcar (lambda (name) (list (find-class name))) '(%a null keyword)))
          t))

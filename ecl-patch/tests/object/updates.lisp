;;;; An instance in flux: between the switch to new slots and the end of their initialization.

(in-package #:traps)

(defcase instance-in-flux-is-not-taken-for-obsolete
  (defclass %a () ((x :initform :kept :reader %x)))
  (defclass %b () ((pad :initform :pad) (x :reader %x)))
  (defmethod update-instance-for-redefined-class :after ((o %b) added lost plist &key) (note :updated))
  (always (noting (%x (change-class (make-instance '%a) '%b))) (:kept)))

(defcase other-thread-sees-no-new-slot-before-its-initform
  (defclass %a () ())
  (defclass %b () ((x :initform 1)))
  (defparameter %reader nil)
  (defmethod update-instance-for-different-class :before ((old %a) (new %b) &key)
    (setq %reader (spawn (lambda () (slot-boundp new 'x))))
    ;; Time for a reader that does not wait to give its answer.
    (wait-until (lambda () (not (mp:process-active-p %reader))) 1/5))
  (once (progn (change-class (make-instance '%a) '%b) (join %reader)) t))

(defcase class-changes-again-during-the-change
  (defclass %a () ())
  (defclass %b () ())
  (defclass %c () ())
  (defmethod %f ((o %b)) :b)
  (defmethod %f ((o %c)) :c)
  (defmethod update-instance-for-different-class :after ((old %a) (new %b) &key) (change-class new '%c))
  (always (%f (make-instance '%b)) :b)
  (always (%f (change-class (make-instance '%a) '%b)) :c))

(defcase update-that-was-overtaken-keeps-no-old-value
  (defclass %class (standard-class) ())
  (defclass %slot (standard-effective-slot-definition) ())
  (defmethod validate-superclass ((c %class) (s standard-class)) t)
  (defmethod effective-slot-definition-class ((c %class) &key &allow-other-keys) (find-class '%slot))
  (defclass %a () ((x :initform :old)) (:metaclass %class))
  (defparameter %o (make-instance '%a))
  (defparameter %armed nil)
  ;; An update asks this while it fills the new slots aside.
  (defmethod slot-definition-allocation :before ((slot %slot))
    (when (shiftf %armed nil) (setf (slot-value %o 'x) :new)))
  (make-instances-obsolete '%a)
  (once (progn (setq %armed t) (list (slot-value %o 'x) %armed)) (:new nil)))

(defcase values-survive-one-update-after-another
  (defclass %a () ((x :initform :x) (y :initform :y)))
  (defparameter %o (make-instance '%a))
  (defclass %a () ((y) (x)))
  (always (list (slot-value %o 'x) (slot-value %o 'y)) (:x :y))
  (defclass %a () ((x) (z) (y)))
  (always (list (slot-value %o 'x) (slot-value %o 'y)) (:x :y)))

(defcase updated-instance-is-cached-again
  (defclass %a () ((x :initform 1 :reader %x)))
  (defparameter %o (make-instance '%a))
  (make-instances-obsolete '%a)
  (defun %misses () (getf (gfcache:statistics '%x) :misses))
  (always (%x %o) 1)
  (always (- (%misses) (progn (%x %o) (%misses))) 0))

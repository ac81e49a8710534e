;;;; An instance in migration: between the switch to new slots and the end of their initialization.

(in-package #:traps)

(defcase instance-in-migration-is-not-taken-for-obsolete
  (defclass %a () ((x :initform :kept :reader %x)))
  (defclass %b () ((pad :initform :pad) (x :reader %x)))
  (defmethod update-instance-for-redefined-class :after ((o %b) added lost plist &key) (note :updated))
  (always (noting (%x (change-class (make-instance '%a) '%b))) (:kept)))

(defcase kept-slot-is-found-in-the-new-layout
  (defclass %a () ((x :initform :kept :reader %x)))
  (defclass %b () ((pad :initform :pad) (x :reader %x)))
  (defmethod update-instance-for-different-class :after ((old %a) (new %b) &key) (note (%x new)))
  (always (noting (let ((o (make-instance '%a))) (%x o) (%x (change-class o '%b)))) (:kept :kept)))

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

;;; Other threads

(defcase kept-slot-is-readable-during-change-class
  (defclass %a () ((x :initform 1 :accessor %x) empty))
  (defclass %b (%a) ((y :initform 2)))
  (defmethod update-instance-for-different-class :before ((old %a) (new %b) &key) (park))
  (defparameter %o (make-instance '%a))
  (once (beside-parked '(change-class %o '%b) (lambda () (list (incf (%x %o)) (slot-value %o 'x) (slot-boundp %o 'empty))))
        (2 2 nil))
  (always (list (%x %o) (slot-value %o 'y)) (2 2)))

(defcase kept-and-filled-slots-are-readable-during-an-update
  (defclass %a () ((x :initform 1 :accessor %x) empty))
  (defparameter %o (make-instance '%a))
  (defclass %a () ((y :initform 2) (x :accessor %x) empty))
  (defmethod update-instance-for-redefined-class :after ((o %a) added lost plist &key) (park))
  (once (beside-parked '(%x %o) (lambda () (list (incf (%x %o)) (slot-value %o 'y) (slot-boundp %o 'empty)))) (2 2 nil)))

(defcase wait-for-an-added-slot-ends
  (defclass %a () ())
  (defclass %b () ((x :initform 1)))
  (defmethod update-instance-for-different-class :before ((old %a) (new %b) &key) (park))
  (defparameter %o (make-instance '%a))
  (defun %ask () (without-waiting (lambda () (slot-boundp %o 'x))))
  (once (while-parked (lambda () (change-class %o '%b)) (lambda () (list (%ask) (%ask)))) (:waited nil))
  (always (%ask) t))

(defcase slot-of-a-later-definition-is-found-during-an-update
  (defclass %a () ((x :initform 1)))
  (defparameter %o (make-instance '%a))
  (defmethod update-instance-for-redefined-class :after ((o %a) added lost plist &key) (park))
  (make-instances-obsolete '%a)
  (once (while-parked (lambda () (slot-value %o 'x))
                      (lambda ()
                        (eval '(defclass %a () ((y :initform 2) x)))
                        (list (without-waiting (lambda () (slot-value %o 'x))) (slot-value %o 'y))))
        (1 2)))

(defcase two-threads-update-instances-that-read-each-other
  (defclass %a () ((peer :accessor %peer) (id :initform 1 :reader %id)))
  (defparameter %inside (cell 0))
  (defmethod update-instance-for-redefined-class :after ((o %a) added lost plist &key)
    (locked ((car %inside)) (incf (cdr %inside)))
    (wait-until (lambda () (= (peek %inside) 2)))
    (%id (%peer o)))
  (defparameter %pair (list (make-instance '%a) (make-instance '%a)))
  (setf (%peer (first %pair)) (second %pair) (%peer (second %pair)) (first %pair))
  (make-instances-obsolete '%a)
  (once (without-waiting (lambda () (in-threads 2 (lambda (i) (%id (nth i %pair)))))) (1 1)))

(defcase write-while-the-new-slots-are-worked-out-is-kept
  (defclass %class (standard-class) ())
  (defclass %slot (standard-effective-slot-definition) ())
  (defmethod validate-superclass ((c %class) (s standard-class)) t)
  (defmethod effective-slot-definition-class ((c %class) &key &allow-other-keys) (find-class '%slot))
  (defclass %a () ((x :initform :old)))
  (defclass %b () (x y) (:metaclass %class))
  (defmethod slot-definition-name :before ((slot %slot)) (when (eql (slot-definition-location slot) 1) (park)))
  (defparameter %o (make-instance '%a))
  (once (beside-parked '(change-class %o '%b) (lambda () (setf (slot-value %o 'x) :new))) :new)
  (always (slot-value %o 'x) :new))

(defcase no-write-is-lost-to-a-switch
  (defclass %a () ((x :initform 0 :accessor %x) (y :initform 0)))
  (defclass %b (%a) (pad))
  (defparameter %o (make-instance '%a))
  (defparameter %stop nil)
  (load-compiled '((defun %count-up (o)
                     (loop for i from 1 until (symbol-value '%stop)
                           do (setf (%x o) i (slot-value o 'y) i)
                           count (not (= i (%x o) (slot-value o 'y)))))))
  (once (let ((writer (spawn (lambda () (funcall '%count-up %o)))))
          (dotimes (i 20000)
            (change-class %o (if (evenp i) '%b '%a)))
          (setq %stop t)
          (join writer))
        0))

;;; Nested updates

(defcase long-chain-of-obsolete-instances
  (defclass %link () ((next :initarg :next :reader %next)))
  (defparameter %head (let ((head nil)) (dotimes (i 2300 head) (setq head (make-instance '%link :next head)))))
  (defmethod update-instance-for-redefined-class :after ((o %link) added lost plist &key)
    (setf (slot-value o 'length) (if (%next o) (1+ (slot-value (%next o) 'length)) 1)))
  (defclass %link () ((next :initarg :next :reader %next) (length)))
  (once (slot-value %head 'length) 2300))

;; Stock's binding stack ends at about 2,700.
(defcase updates-nest-about-as-deep-as-on-stock
  (defclass %link () ((next :initarg :next :accessor %next)))
  (defvar %touch)
  (defvar %depth)
  (defmethod update-instance-for-redefined-class :after ((o %link) added lost plist &key)
    (incf %depth)
    (let ((next (%next o)))
      (when next
        (ecase %touch (:reader (%next next)) (:name (slot-value next 'next)) (:writer (setf (%next next) nil))))))
  (defun %depth (%touch &aux (%depth 0) head)
    (dotimes (i 2600) (setq head (make-instance '%link :next head)))
    (make-instances-obsolete '%link)
    (%next head)
    %depth)
  (once (%depth :reader) 2600)
  (once (%depth :name) 2600)
  (once (%depth :writer) 2600))

(defcase jump-out-of-an-inner-update-ends-its-migration
  (defclass %a () ((inner :initarg :inner :initform nil :reader %inner)))
  (defparameter %o (make-instance '%a :inner (make-instance '%a)))
  (defmethod update-instance-for-redefined-class :after ((o %a) added lost plist &key)
    (unless (%inner o) (throw '%out nil))
    (catch '%out (%inner (%inner o)))
    (let ((inner (%inner o)))
      (note (si:instance-obsolete-p inner))
      (note (without-waiting (lambda () (join (spawn (lambda () (slot-boundp inner 'added)))))))))
  (defclass %a () ((inner :reader %inner) added))
  (once (rest (noting (%inner %o))) (nil nil)))

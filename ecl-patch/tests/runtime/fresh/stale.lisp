;;;; One case or more for each place where a cached answer can go stale. Each warms the cache,
;;;; makes the change, and calls again.

(in-package #:traps)

;;; ADD-METHOD, REMOVE-METHOD and the profile

(defcase profile-changes-with-the-methods
  (defmethod %f (a b c) :none)
  (defun %all () (list (%f 1 1 1) (%f 's 1 1) (%f 1 's 1) (%f 1 1 's) (%f 1 1 2)))
  (always (%all) (:none :none :none :none :none))
  (defmethod %f (a (b symbol) c) :second)
  (always (%all) (:none :none :second :none :none))
  (defmethod %f ((a symbol) b c) :first)
  (always (%all) (:none :first :second :none :none))
  (defmethod %f (a b (c (eql 2))) :two)
  (always (%all) (:none :first :second :none :two))
  (drop-method #'%f '() t t '(eql 2))
  (drop-method #'%f '() t 'symbol t)
  (always (%all) (:none :first :none :none :none)))

(defcase saved-discriminating-function-stays-current
  (defmethod %f (x) :old)
  (defparameter %saved (compute-discriminating-function #'%f))
  (always (funcall %saved 1) :old)
  (defmethod %f ((x integer)) :new)
  (always (funcall %saved 1) :new))

(defcase method-is-in-before-the-new-discriminator-fails
  (defvar %armed nil)
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defmethod compute-discriminating-function :before ((gf %gf))
    (when (and %armed (rest (generic-function-methods gf))) (error "No discriminator.")))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (defvar %method (eval '(defmethod %f ((x integer)) :new)))
  (remove-method #'%f %method)
  (always (%f 1) :old)
  (setf %armed t)
  (once (signals simple-error (add-method #'%f %method)) t)
  (always (list (length (generic-function-methods #'%f)) (%f 1)) (2 :new)))

(defcase method-is-in-before-its-specializer-is-told
  (defclass %a () ())
  (defgeneric %f (x) (:method (x) :old))
  (defvar %a (make-instance '%a))
  (defvar %method (eval '(defmethod %f ((x %a)) :new)))
  (remove-method #'%f %method)
  (always (%f %a) :old)
  (defmethod add-direct-method :before ((class (eql (find-class '%a))) method) (note (%f %a)) (error "Early."))
  (once (noting (signals simple-error (add-method #'%f %method))) (t :new))
  (always (list (%f %a) (%f 1)) (:new :old)))

(defcase reader-gains-an-eql-method-in-a-definition-that-fails
  (defclass %a () ((x :initform :slot :reader %x)))
  (defvar %a (make-instance '%a))
  (always (%x %a) :slot)
  (defmethod add-direct-method :before ((specializer (eql (intern-eql-specializer %a))) method) (error "Early."))
  (once (signals simple-error (eval '(defmethod %x ((x (eql %a))) :eql))) t)
  (always (list (%x (make-instance '%a)) (%x %a)) (:slot :eql)))

(defcase definition-left-by-an-error-still-invalidates
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (always (%f 1) :old)
  (defmethod add-method :after ((gf %gf) method) (%f 1) (error "Late."))
  (once (signals error (eval '(defmethod %f ((x integer)) :new))) t)
  (always (%f 1) :new))

;;; Retiring a stamp

(defcase instances-made-obsolete-are-updated-once
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defmethod update-instance-for-redefined-class :after ((o %a) added discarded values &key) (note :updated))
  (defparameter %objects (loop repeat 4 collect (make-instance '%a)))
  (defun %use ()
    (destructuring-bind (a b c d) %objects
      (noting (list (%x a) (setf (%x b) 1) (slot-value c 'x) (slot-boundp d 'x)))))
  (always (%use) ((1 1 1 t)))
  (make-instances-obsolete '%a)
  (once (%use) ((1 1 1 t) :updated :updated :updated :updated))
  (always (%use) ((1 1 1 t)))
  (si:instance-new-stamp (find-class '%a))
  (once (%use) ((1 1 1 t) :updated :updated :updated :updated)))

;;; Reinitializing and finalizing a class

(defcase accessor-moves-to-another-slot
  (defclass %a () ((x :initform :x :reader %get) (y :initform :y)))
  (defparameter %o (make-instance '%a))
  (always (%get %o) :x)
  (defclass %a () ((x :initform :x) (y :initform :y :reader %get)))
  (always (%get %o) :y)
  (defclass %a () ((x :initform :x) (y :initform :y)))
  (always (signals error (%get %o)) t))

(defcase precedence-changes-under-an-eql-method
  (defclass %p () ())
  (defclass %q () ())
  (defclass %a (%p %q) ())
  (defparameter %o (make-instance '%a))
  (defmethod %f (n (o %p)) :p)
  (defmethod %f (n (o %q)) :q)
  (defmethod %f (n (o (eql %o))) (list :eql (call-next-method)))
  (defmethod update-instance-for-redefined-class :after ((o %a) added discarded values &key) (note :updated))
  (always (noting (%f 1 %o)) ((:eql :p)))
  (defclass %a (%q %p) ())
  (always (noting (%f 1 %o)) ((:eql :q))))

(defcase subclass-is-new-once-its-superclass-is-seen-to-be
  (defvar %hook nil)
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((class %meta) (super standard-class)) t)
  (defmethod compute-slots :before ((class %meta)) (when %hook (funcall (shiftf %hook nil))))
  (defclass %mixin () ())
  (defclass %a () () (:metaclass %meta))
  (defclass %b (%a) () (:metaclass %meta))
  (defgeneric %f (x) (:method (x) :old) (:method ((x %mixin)) :new))
  (defvar %b (make-instance '%b))
  (defun %ask () (list (and (subtypep (find-class '%a) (find-class '%mixin)) t) (subtypep '%b '%mixin)
                       (and (typep %b '%mixin) t) (%f %b)))
  (always (%ask) (nil nil nil :old))
  ;; By then %A has its new precedence list, and %B has not.
  (setf %hook (lambda () (note (join (spawn #'%ask)))))
  (once (rest (noting (eval '(defclass %a (%mixin) () (:metaclass %meta))))) ((nil nil nil :old)))
  (always (join (spawn #'%ask)) (t t t :new)))

(defcase shared-cell-replaced
  (defclass %a () ((x :allocation :class :initform 1 :accessor %x)))
  (defclass %b (%a) ())
  (defparameter %o (make-instance '%b))
  (defun %use () (list (%x %o) (slot-value %o 'x) (%x (make-instance '%a))))
  (always (%use) (1 1 1))
  (defclass %b (%a) ((x :allocation :class :initform 2)))
  (setf (%x %o) 3)
  (always (%use) (3 3 1))
  (defclass %b (%a) ())
  (always (%use) (1 1 1)))

(defcase shared-cell-comes-from-the-most-specific-class-that-defines-it
  (defclass %top () ((x :allocation :class :initform :top :reader %x)))
  (defclass %left (%top) ())
  (defclass %right (%top) ((x :allocation :class :initform :right)))
  (defclass %both (%left %right) ())
  (always (%x (make-instance '%both)) :right))

(defcase initforms-and-defaults-of-a-superclass-change
  (defclass %a () ((x :initform 1 :reader %x) (y :initarg :y :reader %y)) (:default-initargs :y 2))
  (defclass %b (%a) ())
  (defun %use () (let ((o (make-instance '%b))) (list (%x o) (%y o))))
  (always (%use) (1 2))
  (defclass %a () ((x :initform 3 :reader %x) (y :initarg :y :reader %y)) (:default-initargs :y 4))
  (always (%use) (3 4)))

(defcase initform-redefines-its-class
  (defvar %armed nil)
  (defun %first () (when (shiftf %armed nil) (eval '(defclass %a () (pad (y :initform :y) (x :initform :x))))) :x)
  (defclass %a () ((x :initform (%first)) (y :initform :y)))
  (defun %use () (let ((o (make-instance '%a))) (list (slot-value o 'x) (slot-value o 'y))))
  (always (%use) (:x :y))
  (setf %armed t)
  (always (%use) (:x :y)))

(defcase unrelated-caches-stay-warm
  (defclass %a () ())
  (defclass %b () ())
  (defmethod %f ((x %a)) 1)
  (defparameter %o (make-instance '%a))
  (always (%f %o) 1)
  (defparameter %misses (getf (gfcache:statistics '%f) :misses))
  (defclass %b () (x))
  (always (list (%f %o) (- (getf (gfcache:statistics '%f) :misses) %misses)) (1 0)))

;;; Reinitializing a generic function

(defcase combination-and-lambda-list-change
  (defgeneric %f (x) (:method-combination +))
  (defmethod %f + ((x integer)) 1)
  (defmethod %f + ((x number)) 2)
  (always (%f 1) 3)
  (drop-method #'%f '(+) 'integer)
  (drop-method #'%f '(+) 'number)
  (defgeneric %f (x y &optional z) (:method-combination list :most-specific-last))
  (defmethod %f list (x (y integer) &optional z) z)
  (defmethod %f list (x (y number) &optional z) 2)
  (always (%f 1 1 5) (2 5))
  (defgeneric %f (x y &optional z) (:method-combination list))
  (always (%f 1 1 5) (5 2)))

;;; CHANGE-CLASS and updating

(defcase instance-is-whole-while-it-changes-class
  (defclass %a () ((x :initform :kept :reader %x)))
  (defclass %b () (pad (x :reader %x)))
  (defmethod update-instance-for-different-class :before ((old %a) (new %b) &key)
    (note (list (%x old) (%x new))))
  (always (noting (%x (change-class (make-instance '%a) '%b))) (:kept (:kept :kept))))

(defcase funcallable-instance-survives-an-update
  (defclass %a (funcallable-standard-object) ((x :initform 1)) (:metaclass funcallable-standard-class))
  (defparameter %o (make-instance '%a))
  (set-funcallable-instance-function %o (lambda (n) (* 2 n)))
  (always (list (funcall %o 2) (slot-value %o 'x)) (4 1))
  (defclass %a (funcallable-standard-object) ((y :initform 2) (x)) (:metaclass funcallable-standard-class))
  (always (list (slot-value %o 'y) (slot-value %o 'x) (funcall %o 2) (apply %o '(3))) (2 1 4 6)))

(defcase copy-of-a-function-has-its-own-cache
  (defmethod %f (x) :original)
  (always (%f 1) :original)
  (defparameter %copy (si:copy-instance #'%f))
  (setf (slot-value %copy 'clos::methods) '())
  (add-constant-method %copy (list (find-class t)) :copy)
  (always (list (funcall %copy 1) (%f 1)) (:copy :original)))

;;; The protocols that plans and locations skip

(defcase class-name-points-elsewhere
  (defclass %a () ((x :initform :a)))
  (defclass %b () ((x :initform :b)))
  (defun %use () (slot-value (make-instance '%a) 'x))
  (always (%use) :a)
  (setf (find-class '%a) (find-class '%b))
  (always (%use) :b)
  (setf (find-class '%a) nil)
  (always (signals error (%use)) t))

(defcase type-name-changes-its-meaning
  (defclass %a () ())
  (defclass %b () ())
  (defparameter %objects (list (make-instance '%a) (make-instance '%b) 1))
  (defun %test (type) (loop for o in %objects collect (and (typep o type) t)))
  (always (%test '%a) (t nil nil))
  (defclass %b (%a) ())
  (always (%test '%a) (t t nil))
  (setf (find-class '%alias) (find-class '%a))
  (always (%test '%alias) (t t nil))
  (setf (find-class '%alias) (find-class '%b))
  (always (%test '%alias) (nil t nil))
  (setf (find-class '%alias) nil)
  (always (signals error (%test '%alias)) t)
  (always (%test '%b) (nil t nil))
  (deftype %b () 'integer)
  (always (%test '%b) (nil nil t)))

(defcase eql-methods-of-the-initialization-protocol
  (defclass %a () ())
  (always (signals error (make-instance '%a :extra 1)) t)
  (defmethod allocate-instance :before ((class (eql (find-class '%a))) &key extra) (note extra))
  (always (rest (noting (make-instance '%a :extra 1))) (1))
  (defmethod make-instance :around ((class (eql (find-class '%a))) &key other) other)
  (always (make-instance '%a :other 2) 2))

(defcase slot-protocol-reaches-constructors-and-writers
  (defclass %a () ((x :initarg :x :accessor %x) (y :initform :y)))
  (defun %use () (rest (noting (setf (%x (make-instance '%a :x 1)) 2))))
  (always (%use) ())
  (defmethod (setf slot-value-using-class) :before (new class (o %a) slot) (note new))
  (always (%use) (1 :y 2))
  (drop-method #'(setf slot-value-using-class) '(:before) t t '%a t)
  (always (%use) ()))

(defcase dispatch-protocol-gains-a-method
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :general) (:method ((x integer)) :integer))
  (always (%f 1) :integer)
  (defmethod compute-applicable-methods-using-classes ((gf %gf) classes) (values (last (call-next-method)) t))
  (always (%f 1) :general))

(defcase reinstalled-discriminator-asks-for-the-methods-again
  (defvar %choose #'identity)
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defmethod compute-applicable-methods-using-classes ((gf %gf) classes) (values (funcall %choose (call-next-method)) t))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :general) (:method ((x integer)) :integer))
  (always (%f 1) :integer)
  (setf %choose #'last)
  (set-funcallable-instance-function #'%f (compute-discriminating-function #'%f))
  (always (%f 1) :general))

(defcase metaclass-gains-a-superclass
  (defclass %noisy (standard-class) ())
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((class %meta) (super standard-class)) t)
  (defmethod slot-value-using-class :before ((class %noisy) o slot) (note :read))
  (defclass %a () ((x :initform 1 :reader %x)) (:metaclass %meta))
  (defparameter %o (make-instance '%a))
  (always (noting (+ (%x %o) (slot-value %o 'x))) (2))
  (defclass %meta (%noisy) ())
  (always (noting (+ (%x %o) (slot-value %o 'x))) (2 :read :read)))

;;; Objects without a usable stamp

(defcase raw-instances-and-obsolete-prototypes
  (defclass %a () ())
  (defclass %b () ())
  (defmethod %f ((x %a)) :a)
  (defmethod %f ((x %b)) :b)
  (defun %raw (name) (si:allocate-raw-instance nil (find-class name) 0))
  (always (list (%f (%raw '%a)) (%f (%raw '%b))) (:a :b))
  (defparameter %prototype (class-prototype (find-class '%a)))
  (always (%f %prototype) :a)
  (defclass %a (%b) (x))
  (drop-method #'%f '() '%a)
  (always (%f %prototype) :b))

(defcase each-built-in-object-has-its-class
  (defparameter %objects
    (list nil t :k 's 1 (expt 2 80) 1/2 1f0 1d0 1l0 #c(1 2) #c(1f0 2) #c(1d0 2) #\a '(1) "s"
          (make-string 1 :element-type 'base-char) #*1 #(1) (make-array '(1 1)) #p"p"
          (progn (setf (logical-pathname-translations "STALE") '(("*" "/"))) (logical-pathname "STALE:p"))
          (make-array 1 :element-type 'double-float) (make-array 1 :element-type '(unsigned-byte 8))
          #'car (lambda ()) *package* *readtable* *random-state* (make-hash-table)
          (make-broadcast-stream) (make-concatenated-stream) (make-string-input-stream "")
          (make-string-output-stream) (make-synonym-stream '*standard-input*) ext:+process-standard-input+))
  (dolist (class (remove-duplicates (mapcar #'class-of %objects)))
    (add-constant-method (ensure-generic-function '%f :lambda-list '(x)) (list class) class))
  (always (remove-if (lambda (x) (eq (%f x) (class-of x))) %objects) ()))

;;; Paths around the cache

(defcase converted-functions-see-new-methods
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) 1))
  (defun %use () (rest (noting (find-method #'%f '() (list (find-class t))))))
  (always (%use) ())
  (defmethod find-method :before ((gf %gf) qualifiers specializers &optional errorp) (note :found))
  (always (%use) (:found)))

(defcase accessor-obeys-its-method-combination
  (define-method-combination %listed () ((all ())) `(list ,@(loop for m in all collect `(call-method ,m))))
  (defclass %a () ((x :initform 1 :reader %x)))
  (defparameter %o (make-instance '%a))
  (always (%x %o) 1)
  (defgeneric %x (o) (:method-combination %listed))
  (always (%x %o) (1)))

(defcase accessor-of-a-sealed-class
  (defclass %a () ((x :initform 1 :reader %x)) (:sealedp t))
  (defparameter %o (make-instance '%a))
  (always (funcall (fdefinition '%x) %o) 1)
  (defmethod %x :around ((o %a)) 2)
  (always (funcall (fdefinition '%x) %o) 2))

(defcase clearing-forgets-a-change-that-no-protocol-saw
  (defmethod %f (x) :old)
  (defun %swap (value)
    (setf (slot-value (first (generic-function-methods #'%f)) 'clos::the-function) (constantly value)))
  (always (%f 1) :old)
  (%swap :one)
  (si:clear-gfun-hash #'%f)
  (always (%f 1) :one)
  (%swap :all)
  (si:clear-gfun-hash t)
  (always (%f 1) :all))

(defcase discriminator-replaced-and-restored
  (defclass %a () ((x :initform :slot :reader %x)))
  (defparameter %o (make-instance '%a))
  (always (%x %o) :slot)
  (set-funcallable-instance-function #'%x (constantly :custom))
  (always (list (%x %o) (apply #'%x (list %o))) (:custom :custom))
  (set-funcallable-instance-function #'%x (compute-discriminating-function #'%x))
  (always (list (%x %o) (apply #'%x (list %o))) (:slot :slot)))

;;; A slot that goes while the protocol is being asked about it

(defcase vanished-slot-is-missing-and-spares-its-successor
  (defvar %armed nil)
  (defclass %a () ())
  (defun %meddle ()
    (when (shiftf %armed nil)
      (eval '(defclass %a () ((kept :initform :kept))))))
  (defmethod slot-value-using-class :before (class (o %a) slot) (%meddle))
  (defmethod slot-boundp-using-class :before (class (o %a) slot) (%meddle))
  (defmethod slot-makunbound-using-class :before (class (o %a) slot) (%meddle))
  (defmethod (setf slot-value-using-class) :before (value class (o %a) slot) (%meddle))
  (defmethod slot-missing (class (o %a) name operation &optional value) (note (list name operation value)) nil)
  (defun %try (function)
    (eval '(defclass %a () ((gone :initform :gone :initarg :gone) (kept :initform :kept))))
    (let ((o (make-instance '%a)))
      (setf %armed t)
      (noting (list (funcall function o) (slot-value o 'kept)))))
  (always (%try (lambda (o) (slot-value o 'gone))) ((nil :kept) (gone slot-value nil)))
  (always (%try (lambda (o) (slot-boundp o 'gone))) ((nil :kept) (gone slot-boundp nil)))
  (always (%try (lambda (o) (setf (slot-value o 'gone) 1))) ((1 :kept) (gone setf 1)))
  (always (%try (lambda (o) (eq o (slot-makunbound o 'gone)))) ((t :kept) (gone slot-makunbound nil)))
  (always (%try (lambda (o) o (slot-value (make-instance '%a) 'kept))) ((:kept :kept)))
  (always (%try (lambda (o) o (slot-value (make-instance '%a :gone 1) 'kept))) ((:kept :kept))))

;;; The ticket

(defcase answer-found-before-a-definition-is-not-kept
  (defvar %armed nil)
  (define-method-combination %meddling () ((all ()))
    (when (shiftf %armed nil)
      (eval '(defmethod %f ((x integer)) :new)))
    `(call-method ,(first all)))
  (defgeneric %f (x) (:method-combination %meddling))
  (defmethod %f ((x number)) :old)
  (setf %armed t)
  (once (%f 1) :old)
  (always (%f 1) :new))

;; The cache points into such a table's block, and not to its start.
(defcase large-table-survives-collections
  (defclass %a () ())
  (defmethod %f ((x %a)) :a)
  (defparameter %objects
    (loop repeat 300 collect (make-instance (make-instance 'standard-class :direct-superclasses (list (find-class '%a))))))
  (defun %misses () (getf (gfcache:statistics '%f) :misses))
  (once (progn (mapc '%f %objects) (%misses)) 300)
  (dotimes (i 3)
    (collect-garbage)
    (loop for size from 500 to 9000 by 20 do (make-array size :initial-element 0)))
  (once (list (remove :a (mapcar '%f %objects)) (%misses)) (() 300)))

;;; Marks, and forgetting single entries

(defcase old-answer-goes-at-the-mark
  (defclass %gf (standard-generic-function) () (:metaclass funcallable-standard-class))
  (defgeneric %f (x) (:generic-function-class %gf) (:method (x) :old))
  (always (%f 1) :old)
  ;; Nothing but the definition itself tells the cache of this change.
  (clos::gfcache-call-with-definition
   nil (lambda ()
         (clos::mark-function #'%f)
         (setf (slot-value (first (generic-function-methods #'%f)) 'clos::the-function) (constantly :new))))
  (always (%f 1) :new))

(defcase only-class-of-a-reader-gets-another-layout
  (defclass %a () ((x :initform 1 :reader %x)))
  (defmethod update-instance-for-redefined-class :after ((o %a) added lost plist &key) (incf (slot-value o 'x)))
  (defparameter %o (make-instance '%a))
  (always (%x %o) 1)
  (make-instances-obsolete '%a)
  (always (%x %o) 2))

(defcase only-class-of-a-reader-gets-a-slot-method
  (defclass %a () ((x :initform 1 :reader %x)))
  (defparameter %o (make-instance '%a))
  (always (%x %o) 1)
  (defmethod slot-value-using-class :around (class (o %a) slot) 2)
  (always (%x %o) 2))

(defcase clearing-forgets-the-effective-methods
  (defmethod %f ((x number)) :old)
  (defun %all () (mapcar '%f '(1 1/2 1.0)))
  (always (%all) (:old :old :old))
  (setf (slot-value (first (generic-function-methods #'%f)) 'clos::the-function) (constantly :new))
  (gfcache:clear '%f)
  (always (%all) (:new :new :new)))

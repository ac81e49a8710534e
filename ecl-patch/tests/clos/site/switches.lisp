;;;; An instance switches its slots while a site reads or writes them.

(in-package #:traps)

(defcase write-through-a-site-survives-updates
  (defclass %a () ((x :initform 0 :accessor %x) (y :initform 0)))
  (defclass %b () (pad (y :initform 0) (x :initform 0 :accessor %x)))
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %count (o)
                              (loop repeat 200
                                    always (and (= (incf (%x o)) (%x o)) (= (decf (slot-value o 'y)) (slot-value o 'y))
                                                (= (%x o) (- (slot-value o 'y))))))))
  (once (answers-during (lambda () (%count %o)) (lambda () (change-class %o '%b) (change-class %o '%a))) (t)))

;; The instance changes between the choice of the method and its run.
(defcase accessor-among-other-methods-checks-its-instance
  (defclass %a () ((x :initform 1 :accessor %x)))
  (defclass %b () ((y :initform :other) (x :accessor %x)))
  (defmethod %x ((o list)) :list)
  (defmethod (setf %x) (value (o list)) :list)
  (defparameter %o (make-instance '%a))
  (load-with-sites '%warm '((defun %count (o) (loop repeat 200 always (= (incf (%x o)) (%x o))))))
  (once (answers-during (lambda () (%count %o)) (lambda () (change-class %o '%b) (change-class %o '%a))) (t)))

;; It stands in for another thread. Each class has two slots, in the other's reverse order.
(defparameter *switcher*
  "static cl_object victim, model;
static void after_steps(void) {
  model->instance.slots[0] = victim->instance.slots[1];
  model->instance.slots[1] = victim->instance.slots[0];
  victim->instance = model->instance;
}")

#+x86_64
(defcase switch-lands-anywhere-in-a-hit
  (defclass %a () ((x :initform 1 :accessor %x) (y :initform :other)))
  (defclass %b () ((y :initform :other) (x :initform 1 :accessor %x)))
  (defparameter %accesses '((%x o) (slot-value o 'x) (setf (%x o) 2) (setf (slot-value o 'x) 2)))
  ;; Whether the switch came in time, the value, both slots, and Y as a thread that has the old slots finds it.
  (defun %outcome (i count warm)
    (gfcache:clear)
    (loop repeat 5 do (%access i (make-instance warm)))
    (%step i count (make-instance '%a) (make-instance '%b)))
  ;; The site is warm on the old class, and then on the new one, for as many steps as the hit took.
  (defun %outcomes (i)
    (loop for count from 0
          for (came . outcome) = (%outcome i count '%a)
          append (list outcome (rest (%outcome i count '%b))) into all
          while came
          finally (assert (> count 10))
                  (return (remove-duplicates all :test #'equal))))
  (defun %all ()
    (load-with-sites
     '%warm `((ffi:clines ,*stepper* ,*switcher*)
              (defun %access (i o) (ecase i ,@(loop for access in %accesses for i from 0 collect `(,i ,access))))
              (defun %step (i count o like &aux (old (ffi:c-inline (o) (:object) :pointer-void "(#0)->instance.slots" :one-liner t)))
                (ffi:c-inline (count o like) (:int :object :object) :void "victim = #1, model = #2; start_stepping(#0);")
                (let* ((value (%access i o)) (came (ffi:c-inline () () :bool "stop_stepping()" :one-liner t :side-effects t)))
                  (list came value (slot-value o 'x) (slot-value o 'y)
                        (ffi:c-inline (old) (:pointer-void) :object "((cl_object *)#0)[1]" :one-liner t))))))
    (loop for i below 4 collect (%outcomes i)))
  (once (%all) (((1 1 :other :other)) ((1 1 :other :other)) ((2 2 :other :other)) ((2 2 :other :other))))
  ;; The C that other processors get.
  (once (call-with-cc-flags "-U__GCC_ASM_FLAG_OUTPUTS__" #'%all)
        (((1 1 :other :other)) ((1 1 :other :other)) ((2 2 :other :other)) ((2 2 :other :other)))))

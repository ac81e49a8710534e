;;;; What goes on around a program, and must change none of its answers. *SURROUNDINGS* lists:
;;;;
;;;;   :FINALIZERS   a finalizer runs in the n-th allocation of each step, and returns or jumps out
;;;;   :INTERRUPTS   an interrupt does so
;;;;   :TRACING      the program's functions and those of the protocols are traced
;;;;   :KEYS         arguments and EQL specializers are odd numbers
;;;;   :METAOBJECTS  classes, functions and methods are of users' classes with mixins
;;;;   :SITES        calls, slots, constructors and type tests go through compiled sites
;;;;
;;;; With any of these, or :CALM, some methods have their own method functions.

(in-package #:fuzz)

(defvar *intrusion* '() "(kind n jump), from the last :INTRUDE step.")
(defvar *intrusions* 0 "How many have really run.")
(defvar *jumping* nil)

(defclass bystander () ((value :initarg :value :reader bystander-value)))
(defmethod disturb ((x bystander) &rest more) (values-list (cons (bystander-value x) more)))
(defmethod disturb :around (x &rest more) (declare (ignore more)) (call-next-method))

(defun intrude (&optional object)
  (incf *intrusions*)
  (gfcache:clear)
  (when *jumping* (throw 'jump nil))
  (disturb (make-instance 'bystander :value object) :wrong :wrong (expt 3 100)))

(defun call-shim (name types &rest arguments)
  (si:call-cfun (or (si:find-foreign-symbol name :default :pointer-void 0) (error "Preload intrude.c."))
                :void types arguments))

(defun call-intruded (function)
  (let ((kind (first *intrusion*))
        (n (second *intrusion*))
        (doomed (make-array 1)))
    (unwind-protect
         (progn (cond ((eq kind :finalizer)
                       (ext:set-finalizer doomed #'intrude)
                       (call-shim "finalize_in_allocation" '(:int :object) n doomed))
                      (t (ext:set-signal-handler ext:+sigusr2+ 'intrude)
                         (call-shim "signal_in_allocation" '(:int) n)))
                (funcall function))
      (call-shim "signal_in_allocation" '(:int) 0)
      (ext:set-finalizer doomed nil))))

(defun surround (kind function)
  "FUNCTION, a step of KIND, with the current intrusion. A jump ends only an extra run of a
step that can be repeated."
  (cond ((null *intrusion*) function)
        ((not (third *intrusion*)) (lambda () (call-intruded function)))
        ((member kind '(:call :make))
         (lambda ()
           (let ((*notes* '()) (*later* '()))
             (catch 'jump
               (catch 'exit
                 (call-intruded (lambda () (let ((*jumping* t)) (ignore-errors (funcall function))))))))
           (funcall function)))
        (t function)))

(defun set-tracing (name on)
  (let ((si:*ignore-package-locks* t))
    (cond ((si::traced-old-definition name) (unless on (eval `(untrace ,name))))
          (on (eval `(trace (,name :cond nil)))))))

(defun calm-down ()
  (setf *intrusion* '())
  (dolist (name *traceable*)
    (set-tracing name nil)))

(defun define-metaobject-classes ()
  (defclass front () ((front :initform 1)))
  (defclass back () ((back :initform 2)))
  (defclass mixed-class (front standard-class back) ())
  (defclass mixed-method (front standard-method back) ())
  (defclass mixed-function (front standard-generic-function back) () (:metaclass clos:funcallable-standard-class))
  (defmethod clos:validate-superclass ((class mixed-class) (super standard-class)) t)
  (defmethod clos:compute-applicable-methods-using-classes ((gf mixed-function) classes) (call-next-method)))

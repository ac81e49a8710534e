;;;; The GFCACHE package.

(in-package #:traps)

(defun figures (function &rest keys)
  (loop with statistics = (gfcache:statistics function) for key in keys collect (getf statistics key)))

(defcase statistics-follow-the-cache
  (defmethod %f ((x number) y) 1)
  (once (figures '%f :entry-point :entries :misses :bytes) (:fixed 0 0 0))
  (always (+ (%f 1 1) (%f 1 's) (%f 1.0 1)) 3)
  (once (figures #'%f :keys :entries :misses :evictions) (1 2 2 0))
  (once (every #'plusp (figures '%f :capacity :bytes :max-probe-depth :mean-probe-depth)) t)
  (gfcache:clear '%f)
  (once (figures '%f :entries :invalidations) (0 1))
  (always (%f 1 1) 1)
  (gfcache:clear)
  (once (figures '%f :entries :invalidations) (0 2)))

(defcase entry-points-fit-the-function
  (defclass %a () ((x :accessor %x)))
  (defmethod %keyed (x &key) x)
  (defmethod %wide (a b c d e f) a)
  (once (loop for f in '(%x (setf %x) %keyed %wide) append (figures f :entry-point))
        (:reader :writer :variadic :general)))

(defcase slow-paths-give-their-reason
  (defclass %a () ((x :initform 1 :reader %x)))
  (defparameter %o (make-instance '%a))
  (once (progn (%x %o) (figures '%x :slow-reasons)) (()))
  (defmethod slot-value-using-class :before (class (o %a) slot))
  (once (progn (%x %o) (figures '%x :slow-reasons)) ((:slot-protocol)))
  (eval '(defmethod %f (x) x))
  (once (figures '%f :slow-reasons) ((:interpreted-method)))
  (set-funcallable-instance-function #'%f #'identity)
  (once (and (search "own discriminating function" (with-output-to-string (s) (gfcache:explain '%f s))) t) t))

(defcase reader-stops-missing-when-one-class-has-slot-methods
  (defclass %a () ((x :initform 1 :reader %x)))
  (defclass %b (%a) ())
  (defmethod slot-value-using-class :around (class (o %b) slot) 2)
  (let ((objects (list (make-instance '%a) (make-instance '%b))))
    (flet ((misses () (getf (gfcache:statistics '%x) :misses)))
      (always (mapcar '%x objects) (1 2))
      (always (- (misses) (progn (mapc '%x objects) (misses))) 0))))

(defcase reader-stops-missing-when-one-class-is-combined
  (define-method-combination %listed () ((all ()))
    (if (rest all) `(list (call-method ,(first all))) `(call-method ,(first all))))
  (defgeneric %x (o) (:method-combination %listed))
  (defclass %a () ((x :initform 1 :reader %x)))
  (defclass %b (%a) ((x :reader %x)))
  (defparameter %objects (list (make-instance '%a) (make-instance '%b)))
  (always (mapcar '%x %objects) (1 (1)))
  (always (misses-during '%x (lambda () (mapc '%x %objects))) 0))

(defcase report-puts-most-misses-first
  (defmethod |%<a & "b"> ~A| ((x integer)) x)
  (loop repeat 5000 do (gfcache:clear '|%<a & "b"> ~A|) (|%<a & "b"> ~A| 1))
  (once (let* ((worst '())
               (text (with-output-to-string (s) (setf worst (gfcache:report :count 1 :stream s)))))
          (list (equal worst (list #'|%<a & "b"> ~A|)) (and (search "<a & \"b\"> ~A" text) t)))
        (t t)))

(defcase other-things-are-refused
  (once (signals type-error (gfcache:statistics 'car)) t)
  (once (signals type-error (gfcache:clear 5)) t)
  (once (signals undefined-function (gfcache:explain '%missing)) t))

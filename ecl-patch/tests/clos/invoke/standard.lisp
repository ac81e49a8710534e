;;;; Checks and updates that the ANSI standard requires, by its section numbers.

(in-package #:traps)

;;; 7.1.2

(defcase make-instance-method-leaves-initargs-checked
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((c %meta) (s standard-class)) t)
  (defmethod make-instance :before ((c %meta) &key named &allow-other-keys) named)
  (defclass %a () ((colour :initarg :colour :reader %colour)) (:metaclass %meta))
  (defun %tries () (loop for name in '(:colour :named :color) collect (eq t (signals error (make-instance '%a name 1)))))
  (always (%tries) (nil nil t))
  ;; Now the class has no plan.
  (defmethod class-slots :before ((c %meta)))
  (always (%tries) (nil nil t))
  (defmethod initialize-instance :before ((o %a) &key color) color)
  (always (%tries) (nil nil nil))
  (drop-method #'initialize-instance '(:before) '%a)
  (always (%tries) (nil nil t))
  (defmethod shared-initialize :before ((o %a) slots &key &allow-other-keys))
  (always (%tries) (nil nil nil)))

;;; MAKE-INSTANCES-OBSOLETE. By the glossary, an indirect instance is an instance too.

(defcase obsolete-parent-reaches-its-subclasses
  (defclass %a () ((x :initform 1 :reader %x)))
  (defclass %left (%a) ())
  (defclass %right (%a) ())
  (defclass %both (%left %right) ())
  (defmethod update-instance-for-redefined-class :after ((o %a) added lost plist &key) (note (type-of o)))
  (defparameter %objects (mapcar #'make-instance '(%a %left %right %both)))
  (always (noting (progn (make-instances-obsolete '%a) (mapcar '%x %objects))) ((1 1 1 1) %a %left %right %both))
  (always (noting (progn (make-instances-obsolete '%left) (mapcar '%x %objects))) ((1 1 1 1) %left %both))
  (always (noting (mapcar '%x %objects)) ((1 1 1 1))))

(defcase everything-is-made-obsolete
  (defclass %a () ((x :initform 1 :reader %x)))
  (defmethod update-instance-for-redefined-class :after ((o %a) added lost plist &key) (note :updated))
  (defparameter %o (make-instance '%a))
  (once (noting (progn (make-instances-obsolete 'standard-object) (%x %o))) (1 :updated))
  (once (eval '(progn (defclass %b (%a) ()) (defmethod %f ((o %b)) (%x o)) (%f (make-instance '%b)))) 1))

;;; CALL-NEXT-METHOD

(defcase next-method-refuses-arguments-of-another-class
  (defmethod %f (x) (list :general x))
  (defmethod %f ((x integer)) (declare (optimize (safety 3))) (call-next-method (if (zerop x) "text" (1+ x))))
  (always (%f 1) (:general 2))
  (always (signals error (%f 0)) t))

(defcase every-safe-call-of-the-next-method-is-checked
  (defmethod %f (how x &optional new) x)
  (defmethod %f (how (x (eql 7)) &optional new) (call-next-method))
  (macrolet ((define (&rest bodies)
               `(progn ,@(loop for body in bodies for i from 0
                               collect `(defmethod %f ((how (eql ,i)) (x integer) &optional new)
                                          (locally (declare (optimize safety)) ,body))))))
    (define (call-next-method how new) (apply #'call-next-method (list how new)) (funcall #'call-next-method how new)
            (funcall (lambda () (setq x new) (call-next-method how x)))
            (first (mapcar #'call-next-method (list how) (list new)))))
  (defun %answers (new) (remove-duplicates (loop for how below 5 collect (signals error (%f how 1 new))) :test #'equal))
  (always (mapcar #'%answers '(2 100000000000000000000 7 s)) (((:returned 2)) ((:returned 100000000000000000000)) (t) (t))))

(defcase next-method-takes-any-arguments-below-safety-3
  (defmethod %f (x) (list :general x))
  (defmethod %f ((x integer)) (call-next-method "text"))
  (locally (declare (optimize (safety 3)))
    (defmethod %f ((x symbol)) (declare (optimize (safety 2))) (call-next-method "text")))
  (always (list (%f 1) (%f 's)) ((:general "text") (:general "text"))))

(defcase proclaimed-safety-counts
  (defparameter %forms '((declaim (optimize (safety 3)))
                         (defmethod %f (x &key) x)
                         (defmethod %f ((x integer) &key) (call-next-method "text"))
                         (defmethod %f ((x string) &key other) other)
                         (declaim (optimize (safety 2)))))
  (defun %refusals () (list (signals error (%f 1)) (signals program-error (%f 's :other 1))))
  (once (progn (mapc #'eval %forms) (%refusals)) (t t))
  (once (progn (fmakunbound '%f) (load-compiled %forms) (%refusals)) (t t)))

;;; 7.6.5

(defcase keywords-of-applicable-methods-only
  (defgeneric %f (x &key) (declare (optimize (safety 3))))
  (defmethod %f ((x (eql :round)) &key radius) (declare (optimize (safety 3))) radius)
  (defmethod %f ((x (eql :square)) &key side) (declare (optimize (safety 3))) side)
  (always (list (%f :round :radius 1) (%f :square :side 2) (%f :round :side 2 :allow-other-keys t)) (1 2 nil))
  (always (signals program-error (apply #'%f '(:round :side 2))) t)
  (always (signals program-error (apply #'%f '(:round :allow-other-keys nil :side 2 :allow-other-keys t))) t)
  (always (signals program-error (apply #'%f '(:round :radius))) t)
  (defmethod %f :before ((x symbol) &key ((:side s))) (declare (optimize (safety 3))) s)
  (always (%f :round :side 2 :radius 1) 1)
  (defmethod %f :after ((x (eql :round)) &key &allow-other-keys) (declare (optimize (safety 3))))
  (always (list (%f :round :other 1) (signals program-error (apply #'%f '(:square :other 1)))) (nil t)))

(defcase keyword-check-follows-the-declarations
  (defmethod %f (x &key a) (declare (optimize (safety 3))) a)
  (defun %try () (signals program-error (apply #'%f '(1 :b 2))))
  (always (%try) t)
  (defgeneric %f (x &key) (declare (optimize (safety 1))))
  (always (%try) (:returned nil))
  (defgeneric %f (x &key) (declare (optimize (safety 3))))
  (always (%try) t))

(defcase keywords-after-optional-arguments
  (defgeneric %f (x &optional y &key own)
    (declare (optimize (safety 3)))
    (:method (x &optional y &rest more) (list y more)))
  (always (list (%f 1) (%f 1 :y) (%f 1 2 :own 3)) ((nil ()) (:y ()) (2 (:own 3))))
  (always (signals program-error (apply #'%f '(1 2 :other 3))) t))

(defcase keywords-are-not-checked-below-safety-3
  (defmethod %f ((x (eql :round)) &key radius) radius)
  (always (apply #'%f '(:round :side 2)) nil))

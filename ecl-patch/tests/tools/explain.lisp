;;;; What GFCACHE:EXPLAIN and GFCACHE:REPORT blame, and what they refuse.

(in-package #:traps)

(defun explained (subject)
  (let ((*package* (find-package '#:traps)))
    (with-output-to-string (stream) (gfcache:explain subject stream))))

(defun says (text control &rest arguments)
  "T if TEXT has these words, and otherwise all of it."
  (let ((*package* (find-package '#:traps)))
    (or (and (search (apply #'format nil control arguments) text) t) text)))

(defun faults (subject)
  (length (lines-with "    Remedy: " (explained subject))))

(defun refusal (type function designator)
  (handler-case (funcall function designator)
    (error (condition) (let ((*package* (find-package '#:traps))) (and (typep condition type) (princ-to-string condition))))))

(defcase class-with-after-methods-is-fast
  (load-compiled '((defclass %a () ((x :initarg :x)) (:default-initargs :x 1))
                   (defmethod initialize-instance :after ((a %a) &key))
                   (defmethod shared-initialize :after ((a %a) names &key))
                   (defmethod reinitialize-instance :around ((a %a) &key) (call-next-method))))
  (once (loop for words in '("fast: by a constructor" "slot access       fast" "It is on the fast path.")
              collect (says (explained '%a) words))
        (t t t)))

(defcase each-method-that-forbids-a-constructor-is-named-until-it-goes
  (defclass %meta (standard-class) ())
  (defmethod validate-superclass ((class %meta) (super standard-class)) t)
  (defclass %top () ((x)) (:metaclass %meta))
  (defclass %a (%top) () (:metaclass %meta))
  (defclass %other () ())
  (defun %try (name qualifiers &rest parameters)
    (let ((method (eval `(defmethod ,name ,@qualifiers ,parameters (call-next-method)))))
      (prog1 (list (says (explained '%a) "slow: through the initialization protocol~%")
                   (says (first (lines-with "keeps MAKE-INSTANCE" (explained '%a))) "The method ~S~{ ~S~} (" name qualifiers)
                   (faults '%other))
        (remove-method (fdefinition name) method))))
  (once (remove '(t t 0) (list (%try 'initialize-instance '(:around) '(x %top) '&key)
                               (%try 'initialize-instance '() '(x %a) '&key)
                               (%try 'shared-initialize '(:before) '(x %a) 'names '&key)
                               (%try 'allocate-instance '(:around) '(class %meta) '&key)
                               (%try 'make-instance '(:around) '(class %meta) '&key)
                               (%try 'make-instance '() '(name (eql '%a)) '&key)
                               (%try 'class-slots '(:around) '(class %meta)))
                :test #'equal)
        ())
  (once (says (explained (find-class '%a)) "It is on the fast path.") t))

(defcase slot-method-is-named-for-just-its-classes-until-it-goes
  (defclass %a () ((x :initform 1 :reader %x)))
  (defclass %b (%a) ((y)))
  (defmethod %x ((n integer)) n)
  (defparameter %method (defmethod slot-boundp-using-class :before (class (b %b) slot)))
  (%x (make-instance '%b))
  (once (list (says (explained '%b) "slow: through the slot protocol, for ")
              (says (explained '%x) "The method SLOT-BOUNDP-USING-CLASS :BEFORE (T ~S T)" '%b)
              (says (explained '%x) "takes slots of 1 class through the slot protocol: ~S." '%b)
              (faults '%a))
        (t t t 0))
  (remove-method #'slot-boundp-using-class %method)
  (once (list (faults '%b) (find :slot-protocol (getf (gfcache:statistics '%x) :slow-reasons))) (0 nil)))

(defcase slot-method-that-applies-to-no-slot-is-not-blamed
  (defclass %empty () ())
  (load-compiled '((defmethod slot-value-using-class :before (class (x %empty) slot))))
  (once (faults 'slot-value-using-class) 0))

(defcase combination-that-needs-bytecodes-is-named
  (define-method-combination %closing () ((all ())) `(funcall (car (list (lambda () (call-method ,(first all)))))))
  (define-method-combination %listing () ((all ())) `(list (call-method ,(first all))))
  (defgeneric %slow (x) (:method-combination %closing))
  (defgeneric %quick (x) (:method-combination %listing))
  (load-compiled '((defmethod %slow (x) x) (defmethod %quick (x) x)))
  (once (list (%slow 1) (%quick 1) (says (explained '%slow) "by bytecodes, since the form that ~S" '%closing) (faults '%quick))
        (1 (1) t 0))
  (defgeneric %slow (x) (:method-combination %listing))
  (once (list (%slow 1) (faults '%slow)) ((1) 0)))

(defcase box-goes-with-its-method
  (load-compiled '((defmethod %f ((x double-float)) (values (* x 2) 1))))
  (once (list (%f 1d0) (faults '%f)) (2d0 1))
  (load-compiled '((defmethod %f ((x double-float)) (* x 3))))
  (once (list (%f 1d0) (faults '%f)) (3d0 0)))

(defcase other-classes-say-what-they-are
  (defstruct %s x)
  (defclass %early (%undefined) ())
  (defclass %both () ())
  (defmethod %both (x) x)
  (once (list (says (explained '%s) "structure's own constructor") (says (explained '%early) "not finalized")
              (says (explained 'integer) "built in") (says (explained 'standard-class) "for ECL's own methods")
              (says (explained '%both) "entry point") (says (explained '%both) "Class ~S" '%both))
        (t t t t t t)))

(defcase method-has-its-own-line-however-it-was-loaded
  (defparameter %forms '((defmethod (setf %f) (new (x (eql 1))) (list new))
                         (defmethod (setf %f) (new (x (eql 2))) (declare (optimize (debug 3))) (* 2d0 (the double-float new)))
                         (defmethod (setf %f) :around (new (x (eql 2))) (call-next-method))))
  (setf *print-pretty* nil)
  (once (call-with-file %forms (lambda (file) (load file) (says (explained '(setf %f)) "(T (EQL 2)), in ~A:2, runs as" file))) t)
  (once (call-with-file %forms (lambda (file)
                                 (load (compile-file file :verbose nil))
                                 (says (explained '(setf %f)) "(T (EQL 2)), in ~A:2, has its double" file)))
        t))

(defcase class-redefined-often-is-blamed-and-not-its-subclass
  (defclass %a () ())
  (defclass %b (%a) ())
  (load-compiled '((defmethod %f ((b %b)) 1) (defmethod %unrelated ((n integer)) 1)))
  (defun %again (times) (dotimes (i times) (eval '(defclass %a () ())) (%f (make-instance '%b)) (gfcache:clear '%unrelated) (%unrelated 1)))
  (%again 2)
  (once (mapcar #'faults '(%a %b %f)) (0 0 0))
  (%again 8)
  (once (loop for name in '(%a %b %f) collect (says (explained name) "The class ~S" '%a)) (t t t))
  (once (list (mapcar #'faults '(%a %b %f %unrelated)) (says (explained '%f) "10 times")) ((1 1 1 0) t)))

(defcase each-box-is-explained
  (load-compiled
   '((defclass %a () ((x :type double-float :initform 1d0 :accessor %x)))
     (defmethod %raw ((a %a) y) (declare (double-float y)) (if (> y 0) (* y (%x a)) (sqrt (- y))))
     (defmethod %array ((a %a) v) (declare (type (simple-array double-float (*)) v)) (setf (aref v 0) (* 2 (%x a))) nil)
     (defmethod %unsafe ((a %a) y) (declare (double-float y) (optimize (safety 0))) (let ((z (* y y))) (> (+ z y) z)))
     (defmethod %integers ((a %a) &optional (n 1)) (list (* n 2)))
     (defmethod %optional ((a %a) &optional (n 1)) (let ((y (* n (%x a)))) (+ y 1d0)))
     (defmethod %keyed ((a %a) y &key) (declare (double-float y)) (> y 0))
     (defmethod %debug ((a %a)) (declare (optimize (debug 3))) (* 2 (%x a)))
     (defmethod %handler ((a %a)) (handler-case (/ 2 (%x a)) (error () nil)))
     (defmethod %protect ((a %a)) (unwind-protect (/ 2 (%x a)) (note 1)))
     (defmethod %values ((a %a)) (values (* 2 (%x a)) 1))
     (defmethod %stores ((a %a)) (setf (%x a) (* 2 (%x a))) nil)
     (defmethod %by-name ((a %a)) (setf (slot-value a 'x) (* 2 (%x a))) nil)
     (defmethod %passes ((a %a)) (note (* 2 (%x a))) nil)
     (defmethod %next ((a %a)) (declare (optimize (safety 3))) (note #'call-next-method) (* 2 (%x a)))
     (defmethod %closure ((a %a)) (note #'call-next-method) (* 2 (%x a)))
     (defmethod %before ((a %a)) (* 2 (%x a)))
     (defmethod %before :before (a))
     (defmethod %apart ((a %a)) (* 2 (%x a)))
     (defmethod %apart :before ((a string)))
     (defgeneric %summed (a) (:method-combination +))
     (defmethod %summed + ((a %a)) (* 2 (%x a)))))
  (eval '(defmethod %evaluated ((x double-float)) x))
  (eval '(defmethod %constant (x) (* 2d0 (call-next-method))))
  (once (mapcar #'faults '(%raw %array %unsafe %integers %apart %closure %x)) (0 0 0 0 0 0 0))
  (once (loop for (name words) on '(%optional "it has &OPTIONAL" %keyed "it has &OPTIONAL" %debug "it was compiled at DEBUG 3"
                                    %handler "it has CATCH" %protect "it has CATCH" %values "one is among several"
                                    %stores "it stores" %by-name "it stores" %passes "it stores" %next "it keeps its arguments"
                                    %before "the :BEFORE method on (T)" %summed "its function's method combination"
                                    %evaluated "only a native" %constant "only a native")
                by #'cddr
              unless (eq t (says (explained name) "floats boxed: ~A" words)) collect name)
        ()))

(defcase method-with-many-closures-is-explained
  (eval `(defmethod %f (x) (list ,@(loop for i below 300 collect `(lambda () ,i)))))
  (once (faults '%f) 1))

(defcase traced-function-is-explained-by-name-or-by-its-tracer
  (load-compiled '((defmethod %f (x) x) (defun %plain (x) x)))
  (eval '(trace %f %plain))
  (once (loop for f in (list '%f (fdefinition '%f)) collect (says (explained f) "The function ~S is traced" '%f)) (t t))
  (once (says (refusal 'type-error 'gfcache:explain (fdefinition '%plain)) "~S is a traced plain function" '%plain) t)
  (eval '(untrace %f %plain))
  (once (faults '%f) 0))

(defcase traced-protocol-is-blamed
  (defclass %a () ((x)))
  (once (let ((*trace-output* (make-broadcast-stream)) (si:*ignore-package-locks* t))
          (eval '(trace initialize-instance slot-boundp-using-class))
          (let ((text (unwind-protect (explained '%a) (eval '(untrace initialize-instance slot-boundp-using-class)))))
            (list (says text "INITIALIZE-INSTANCE is traced") (says text "SLOT-BOUNDP-USING-CLASS is traced"))))
        (t t)))

(defcase wrong-names-get-their-cause
  (defmethod (setf %colour) (new x) new)
  (defclass %widget () ())
  (once (list (says (refusal 'undefined-function 'gfcache:explain '%wigdet) "class named ~S. Did you mean ~S?" '%wigdet '%widget)
              (says (refusal 'undefined-function 'gfcache:statistics '(setf %color)) "Did you mean (SETF ~S)?" '%colour)
              (says (refusal 'undefined-function 'gfcache:explain :print-object) "Did you mean PRINT-OBJECT?")
              (search "mean" (refusal 'undefined-function 'gfcache:clear 'nothing-like-it))
              (says (refusal 'type-error 'gfcache:explain 'list) "LIST is a plain function")
              (says (refusal 'type-error 'gfcache:explain 'when) "WHEN is a macro")
              (says (refusal 'type-error 'gfcache:explain 'if) "IF is a special operator")
              (says (refusal 'type-error 'gfcache:explain "~A") "\"~~A\" is not a generic function or a class"))
        (t t t nil t t t t)))

(defcase report-lists-what-never-misses-and-the-budget
  (defgeneric %own (x))
  (set-funcallable-instance-function #'%own #'identity)
  (defun %report (count)
    (let ((*package* (find-package '#:traps)) (*print-base* 2) (*print-readably* t))
      (with-output-to-string (stream) (gfcache:report :count count :stream stream))))
  (once (list (says (%report 1000) "Slows: ~S~%" '%own)
              (says (%report 0) "more of the kind custom-discriminator")
              (says (%report 0) "of a budget of ~,1F MB." (/ (ext:get-limit 'ext:heap-size) 16 (expt 2 20))))
        (t t t)))

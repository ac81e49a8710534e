;;;; A program's steps as Lisp forms.

(in-package #:fuzz)

;;; WEIGHED runs as a record. GUARDED means the same, and needs bytecodes.
(macrolet ((define (name wrapper)
             `(define-method-combination ,name () ((first (:before)) (parts () :required t))
                `(,@',wrapper
                  (let ((sum 0))
                    ,@(loop for method in first collect `(call-method ,method))
                    ,@(loop for method in parts for weight from 1
                            collect `(incf sum (* ,weight (call-method ,method))))
                    sum)))))
  (define weighed (catch 'nothing))
  (define guarded (flet ((nothing ())))))

(defun initarg (slot) (intern (symbol-name slot) :keyword))
(defun parameters (signature) (subseq '(x0 x1 x2 x3 x4 x5) 0 (first signature)))

(defun lambda-list (signature)
  (append (parameters signature)
          (rest (assoc (second signature) '((:optional &optional more) (:rest &rest more) (:key &key k j))))))

(defun specializers-form (specializers)
  `(list ,@(loop for s in specializers collect (if (consp s) `(list 'eql ,(second s)) `',s))))

(defun own-method-form (function signature qualifier specializers body id)
  "A method with its own method function, which calls the next as the MOP says or as stock needs."
  `(let ((captured (identity ,id)))
     (add-method (generic ',function)
                 (make-instance (clos:generic-function-method-class (generic ',function))
                                :lambda-list ',(lambda-list signature)
                                :qualifiers ',(and qualifier (list qualifier))
                                :specializers (mapcar #'specializer ,(specializers-form specializers))
                                :function (lambda (arguments next &aux (tail (nthcdr ,(first signature) arguments)))
                                            (note (list captured (label (first arguments))
                                                        ,(ecase (second signature)
                                                           (:none '(and tail (error "Too many arguments.")))
                                                           (:optional '(if tail (first tail) 10))
                                                           (:rest '(copy-list tail))
                                                           (:key '(getf tail :k 20)))))
                                            (if next
                                                (mix captured (funcall ,(if (eq body :own)
                                                                            '(clos:method-function (first next))
                                                                            '(first next))
                                                                       arguments (rest next)))
                                                captured))))))

(defun method-form (function signature qualifier specializers body id)
  (let ((required (parameters signature))
        (tail (second signature)))
    `(let ((captured (identity ,id)))
       (declare (ignorable captured))
       (defmethod ,function ,@(and qualifier (list qualifier))
           (,@(mapcar #'list required specializers)
            ,@(ecase tail
                (:none '(&aux more)) (:optional '(&optional (more 10))) (:rest '(&rest more))
                (:key '(&key ((:k more) 20) j &aux (unused j)))))
         ,@(and (eq tail :key) '((declare (ignore unused))))
         (note (list ,id (label x0) (copy-tree more)))
         ,(ecase body
            (:plain id)
            (:closure 'captured)
            (:values `(values ,id :second))
            (:throw `(throw 'exit ,id))
            (:tail '(call-next-method))
            (:next `(mix ,id (call-next-method)))
            (:assigned `(progn (setq x0 :spoilt more :spoilt) (mix captured (call-next-method))))
            (:destroying `(progn (when (consp more) (fill more :spoilt)) (mix ,id (funcall #'call-next-method))))
            (:function `(mix ,id (apply #'call-next-method '())))
            (:macro `(mix ,id (hidden-next)))
            (:tested `(if (next-method-p) (mix ,id (call-next-method)) ,id))
            (:twice '(mix (call-next-method) (call-next-method)))
            (:arguments `(mix ,id (call-next-method ,@required ,@(other-tail signature))))
            (:applied `(mix ,id (apply #'call-next-method ,@required ',(other-tail signature))))
            (:escaping `(progn (push (lambda () (and (next-method-p) (call-next-method))) *later*) ,id)))))))

(defun drop (name qualifier specializers)
  (let ((method (find-method (generic name) (and qualifier (list qualifier)) (mapcar #'specializer specializers) nil)))
    (when method (remove-method (generic name) method))))

(defun hook-form (kind class on)
  (destructuring-bind (name qualifier lambda-list &rest body)
      (ecase kind
        (:initialize `(initialize-instance :after ((x ,class) &key extra) (note (list ',class extra))))
        (:wrap `(initialize-instance :around ((x ,class) &key) (note '(:wrap ,class)) (call-next-method)))
        (:fill `(shared-initialize :after ((x ,class) (names symbol) &key) (when (eq names t) (note '(:fill ,class)))))
        (:reinitialize `(reinitialize-instance :before ((x ,class) &key extra) (note (list :again ',class extra))))
        (:read `(clos:slot-value-using-class :before ((class t) (x ,class) (slot t)) (when *reading* (note ',class)))))
    (if on
        `(defmethod ,name ,qualifier ,lambda-list ,@body)
        `(drop ',name ,qualifier ',(loop for parameter in lambda-list while (consp parameter) collect (second parameter))))))

(defun initial-form (value) (if (oddp value) value `(note ,value)))
(defun initargs (pairs) (loop for (slot value) in pairs append (list (initarg slot) value)))

(defun test-form (object class slot)
  `(list (typep ,object ',class) (si::of-class-p ,object ',class) (typep (label ,object) ',class)
         (eq (class-of ,object) (find-class ',class)) (slot-exists-p ,object ',slot)))

(defun step-form (signatures kind &optional a b c d e)
  (ecase kind
    (:class `(defclass ,a ,b
               ,(loop for (slot value) in c
                      collect `(,slot :initarg ,(initarg slot) :accessor ,slot
                                      ,@(cond ((eq slot 'shared) `(:allocation :class :initform ,value))
                                              (value `(:initform ,(initial-form value))))))
               ,@(and (surrounded-by :metaobjects) '((:metaclass mixed-class)))
               (:default-initargs ,@(loop for (slot value) in d append (list (initarg slot) (initial-form value))))))
    (:obsolete `(make-instances-obsolete ',a))
    (:hook (hook-form a b c))
    (:generic (let* ((signature (signature a signatures)) (required (parameters signature)))
                `(defgeneric ,a ,(lambda-list signature)
                   ,@(and (surrounded-by :metaobjects)
                          '((:generic-function-class mixed-function) (:method-class mixed-method)))
                   (:method-combination ,b)
                   (:argument-precedence-order ,@(if c (reverse required) required)))))
    (:remove `(drop ',a ',b ,(specializers-form c)))
    (:method (funcall (if (member d '(:own :own-for-stock)) #'own-method-form #'method-form)
                      a (signature a signatures) b c d e))
    (:intrude `(setf *intrusion* '(,a ,b ,c)))
    (:trace `(set-tracing ',a ,b))
    (:change `(change-class ,a ',b))
    (:make (let ((initargs (initargs d)))
             `(setf ,a ,(ecase c
                          (:constant `(make-instance ',b ,@initargs))
                          (:class `(make-instance (find-class ',b) ,@initargs))
                          (:apply `(apply #'make-instance ',b ',initargs))))))
    (:again `(reinitialize-instance ,a ,@(initargs b)))
    (:read `(let ((*reading* t))
              ,(ecase c (:accessor `(,b ,a)) (:name `(slot-value ,a ',b)) (:boundp `(slot-boundp ,a ',b)))))
    (:write `(setf ,(if (eq c :accessor) `(,b ,a) `(slot-value ,a ',b)) ,d))
    (:test (test-form a b c))
    (:call (ecase b
             (:direct `(,a ,@c ,@d))
             (:funcall `(funcall (fdefinition ',a) ,@c ,@d))
             (:apply `(apply ',a (list* ,@c ',d)))))))

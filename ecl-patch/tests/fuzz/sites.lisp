;;;; Steps that go through compiled sites. All programs share those, so each finds them as the last left them.

(in-package #:fuzz)

(defparameter *guesses* '(#b1 #b10 #b11 #b101) "The arguments that a compilation takes for specialized.")
(defconstant +most-arguments+ 13)
(defvar *callers* '() "For each guess, a function of a step's kind, its name and its arguments.")
(defvar *warm-uses* 0)

(defun constructor-form (class)
  `(ecase (length arguments)
     ,@(loop for count from 0 to (* 2 (1+ (length *slots*))) by 2
             collect `(,count (make-instance ,class ,@(make-list count :initial-element '(pop arguments)))))))

(defun caller-form (guess)
  "With the first guess, the slots' functions pass for accessors. With the others, they pass for methods."
  (flet ((by-name (names make) `(ecase name ,@(loop for name in names collect (list name (funcall make name)))))
         (method (name)
           `(defmethod ,name ,(loop for x in '(x0 x1 x2) for i from 0 collect (list x (if (logbitp i guess) 'c0 t))))))
    `(lambda (kind name arguments &aux (x (first arguments)) (y (second arguments)))
       (ecase kind
         (:never ,@(mapcar #'method *functions*)
          ,@(if (= guess 1)
                `((defclass c0 () ,(loop for slot in *slots* collect `(,slot :accessor ,slot))))
                (loop for slot in *slots* collect `(defgeneric ,slot (x)) collect `(defgeneric (setf ,slot) (y x)))))
         (:warm (ffi:c-inline () () :int "{ unsigned i; @(return) = 0;
                   for (i = 0; i < sizeof _ecl_sites / sizeof *_ecl_sites; i++)
                     @(return) += _ECL_TABLE(_ecl_sites + i)[1] != 0 && _ecl_sorts[i] % ECL_SITE_SETF <= ECL_SITE_WRITER; }"))
         (:call ,(by-name *functions*
                          (lambda (name)
                            `(ecase (length arguments)
                               ,@(loop for count from 1 to +most-arguments+
                                       collect `(,count (,name ,@(make-list count :initial-element '(pop arguments)))))))))
         (:accessor ,(by-name *slots* (lambda (name) `(if y (setf (,name x) y) (,name x)))))
         (:name ,(by-name *slots* (lambda (name) `(if y (setf (slot-value x ',name) y) (slot-value x ',name)))))
         (:boundp ,(by-name *slots* (lambda (name) `(slot-boundp x ',name))))
         ,@(and (= guess 1)
                `((:make ,(by-name *classes* (lambda (class) (constructor-form `',class))))
                  (:computed ,(constructor-form 'name))
                  (:test ,(by-name *classes*
                                   (lambda (class)
                                     `(let ((name y)) ,(by-name *slots* (lambda (slot) (test-form 'x class slot)))))))))))))

(defun compile-sites ()
  "While none of the programs' names is defined. The callers with two keys get the C of other processors."
  (let ((*standard-output* (make-broadcast-stream)) (*error-output* (make-broadcast-stream)))
    (unless *callers*
      (require :cmp)
      ;; Each of their calls must have a site.
      (progv (list (find-symbol "*BUDGET-OF-THE-REST*" "GFCACHE-COMPILER")) '(1000000)
        (setf *callers* (loop for guess in *guesses*
                              collect (traps::call-with-cc-flags (if (= (logcount guess) 2) "-U__GCC_ASM_FLAG_OUTPUTS__" "")
                                                                 (lambda () (cons guess (compile nil (caller-form guess)))))))))))

(defun right-guess (name)
  (loop for (class . objects) in (clos::generic-function-spec-list (generic name))
        for i from 0
        when (or class objects) sum (ash 1 i)))

(defun site-function (step)
  "NIL if STEP uses no site."
  (flet ((use (guess kind name &rest arguments)
           (let ((caller (cdr (or (assoc guess *callers*) (first *callers*)))))
             (when (plusp (funcall caller :warm nil nil))
               (incf *warm-uses*))
             (funcall caller kind name arguments))))
    (destructuring-bind (kind &optional a b c d &rest more) step
      (declare (ignore more))
      (case (and (surrounded-by :sites) kind)
        (:call (and (<= (length (append c d)) +most-arguments+)
                    (lambda ()
                      (apply #'use (if (eq b :apply) #b11 (right-guess a)) :call a (append (mapcar #'eval c) d)))))
        (:make (and (not (eq c :apply))
                    (lambda ()
                      (set a (if (eq c :class)
                                 (apply #'use 1 :computed (find-class b) (initargs d))
                                 (apply #'use 1 :make b (initargs d)))))))
        (:read (lambda () (let ((*reading* t)) (use (if (eq a 'o3) 2 1) c b (symbol-value a)))))
        (:write (lambda () (use (if (eq a 'o3) 2 1) c b (symbol-value a) d)))
        (:test (lambda () (use 1 :test b (symbol-value a) c)))))))

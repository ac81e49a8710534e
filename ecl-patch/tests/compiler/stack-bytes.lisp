;;;; What must allocate nothing, with its answer.

(in-package #:traps)

(defmacro defquiet (name (&rest definitions) &body rows)
  "Each of ROWS is a form, which may use X and the list L, and its value."
  `(defcase ,name
     (once (load-compiled '(,@definitions
                            ,@(loop for (form) in rows for i from 0
                                    collect `(defun ,(intern (format nil "%ROW-~D" i)) (x l) (declare (ignorable x l)) ,form))))
           ())
     (defun %repeat (count function) (dotimes (i count) (funcall function 2 '(1 2 3))))
     (compile '%repeat)
     ,@(loop for (form value) in rows for i from 0 for row = (intern (format nil "%ROW-~D" i))
             collect `(once (list ',form (funcall ',row 2 '(1 2 3)) (boxes-per-call '%repeat ',row)) (,form ,value 0)))))

(defquiet handlers-and-exits-allocate-nothing ((defvar %sink))
  ((handler-case (opaque x) (warning () 0) (error (c) (list c x))) 2)
  ((handler-case (opaque x) (error (c) (setq %sink (lambda () c)))) 2)
  ((handler-case (opaque x) (error () 0) (:no-error (value) (1+ value))) 3)
  ((ignore-errors (opaque x)) 2)
  ((let ((count 0)) (handler-bind ((warning (lambda (c) (incf count) (muffle-warning c)))) (opaque x)) count) 0)
  ((block nil (handler-bind ((error (lambda (c) (return c))) (warning #'muffle-warning)) (opaque x))) 2)
  ((restart-case (opaque x) (use-value (v) :report "Use it" :interactive (lambda () (list x)) v) (continue () l)) 2)
  ((with-simple-restart (continue "Skip ~A" x) (opaque x)) 2)
  ((unwind-protect (opaque x) (opaque l)) 2)
  ((catch :out (throw :out (opaque x))) 2)
  ((locally (declare (optimize (safety 3))) (handler-case (opaque x) (error () 0))) 2)
  ((locally (declare (optimize (debug 3))) (handler-case (opaque x) (error () 0))) 2))

(defquiet closures-that-stay-allocate-nothing
    ((defvar %table (let ((table (make-hash-table))) (setf (gethash 1 table) 5) table))
     (defun %twice (f) (funcall f (funcall f 1))))
  ((let ((sum 0)) (mapc (lambda (y) (incf sum (* x y))) l) sum) 12)
  ((let ((sum 0)) (maphash (lambda (key value) (incf sum (+ x key value))) %table) sum) 8)
  ((find-if (lambda (y) (> y x)) l) 3)
  ((position-if-not (lambda (y) (< y x)) l :key (lambda (y) (+ x y))) 0)
  ((count 4 l :key (lambda (y) (* x y))) 1)
  ((car (member 6 l :test (lambda (a b) (= a (* x b))))) 3)
  ((reduce (lambda (a b) (+ a b x)) l) 10)
  ((block nil (mapc (lambda (y) (when (= y x) (return y))) l)) 2)
  ((flet ((big-p (y) (> y x))) (find-if #'big-p l)) 3)
  ((flet ((each (f) (dolist (y l 0) (funcall f y)))) (each (lambda (y) (setq x y))) x) 3)
  ((1+ (%twice (lambda (y) (+ x y)))) 6)
  ((functionp (opaque (lambda (y) y))) t))

(defquiet rest-lists-that-stay-allocate-nothing
    ((declaim (notinline %sum %some %keyed %parts))
     (defun %sum (&rest numbers) (let ((sum 0)) (dolist (n numbers sum) (incf sum n))))
     (defun %some (&rest more) (if (cddr more) (+ (length more) (pop more) (nth 1 more)) (first more)))
     (defun %keyed (&rest options &key a b) (declare (ignore b)) (+ a (getf options :b)))
     (defun %parts (&rest more) (loop for (a b) on more by #'cddr sum (* a b)))
     (defmethod %f (a &key b c) (and b c))
     (defmethod %f :around ((a integer) &rest more &key b) (apply #'call-next-method a :b (or b 1) more)))
  ((%sum x 1 2 3 4 5 6 7 8) 38)
  ((%some x 5 7) 12)
  ((%keyed :a x :b 3) 5)
  ((%parts x 3 4 5) 26)
  ((%f 1 :c x) 2))

(defquiet what-is-declared-allocates-nothing
    ((defvar %path '())
     (declaim (notinline %count %call))
     (defun %count (&rest all) (declare (dynamic-extent all)) (length (opaque all)))
     (defun %call (f) (funcall f)))
  ((let ((a (list x x)) (b (list* x (cons x 1) l))) (declare (dynamic-extent a b) (list a)) (+ (length (opaque a)) (length (opaque b)))) 7)
  ((let ((v (vector x 5))) (declare (dynamic-extent v)) (svref (opaque v) 1)) 5)
  ((let ((v (make-array 4 :initial-element x))) (declare (dynamic-extent v)) (svref (opaque v) 3)) 2)
  ((let ((v (make-array 300 :element-type '(unsigned-byte 8) :initial-element x))) (declare (dynamic-extent v)) (aref (opaque v) 299)) 2)
  ((let ((s (make-array 8 :element-type 'character :fill-pointer 0))) (declare (dynamic-extent s)) (vector-push #\a s) (string= (opaque s) "a")) t)
  ((let ((bits (make-array 9 :element-type 'bit :initial-element 1))) (declare (dynamic-extent bits)) (bit (opaque bits) 8)) 1)
  ((let ((%path (cons x %path))) (declare (dynamic-extent %path)) (car (symbol-value (opaque '%path)))) 2)
  ((flet ((f () (incf x))) (declare (dynamic-extent #'f)) (%call #'f) x) 3)
  ((let ((f (lambda () x))) (declare (dynamic-extent f)) (%call f)) 2)
  ((%count x x x) 3))

(defcase stack-frame-of-a-long-function-is-bounded
  (once (load-compiled `((defun %long (x &aux (sum 0))
                           (let* ,(loop for i below 30 collect `(,(intern (format nil "V~D" i)) (make-array 500 :initial-element x)))
                             (declare (dynamic-extent ,@(loop for i below 30 collect (intern (format nil "V~D" i)))))
                             ,@(loop for i below 30 collect `(incf sum (svref (opaque ,(intern (format nil "V~D" i))) 499)))
                             (if (zerop x) sum (+ sum (%long (1- x))))))))
        ())
  (once (%long 200) 603000))

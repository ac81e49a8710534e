;;;; Beyond its budget, a long form gets C of the size that ECL alone would write, and the same answers.

(in-package #:traps)

(defclass point () ((x :initarg :x :initform 0d0 :accessor point-x)))
(defmethod step-along ((o point) x) (setf (point-x o) (+ (* x 0.5d0) (point-x o))))

(defun repeated (count function)
  (loop for i below count collect (funcall function i)))

(defun steps (count)
  (repeated count (lambda (i) `(incf s (* ,(+ i 0.5d0) (- x y ,i))))))

(defun long-forms (kind count)
  "They define %LONG, of two doubles."
  (ecase kind
    (:steps `((defun %long (x y) (let ((s 0d0)) ,@(steps count) s))))
    (:loop `((defun %long (x y) (let ((s 0d0)) (dotimes (k 2 s) ,@(steps count))))))
    (:declared `((defun %long (x y) (declare (double-float x y)) (let ((s 0d0)) (declare (double-float s)) ,@(steps count) s))))
    (:integers `((defun %long (x y &aux (a (round x)) (b (round y)) (s 0))
                   ,@(repeated count (lambda (i) `(setq s (logxor (+ s (* ,(+ i 2) (- a b ,i))) (ash s -3))))))))
    (:series `((defun %long (x y) (+ y ,@(repeated count (lambda (i) `(* ,(/ 1d0 (1+ i)) (cos (* ,(* i 0.37d0) x)))))))))
    (:instances `((defparameter %rows (list ,@(repeated count (lambda (i) `(make-instance 'point :x ,(+ i 0.5d0))))))
                  (defun %long (x y) (list x y (mapcar #'point-x %rows)))))
    (:calls `((defun %long (x y &aux (o (make-instance 'point :x y))) ,@(repeated count (constantly '(step-along o x))))))
    (:draw `((defmethod %move ((o point) x y) (declare (double-float x y)) (setf (point-x o) (+ (* x x) (* y 0.5d0) (point-x o))))
             (defun %long (x y &aux (o (make-instance 'point)))
               ,@(repeated count (lambda (i) `(%move o (* x ,(+ i 0.5d0)) (* y ,(+ i 0.25d0))))))))))

(defun inline-pieces (text)
  "The lines of TEXT that cost the C compiler much more than their length."
  (loop for part in '("_ECL_SITE_" "_ecl_site_" "_ECL_SURELY" "_ecl_takes_pairs" "_ecl_callee" "_ecl_settle_" "goto _ecl_r")
        sum (length (lines-with part text))))

(defun measure (kind count skipped)
  "The characters of its C that are not blank, its inline pieces, and its answer."
  (let ((text (call-with-passes :*skipped-passes* skipped
                                (lambda () (call-with-cc-flags "-O0" (lambda () (load-for-c (long-forms kind count))))))))
    (list (count-if (lambda (c) (char> c #\Space)) text) (inline-pieces text) (funcall '%long 1.5d0 0.25d0))))

(defun verdict (kind)
  "From 200 steps to 400: whether the C grows by at most 1.2 of what it does with no pass, how many inline pieces it
gains, and whether the answers are the same."
  (destructuring-bind (short long plain-short plain-long)
      (loop for skipped in '(nil t) nconc (loop for count in '(200 400) collect (measure kind count skipped)))
    (list (<= (- (first long) (first short)) (* 1.2 (- (first plain-long) (first plain-short))))
          (max 0 (- (second long) (second short)))
          (and (equal (third short) (third plain-short)) (equal (third long) (third plain-long))))))

(defcase long-function-of-floats-grows-as-on-stock
  (once (mapcar #'verdict '(:steps :loop :declared :series)) ((t 0 t) (t 0 t) (t 0 t) (t 0 t))))

(defcase long-function-of-integers-grows-as-on-stock
  (once (verdict :integers) (t 0 t)))

(defcase long-function-of-calls-grows-as-on-stock
  (once (mapcar #'verdict '(:calls :draw)) ((t 0 t) (t 0 t))))

(defcase long-table-of-instances-grows-as-on-stock
  (once (verdict :instances) (t 0 t)))

(defun pieces-in (&rest forms)
  (inline-pieces (load-for-c forms)))

(defcase code-that-runs-once-has-no-sites
  (once (pieces-in '(defparameter %once (step-along (make-instance 'point) (* 2d0 (point-x (make-instance 'point)))))) 0)
  (once (plusp (pieces-in '(dotimes (i 2) (step-along (make-instance 'point) i)))) t)
  (once (plusp (pieces-in '(defun %often (o) (step-along o 1)))) t))

(defcase loop-keeps-its-budget-after-long-code
  (once (let ((text (load-for-c `((defun %late (o x) ,@(repeated 200 (constantly '(step-along o x)))
                                    (dotimes (i 2) (slot-value o 'x)))))))
          (length (lines-with "_ecl_site_read" text)))
        1))

(defcase very-long-code-has-fewer-sites
  (defun %sites (count wrap)
    (call-with-cc-flags "-O0" (lambda () (pieces-in `(defun %very-long (o x) (,@wrap ,@(repeated count (constantly '(step-along o x)))))))))
  (once (loop for wrap in '((progn) (loop)) collect (round (%sites 400 wrap) (%sites 1600 wrap))) (4 4)))

(defcase only-what-defines-is-left-unoptimized
  (defun %cold-functions (&rest forms &aux count)
    (load-compiled forms (lambda (file)
                           (prog1 (compile-file file :h-file t)
                             (with-open-file (in (compile-file-pathname file :type :h))
                               (setf count (loop for line = (read-line in nil) while line count (search "_ECL_COLD(" line)))))))
    count)
  (once (%cold-functions '(defun %define () (defmethod %defined ((o point)) o))) 1)
  (once (%cold-functions '(declaim (si::c-export-fname ("exported_definer" %exported)))
                         '(defun %exported () (defmethod %defined ((o point)) o)))
        1)
  (once (%cold-functions '(defun %seldom (o) (when (null o) (defmethod %defined ((o point)) o)) (point-x o))) 0)
  (once (%cold-functions '(defun %loops (o) (defmethod %defined ((o point)) o) (dotimes (i 9) (point-x o)))) 0))

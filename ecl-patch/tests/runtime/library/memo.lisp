;;;; What is remembered of types and of control strings is never stale, keeps nothing alive, and stays within the budget.

(in-package #:traps)

(defun is-subtype (a b) (multiple-value-list (subtypep a b)))

(defcase a-later-deftype-is-seen
  (defun %answers ()
    (list (typep 5 (opaque '%small)) (typep 5 (opaque '(or null (%up-to 3)))) (is-subtype '%small 'bit)
          (upgraded-array-element-type '%small) (array-element-type (make-sequence (opaque '%row) 1))
          (type-of (coerce '(1) (opaque '%row)))))
  (deftype %small () '(integer 0 1))
  (deftype %up-to (n) `(integer 0 ,n))
  (deftype %row () '(vector %small))
  (always (%answers) (nil nil (t t) bit bit (simple-array bit (1))))
  (eval '(deftype %small () '(integer 0 200)))
  (eval '(deftype %up-to (n) `(integer 0 ,(* 2 n))))
  (always (%answers) (t t (nil t) ext:byte8 ext:byte8 (simple-array ext:byte8 (1)))))

(defcase a-later-class-or-structure-is-seen
  (defclass %top () ())
  (always (list (is-subtype '(or %late null) '(or %top null)) (signals error (typep 1 (opaque '%late)))) ((nil nil) t))
  (defclass %late () ())
  (always (list (is-subtype '(or %late null) '(or %top null)) (typep 1 (opaque '%late))) ((nil t) nil))
  (defclass %late (%top) ())
  (always (is-subtype '(or %late null) '(or %top null)) (t t))
  (always (is-subtype '(or %record) 'structure-object) (nil nil))
  (eval '(defstruct %record))
  (always (is-subtype '(or %record) 'structure-object) (t t))
  (always (is-subtype '(or %late null) '(or %top null)) (t t))
  (setf (find-class '%late) nil)
  (always (is-subtype '(or %late null) '(or %top null)) (nil nil)))

(defcase a-type-may-change-in-place
  (defparameter %element (list 'unsigned-byte 8))
  (defparameter %type (list 'vector %element))
  (defun %answers ()
    (list (is-subtype %element '(integer 0 255)) (upgraded-array-element-type %element) (typep #*1 %type)
          (array-element-type (make-sequence %type 1)) (array-element-type (coerce '(1) %type))))
  (always (%answers) ((t t) ext:byte8 nil ext:byte8 ext:byte8))
  (setf (second %element) 16)
  (always (%answers) ((nil t) ext:byte16 nil ext:byte16 ext:byte16))
  (setf (second %element) 1)
  (always (%answers) ((t t) bit t bit bit))
  ;; What was remembered of the first content has none of those conses.
  (always (let ((type (list 'vector (list 'unsigned-byte 8))))
            (list (typep #*1 type) (array-element-type (make-sequence type 1)) (array-element-type (coerce '(1) type))))
          (nil ext:byte8 ext:byte8)))

(defcase objects-in-a-type-are-compared-by-eql
  (deftype %one-of (&rest objects) `(member ,@objects))
  (defun %twins (a b)
    (list (typep a `(%one-of ,a)) (typep a `(%one-of ,b)) (typep b `(%one-of ,b)) (is-subtype `(eql ,a) `(member ,a 1)) (is-subtype `(eql ,a) `(member ,b 1))))
  (always (list (%twins (list 1) (list 1)) (%twins (copy-seq "a") (copy-seq "a")) (%twins 0d0 -0d0) (%twins 1 1.0))
          ((t nil t (t t) (nil t)) (t nil t (t t) (nil t)) (t nil t (t t) (nil t)) (t nil t (t t) (t t)))))

(defcase what-depends-on-an-object-is-not-remembered
  (defclass %a () ())
  (defclass %b () ())
  (defparameter %object (make-instance '%a))
  (defparameter %flag t)
  (defun %flagged (x) x %flag)
  (deftype %that () `(eql ,%object))
  (deftype %flagged () '(satisfies %flagged))
  (always (list (is-subtype `(eql ,%object) '%a) (is-subtype '%that '%a) (typep 1 (opaque '%flagged))) ((t t) (t t) t))
  (progn (change-class %object '%b) (setq %flag nil))
  (always (list (is-subtype `(eql ,%object) '%a) (is-subtype '%that '%a) (typep 1 (opaque '%flagged))) ((nil t) (nil t) nil)))

(defcase a-very-long-or-deep-type-is-still-answered
  (once (typep 9999 (list 'or 'null (cons 'member (loop for i below 10000 collect i)))) t)
  (always (let ((type 'bit)) (dotimes (i 100) (setq type (list 'or type))) (is-subtype type 'integer)) (t t)))

(defcase no-answer-keeps-a-class-or-an-object-alive
  (deftype %just (x) `(eql ,x))
  (defparameter %pointers
    (join (spawn (lambda ()
                   ;; All definitions come first, since each empties the memo.
                   (loop for object in (loop repeat 100
                                             for class = (make-instance 'standard-class)
                                             collect (make-instance class)
                                             do (remove-direct-subclass (find-class 'standard-object) class))
                         for class = (class-of object)
                         do (subtypep `(or ,class null) 'standard-object) (subtypep class 'list) (typep 1 `(%just ,object))
                         collect (ext:make-weak-pointer class))))))
  (dotimes (i 3) (collect-garbage))
  (once (< (count-if #'ext:weak-pointer-value %pointers) 20) t))

(defcase a-deftype-in-another-thread-gives-the-old-answer-or-the-new
  (deftype %moving () '(integer 0 9))
  (once (set-difference (answers-during (lambda () (is-subtype '(or %moving) '(integer 0 9)))
                                        (lambda ()
                                          (dolist (limit '(99 9))
                                            (eval `(deftype %moving () '(integer 0 ,limit)))
                                            (assert (eq (= limit 9) (subtypep '(or %moving) '(integer 0 9)))))))
                        '((t t) (nil t)) :test #'equal)
        ()))

(defcase a-control-string-may-change-in-place
  (defparameter %control (copy-seq "<~D>"))
  (always (format nil %control 17) "<17>")
  (setf (char %control 2) #\X (char %control 0) #\[)
  (always (format nil %control 17) "[11>")
  (always (format nil (copy-seq "<~D>") 17) "<17>")
  (progn (replace %control "<~Q>") (ignore-errors (format nil %control 1)) (replace %control "<~A>"))
  (always (handler-case (format nil (copy-seq "<~Q>") 1) (error (e) (and (search "<~Q>" (princ-to-string e)) t))) t))

(defcase control-strings-and-types-stay-within-the-budget
  (dotimes (i 200000) (format nil (concatenate 'string "~A has a control string of its own, which is number " (princ-to-string i)) i))
  (dotimes (i 100000) (typep i (list 'mod (1+ i))))
  (once (< (clos::cache-bytes) (* 24 1024 1024)) t)
  (once (list (format nil "~A!" 1) (typep 1 (list 'mod 2))) ("1!" t)))

(defcase a-method-that-keeps-formats-stream-cannot-spoil-later-text
  (defclass %keeper () ())
  (defvar %kept)
  (defmethod print-object ((x %keeper) stream) (setq %kept stream) (format stream "~A" (format nil "in~A" "ner")))
  (defclass %writer () ())
  (defmethod print-object ((x %writer) stream) (ignore-errors (write-string "stale" %kept)) (write-string "w" stream))
  (always (let ((*print-pretty* nil)) (list (format nil "a ~A b" (make-instance '%keeper)) (format nil "c ~A d" (make-instance '%writer))))
          ("a inner b" "c w d")))

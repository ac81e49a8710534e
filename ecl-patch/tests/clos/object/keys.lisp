;;;; EQL specializers on objects whose equality is more than their address or their bits.

(in-package #:traps)

(defun nans (type)
  "Two NaNs of TYPE with different bits."
  (let ((traps (ext:trap-fpe 'last nil)))
    (ext:trap-fpe t nil)
    (unwind-protect (list (coerce (ext:nan) type) (- (coerce (ext:nan) type)))
      (ext:trap-fpe traps t))))

(defun answers-beside (object twin &rest others)
  "What a new function with a method on OBJECT gives for each, when it meets TWIN first."
  (let ((gf (make-instance 'standard-generic-function :lambda-list '(x))))
    (add-constant-method gf (list (find-class t)) :other)
    (add-constant-method gf (list (intern-eql-specializer object)) :same)
    (loop repeat 3 for answers = (mapcar gf `(,twin ,@others ,object)) finally (return answers))))

(defcase every-nan-is-one-eql-key
  (defmethod %f ((x float)) :number)
  (defmethod %f ((x (eql (first (nans 'double-float))))) :nan)
  (always (list (%f (second (nans 'double-float))) (%f 1d0) (%f (first (nans 'double-float)))) (:nan :number :nan)))

(defcase nans-of-each-type
  (once (loop for type in '(single-float double-float long-float)
              for (a b) = (nans type)
              for one = (coerce 1 type)
              collect (answers-beside a b one)
              collect (answers-beside (complex a one) (complex b one) (complex one one))
              #+complex-float collect
              #+complex-float (answers-beside (si:complex-float one a) (si:complex-float one b)
                                              (si:complex-float one one))
              into answers
              finally (return (remove-duplicates answers :test #'equal)))
        ((:same :other :same))))

(defcase nans-are-one-key-of-a-hash-table-and-one-specializer
  (defparameter %nans (nans 'double-float))
  (once (loop for test in '(eql equal)
              for table = (make-hash-table :test test)
              do (setf (gethash (first %nans) table) t)
              collect (values (gethash (second %nans) table)))
        (t t))
  (once (apply #'eq (mapcar #'intern-eql-specializer %nans)) t))

(defcase numbers-that-are-equal-and-not-eql
  (defun %fresh (text) (values (read-from-string text)))
  (once (loop for (text . others) in '(("0.0" "-0.0" "0" "0d0") ("-0d0" "0d0" "-0l0") ("1l0" "1d0" "-1l0")
                                       ("#c(0.0 1.0)" "#c(-0.0 1.0)" "#c(0 1)") ("1/3" "-1/3" "2/3")
                                       ("18446744073709551616" "-18446744073709551616" "36893488147419103232"))
              for answers = (apply #'answers-beside (%fresh text) (%fresh text) (mapcar #'%fresh others))
              unless (equal answers `(:same ,@(make-list (length others) :initial-element :other) :same))
                collect text)
        ()))

;; Changing a float's bits makes its stored hash wrong, as a fault in hashing would.
(defcase wrong-hash-poisons-no-entry
  (load-compiled '((defun %overwrite (x)
                     (ffi:c-inline (x) (:object) :void "ecl_double_float(#0) = 7.0" :one-liner t :side-effects t))))
  (defparameter %key (read-from-string "5d0"))
  (defmethod %f ((x float)) :number)
  (defmethod %f ((x (eql %key))) :key)
  (always (%f %key) :key)
  (%overwrite %key)
  (always (%f 7d0) :key)
  (always (%f 1d0) :number))

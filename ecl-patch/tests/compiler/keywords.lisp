;;;; Keywords mean the same, wherever they are parsed.

(in-package #:traps)

(defcase callee-parses-as-the-standard-says
  (in-compiled-file
    (defun %plain (&key a (b (list a) given)) (list a b given))
    (defun %rest (&rest all &key a) (list a (length all)))
    (defun %kept (&rest all &key a) (list a all))
    (defun %own (&key a allow-other-keys) (list a allow-other-keys))
    (defun %late (p q r s u v w &key a) (list p q r s u v w a)))
  (once (list (funcall '%plain) (funcall '%plain :b 1 :a 2 :b 3) (funcall '%plain :c 1 :allow-other-keys t :allow-other-keys nil)
              (funcall '%rest :a 1 :a 2) (funcall '%rest :c 1 :allow-other-keys 1) (funcall '%kept :a 1)
              (funcall '%own :c 1 :allow-other-keys 2) (funcall '%late 1 2 3 4 5 6 7 :a 8)
              (apply '%plain (append (loop repeat 50 collect :a collect 1) '(:b 2))))
        ((nil (nil) nil) (2 1 t) (nil (nil) nil) (1 4) (nil 4) (1 (:a 1)) (nil 2) (1 2 3 4 5 6 7 8) (1 2 t)))
  (once (loop for f in '(%plain %rest %kept %own)
              always (loop for arguments in '((:a) (:c 1) (1 2) (nil 1) (:allow-other-keys nil :allow-other-keys t :c 1))
                           always (eq t (signals program-error (apply f arguments)))))
        t)
  (once (loop for count in '(0 1 5 6 7 63 64 200) for list = (make-list count :initial-element count) always (equal (apply #'list list) list)) t))

(defcase local-function-is-parsed-at-its-calls
  (once (let ((text (load-for-c '((defun %calls (b)
                                    (flet ((%f (x &key (a (note b)) (b (note a) given)) (return-from %f (list x a b given))))
                                      (list (%f 1) (%f 1 :b (note 2) :a (note 3) :b (note 4)))))
                                  (defun %recurs (n)
                                    (labels ((%down (n &key (sum 0)) (if (zerop n) sum (%down (1- n) :sum (+ sum n)))))
                                      (%down n)))))))
          (search "cl_parse_key" text))
        nil)
  (once (noting (%calls 9)) (((1 9 9 nil) (1 3 2 t)) 9 9 2 3 4))
  (once (%recurs 10) 55))

(defcase other-calls-of-a-local-function-stay
  (in-compiled-file
    (defun %calls (key)
      (flet ((%f (&key (a 1)) a))
        (flet ((%f (&key (a (%f :a 2))) (list a)) (%g () (%f :a 3)))
          (list (%f) (%g) (%f key 4) (apply #'%f '(:a 5)) (%f :c 1 :allow-other-keys t) (signals program-error (%f :c 1))
                (signals program-error (%f :a)) (flet ((%f (&rest all) all)) (%f :a 6)) (macrolet ((%f (&rest all) `',all)) (%f :a 7))
                (flet ((%typed (&key n) (declare (fixnum n)) (declare (ignorable n)) 8)) (%typed)))))))
  (once (%calls :a) ((2) 3 (4) (5) (2) t t (:a 6) (:a 7) 8)))

(defcase constructor-is-parsed-at-its-calls
  (in-compiled-file (defstruct (%point (:constructor %new)) (x 0 :type fixnum) (y :none) (z (note :default))))
  (once (let ((text (load-for-c '((defun %make (x) (%new :z (note 1) :x (note x) :z (note 2)))
                                  (defun %defaulted () (%new :x 1))))))
          (length (lines-with "si_make_structure" text)))
        1)
  (defun %parts (point) (mapcar (lambda (slot) (slot-value point slot)) '(x y z)))
  (always (noting (%parts (%make 5))) ((5 :none 1) 1 5 2))
  (always (noting (%parts (%defaulted))) ((1 :none :default) :default))
  (once (signals type-error (%make :five)) t))

(defcase parsed-constructor-takes-each-type-of-slot
  (once (load-compiled '((deftype %maybe () '(or null (function (t) t)))
                         (defstruct (%box (:constructor %new)) (f nil :type %maybe) (next nil :type (or null %later)) (size 1.0 :type (single-float 0.0)))
                         (defun %make (f size) (%new :f f :size size))
                         (defun %wrong () (%new :size 'large))
                         (defstruct %later)))
        ())
  (once (list (slot-value (%make #'car 2.0) 'size) (signals type-error (%make 1 2.0)) (signals type-error (%make nil -2.0)) (signals type-error (%wrong)))
        (2.0 t t t)))

(defcase parsed-constructor-follows-its-name
  (in-compiled-file (defstruct (%point (:constructor %new)) (x 0) (y 1)))
  (in-compiled-file (defun %make () (%new :x 5)))
  (always (slot-value (%make) 'y) 1)
  (in-compiled-file (defstruct (%point (:constructor %new)) (x 0) (y 2)))
  (always (slot-value (%make) 'y) 2)
  (in-compiled-file (defun %make () (%new :x 5)))
  (once (progn (eval '(trace %new))
               (unwind-protect (plusp (length (with-output-to-string (*trace-output*) (%make)))) (eval '(untrace %new))))
        t)
  (always (slot-value (%make) 'y) 2)
  (setf (fdefinition '%new) #'list)
  (always (%make) (:x 5))
  (fmakunbound '%new)
  (once (signals undefined-function (%make)) t))

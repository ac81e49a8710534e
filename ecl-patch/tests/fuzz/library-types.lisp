;;;; The families of types and of hash tables.

(in-package #:library)

(defstruct point x y)
(defclass special-thing (thing) ())
(deftype small (&optional (limit 9)) `(integer 0 ,(if (eq limit '*) 9 limit)))
(deftype maybe (type) `(or null ,type))
(deftype one-of (&rest objects) `(member ,@objects))
(deftype tree () '(or symbol (cons integer symbol)))

(defparameter *twins* (list (list 1) (list 1) (copy-seq "a") (copy-seq "a") (make-instance 'thing)))

(defun some-object ()
  (pick (- (below 12) 1) 300 (expt 2 70) 1.5 1d0 1/2 #\a nil 'a :k (any *twins*) (cons 1 'a) (make-point) (make-instance 'special-thing)
        (sequence-of (some-kind) (below 3))))

(defun some-type (&optional (depth 2))
  (if (or (zerop depth) (chance 40))
      (pick (any '(integer fixnum bignum bit unsigned-byte number float symbol keyword null list cons sequence string simple-string vector
                   character boolean t nil small octets tree point thing special-thing))
            (list 'integer (below 3) (pick '* (+ 3 (below 300)) (list 9))) (list 'unsigned-byte (1+ (below 9))) (list 'mod (1+ (below 9)))
            (list 'small (below 12)) (list 'octets (below 3)) (list 'double-float 0d0 (pick 1d0 2d0)) (find-class (any '(thing point special-thing)))
            (list 'vector (pick t 'character (list 'unsigned-byte 8) 'small '*) (pick '* (below 3))))
      (pick (list (pick 'or 'and) (some-type (1- depth)) (some-type (1- depth))) (list 'not (some-type (1- depth))) (list 'maybe (some-type (1- depth)))
            (list (pick 'member 'one-of) (below 3) (pick 'a #\a (any *twins*))) (list 'eql (pick (below 3) (any *twins*))))))

;; Each type is fresh, so that stock's cache by address has no say.
(deffamily types
  (pick (let ((type (some-type))) (loop repeat 3 collect (let ((x (some-object))) (outcome (lambda () (and (typep x type) t))))))
        (let ((type (list 'cons (some-type) (list 'satisfies 'symbolp))) (x (cons (some-object) (some-object)))) (outcome (lambda () (and (typep x type) t))))
        (let ((a (some-type)) (b (some-type)))
          (list (portrait (list a b)) (outcome (lambda () (multiple-value-bind (is sure) (subtypep a b) (list (and is t) sure))))))
        (call 'upgraded-array-element-type (some-type 1))
        (call 'typep 1 (pick 'no-such-type '(no-such-type 1) 5))))

(defun some-table-key (test)
  (let ((n (below (pick 4 40 400))))
    (if (eq test 'eq)
        (pick n (code-char (+ 32 n)) (any '(a b nil)) (any *twins*))
        (pick n (code-char (+ 32 n)) (any '(a b nil)) (any *twins*) (+ (expt 2 70) n) (+ n 0.25d0) (/ 1 (+ 3 (* 2 n)))
              (coerce (format nil "~A~vD" (pick "key" "KEY") (mod n 19) n) (pick 'simple-base-string '(simple-array character (*))))
              (format nil "~C~D" (code-char (+ 900 (mod n 64))) (mod n 3)) (list 1 2 3 n) (list (list n) 'a)
              (coerce (loop for i below (1+ (mod n 70)) collect (ldb (byte 1 (mod i 9)) n)) 'bit-vector)
              (vector n #\a) (make-point :x n :y (pick "y" "Y"))))))

(deffamily tables
  (let* ((test (any '(eq eql equal equalp)))
         (table (apply #'make-hash-table :test (pick test (fdefinition test))
                       (append (and (chance 20) (list :size (below 40))) (and (chance 10) (list :rehash-size (pick 1 7 1.1 4.0)))
                               (and (chance 10) (list :rehash-threshold (pick 0.5 1 0.9))))))
         (keys '()))
    (list (loop for step below (pick 20 300)
                for key = (if (and keys (chance 30)) (any keys) (first (push (some-table-key test) keys)))
                collect (pick (setf (gethash key table) step) (setf (gethash key table) step) (setf (gethash key table) step)
                              (multiple-value-list (gethash key table :none)) (remhash key table)
                              (cond ((chance 2) (hash-table-count (clrhash table)))
                                    ((chance 5) (hash-table-count (setf table (si::copy-hash-table table))))
                                    ((chance 10) (maphash (lambda (k v) (if (evenp v) (remhash k table) (setf (gethash k table) (+ v 2)))) table))
                                    (t (hash-table-count table)))))
          (hash-table-test table) (hash-table-rehash-size table) (hash-table-rehash-threshold table)
          (sort (loop for value being the hash-values of table collect value) #'<))))

;;;; Hash tables find each key that they hold.

(in-package #:traps)

;; 18.1.1, EQUALP
(defcase equalp-table-finds-a-number-in-any-form
  (defun %count (&rest keys) (let ((table (make-hash-table :test 'equalp))) (dolist (k keys (hash-table-count table)) (setf (gethash k table) t))))
  (always (list (%count 3 3f0 3d0) (%count 0 0d0 -0d0)) (1 1))
  (always (list (%count 1/2 0.5f0 0.5d0) (%count (expt 2 70) (float (expt 2 70) 1d0)) (%count 3 #c(3d0 0d0)) (%count #c(1 2) #c(1d0 2d0)))
          (1 1 1 1))
  (always (%count (vector 1 2) (make-array 2 :element-type 'double-float :initial-contents '(1d0 2d0))
                  (make-array 2 :element-type '(unsigned-byte 8) :initial-contents '(1 2)))
          1)
  (always (list (%count "ab" "AB" (vector #\a #\B)) (%count #*10 (vector 1 0))) (1 1)))

(defcase weak-table-drops-dead-instances-and-keeps-live-ones
  (defclass %a () ((n :initarg :n :reader %n)))
  (defmethod %touch ((o %a)) (%n o))
  (defparameter %by-key (make-hash-table :test 'eq :weakness :key))
  (defparameter %by-value (make-hash-table :weakness :value))
  (defparameter %kept
    (join (spawn (lambda ()
                   (loop for n below 2000
                         for o = (make-instance '%a :n n)
                         do (setf (gethash o %by-key) (list (%touch o)) (gethash n %by-value) o)
                         when (zerop (mod n 20)) collect o)))))
  (dotimes (i 3) (collect-garbage))
  (once (loop for o in %kept count (and (equal (gethash o %by-key) (list (%n o))) (eq o (gethash (%n o) %by-value)))) 100)
  (once (let ((seen 0))
          (maphash (lambda (o v) (incf seen) (assert (equal v (list (%n o))))) %by-key)
          (maphash (lambda (n o) (incf seen) (assert (eql n (%n o)))) %by-value)
          (or (<= 200 seen 580) seen))
        t)
  (once (let ((n (+ (hash-table-count %by-key) (hash-table-count %by-value)))) (or (<= 200 n 580) n)) t))

(defun finds-p (test key other)
  (let ((table (make-hash-table :test test)))
    (setf (gethash key table) t)
    (values (gethash other table))))

(defcase equal-numbers-hash-alike
  (once (loop for x in (list 1f0 -0.75f0 1f30 1d-300 -1d300 0.1d0 0.1l0 (float most-negative-fixnum 1d0) (- (float most-negative-fixnum 1d0))
                             least-positive-double-float least-positive-long-float most-positive-long-float most-negative-long-float)
              unless (and (finds-p 'equalp x (rational x)) (finds-p 'equalp x (float x 1l0)) (finds-p 'equalp (list x) (list (complex x 0))))
                collect x)
        ())
  (once (list (finds-p 'equalp (expt 10 6000) (expt 10 6000)) (finds-p 'equalp (/ (expt 3 20000)) (/ (expt 3 20000)))) (t t)))

(defcase displaced-bits-hash-as-their-copy
  (once (loop for offset below 10
              for bits = (make-array 20 :element-type 'bit :displaced-to #*101100111000111100001111100000 :displaced-index-offset offset)
              always (finds-p 'equal bits (copy-seq bits)))
        t))

(defcase weak-tables-keep-what-lives-through-growth-and-removal
  (defun %lost (weakness &rest options &aux (table (apply #'make-hash-table :test 'eq :size 16 :weakness weakness options)) (kept '()))
    (dotimes (round 6)
      (dotimes (i 300)
        (let ((key (list i)) (value (list i)))
          (setf (gethash key table) value)
          (when (zerop (mod i 7)) (push (cons key value) kept))))
      (collect-garbage)
      (hash-table-count table)
      (loop repeat 10 do (assert (remhash (car (pop kept)) table))))
    (let ((copy (si:copy-hash-table table)) (content (ext:hash-table-content table)))
      (list (loop for (key . value) in kept
                  count (not (and (eq (gethash key table) value) (eq (gethash key copy) value) (eq (cdr (assoc key content)) value))))
            (< (hash-table-count table) 900))))
  (once (loop for weakness in '(:key :value :key-and-value :key-or-value) collect (%lost weakness)) ((0 t) (0 t) (0 t) (0 t)))
  (once (%lost :key :synchronized t) (0 t)))

(defcase weak-table-does-not-grow-with-its-dead
  (once (let ((table (make-hash-table :test 'eq :size 64 :weakness :key)))
          (dotimes (round 60 (< (hash-table-size table) 2000))
            (dotimes (i 100) (setf (gethash (list i) table) i))
            (collect-garbage)))
        t))

(defcase entry-lasts-while-its-key-does
  (defparameter %table (make-hash-table :test 'eq :weakness :key-or-value))
  (defparameter %keys (loop for i below 100 collect (let ((key (list i))) (setf (gethash key %table) (list i)) key)))
  (collect-garbage)
  (once (loop for key in %keys always (equal (gethash key %table) key)) t))

(defcase weak-pointer-to-a-cons-never-dangles
  (defparameter %pointers (loop for i below 1000 collect (ext:make-weak-pointer (list i))))
  (defparameter %static (ext:make-weak-pointer 'car))
  (collect-garbage)
  (setq *sink* (make-list 1000000 :initial-element :other))
  (once (loop for pointer in %pointers for i from 0 always (member (ext:weak-pointer-value pointer) (list nil (list i)) :test #'equal)) t)
  (once (values (ext:weak-pointer-value %static)) car))

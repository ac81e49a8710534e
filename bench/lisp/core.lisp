;;;; What the bodies of methods do: one row per kind of work, to be timed beside SBCL.
;;;; Each Lisp compiles it at its default policy, as libraries are, and only a row's own forms declare anything.

(defpackage :yardstick (:use :cl))
(in-package :yardstick)
(defvar *rows* nil)
(defvar *sink*)

(defmacro defrow (name (var data) form)
  "FORM's value is stored, so that no compiler drops it. I counts from 0 to 1023."
  `(push (list ,name (lambda () ,data)
               (lambda (v rounds)
                 (declare (simple-vector v) (fixnum rounds))
                 (let ((kept (make-array 1)))
                   (declare (simple-vector kept))
                   (setq *sink* kept)
                   (dotimes (r rounds (* 1024 rounds))
                     (declare (fixnum r))
                     (dotimes (i 1024)
                       (declare (fixnum i))
                       (let* ((,var (locally (declare (optimize (safety 0))) (svref v i)))
                              (value ,form))
                         (locally (declare (optimize (safety 0)))
                           (setf (svref kept 0) value))))))))
         *rows*))

(defun cycle (things)
  (let ((things (coerce things 'vector)) (v (make-array 1024)))
    (dotimes (i 1024 v) (setf (svref v i) (aref things (mod i (length things)))))))
(defun numbers () (cycle (loop for n below 1024 collect (+ 1000 (* n 37)))))
(defun words () (cycle (loop for n below 64 collect (coerce (format nil "a word, number ~D" n) '(simple-array character (*))))))
(defun octets (length)
  (let ((octets (make-array length :element-type '(unsigned-byte 8))))
    (dotimes (i length octets) (setf (aref octets i) (mod (* i 7) 256)))))
(defun lists () (cycle (list (loop for n below 16 collect n))))

;;; Integers

(defrow "integer-arithmetic" (x (numbers)) (- (+ (* x 3) i) (* i 2)))
(defrow "integer-comparison" (x (numbers)) (and (< 0 x 100000) (/= x i) (max x 2000)))
(defrow "integer-division" (x (numbers)) (+ (floor x 7) (mod x 13)))
(defrow "integer-bits" (x (numbers)) (logand (logxor (ash x 5) (ash x -3)) (ldb (byte 16 2) x)))
(defun count-up (n) (let ((sum 0)) (dotimes (k n sum) (incf sum (* k k)))))
(defrow "counted-loop" (x (cycle '(32))) (count-up x))
(defun fnv-32 (octets)
  (declare (type (simple-array (unsigned-byte 8) (*)) octets))
  (let ((hash 2166136261))
    (declare (type (unsigned-byte 32) hash))
    (loop for octet across octets
          do (setq hash (ldb (byte 32 0) (* (logxor hash octet) 16777619))))
    hash))
(defrow "modular-32" (x (cycle (list (octets 32)))) (fnv-32 x))
(defun xorshift-64 (seed)
  (declare (type (unsigned-byte 64) seed))
  (dotimes (k 16 (ldb (byte 16 0) seed))
    (setq seed (logxor seed (ldb (byte 64 0) (ash seed 13)))
          seed (logxor seed (ash seed -7))
          seed (logxor seed (ldb (byte 64 0) (ash seed 17))))))
(defrow "modular-64" (x (numbers)) (xorshift-64 x))

;;; Arrays, strings and lists

(defrow "aref-undeclared" (x (cycle (list (numbers) (octets 1024)))) (aref x i))
(defrow "aset-undeclared" (x (cycle (list (numbers) (octets 1024)))) (setf (aref x i) 7))
(defrow "aref-two-dimensions" (x (cycle (list (make-array '(4 1024) :initial-element 1)))) (aref x 2 i))
(defun count-letters (string)
  (let ((count 0))
    (dotimes (k (length string) count)
      (let ((char (char string k)))
        (when (or (char<= #\a char #\m) (char-equal char #\W) (digit-char-p char)) (incf count))))))
(defrow "scan-string" (x (words)) (count-letters x))
(defrow "vector-push-extend" (x (cycle (list (make-array 16 :element-type 'character :adjustable t :fill-pointer 0))))
  (progn (when (zerop i) (setf (fill-pointer x) 0)) (vector-push-extend #\a x)))
(defun sum-list (list) (do ((tail list (cdr tail)) (sum 0 (+ sum (car tail)))) ((endp tail) sum)))
(defrow "walk-list" (x (lists)) (sum-list x))

;;; Structures, types and variables

(defstruct account (balance 0) (owner nil))
(defstruct (savings (:include account)) (rate 1))
(defun accounts () (cycle (list (make-account) (make-savings))))
(defrow "structure-update" (x (accounts)) (setf (account-balance x) (logand (1+ (account-balance x)) 1023)))
(defrow "structure-predicate" (x (accounts)) (and (account-p x) (savings-p x)))
(deftype octet-vector () '(simple-array (unsigned-byte 8) (*)))
(declaim (notinline checked))
(defun checked (x) (declare (type octet-vector x)) (check-type x (array * (*))) x)
(defrow "type-checks" (x (cycle (list (octets 4)))) (checked x))
(defvar *depth* 0)
(declaim (notinline depth))
(defun depth () *depth*)
(defrow "special-binding" (x (numbers)) (let ((*depth* x)) (depth)))

;;; Calls and exits

(declaim (notinline with-keys with-rest call-with two-values))
(defun with-keys (a &key (start 0) end test) (if (or end test) start a))
(defun with-rest (a &rest more) (if more (car more) a))
(defun call-with (function a) (funcall function a))
(defun two-values (a) (values a a))
(defrow "keyword-call" (x (numbers)) (with-keys x :end nil :start i))
(defrow "rest-call" (x (numbers)) (with-rest x i i))
(defrow "closure" (x (numbers)) (call-with (lambda (a) (if (eq a i) a x)) 1))
(defrow "multiple-values" (x (numbers)) (multiple-value-bind (a b) (two-values x) (eq a b)))
(defrow "handler-case" (x (numbers)) (handler-case (two-values x) (error () nil)))
(defrow "unwind-protect" (x (numbers)) (unwind-protect (two-values x) (depth)))
(defrow "exit-from-closure" (x (numbers)) (block found (call-with (lambda (a) (return-from found a)) x)))

;;; Allocation

(defrow "list-of-four" (x (numbers)) (list x i x i))
(defrow "boxed-double" (x (cycle '(1.5d0 2.5d0))) (* x x))
(defrow "small-vector" (x (cycle '(4 8))) (make-array x :initial-element nil))
(defrow "keyword-constructor" (x (numbers)) (make-savings :balance x :rate i))

;;; Hash tables

(defun table-of (test keys)
  (let ((table (make-hash-table :test test)))
    (loop for key across keys do (setf (gethash key table) key))
    (map 'vector (lambda (key) (cons (if (stringp key) (copy-seq key) key) table)) keys)))
(defrow "gethash-symbol" (x (table-of 'eq (cycle (loop repeat 200 collect (gensym))))) (gethash (car x) (cdr x)))
(defrow "gethash-integer" (x (table-of 'eql (numbers))) (gethash (car x) (cdr x)))
(defrow "gethash-string" (x (table-of 'equal (words))) (gethash (car x) (cdr x)))
(defrow "small-table" (x (words))
  (let ((table (make-hash-table :test 'equal)))
    (setf (gethash x table) 1 (gethash "id" table) 2 (gethash "name" table) 3)
    table))

;;; Sequences and text

(defrow "position-in-string" (x (words)) (position #\, x :start 1))
(defrow "find-by-key" (x (cycle (list (loop for n below 16 collect (list n))))) (find 12 x :key #'car))
(defrow "string-equal" (x (words)) (and (string= x "a word, number 12") (string-equal x "A WORD, NUMBER 12")))
(defrow "subseq-and-concatenate" (x (words)) (concatenate 'string (subseq x 2 6) "-" x))
(defrow "map-and-reduce" (x (lists)) (reduce #'+ (map 'vector #'1+ (remove-if #'oddp x))))
(defrow "sort" (x (cycle (list (loop for n below 16 collect (mod (* n 11) 17))))) (sort (copy-list x) #'<))
(defrow "string-output" (x (words)) (with-output-to-string (out) (write-string x out) (write-char #\: out) (princ i out)))
(defrow "string-input" (x (words))
  (with-input-from-string (in x) (loop while (peek-char nil in nil) count (char= (read-char in) #\r))))
(defrow "format" (x (words)) (format nil "~A has ~D item~:P" x i))

(bench::adopt-rows *rows*)

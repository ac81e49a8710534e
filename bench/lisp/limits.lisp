;;;; Memory, threads, and inputs far beyond the ordinary. These rows are for ECL only.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)) (notinline plain))

(defclass thing () ((x :initform 1 :reader x)))
(defmethod touch ((x thing)) 1)
(defun plain (x) (if x 1 0))

(defun cache-figure (function key)
  (if (find-package "GFCACHE")
      (getf (funcall (intern "STATISTICS" "GFCACHE") function) key)
      0))

;;; Memory

(ffi:clines "
#include <gc/gc_mark.h>
static void add_size(void *object, size_t bytes, void *total) { *(size_t *)total += bytes; }
static void *add_sizes(void *total) { GC_enumerate_reachable_objects_inner(add_size, total); return 0; }")

(defun bytes-in-use ()
  "The sizes of all live objects. The heap's own size would add the collector's spare room."
  (ext:gc t)
  (ext:gc t)
  (ffi:c-inline () () :unsigned-long
                "{ size_t total = 0; GC_call_with_alloc_lock(add_sizes, &total); @(return) = total; }"
                :side-effects t))

(defun bytes-per-function (warm)
  (let* ((names (loop for i below 20000 collect (symbol-for 'function i)))
         (thing (make-instance 'thing))
         (before (bytes-in-use))
         (checksum (loop for name in names
                         do (eval `(defgeneric ,name (x)))
                         when warm
                           sum (progn (eval `(defmethod ,name ((x thing)) 1))
                                      (+ (funcall name thing) (funcall name thing))))))
    (values checksum (/ (- (bytes-in-use) before) (length names)))))

(defrow memory-cold (:figure) (lambda () (bytes-per-function nil)))
(defrow memory-warm (:figure) (lambda () (bytes-per-function t)))

(defun use-and-drop ()
  "Returns weak pointers to a class and a function that have been called and detached."
  (let* ((super (find-class 'thing))
         (class (make-instance 'standard-class :direct-superclasses (list super)))
         (gf (make-instance 'standard-generic-function
                            :lambda-list '(x)
                            :method-combination (generic-function-method-combination #'touch)))
         (method (make-instance 'standard-method :lambda-list '(x) :specializers (list super)
                                                 :function (constantly 1)))
         (object (make-instance class)))
    (add-method gf method)
    (assert (= 1 (touch object) (x object) (funcall gf object) (funcall gf (class-prototype super))))
    (remove-direct-method super method)
    (remove-direct-subclass super class)
    (list (ext:make-weak-pointer class) (ext:make-weak-pointer gf))))

(defun drop-batches ()
  "Returns the percentage collected, and the heap's growth in percent over the last five batches."
  (finalize-inheritance (find-class 'thing))
  (loop repeat 10
        for pointers = (loop repeat 10000 nconc (use-and-drop))
        collect (bytes-in-use) into sizes
        sum (count-if-not #'ext:weak-pointer-value pointers) into collected
        finally (return (values (/ collected 2000) (* 100 (1- (/ (tenth sizes) (fifth sizes))))))))

(defrow collected (:figure) (lambda () (values 0 (drop-batches))))
(defrow heap-growth (:figure) (lambda () (values 0 (nth-value 1 (drop-batches)))))

;;; The table's cap

(defclass odd (thing) ())
(defmethod pair ((a thing) (b thing)) 0)
(defmethod pair ((a odd) (b thing)) 1)
(defmethod pair ((a thing) (b odd)) 2)
(defmethod touch ((x odd)) 2)

(defun things (count)
  (loop for i below count
        collect (make-instance (make-instance 'standard-class
                                              :direct-superclasses (list (find-class (if (oddp i) 'odd 'thing)))))))

(defun hits (function calls run)
  "The percentage of the CALLS of FUNCTION that hit its cache during RUN. Stock does not count them."
  (let ((before (cache-figure function :misses)))
    (funcall run)
    (and (find-package "GFCACHE") (* 100 (- 1 (/ (- (cache-figure function :misses) before) calls))))))

;;; The second round must hit.
(defrow classes-10000 (:figure)
  (lambda (&aux (things (things 10000)))
    (flet ((run () (loop for thing in things for i from 0 do (assert (= (touch thing) (1+ (mod i 2)))))))
      (run)
      (let ((hits (hits #'touch 10000 #'run)))
        (values 0 (cache-figure #'touch :capacity) hits)))))

;;; No table holds a million. But afterwards the full one must take in 4096 pairs that keep coming.
(defrow combinations-million (:figure)
  (lambda (&aux (things (things 1000)))
    (flet ((run (&optional (things (subseq things 0 64)))
             (loop for a in things for i from 0
                   do (loop for b in things for j from 0
                            do (assert (= (pair a b) (cond ((oddp i) 1) ((oddp j) 2) (t 0))))))))
      (run things)
      (run)
      (run)
      (let ((hits (hits #'pair 4096 #'run)))
        (values 0 (cache-figure #'pair :capacity) hits)))))

(defmethod special-p (x) 0)
(defmethod special-p ((x (eql 7))) 1)
(defmethod special-p ((x (eql 7d0))) 1)

;;; Three classes and two EQL methods make five entries.
(defrow values-million (:figure)
  (lambda (&aux (sum 0))
    (let ((hits (hits #'special-p 3000000
                      (lambda () (dotimes (i 1000000)
                                   (incf sum (+ (special-p i) (special-p (float i 1d0)) (special-p (make-string 1)))))))))
      (values sum (cache-figure #'special-p :entries) hits))))

;;; Threads

(defun work-of-two-threads (function other)
  "The work that two threads do in a time, over one thread's: the median of 11. The second runs OTHER."
  (let ((count (count-for function 0.05)))
    (flet ((duration (threads)
             (let ((start (seconds #'get-internal-real-time)))
               (mapc #'mp:process-join
                     (loop repeat threads for own in (list function other)
                           collect (mp:process-run-function "row" #'repeat own count)))
               (- (seconds #'get-internal-real-time) start))))
      (nth 5 (sort (loop repeat +samples+ collect (/ (* 2 (duration 1)) (duration 2))) #'<)))))

(defmacro defthreads (name form &optional (other-class ''thing))
  `(defrow ,name (:figure)
     (flet ((calls (class &aux (things (make-array +calls+ :initial-element (make-instance class))))
              (lambda () (sum-over (x things) ,form))))
       (let ((function (calls 'thing)) (other (calls ,other-class)))
         (lambda () (values (funcall function) (work-of-two-threads function other)))))))

(defthreads two-threads-control (plain x))
(defthreads two-threads (touch x))
(defthreads two-threads-two-classes (touch x) (subclass 'thing 'other))

;;; Both allocate the same bytes, so that the collector stops them as often.
(defclass couple () ((left :initarg :left) (right :initarg :right)))
(declaim (notinline keep))
(defun keep (object) object)
(defthreads two-threads-consing (if (keep (list x x x x x)) 1 0))
(defthreads two-threads-constructing (if (keep (make-instance 'couple :left x :right x)) 1 0))

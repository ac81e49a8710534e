;;;; Filling a new hash table and reading it once, to be timed beside SBCL. A figure is the time for each key.

(in-package #:bench)

(defun fill-and-read (keys options)
  (declare (simple-vector keys))
  (let ((table (apply #'make-hash-table options)))
    (dotimes (i (length keys))
      (setf (gethash (svref keys i) table) i))
    (loop for key across keys sum (gethash key table))))

(defmacro deftable (kind key &rest options)
  "The rows of 100,000 keys and of a million. KEY makes each from its index, I."
  `(progn ,@(loop for (prefix count) in '((table 100000) (million 1000000))
                  collect `(defrow ,(symbol-for prefix kind) (:warm ,count)
                             (let ((keys (make-array ,count)))
                               (dotimes (i ,count)
                                 (setf (svref keys i) ,key))
                               (lambda () (fill-and-read keys ',options)))))))

(defun text-key (i) (coerce (format nil "key number ~D" i) '(simple-array character (*))))
(defun scattered-key (i) (mod (* i 2654435761) 4294967291))

(deftable eq (list i) :test eq)
(deftable eql (scattered-key i) :test eql)
(deftable equal (text-key i) :test equal)
(deftable equalp (text-key i) :test equalp)
(deftable weak (list i) :test eq :weakness :key)
(deftable synchronized (scattered-key i) :test eql :synchronized t)

;; The best sample counts.
(setf *clock* #'real-time)

;;;; The spectral norm of a 400 by 400 matrix, in 10 iterations. An operation is one element.
;;;; The arithmetic is declared and unchecked, or ECL would box each double and hide the call.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)) (inline element))

(defclass matrix () ())

(defun element (i j)
  (declare (fixnum i j) (optimize (safety 0)))
  (let* ((sum (+ i j))
         (product (* sum (the fixnum (1+ sum))))
         (divisor (+ (the fixnum (ash product -1)) (the fixnum (1+ i)))))
    (declare (fixnum sum product divisor))
    (/ 1d0 divisor)))

(defmethod element-of ((matrix matrix) i j)
  (element i j))

(defmacro spectral-norm (element)
  `(flet ((multiply (from to transposed)
            (declare (type (simple-array double-float (400)) from to) (optimize (safety 0)))
            (dotimes (row 400)
              (declare (fixnum row))
              (let ((sum 0d0))
                (declare (double-float sum))
                (dotimes (column 400)
                  (declare (fixnum column))
                  (let* ((i (if transposed column row))
                         (j (if transposed row column))
                         (a ,element)
                         (b (aref from column))
                         (product (* a b)))
                    (declare (fixnum i j) (double-float a b product))
                    (setf sum (+ sum product))))
                (setf (aref to row) sum))))
          (ones () (make-array 400 :element-type 'double-float :initial-element 1d0))
          (dot (a b) (reduce #'+ (map 'list #'* a b))))
     (let ((u (ones)) (v (ones)) (w (ones)))
       (loop repeat 10
             do (multiply u w nil) (multiply w v t) (multiply v w nil) (multiply w u t))
       (values (round (* 1d9 (sqrt (/ (dot u v) (dot v v)))))))))

(defrow spectral-norm (:warm (* 40 400 400))
  (let ((matrix (make-instance 'matrix)))
    (lambda () (spectral-norm (element-of matrix i j)))))

(defrow spectral-norm-inline (:warm (* 40 400 400))
  (lambda () (spectral-norm (element i j))))

;;;; A plain function: the cost of the loop and of one call.

(in-package #:bench)
(declaim (optimize (speed 1) (safety 1)) (notinline plain))

(defun plain (x) x)

(defcalls control (x i) (plain x))

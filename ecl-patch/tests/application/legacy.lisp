;;;; Stock ECL compiles this file.

(in-package #:shop)

(defmethod tax ((item book))
  (floor (call-next-method) 2))

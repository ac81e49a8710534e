;;;; This file is loaded as source.

(in-package #:shop)

(defmethod discount ((item food))
  (floor (cents item) 10))

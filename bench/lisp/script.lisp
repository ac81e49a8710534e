;;;; A script that allocates little: a few definitions, 10,000 instances and a report. It runs as source.

(defclass item () ((name :initarg :name :reader name) (price :initarg :price :reader price)))
(defmethod line ((item item)) (format nil "~A costs ~D" (name item) (price item)))

(loop for i below 10000
      for item = (make-instance 'item :name "thing" :price i)
      when (zerop (mod i 10)) do (write-line (line item)))

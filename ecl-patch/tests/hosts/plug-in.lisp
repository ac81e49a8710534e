;;;; What the host in plug-in.c runs. Each thread must find its own environment.

(defclass counter () ((value :initarg :value :accessor value)))
(defmethod bump ((counter counter)) (incf (value counter)))
(defmethod bump :around ((counter counter)) (values (call-next-method) mp:*current-process*))

(defun count-from (start)
  (let ((counter (make-instance 'counter :value start)))
    (dotimes (i 100000 (value counter))
      (assert (eq (nth-value 1 (bump counter)) mp:*current-process*)))))

(defun plug-in ()
  (cons (count-from 0)
        (mapcar #'mp:process-join (loop for start from 1 to 3 collect (mp:process-run-function nil #'count-from start)))))

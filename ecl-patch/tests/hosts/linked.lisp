;;;; The Lisp of the programs that are linked against stock's libecl.

(defclass square () ((side :initarg :side :accessor side)))
(defclass folded (square) ())
(defmethod area ((shape square)) (expt (side shape) 2))
(defmethod area ((shape folded)) (* 2 (call-next-method)))

(defun report ()
  (print (list (area (make-instance 'folded :side 3)) (or (find :gfcache *features*) :stock)))
  (terpri)
  (finish-output))

;;;; What each program begins with. Loading a program as source loads its libraries, compiles it, times its RUN,
;;;; prints "RESULT name seconds checksum" and exits:
;;;;
;;;;   ecl --norc --load NAME.lisp      or      sbcl --script NAME.lisp

(let ((*load-verbose* nil))
  (require :asdf))

(defun time-this-program (&rest systems &aux (name (pathname-name *load-truename*)))
  "The file that is being loaded needs SYSTEMS, and defines RUN in the package NAME-WORKLOAD."
  (handler-bind ((error (lambda (e) (uiop:die 1 "~A: ~A" name e))))
    (let ((*standard-output* (make-broadcast-stream))
          (*load-verbose* nil)
          (*compile-verbose* nil))
      (handler-bind ((warning #'muffle-warning))
        (mapc #'asdf:load-system systems)
        (load (uiop:compile-file* *load-truename*))))
    #+ecl (ext:gc t)
    #+sbcl (sb-ext:gc :full t)
    (let* ((start (get-internal-run-time))
           (checksum (uiop:symbol-call (format nil "~:@(~A~)-WORKLOAD" name) :run))
           (ticks (- (get-internal-run-time) start)))
      (format t "~&RESULT ~A ~,3F ~D~%" name (/ ticks internal-time-units-per-second) checksum)))
  (uiop:quit 0))

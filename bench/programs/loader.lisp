;;;; What each program begins with. Loading a program as source loads its libraries, compiles it, times its RUN,
;;;; prints "RESULT name seconds checksum" and exits:
;;;;
;;;;   ecl --norc --load NAME.lisp      or      sbcl --script NAME.lisp
;;;;
;;;; The runner measures these programs in its own way: see ../lisp/program.lisp.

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
    (let ((run (symbol-function (uiop:find-symbol* :run (format nil "~:@(~A~)-WORKLOAD" name))))
          (measure (and (boundp 'cl-user::*measure*) (symbol-value 'cl-user::*measure*)))
          (start (get-internal-run-time)))
      (if measure
          (funcall measure run)
          (let ((checksum (funcall run)))
            (format t "~&RESULT ~A ~,3F ~D~%" name (/ (- (get-internal-run-time) start) internal-time-units-per-second) checksum)))))
  (uiop:quit 0))

(defun cl-user::main () (format t "main ran~%"))

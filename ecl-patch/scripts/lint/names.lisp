;;;; Prints what each Lisp file on standard input defines and uses, as "defines FILE NAME" and "uses FILE NAME".
;;;; A method gives "extends FILE NAME". A name is in upper case, and has no package unless that is the tools' or a compiler's.

(setf *load-verbose* nil)
(require :cmp)

(defvar *file*)
(defvar *locals* '())

(defun name-text (name &aux (symbol (if (consp name) (second name) name)) (package (symbol-package symbol)))
  (format nil "~@[~A:~]~:[~;SETF/~]~A"
          (and package (find (package-name package) '("GFCACHE" "GFCACHE-COMPILER" "C" "KEYWORD") :test #'string=)) (consp name) symbol))

(defun fact (verb name)
  (when (and name (si:valid-function-name-p name) (not (member name *locals* :test #'equal)))
    (format t "~A ~A ~A~%" verb *file* (name-text name))))

(defun note-structure (name slots &aux (type (if (consp name) (first name) name)))
  (flet ((define (control &rest args) (fact "defines" (intern (apply #'format nil control args)))))
    (define "MAKE-~A" type)
    (define "~A-P" type)
    (dolist (slot slots)
      (define "~A-~A" type (if (consp slot) (first slot) slot)))
    (dolist (option (and (consp name) (rest name)))
      (when (eq (first option) :constructor)
        (fact "defines" (second option))))))

(defun walk-all (parts)
  (loop for tail on parts do (walk (first tail))))

(defun walk-bindings (bindings)
  (loop for tail on bindings when (consp (first tail)) do (walk-all (rest (first tail)))
        else do (walk (first tail))))

(defun walk (form)
  "It goes by the text: a symbol counts as a function where it is called or quoted, and as a variable by its stars."
  (cond ((stringp form)
         (loop for start = (search "gfcache_" form) then (search "gfcache_" form :start2 (1+ start))
               while start
               do (format t "uses ~A ~A~%" *file*
                          (subseq form start (position-if-not (lambda (c) (or (alphanumericp c) (eql c #\_))) form :start start)))))
        ((symbolp form) (when (and (> (length (string form)) 2) (find (char (string form) 0) "*+")) (fact "uses" form)))
        ((atom form))
        (t (case (first form)
             ((defun defmacro defgeneric defmethod)
              (fact (if (eq (first form) 'defmethod) "extends" "defines") (second form))
              (walk-bindings (and (listp (third form)) (third form)))
              (walk-all (cdddr form)))
             ((defvar defparameter defconstant define-condition) (fact "defines" (second form)) (walk-all (cddr form)))
             (defstruct (note-structure (second form) (cddr form)))
             ((flet labels macrolet)
              (let* ((definitions (and (rest form) (listp (second form)) (remove-if-not #'consp (second form))))
                     (*locals* (append (mapcar #'first definitions) *locals*)))
                (dolist (definition definitions) (walk-all (cddr definition)))
                (walk-all (cddr form))))
             ((case ecase) (walk (second form)) (dolist (clause (cddr form)) (walk-all (rest clause))))
             (function (fact "uses" (second form)) (walk (second form)))
             ((let let* do do* lambda multiple-value-bind destructuring-bind dolist dotimes)
              (walk-bindings (and (consp (rest form)) (listp (second form)) (second form)))
              (when (and (member (first form) '(dolist dotimes)) (listp (second form))) (walk (second (second form))))
              (walk-all (and (consp (rest form)) (cddr form))))
             ;; The compiler quotes the names of nodes, and of what its C will call.
             (quote (unless (search "compiler" *file*) (fact "uses" (second form)) (walk (second form))))
             (t (when (symbolp (first form)) (fact "uses" (first form)))
                (walk-all form))))))

(loop for *file* = (read-line *standard-input* nil)
      while *file*
      do (with-open-file (in *file*)
           (loop with *package* = (find-package "CLOS")
                 for form = (read in nil in)
                 until (eq form in)
                 do (if (and (consp form) (eq (first form) 'in-package)) (eval form) (walk form)))))

;;;; calls.lsp - the C of calls and sites
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE-COMPILER")

;;; A file has one site for each thing that it asks.

(defun site-address (site)
  (let ((sort (format nil "ECL_SITE_~A~:[~;+ECL_SITE_SETF~]~:[~;+ECL_SITE_BY_NAME~]+ECL_SITE_KEYS(~D)+ECL_SITE_ARGUMENTS(~D)"
                      (substitute #\_ #\- (symbol-name (site-kind site))) (site-setf site) (site-by-name site)
                      (site-keys site) (site-count site))))
    (unless (assoc sort (note (site-name site) :addresses) :test #'string=)
      (remembering (:file :root) (empty-loc))
      (push (cons sort (symbol-loc (site-name site))) (note :file :sites))
      (push (cons sort (format nil "_ecl_sites+~D" (1- (incf (note :file :count 0))))) (note (site-name site) :addresses)))
    (cdr (assoc sort (note (site-name site) :addresses) :test #'string=))))

(defun write-sites (&aux (sites (reverse (note :file :sites))))
  "Ends the macro with which the file's initializer begins, and declares what that needs."
  (wt-h #\\ #\Newline)
  (cond (sites
         (wt-h (format nil "{const cl_object _ecl_names[]={~{~A,~}};~A=ecl_gfcache_open_sites(&_ECL_THIS_FORMAT,~D,~
                            _ecl_sites,_ecl_sorts,_ecl_names);}"
                       (mapcar #'(lambda (site) (text (cdr site))) sites) (text (first (note :file :root))) (length sites)))
         (header-line "static struct ecl_gfcache_site _ecl_sites[~D];" (length sites))
         (header-line "static const unsigned _ecl_sorts[]={~{~%~A,~}};" (mapcar #'car sites)))
        (t (wt-h "ecl_gfcache_open_sites(&_ECL_THIS_FORMAT,0,0,0,0);"))))

(defun keys-among (site list)
  (loop for element in list for i from 0 when (logbitp i (site-keys site)) collect element))

(defun method-at (site keys)
  "C for the function that SITE finds for KEYS."
  (format nil "~A(~A~{,~A~})"
          (cond ((eq (site-kind site) :eql-method) "ecl_gfcache_site_eql_method")
                ((rest keys) "_ecl_site_method2")
                ((site-built-in site) "_ecl_site_built_in_method")
                (t "_ecl_site_method1"))
          (site-address site) keys))

(defun callee-text (name &optional (inline t))
  "C for what a call of NAME runs. An undefined function signals when it is called, so safe code needs no search."
  (if (symbolp name)
      (format nil "~:[ecl_fdefinition~;_ecl_callee~](~A)" inline (text (symbol-loc name)))
      (let ((c::*cmp-env* (c::cmp-env-add-optimizations '((safety 1)) (c::cmp-env-copy))))
        (written (c::wt-fdefinition name)))))

(defun one-value-p ()
  "What goes to a variable, or to a test, is not asked how many values it has."
  (or (var-p *destination*) (eq *destination* 'trash)
      (and (consp *destination*) (member (first *destination*) '(c::jump-true c::jump-false c::bind c::temp)))))

(defun count-text ()
  (if (one-value-p) "0" "&cl_env_copy->nvalues"))

(defmacro define-call (name (&rest data) (texts) comment form)
  "The node NAME has DATA, and then a list of arguments. FORM makes its C from their TEXTS."
  `(progn (setf (get ',name 'call) t)
          (define-node ,name (,@data nodes)
            (call-with-arguments nodes #'(lambda (locs &aux (,texts (mapcar #'text locs)))
                                           (unwind-exit (call-loc (written (wt ,form) (wt-comment ,comment)))))))))

(define-call site-call (site) (args) (site-name site)
  (flet ((ask (function &optional (args args))
           (format nil "~A(~A,~A~{,~A~})" function (count-text) (site-address site) args)))
    (ecase (site-kind site)
      ((:reader :slot-value) (ask "_ecl_site_read"))
      ((:writer :set-slot-value) (ask "_ecl_site_write"))
      (:slot-boundp (ask "_ecl_site_boundp"))
      ((:slot-exists-p :typep :of-class-p :structure-p) (ask "_ecl_site_test"))
      (:structure-reader (ask "_ecl_site_read_structure" (cons (structure-role (site-name site)) args)))
      (:find-class (ask "_ecl_site_find_class" (or args '("ECL_T"))))
      ((:method :eql-method)
       (let* ((keys (keys-among site args))
              (names (subseq '("_ecl_x" "_ecl_y") 0 (length keys))))
         (format nil "_ECL_SITE_CALL(~A,~A,~A,~D~{,~A~})" (first keys) (or (second keys) "ECL_NIL") (method-at site names)
                 (length args) (loop for arg in args for i from 0 collect (if (logbitp i (site-keys site)) (pop names) arg))))))))

;;; SITE asks whether the first argument is such a structure.
(define-call structure-write (site index) (args) (site-name site)
  (format nil "_ecl_site_set_structure(~A,~A,~D~{,~A~})" (count-text) (site-address site) index args))

;;; SITE finds a class of a constant name. If the keywords are CONSTANT-P too, the call keeps its plan.
(define-call construction (site constant-p) (args) 'make-instance
  (format nil "_ECL_SITE_~:[MAKE~;CONSTRUCT~](~:[ECL_NIL~;_ecl_site_find_class(0,~:*~A,ECL_NIL)~]~{,~A~})"
          constant-p (and site (site-address site)) args))

(define-call class-of-call () (args) 'class-of
  (format nil "_ecl_class_of(~A,~A)" (count-text) (first args)))

;;; With no NAME, the first argument is the function. HOW is :INLINE, :SHARED, :ONCE for the least code, or :DIRECT,
;;; which skips the entry point of a function that has just these parameters.
(define-call plain-call (name how) (args) (or name 'funcall)
  (let* ((callee (cond ((null name) (first args))
                       ((or (consp name) (member how '(:inline :direct))) (callee-text name))
                       (t (text (symbol-loc name)))))
         (args (if name args (rest args))))
    (cond ((eq how :inline) (format nil "(cl_env_copy->function=~A)->cfun.entry(~D~{,~A~})" callee (length args) args))
          ((eq how :direct)
           (format nil "_ECL_FIXED_CALL(~A,~D,(~:[void~;~:*~{cl_object~*~^,~}~]),(~{~A~^,~}),(~D~{,~A~}))" callee (length args) args args (length args) args))
          ((and (eq how :once) (< (length args) si:c-arguments-limit)) (format nil "cl_funcall(~D,~A~{,~A~})" (1+ (length args)) callee args))
          (t (format nil "_ecl_function_dispatch_call(cl_env_copy,~A)(~D~{,~A~})" callee (length args) args)))))

;;;; emit.lsp - writing sites into the C of a compiled file
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; Only the last step changes, where a call is written out. By then the compiler has dealt with local
;;;; functions, compiler macros and NOTINLINE, and has evaluated the arguments in order.

(in-package "COMPILER")

(defvar *gfcache-sites* t "The benchmark sets it to NIL, to show what sites are worth.")

(defun gfcache-sites-p ()
  (and *gfcache-sites* (gfcache-contract-p)))

(defun gfcache-site (kind name name-loc &key (count 0) (keys 0) by-name (setf (consp name)))
  "The address of this file's site for a question, as C."
  (let ((sites (gfcache-file-table :sites))
        (key (list name kind count keys by-name)))
    (when (zerop (hash-table-count sites))
      (setf (gethash 'root (gfcache-file-table :locs)) (gfcache-empty-loc)))
    (format nil "_ecl_sites+~D"
            (first (or (gethash key sites)
                       (setf (gethash key sites)
                             (list (hash-table-count sites)
                                   (format nil "ECL_SITE_~A~:[~;+ECL_SITE_SETF~]~:[~;+ECL_SITE_BY_NAME~]+ECL_SITE_KEYS(~D)+ECL_SITE_ARGUMENTS(~D)"
                                           (substitute #\_ #\- (symbol-name kind)) setf by-name keys count)
                                   name-loc)))))))

(defun wt-gfcache-sites ()
  "Ends the macro with which the file's initializer begins, and declares what that needs."
  (when (gfcache-contract-p)
    (let* ((sites (sort (loop for site being the hash-values of (gfcache-file-table :sites) collect site)
                        #'< :key #'first))
           (count (length sites)))
      (cond (sites
             (wt-h #\\ #\Newline "{const cl_object _ecl_names[]={")
             (dolist (site sites)
               (wt-h (third site) ","))
             (wt-h "};" (gethash 'root (gfcache-file-table :locs))
                   "=ecl_gfcache_open_sites(&_ECL_THIS_FORMAT," count ",_ecl_sites,_ecl_sorts,_ecl_names);}"))
            (t (wt-h #\\ #\Newline "ecl_gfcache_open_sites(&_ECL_THIS_FORMAT,0,0,0,0);")))
      (wt-nl-h "#include <ecl/gfcache-sites.h>")
      (when sites
        (wt-nl-h "static struct ecl_gfcache_site _ecl_sites[" count "];")
        (wt-nl-h "static const unsigned _ecl_sorts[]={")
        (dolist (site sites)
          (wt-nl-h (second site) ","))
        (wt-h "};")))))

;;; Some versions write the user's own C before that. Its macros must not reach the headers.
(let ((stock #'output-clines))
  (setf (fdefinition 'output-clines)
        #'(lambda (stream)
            (when (gfcache-contract-p)
              (format stream "~%#include <ecl/gfcache-~:[sites~;floats~].h>" *clines-string-list*))
            (funcall stock stream))))

(defun gfcache-constant-name (loc)
  "The symbol that LOC always has, unless that is NIL."
  (multiple-value-bind (constantp value) (loc-immediate-value-p loc)
    (and constantp (symbolp value) (not (and (boundp '*empty-loc*) (eq value (symbol-value '*empty-loc*)))) value)))

(defun wt-gfcache-inline (function &rest args)
  "A call that goes to a variable, or to a test, is not asked how many values it has."
  (wt function (if (or (var-p *destination*) (eq *destination* 'trash)
                       (and (consp *destination*) (member (first *destination*) '(jump-true jump-false bind temp))))
                   "(0"
                   "(&cl_env_copy->nvalues"))
  (dolist (arg args)
    (wt "," arg))
  (wt ")"))

(defun wt-gfcache-method-call (function site keys args)
  (let ((keyed (loop for i below 4 when (logbitp i keys) collect i)))
    (wt "_ECL_SITE_CALL(" (nth (first keyed) args) "," (if (rest keyed) (nth (second keyed) args) "ECL_NIL")
        "," function "(" site (if (rest keyed) ",_ecl_x,_ecl_y)," ",_ecl_x),") (length args))
    (loop for arg in args
          for i from 0
          do (wt "," (case (position i keyed) (0 "_ecl_x") (1 "_ecl_y") (t arg))))
    (wt ")")))

(defun gfcache-method-finder (kind keys built-in)
  (cond ((eq kind :eql-method) "ecl_gfcache_site_eql_method")
        ((= (logcount keys) 2) "_ecl_site_method2")
        (built-in "_ecl_site_built_in_method")
        (t "_ecl_site_method1")))

(defun gfcache-call-site (kind name count keys)
  (gfcache-site kind name (gfcache-symbol-loc (si:function-block-name name)) :count count :keys (or keys 0)))

(defun wt-gfcache-site-call (name args)
  "Writes a call of the global function NAME through a site. Returns false if it gets none."
  (multiple-value-bind (kind keys built-in) (gfcache-guess name (length args))
    (when kind
      (let ((site (gfcache-call-site kind name (length args) keys)))
        (ecase kind
          ((:method :eql-method) (wt-gfcache-method-call (gfcache-method-finder kind keys built-in) site keys args))
          (:reader (wt-gfcache-inline "_ecl_site_read" site (first args)))
          (:writer (wt-gfcache-inline "_ecl_site_write" site (first args) (second args))))
        t))))

(defun wt-gfcache-question (function args by-name)
  "Likewise for one of ECL's own functions. BY-NAME says that the plain call would not go straight to its C."
  (flet ((ask (inline kind name-loc &rest args)
           (let ((name (gfcache-constant-name name-loc)))
             ;; The standard's own types that are classes have become calls of OF-CLASS-P.
             (when (and name (not (and (eq kind :typep) (eq (symbol-package name) (find-package "CL")))))
               (apply #'wt-gfcache-inline inline (gfcache-site kind name name-loc :by-name by-name :setf (consp function))
                      args)
               t))))
    ;; Only the count tells which are given: in some versions, NIL is the location of NIL.
    (destructuring-bind (&optional first (second "ECL_T") third &rest more &aux (count (length args))) args
      (declare (ignore more))
      (cond ((and (= count 3) (equal function '(setf slot-value)))
             (ask "_ecl_site_write" :set-slot-value third first second))
            ((and (<= 1 count 2) (eq function 'find-class) (not by-name))
             (ask "_ecl_site_find_class" :find-class first second))
            ((= count 2)
             (case function
               (slot-value (ask "_ecl_site_read" :slot-value second first))
               (slot-boundp (ask "_ecl_site_boundp" :slot-boundp second first))
               (slot-exists-p (ask "_ecl_site_test" :slot-exists-p second first))
               (typep (ask "_ecl_site_test" :typep second first))
               (si::of-class-p (ask "_ecl_site_test" :of-class-p second first))))
            ((and (= count 1) (eq function 'class-of) (not by-name))
             (wt-gfcache-inline "_ecl_class_of" first)
             t)))))

(defun wt-gfcache-constructor (args)
  "A call of MAKE-INSTANCE. The plan is the class's own, so all that it needs is a site for a constant name."
  (let ((name (gfcache-constant-name (first args))))
    (if name
        (wt "_ECL_SITE_MAKE(_ecl_site_find_class(0," (gfcache-site :find-class name (first args)) ",ECL_NIL)")
        (wt "_ECL_SITE_MAKE(ECL_NIL"))
    (dolist (arg args)
      (wt "," arg))
    (wt ")")))

(defun gfcache-callee (name)
  "C for what a call of NAME runs. An undefined function signals when it is called, so safe code needs no search."
  (with-output-to-string (*compiler-output1*)
    (if (symbolp name)
        (wt "_ecl_callee(" (gfcache-symbol-loc name) ")")
        (let ((*cmp-env* (cmp-env-add-optimizations '((safety 1)) (cmp-env-copy))))
          (wt-fdefinition name)))))

(defun wt-gfcache-call-indirect (fun-loc args name function-p)
  (cond ((not (and name (gfcache-sites-p)))
         (wt-call-indirect fun-loc args name function-p))
        ((and (eq name 'make-instance) args)
         (wt-gfcache-constructor args)
         (wt-comment name))
        ((or (wt-gfcache-question name args t) (wt-gfcache-site-call name args))
         (wt-comment name))
        ;; Unsafe code loads its function inline as it is.
        ((and function-p (not (safe-compile)))
         (wt-call-indirect fun-loc args name t))
        ;; Most of a file's calls are those of its definitions. Each runs once, so it takes the least code.
        ((and (member name '(ext:annotate clos::install-gfcache-method ensure-generic-function))
              (< (length args) si::c-arguments-limit))
         (wt "cl_funcall(" (1+ (length args)) "," (gfcache-symbol-loc name))
         (dolist (arg args)
           (wt "," arg))
         (wt ")")
         (wt-comment name))
        (t (wt-call-indirect (gfcache-callee name) args name t))))

(defun wt-gfcache-call-normal (fun args &rest more)
  (if (and (null (fun-lambda fun)) (gfcache-sites-p) (wt-gfcache-question (fun-name fun) args nil))
      (wt-comment (fun-name fun))
      (apply #'wt-call-normal fun args more)))

(setf (gethash 'call-indirect *wt-loc-dispatch-table*) 'wt-gfcache-call-indirect
      (gethash 'call-normal *wt-loc-dispatch-table*) 'wt-gfcache-call-normal)

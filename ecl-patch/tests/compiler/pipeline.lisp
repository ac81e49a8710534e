;;;; The pipeline's switches and dumps, and what its C leaves alone.

(in-package #:traps)

(defparameter *forms*
  '((defclass disc () ((r :initform 2d0 :reader disc-r)))
    (defmethod disc-area ((o disc) k) (declare (double-float k)) (* k (disc-r o) (disc-r o)))
    (defmethod disc-sum ((o t) &rest more) (apply #'+ more))
    (defmethod disc-sum ((o disc) &rest more) (apply #'call-next-method o 1 more))
    (defun disc-all (k &aux (o (make-instance 'disc))) (disc-sum o (* 2d0 (disc-area o (* k 3d0)))))))

(defun without (passes &rest parts)
  "The answer with those PASSES skipped, and then whether the C has each of PARTS."
  (let ((text (call-with-passes :*skipped-passes* passes (lambda () (load-for-c *forms*)))))
    (cons (funcall 'disc-all 1d0) (loop for part in parts collect (and (search part text) t)))))

(defcase each-pass-has-a-switch
  (defun %without (passes) (without passes "_ecl_stack_list" "_ecl_takes_pairs" "_ECL_IS_METHOD" "_ecl_site_"))
  (once (%without '()) (25d0 t t t t))
  (once (%without '(:stack)) (25d0 nil t t t))
  (once (%without '(unbox)) (25d0 t nil nil t))
  (once (%without '(:inline-methods)) (25d0 t t nil t))
  (once (%without '(:sites)) (25d0 t t t nil))
  (once (%without t) (25d0 nil nil nil nil))
  (once (loop for pass in '(:next-method :checks :survey :boxes :escapes) collect (first (without (list pass)))) (25d0 25d0 25d0 25d0 25d0)))

(defcase each-pass-of-integers-has-a-switch
  (defun %without (passes &aux (parts '("ecl_gfcache_bad_access" "goto _ecl_r" "cl_index v" "ecl_times(")))
    (let ((text (call-with-passes :*skipped-passes* passes
                                  (lambda () (load-for-c '((defun %cube (v &aux (x (logand (aref v 0) #xFFFFFFFFFFFFFFFF)))
                                                             (logand (* x x x) 255))))))))
      (cons (funcall '%cube #(7)) (loop for part in parts collect (and (search part text) t)))))
  (once (%without '()) (87 t t t nil))
  (once (%without '(:primitives)) (87 nil t t nil))
  (once (%without '(:infer)) (87 t t nil t))
  (once (%without '(:words)) (87 t t nil nil))
  (once (%without '(:primitives :open-code)) (87 nil nil t t)))

(defcase unknown-pass-is-named
  (once (let* ((*standard-output* (make-string-output-stream)) (*error-output* *standard-output*))
          (list (call-with-passes :*skipped-passes* '(:sights) (lambda () (call-with-file *forms* (lambda (file) (values (compile-file file))))))
                (length (lines-with "There is no pass SIGHTS" (get-output-stream-string *standard-output*)))))
        (nil 1)))

(defcase each-pass-has-a-dump
  (defun %dump (passes)
    (with-output-to-string (*trace-output*)
      (call-with-passes :*dumped-passes* passes (lambda () (load-compiled *forms*)))))
  (once (%dump '()) "")
  (once (let ((text (%dump '(:unbox))))
          (list (lines-with ";;; After" text) (and (search "PAIR-CALL" text) t) (search "SITE-CALL" text)))
        ((";;; After UNBOX") t nil))
  (once (length (lines-with ";;; After" (%dump t))) 14))

(defcase users-c-means-what-it-does-on-stock
  (once (load-compiled
         '((defmethod %plain-names ((o symbol) x &rest more)
             (declare (double-float x))
             (apply #'list (* x 2d0) (ffi:c-inline () () :int "{ @(return) = 0;
#if defined(cl_grab_rest_args) || defined(cl_parse_key)
@(return) = 1;
#endif
}") more))
           (defmethod %own-env ((o symbol) x)
             (declare (double-float x))
             (* x (ffi:c-inline () () :int "{ const cl_env_ptr cl_env_copy = ecl_process_env(); @(return) = cl_env_copy->nvalues < 99; }")))))
        ())
  (once (list (%plain-names 'a 1d0 :more) (%own-env 'a 3d0)) ((2d0 0 :more) 3d0)))

(defcase call-on-pairs-keeps-its-values-through-a-binding
  (once (load-compiled '((defvar %bound)
                         (defmethod %twice ((o symbol) x) (declare (double-float x)) (* x 2d0))
                         (defmethod %twice ((o cons) x) (values x :more))
                         (defun %through (o x) (let ((%bound o)) (%twice o (* x 2d0))))
                         (defun %protected (o x) (unwind-protect (%twice o (* x 2d0)) (values 1 2 3)))))
        ())
  (once (loop for f in '(%through %protected) nconc (loop for o in '(a (b)) collect (multiple-value-list (funcall f o 1d0))))
        ((4d0) (2d0 :more) (4d0) (2d0 :more))))

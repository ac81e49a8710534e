;;;; entry-points.lsp - the C of unboxed entry points, and of the calls that pass pairs
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE-COMPILER")

(defun unboxed-name (entry-point)
  (concatenate 'string (entry-point-c-name entry-point) "_unboxed"))

(defun write-entry-point (entry-point)
  "ECL begins the body as a function of its objects alone. That name is a macro of ours, which adds the other parameters."
  (let* ((body (entry-point-body entry-point))
         (count (fun-minarg body))
         (narg (fun-needs-narg body))
         (attributes (if (eq (entry-point-inline entry-point) :must) "_ECL_SMALL_METHOD" "__inline__"))
         (objects (loop for i below count collect (format nil "_ecl_x~D" i)))
         (doubles (loop for i below (integer-length (entry-point-pairs entry-point)) collect (carried-name i))))
    (header-line "#define ~A(...) ~A ~A_body(const cl_env_ptr cl_env_copy, double *_ecl_result~{, double ~A~}, __VA_ARGS__)"
                 (fun-cfun body) attributes (entry-point-c-name entry-point) doubles)
    (header-line "static cl_object ~A(~:[~;cl_narg, ~]~{cl_object ~A~^, ~}~:[~;, ...~]);" (fun-cfun body) narg objects narg)
    (header-line "static ~A struct ecl_gfcache_pair ~A(cl_env_ptr _ecl_env~{, cl_object ~A~}~{, double ~A~})"
                 attributes (unboxed-name entry-point) objects doubles)
    (header-line "{ double _ecl_carried = 0;")
    (header-line "  const cl_object _ecl_object = ~A_body(_ecl_env, &_ecl_carried~{, ~A~}~@[, ~D~]~{, ~A~});"
                 (entry-point-c-name entry-point) doubles (and narg count) objects)
    (header-line "  const struct ecl_gfcache_pair _ecl_pair = {_ecl_object, _ecl_carried};")
    (header-line "  return _ecl_pair; }")))

(defun write-entry-points ()
  (when (note :file :entry-points)
    (header-line "#ifdef __cplusplus~%extern \"C\" {~%#endif")
    (mapc #'write-entry-point (reverse (note :file :entry-points)))
    (header-line "#ifdef __cplusplus~%}~%#endif")))

;;; FUNCTION gives the method's new function.
(define-node with-entry-point (entry-point function)
  (braced (let ((object (local "cl_object" "ecl_gfcache_with_raw_entry(~A,(void (*)(void))~A,~D,~D,~:[ECL_NIL~;_ECL_TAG_~:*~A~])"
                               (object-of function) (unboxed-name entry-point) (fun-minarg (entry-point-body entry-point))
                               (entry-point-pairs entry-point)
                               (and (entry-point-result entry-point) (c-type (entry-point-result entry-point))))))
            (when (entry-point-inline entry-point)
              (line "~A = ~A;" (text (setf (entry-point-place entry-point) (empty-loc))) object))
            (unwind-exit (value-loc object)))))

(defun arguments-text (values pairs)
  "For an entry point that takes PAIRS."
  (format nil "cl_env_copy~{,~A~}~{,~A~}" (mapcar #'as-object values)
          (loop for value in values repeat (integer-length pairs) collect (if (pair-p value) (as-carried value) "0"))))

(define-producer entry-point-call (entry-point vars)
  (pair-value (local "struct ecl_gfcache_pair" "~A(~A)" (unboxed-name entry-point)
                     (arguments-text (loop for var in vars collect (value :object (text var))) (entry-point-pairs entry-point)))
              t))

(defun function-text (callee values inline-p)
  (cond ((c1form-p callee) (object-of callee))
        ((not (site-p callee)) (local "cl_object" "~A" (callee-text callee inline-p)))
        (t (local "cl_object" "~A"
                  (method-at callee (loop for value in (keys-among callee values)
                                          collect (if (pair-p value)
                                                      (format nil "_ecl_key(&~A,~A)" (local "union ecl_gfcache_key") (as-pair value))
                                                      (value-object value))))))))

(defun shared-call-text (function values pairs)
  (line "const cl_object _ecl_objects[] = {~{~A~^,~}};" (mapcar #'as-object values))
  (when (plusp pairs)
    (line "const double _ecl_carried[] = {~{~A~^,~}};" (mapcar #'as-carried (subseq values 0 (integer-length pairs)))))
  (format nil "ecl_gfcache_call_on_pairs(~A,~D,~D,_ecl_objects,~:[0~;_ecl_carried~])" function (length values) pairs (plusp pairs)))

;;; CALLEE is a name, a site, or the node of the next method. The call finds its function, and then asks that whether it
;;; takes these pairs. If it is the method of one of the entry points INLINED, the call goes straight there.
(define-producer pair-call (callee inline-p inlined operands)
  (let* ((values (mapcar #'produce operands))
         (pairs (loop for value in values for i from 0 when (pair-p value) sum (ash 1 i)))
         (result (local "struct ecl_gfcache_pair")))
    (when (and inline-p (not (c1form-p callee)))
      (line "ecl_cs_check(cl_env_copy,~A);" (local "char")))
    (let ((function (function-text callee values inline-p)))
      (dolist (entry-point inlined)
        (when (and (entry-point-place entry-point) (zerop (logandc2 pairs (entry-point-pairs entry-point))))
          (line "if (_ECL_IS_METHOD(~A,~A)) ~A = ~A(~A); else" function (text (entry-point-place entry-point)) result
                (unboxed-name entry-point) (arguments-text values (entry-point-pairs entry-point)))))
      (when inline-p
        (line "if (_ecl_takes_pairs(~A,~D,~D))" function (length values) pairs)
        (line "~A = ((struct ecl_gfcache_pair (*)(cl_env_ptr~{,cl_object~*~}~{,double~*~}))~
               _ECL_UNBOXED_ENTRY_POINT(cl_env_copy->function = ~A))(~A); else"
              result values (make-list (integer-length pairs)) function (arguments-text values pairs)))
      (braced (line "~A = ~A;" result (shared-call-text function values pairs))))
    (when inline-p
      ;; A runaway method must fill the stack.
      (line "__asm__ __volatile__(\"\");"))
    (wt-comment (cond ((c1form-p callee) 'call-next-method) ((site-p callee) (site-name callee)) (t callee)))
    (pair-value result t)))

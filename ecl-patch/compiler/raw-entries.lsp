;;;; raw-entries.lsp - giving a method a second C entry, which takes and returns pairs
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; ECL writes the method's C function as always. A macro makes that the BODY, with a few more parameters. The raw
;;;; entry calls the body, and the function that ECL meant to write calls the raw entry and boxes its value.

(in-package "COMPILER")

(defconstant +raw-most-inlined-nodes+ 80)
(defconstant +raw-most-inlined-methods+ 2)

(defvar *raw-entry* nil "That of the method whose own body is being rewritten.")

(defstruct (raw-entry (:conc-name entry-))
  fun name
  (pairs 0)                             ; the arguments that it takes so, as bits
  result                                ; the kind that it is likely to return
  (size 0)                              ; its count of nodes, or NIL if it cannot be inlined
  place)                                ; where the file keeps the function of a small one, once it makes that

(defun raw-forbid-inlining ()
  (when *raw-entry*
    (setf (entry-size *raw-entry*) nil)))

(defun entry-c-name (entry &optional (suffix "raw"))
  (format nil "~A_~A" (fun-cfun (entry-fun entry)) suffix))

(defun entry-small-p (entry)
  (and (entry-size entry) (<= (entry-size entry) +raw-most-inlined-nodes+) (not (fun-closure (entry-fun entry)))))

(defun raw-entries-to-inline (name count pairs)
  "The C compiler may inline these methods of this file, where a call has found one of them."
  (let ((entries (gethash name (gfcache-file-table :entries))))
    (and (<= (length entries) +raw-most-inlined-methods+)
         (remove-if-not #'(lambda (entry)
                            (and (entry-place entry) (= (fun-minarg (entry-fun entry)) count)
                                 (zerop (logandc2 pairs (entry-pairs entry)))))
                        entries))))

(defun raw-function-of (node)
  "The function whose lambda expression NODE evaluates, or NIL."
  (let ((places (raw-tail-places node)))
    (and places (null (rest places))
         (or (and (eq (c1form-name node) 'locals)
                  (find (gfcache-variable-of (first (first places))) (first (c1form-args node)) :key #'fun-var))
             (raw-function-of (first (first places)))))))

(defun raw-note-method (node)
  "If NODE installs a method, notes its function and returns true."
  (multiple-value-bind (callee args) (gfcache-call-parts node)
    (when (and (eq callee 'clos::install-gfcache-method) (nthcdr 5 args))
      (let ((kind (raw-constant (fifth args)))
            (fun (raw-function-of (sixth args))))
        (when (and fun (member kind (list clos::+linked-method+ clos::+framed-method+ clos::+checked-method+)))
          (setf fun (raw-function-of (third (c1form-args (fun-lambda fun))))))
        (when (and fun (member kind (list clos::+plain-method+ clos::+linked-method+)))
          (setf (raw-note fun :method) (nth-value 1 (c1form-constant-p (first args)))
                (raw-note fun :specializers) (nth-value 1 (c1form-constant-p (third args)))))
        (setf (raw-note node :function) fun)
        t))))

(defun raw-specialized-kind (fun position)
  "Only a guess: a method function may be called on anything."
  (case (nth position (raw-note fun :specializers)) (double-float :double) (single-float :float)))

(defun raw-entry-possible-p (fun &aux (lambda (fun-lambda fun)))
  (and (raw-note fun :method)
       (<= 1 (fun-minarg fun) (fun-maxarg fun) +raw-most-arguments+)
       (= (fun-minarg fun) (fun-maxarg fun))
       (raw-may-hide-p lambda)))

(defun entry-fixnums (entry)
  (and (entry-small-p entry)
       (loop for i below (fun-minarg (entry-fun entry)) collect (format nil "_ecl_fixnum~D" i))))

(defun wt-raw-entry (entry)
  (let* ((fun (entry-fun entry))
         (name (fun-cfun fun))
         (count (fun-minarg fun))
         (narg (fun-needs-narg fun))
         (objects (loop for i below count collect (format nil "_ecl_x~D" i)))
         (doubles (loop for i below (integer-length (entry-pairs entry)) collect (format nil "_ecl_carried~D" i)))
         (fixnums (entry-fixnums entry))
         (boxed (format nil "~:[~;cl_narg narg, ~]~{cl_object ~A~^, ~}~:[~;, ...~]" narg objects narg))
         (raw (format nil "cl_env_ptr _ecl_env~{, cl_object ~A~}~{, double ~A~}" objects doubles)))
    (flet ((line (control &rest args) (wt-nl-h (apply #'format nil control args))))
      (line "#define ~A(...) ~:[~;_ECL_SMALL_METHOD ~]~A(cl_env_ptr _ecl_env, double *_ecl_result~
             ~{, double ~A~}~{, cl_fixnum ~A~}, __VA_ARGS__)"
            name fixnums (entry-c-name entry "body") doubles fixnums)
      (line "static cl_object ~A(~A);" name boxed)
      (line "static _ECL_SMALL_METHOD struct ecl_gfcache_pair ~A(~A~{, cl_fixnum ~A~})" (entry-c-name entry "inline") raw fixnums)
      (line "{ double _ecl_carried = 0;")
      (line "  const cl_object _ecl_object = ~A(_ecl_env, &_ecl_carried~{, ~A~}~@[, ~D~]~{, ~A~});" (entry-c-name entry "body")
            (append doubles fixnums) (and narg count) objects)
      (line "  const struct ecl_gfcache_pair _ecl_pair = {_ecl_object, _ecl_carried};")
      (line "  return _ecl_pair; }")
      (line "static __inline__ struct ecl_gfcache_pair ~A(~A)" (entry-c-name entry) raw)
      (line "{ return ~A(_ecl_env~{, ~A~}~{, 0~*~}); }" (entry-c-name entry "inline") (append objects doubles) fixnums)
      (line "static __inline__ cl_object (~A)(~A)" name boxed)
      (line "{ const cl_env_ptr _ecl_env = ecl_process_env();")
      (when narg
        (line "  if (ecl_unlikely(narg != ~D)) FEwrong_num_arguments(_ecl_env->function);" count))
      (line "  return _ecl_return_pair(_ecl_env, ~A(_ecl_env~{, ~A~}~{, 0~*~})); }" (entry-c-name entry) objects doubles))))

;;; ECL may have its own macro of that NAME, as it has for ecl_process_env without threads.
(defun wt-shadow-macro (name parameters expansion)
  (wt (format nil "~%#pragma push_macro(\"~A\")~%#undef ~A~%#define ~A(~A) ~A" name name name parameters expansion)))

(defun wt-restore-macro (name)
  (wt #\Newline (format nil "#pragma pop_macro(\"~A\")" name)))

;;; A body takes its environment and its fixnums from its caller.
(let* ((name (by-passes 't3function 't3local-fun))
       (stock (fdefinition name)))
  (setf (fdefinition name)
        #'(lambda (fun &aux (entry (raw-note fun :entry)) (fixnums (and entry (entry-fixnums entry))))
            (when entry
              (wt-shadow-macro "ecl_process_env" "" "_ecl_env"))
            (when fixnums
              (wt-shadow-macro "ecl_fixnum" "x" (format nil "_ECL_UNTAG(x,~{_ECL_OR_GIVEN(~A)~^ ~})" fixnums)))
            (funcall stock fun)
            (when fixnums
              (wt-restore-macro "ecl_fixnum")))))

(defun wt-raw-body-begins (fun)
  (wt-restore-macro "ecl_process_env")
  (wt #\Newline "#undef " (fun-cfun fun)))

(defun wt-raw-entries ()
  (wt-nl-h "#ifdef __cplusplus" #\Newline "extern \"C\" {" #\Newline "#endif")
  (mapc #'wt-raw-entry (reverse (raw-note 'file :entries)))
  (wt-nl-h "#ifdef __cplusplus" #\Newline "}" #\Newline "#endif"))

(defun raw-add-entry (entry)
  (let ((habits (raw-habits (entry-name entry))))
    (setf (car habits) (or (car habits) (entry-result entry))
          (cdr habits) (logior (cdr habits) (entry-pairs entry))
          (raw-note (entry-fun entry) :entry) entry)
    (push entry (raw-note 'file :entries))
    (push entry (gethash (entry-name entry) (gfcache-file-table :entries)))))

(defun wt-gfcache-make-closure (fun)
  (let ((entry (raw-note fun :entry)))
    (when entry
      (when (entry-small-p entry)
        (wt (or (entry-place entry) (setf (entry-place entry) (gfcache-empty-loc))) " = "))
      (wt "ecl_gfcache_with_raw_entry("))
    (wt-make-closure fun)
    (when entry
      (wt (format nil ",(void (*)(void))~A,~D,~D,~:[ECL_NIL~;_ECL_TAG_~:*~(~A~)~])"
                  (entry-c-name entry) (fun-minarg fun) (entry-pairs entry) (entry-result entry))))))

(setf (gethash 'make-cclosure *wt-loc-dispatch-table*) 'wt-gfcache-make-closure)

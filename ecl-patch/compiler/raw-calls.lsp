;;;; raw-calls.lsp - generic calls and CALL-NEXT-METHOD that pass pairs
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; Such a call finds its function as any site does. Then it asks that function whether it has a raw entry.

(in-package "COMPILER")

(defconstant +raw-most-arguments+ 8)

(defvar *raw-method-name* nil "Of the generic function, inside one of its methods.")

(defun raw-callee-name (node)
  "If NODE is a call that can pass pairs, the name of the generic function. Then whether it calls the next method."
  (multiple-value-bind (callee args) (gfcache-call-parts node)
    (cond ((not (<= 1 (length args) +raw-most-arguments+)) nil)
          ((c1form-p callee)
           (let ((var (gfcache-variable-of callee)))
             (and var (eq (var-name var) 'clos::.next.) (values (or *raw-method-name* t) t))))
          ((and *gfcache-sites*
                (logtest (gfcache-known-bits callee) (logior +gfcache-generic+ +gfcache-method+))
                (not (member (gfcache-guess callee (length args)) '(:reader :writer)))
                ;; ECL calls these without their names.
                (not (find callee *global-funs* :key #'fun-name :test #'equal))
                (not (and (symbolp callee) (or (si:mangle-name callee t) (si:get-sysprop callee 'lfun)))))
           callee))))

(defun raw-call-p (node)
  (and (raw-callee-name node) t))

(defun raw-habits (name)
  "(kind . bits): what the known methods of NAME return raw, and which arguments they take so."
  (let ((table (gfcache-file-table :habits)))
    (or (gethash name table)
        (let ((habits (cons nil 0))
              (function (and (si:valid-function-name-p name) (not (eq name t)) (fboundp name) (fdefinition name))))
          (when (and (si:instancep function) (typep function 'standard-generic-function))
            (dolist (method (clos:generic-function-methods function))
              (multiple-value-bind (kind bits) (clos::unboxed-signature method)
                (when kind
                  (setf habits (cons (or (car habits) (raw-float-p kind)) (logior (cdr habits) bits)))))))
          (setf (gethash name table) habits)))))

(defun raw-expected-result (name method)
  "The kind that callers of NAME are likely to want from the node METHOD."
  (or (raw-float-p (raw-type-kind (get-return-type name (c1form-env method)) (gfcache-type-env method)))
      (car (raw-habits name))))

(defun raw-usual-result (node)
  (car (raw-habits (raw-callee-name node))))

(defun raw-passed-on-p (var)
  "Whether some call takes VAR where its known methods take a pair."
  (loop for (node parent) in (var-read-nodes var)
        for name = (and parent (raw-callee-name parent))
        for position = (and name (position node (nth-value 1 (gfcache-call-parts parent))))
        thereis (and position (logbitp position (cdr (raw-habits name))))))

(defun raw-argument-p (node)
  "Whether an argument would get a new box."
  (or (raw-fresh-p node)
      (and (floatp (raw-constant node)) (raw-guess node) (gfcache-boxes-constants-p))
      (let ((var (gfcache-variable-of node)))
        (and var (raw-note var :pair)))))

(defun raw-passes-floats-p (call)
  (loop with bits = (cdr (raw-habits (raw-callee-name call)))
        for arg in (nth-value 1 (gfcache-call-parts call))
        for i from 0
        thereis (or (raw-argument-p arg) (and (logbitp i bits) (raw-source-p arg)))))

(defun raw-site-function (name values)
  "C for the function that a call of NAME runs on VALUES."
  (multiple-value-bind (kind keys built-in) (gfcache-guess name (length values))
    (if kind
        (let ((keyed (loop for value in values for i from 0 when (logbitp i keys) collect value)))
          (format nil "~A(~A~{,~A~})" (gfcache-method-finder kind keys built-in) (gfcache-call-site kind name (length values) keys)
                  (loop for value in keyed
                        collect (if (value-pair-p value)
                                    (format nil "_ecl_key(&~A,~A)" (raw-declare "union ecl_gfcache_key") (value-as-pair value))
                                    (value-object value)))))
        (gfcache-callee name))))

(defun raw-arguments (values pairs count)
  "C for a raw entry that has COUNT doubles."
  (format nil "cl_env_copy~{,~A~}" (append (mapcar #'value-as-object values)
                                           (loop for value in values for i below count
                                                 collect (if (logbitp i pairs) (value-as-carried value) "0")))))

(defun wt-raw-call (result function name values)
  (let* ((count (length values))
         (pairs (loop for value in values for i from 0 when (value-pair-p value) sum (ash 1 i)))
         (doubles (integer-length pairs)))
    (dolist (entry (and name (raw-entries-to-inline name count pairs)))
      (wt-raw "if (_ECL_SURELY(~A == ~A)) ~A = ~A(~A~{,~A~}); else" function (raw-text (entry-place entry)) result
              (entry-c-name entry "inline") (raw-arguments values pairs (integer-length (entry-pairs entry)))
              (loop for value in values collect (if (eq (value-kind value) :fixnum) (value-raw value) "0"))))
    (wt-raw "if (_ecl_takes_pairs(~A,~D,~D))" function count pairs)
    (wt-nl-open-brace)
    (wt-raw "~A = ((struct ecl_gfcache_pair (*)(cl_env_ptr~{,~A~}))_ECL_UNBOXED_ENTRY_POINT(cl_env_copy->function = ~A))(~A);" result
            (append (make-list count :initial-element "cl_object") (make-list doubles :initial-element "double"))
            function (raw-arguments values pairs doubles))
    (wt-nl-close-brace)
    (wt " else")
    (wt-nl-open-brace)
    (wt-raw "const cl_object _ecl_objects[] = {~{~A~^,~}};" (mapcar #'value-as-object values))
    (when (plusp pairs)
      (wt-raw "const double _ecl_carried[] = {~{~A~^,~}};" (mapcar #'value-as-carried (subseq values 0 doubles))))
    (wt-raw "~A = ecl_gfcache_call_on_pairs(~A,~D,~D,_ecl_objects,~:[0~;_ecl_carried~]);" result function count pairs (plusp pairs))
    (wt-nl-close-brace)))

(defun raw-call-writer (node)
  (multiple-value-bind (callee args) (gfcache-call-parts node)
    (let ((name (and (not (c1form-p callee)) callee))
          (writers (loop with bits = (cdr (raw-habits (raw-callee-name node)))
                         for arg in args
                         for i from 0
                         collect (raw-operand arg (cond ((raw-argument-p arg) (raw-guess arg))
                                                        ((and (logbitp i bits) (raw-source-p arg)) (or (raw-guess arg) :double)))))))
      (raw-forbid-inlining)
      #'(lambda ()
          (let ((values (mapcar #'funcall writers))
                (result (raw-declare "struct ecl_gfcache_pair")))
            (when name
              (wt-raw "ecl_cs_check(cl_env_copy,~A);" (raw-declare "char")))
            (wt-raw-call result (if name (raw-declare "cl_object" "~A" (raw-site-function name values)) (raw-object callee)) name values)
            ;; A runaway method must fill the stack.
            (wt-raw "__asm__ __volatile__(\"\");")
            (wt-comment (or name 'call-next-method))
            (raw-value :object (format nil "~A._ecl_object" result) :raw (format nil "~A._ecl_carried" result)
                       :marked t :multiple result))))))

;;;; fast-paths.lsp - the macros by which ECL's Lisp reaches its fast paths
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; ECL's library is loaded as source before this file, and compiled after it. So only the compiled library has these.

(in-package "SYSTEM")

(eval-when (:compile-toplevel :execute)
  (defmacro in-glue (type code &rest arguments)
    "The value of the C expression CODE. ARGUMENTS are each a form and its C type."
    `(progn (ffi:clines "#include <gfcache/gfcache-library.h>")
            (ffi:c-inline ,(mapcar #'first arguments) ,(mapcar #'second arguments) ,type ,code :one-liner t :side-effects t)))

  (defmacro try-first (block function &rest arguments)
    "Returns from BLOCK with the value of the C function FUNCTION, unless that has left the work to ECL."
    `(multiple-value-bind (value done)
         (progn (ffi:clines "#include <gfcache/gfcache-library.h>")
                (ffi:c-inline ,arguments ,(mapcar (constantly :object) arguments) (values :object :bool)
                              ,(format nil "{cl_object fast = ~A(~{#~36R~^,~}); @(return 0) = fast ? fast : ECL_NIL; @(return 1) = fast != OBJNULL;}"
                                       function (loop for i below (length arguments) collect i))
                              :one-liner nil :side-effects t))
       (when done (return-from ,block (values value)))))

  (defmacro obey-plain-directives (directives stream all arguments)
    "Moves the variables DIRECTIVES and ARGUMENTS of FORMAT's interpreter on, over what the glue does by itself."
    `(progn (ffi:clines "#include <gfcache/gfcache-library.h>")
            (multiple-value-setq (,directives ,arguments)
              (ffi:c-inline (,directives ,stream ,all ,arguments) (:object :object :object :object) (values :object :object)
                            "{cl_object left = #3, others = gfcache_obey_directives(#0,#1,#2,&left); @(return 0) = others; @(return 1) = left;}"
                            :one-liner nil :side-effects t))))

  ;; All of ECL's sequence functions are made of the following four. Its own call a function for the default test, for the
  ;; default key, for the bounds and for each element.

  (defmacro with-key ((key) &body body)
    `(let ((,key (and ,key (coerce-to-function ,key))))
       (macrolet ((,key (form)
                    `(let ((element ,form))
                       (if ,',key (in-glue :object "gfcache_call_on_one(cl_env_copy,#0,#1)" (,',key :object) (element :object)) element))))
         ,@body)))

  (defmacro with-tests ((test test-not &optional key) &body body)
    (with-unique-names (function negated kind)
      `(let* ((,negated ,test-not)
              (,function (cond (,test (when ,negated (test-error)) (coerce-to-function ,test))
                               (,negated (coerce-to-function ,negated))))
              (,kind (in-glue :fixnum "gfcache_kind_of_test(#0,#1)" (,function :object) (#'unsafe-funcall1 :object))))
         (declare (fixnum ,kind))
         (macrolet ((compare (a b)
                      `(not (eq (in-glue :bool "gfcache_passes(cl_env_copy,#0,#1,#2,#3)" (,',kind :fixnum) (,',function :object) (,a :object) (,b :object))
                                (and ,',negated t)))))
           ,@(if key `((with-key (,key) ,@body)) body)))))

  (defmacro with-start-end ((start end sequence &optional (length (gensym))) &body body)
    (with-unique-names (checked)
      `(let ((,checked (in-glue :fixnum "gfcache_checked_length(#0,#1,#2,#3)" ('subseq :object) (,sequence :object) (,start :object) (,end :object))))
         (declare (fixnum ,checked))
         (let ((,start (truly-the fixnum ,start)) (,end (if ,end (truly-the fixnum ,end) ,checked)) (,length ,checked))
           (declare (fixnum ,start ,end ,length) (ignorable ,length))
           ,@body))))

  (defmacro do-vector ((element vector start end &key from-end output setter (index (gensym))) &body body)
    (with-unique-names (array type last)
      `(do* ((,array ,vector)
             (,type (in-glue :fixnum "gfcache_element_type(#0)" (,array :object)))
             (,index ,(if from-end end start) ,(if from-end index `(1+ ,index)))
             (,last ,(if from-end start end)))
            ((= ,index ,last) ,output)
         (declare (fixnum ,type ,index ,last))
         (let ((,element (in-glue :object "gfcache_element(#0,(cl_elttype)#1,#2)"
                                  (,array :object) (,type :fixnum) (,(if from-end `(decf ,index) index) :fixnum))))
           (macrolet ,(and setter `((,setter (value) `(reckless (aset ,',array ,',index ,value)))))
             ,@body))))))

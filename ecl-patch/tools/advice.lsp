;;;; advice.lsp - each finding in words, with its remedy
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defun box-advice (cause other)
  (ecase cause
    (:lambda-list (values "it has &OPTIONAL, &REST, &KEY or more than 8 parameters" "Pass floats to a method with only required parameters."))
    (:debug (values "it was compiled at DEBUG 3" "Compile it at a lower DEBUG."))
    (:jump (values "it has CATCH, UNWIND-PROTECT or a handler, or a closure returns from it" "Move that to the caller."))
    (:next-method (values "it keeps its arguments for CALL-NEXT-METHOD, which is checked at SAFETY 3"
                          "Compile it below SAFETY 3."))
    (:values (values "one is among several values" "Return the float alone."))
    (:argument (values "it stores one in a slot or a list, or passes it to a plain function"
                       "Keep changing floats in a declared array. Declare the function inline, or make it a method."))
    (:not-compiled (values "only a native DEFMETHOD of this ECL can do without" "Compile it with this ECL."))
    (:combination (values "its function's method combination is not the standard one" "Use the standard combination."))
    (:auxiliary (values (format nil "the ~{~S~^ ~} method on ~:S applies to its calls"
                                (method-qualifiers other) (mapcar #'specializer-name (clos:method-specializers other)))
                        "Do that work in an :AROUND method."))))

(defun advice (reason culprit &optional detail other &aux (method-p (typep culprit 'method)))
  "What the CULPRIT does, and the remedy."
  (ecase reason
    ((:interpreted-method :interpreted-function)
     (values "runs as bytecodes" "Compile it with COMPILE-FILE or ASDF, and load the result."))
    (:stock-method
     (values "binds stock ECL's special variables, as a method that stock compiled does"
             "Recompile its file with this ECL. If that is done, stop mentioning CLOS::*NEXT-METHODS* and CLOS::.COMBINED-METHOD-ARGS. in it."))
    (:custom-method-function
     (values "has its own method function, which takes a list of arguments"
             "Define it with DEFMETHOD, and leave the result of MAKE-METHOD-LAMBDA as it is."))
    (:custom-discriminator
     (values (format nil "~:[has~;gives the function~] its own discriminating function, so no call uses a site" method-p)
             "Use the standard one, and do the extra work in an :AROUND method."))
    (:methods-not-by-class
     (values "has returned false as its second value, which forbids caching" "Return true wherever the classes decide."))
    (:too-many-keys
     (values "has more than 64 specialized arguments, so no call is cached" "Specialize fewer arguments."))
    (:evictions
     (values "sees more combinations of classes than its table holds" "Specialize fewer arguments."))
    (:interpreted-combination
     (values (format nil "combines its methods by bytecodes, since the form that ~S gives has a closure, a local function or a local macro"
                     (clos::method-combination-name (clos:generic-function-method-combination culprit)))
             "Have that form call a global function instead."))
    (:traced
     (values "is traced, so each call goes through the tracer" "UNTRACE it."))
    (:slot-protocol
     (if method-p
         (let ((classes (classes-under culprit)))
           (values (format nil "takes slots of ~D class~:*~[es~;~:;es~] through the slot protocol: ~A"
                           (length classes) (some-names classes))
                   "Specialize it on just the metaclass, class or slot definition that needs it."))
         (values "is traced or rebound, so every slot goes through the slot protocol" "UNTRACE it, or restore it.")))
    (:initialization-protocol
     (cond ((not method-p)
            (values "is traced or has been altered, so MAKE-INSTANCE must call it" "UNTRACE it, or restore it."))
           (t (values "keeps MAKE-INSTANCE from using a constructor"
                      "Do its work in an :AFTER method of INITIALIZE-INSTANCE or in :DEFAULT-INITARGS, or specialize it on fewer classes."))))
    (:redefined-class
     (values (format nil "has been redefined or made obsolete ~D times. Each time, caches lose it and its subclasses" detail)
             "Define it once, outside the loop."))
    (:emptied-cache
     (values (format nil "lost cached answers ~D times, as its methods or its arguments' classes changed" detail)
             "Define them once, outside the loop."))
    (:boxed-float
     (multiple-value-bind (why remedy) (box-advice detail other)
       (values (format nil "has its double or single floats boxed: ~A" why) remedy)))
    (:work
     (values (format nil "spends that on ~A" detail) other))))

(defun print-finding (finding stream &optional slowed share)
  (multiple-value-bind (fault remedy) (apply #'advice finding)
    (format stream "~@[~5,1F%~]  ~A ~A.~%~@[    Slows: ~A~%~]    Remedy: ~A~%"
            (and share (* share 100d0)) (introduce (second finding)) fault (and slowed (some-names slowed)) remedy)))

(defun workbench-p (culprit)
  "Whether it belongs to what users load their programs with. Those have slow paths that no program waits for."
  (typecase culprit
    (method (some #'workbench-p (cons (clos:method-generic-function culprit) (clos:method-specializers culprit))))
    ((or class standard-generic-function) (and (not (eq (name-of culprit) culprit)) (workbench-p (name-of culprit))))
    (cons (workbench-p (second culprit)))
    (symbol (let ((name (if (symbol-package culprit) (package-name (symbol-package culprit)) "")))
              (or (member (subseq name 0 (position-if #'(lambda (char) (find char "/-")) name))
                          '("ASDF" "UIOP" "QL" "SWANK" "SLYNK") :test #'string=)
                  (string= name "QUICKLISP-CLIENT"))))))

(defun gather-findings (rows redefinitions &aux (slowed (make-hash-table :test 'equal)))
  "Each of ROWS is a subject and its findings. Returns each finding once, and a table of the subjects that each slows.
A class that REDEFINITIONS has often is named even if it slows none of them."
  (loop for (subject . findings) in (reverse rows)
        do (dolist (finding findings) (push subject (gethash finding slowed))))
  (values (unique (append (loop for row in rows append (rest row)) (redefinition-findings redefinitions))) slowed))

(defun print-findings (findings slowed count stream &optional (share (constantly nil)) &aux (counts '()))
  "Prints at most COUNT for each reason."
  (dolist (finding findings)
    (when (<= (incf (getf counts (first finding) 0)) count)
      (print-finding finding stream (gethash finding slowed) (funcall share finding))))
  (loop for (reason all) on counts by #'cddr
        when (> all count) do (format stream "  And ~D more~@[ of the kind ~(~A~)~]. :COUNT shows more.~%"
                                      (- all count) (and (not (eq reason :work)) reason))))

(defun reasons (findings)
  (remove-duplicates (mapcar #'first findings) :from-end t))

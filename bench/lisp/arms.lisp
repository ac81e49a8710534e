;;;; Takes one step of the design out of the patched ECL, to show what that step is worth.
;;;; The runner loads this before it compiles or loads rows. GFC_ARM names the step.

(in-package #:bench)

(defun wrap (name wrapper)
  (let ((original (fdefinition name)))
    (setf (fdefinition name) (funcall wrapper original))))

(defun force-state (choose)
  (wrap 'clos::live-method-state
        (lambda (original)
          (lambda (form env) (multiple-value-call choose (funcall original form env))))))

(defun behind-apply (link)
  "Makes LINK's direct functions take their arguments through a frame and a closure."
  (lambda (method next-methods)
    (let ((direct (funcall link method next-methods)))
      (funcall link (clos::gfcache-method-function clos::+two-argument-method+
                                                   (lambda (arguments none)
                                                     (declare (ignore none))
                                                     (apply direct arguments)))
               '()))))

(defun ask-lisp-first (gf)
  "Imitates keys that Lisp finds: each call also takes CLASS-OF, and walks the EQL objects."
  (let ((standard (compute-discriminating-function gf))
        (objects (cdr (first (clos::generic-function-spec-list gf)))))
    (declare (notinline class-of member))
    (set-funcallable-instance-function
     gf (lambda (x) (and (or (member x objects) (class-of x)) (funcall standard x))))))

(ecase (intern (string-upcase (ext:getenv "GFC_ARM")) :keyword)
  (:no-sites
   (require :cmp)
   (set (find-symbol "*SKIPPED-PASSES*" "GFCACHE-COMPILER") '(:unbox :sites)))
  (:no-raw-floats
   (require :cmp)
   (set (find-symbol "*SKIPPED-PASSES*" "GFCACHE-COMPILER") '(:unbox)))
  (:no-open-code
   (require :cmp)
   (set (find-symbol "*SKIPPED-PASSES*" "GFCACHE-COMPILER") '(:primitives :infer :words :open-code)))
  (:no-fast-methods
   (force-state (lambda (state uses) (declare (ignore state)) (values '(:specials) uses))))
  (:no-lexical-next
   (force-state (lambda (state uses) (values (if uses '(:specials) state) uses))))
  (:no-inlining
   (wrap 'clos::link-method #'behind-apply))
  (:no-clean-up
   (force-state (lambda (state uses)
                  (declare (ignore state uses))
                  (values '(:next-methods :argument-list :closure) '(:function :test-function)))))
  (:no-built-in-keys
   (wrap 'measure (lambda (original)
                    (lambda (name)
                      (when (find-package "CALLS")
                        (dolist (function '("SORT-OF" "OPCODE"))
                          (ask-lisp-first (fdefinition (find-symbol function "CALLS")))))
                      (funcall original name))))))

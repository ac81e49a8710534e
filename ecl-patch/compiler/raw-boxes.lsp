;;;; raw-boxes.lsp - noting why a method still makes boxes, for GFCACHE:EXPLAIN
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; This only watches the pass. It notes a box where it is sure of one: a computed float that becomes a result or
;;;; an argument, and a float parameter of a method that has no raw entry. The causes go into an option of the method.

(in-package "COMPILER")

(defvar *raw-installer* nil "The node that installs the method which is being rewritten.")

(defun raw-note-cause (cause)
  (when *raw-installer*
    (setf (raw-note *raw-installer* :causes)
          (logior (raw-note *raw-installer* :causes 0) (ash 1 (position cause clos::+causes-of-boxes+))))))

(defun raw-boxed-p (node &aux (args (c1form-args node)))
  "Whether some value of NODE, which has been rewritten, is a float that gets a new box."
  (or (raw-note node :boxed)
      (some #'raw-boxed-p
            (append (mapcar #'first (raw-tail-places node))
                    (case (c1form-name node)
                      (values (first args))
                      ((ext:checked-value block catch) (list (second args)))
                      ((unwind-protect multiple-value-prog1) (list (first args))))))
      (and (eq (c1form-name node) 'block) (raw-note (first args) :boxed))))

(defun raw-computes-float-p (node)
  (and (or (gfcache-variable-of node) (not (member (raw-operation node) '(nil :store))))
       (raw-fresh-p node)))

(defun raw-note-boxes (old new computes-float-p)
  "NEW stands for the node OLD, whose own children have been rewritten."
  (let ((args (c1form-args old)))
    (when (or computes-float-p (and (not (eq old new)) (eq (c1form-name old) 'let*) (raw-boxed-p old)))
      (setf (raw-note new :boxed) t))
    (if (eq (c1form-name old) 'return-from)
        (when (raw-boxed-p (third args))
          (setf (raw-note (first args) :boxed) t))
        (multiple-value-bind (callee arguments) (gfcache-call-parts new)
          ;; ECL inlines tests of a type, and many of its own functions.
          (when (and callee (some #'raw-boxed-p arguments)
                     (or (not (symbolp callee))
                         (member callee '(make-instance cons list vector si:structure-set clos::slot-value-set))
                         (not (member (symbol-package callee) (mapcar #'find-package '("CL" "SI" "EXT"))))))
            (raw-note-cause :argument))))))

(defun raw-note-boundary (fun takes-float-p &aux (lambda (fun-lambda fun)))
  "FUN has been rewritten. If it is the method, notes why floats cross it in boxes."
  (when (and *raw-installer* (eq fun (raw-note *raw-installer* :function))
             (or (raw-boxed-p (third (c1form-args lambda))) (and takes-float-p (not (raw-entry-possible-p fun)))))
    (raw-note-cause (cond ((raw-entry-possible-p fun) :values)
                          ((or (/= (fun-minarg fun) (fun-maxarg fun)) (> (fun-maxarg fun) +raw-most-arguments+)) :lambda-list)
                          ((policy-debug-ihs-frame (c1form-env lambda)) :debug)
                          ((raw-note fun :method) :jump)
                          (t :next-method)))))

(defun raw-add-causes (installer)
  (let ((causes (raw-note installer :causes))
        (arguments (nth-value 1 (gfcache-call-parts installer))))
    (flet ((argument (text &aux (node (copy-structure (fifth arguments))))
             (setf (c1form-name node) 'location
                   (c1form-type node) t
                   (c1form-args node) (list (raw-loc text)))
             node))
      (when causes
        (nconc arguments (list (argument "ecl_make_keyword(\"GFCACHE-BOXES\")")
                               (argument (format nil "ecl_make_fixnum(~D)" causes))))))))

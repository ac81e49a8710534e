;;;; boxes.lsp - noting why a method still makes boxes, for GFCACHE:EXPLAIN
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (install-gfcache-method ...)   =>   (install-gfcache-method ... :gfcache-boxes BITS)
;;;;
;;;; It notes a box where it is sure of one: a computed float that becomes a result or an argument, and a float
;;;; parameter of a method that has no unboxed entry point.

(in-package "GFCACHE-COMPILER")

(defvar *installer* nil "The node that installs the method which the walk is in.")

(defun note-cause (cause)
  (setf (note *installer* :causes) (logior (note *installer* :causes 0) (ash 1 (position cause clos::+causes-of-boxes+)))))

(defun boxed-p (node &aux (args (c1form-args node)))
  "Whether some value of NODE is a float that gets a new box."
  (or (note node :new-box)
      (and (eq (c1form-name node) 'block) (note (first args) :new-box))
      (some #'boxed-p (or (tails node)
                          (case (c1form-name node)
                            (values (first args))
                            ((ext:checked-value block catch) (list (second args)))
                            ((unwind-protect multiple-value-prog1) (list (first args))))))))

(defun note-arguments (node)
  (multiple-value-bind (callee args) (call-parts node)
    ;; ECL inlines tests of a type, and many of its own functions.
    (when (and callee (some #'boxed-p args)
               (or (not (symbolp callee))
                   (member callee '(make-instance cons list vector si:structure-set clos::slot-value-set))
                   (not (member (symbol-package callee) (mapcar #'find-package '("CL" "SI" "EXT"))))))
      (note-cause :argument))))

(defun note-boundary (fun &aux (lambda (fun-lambda fun)) (possible-p (entry-point-possible-p fun)))
  (when (or (boxed-p (body-of fun))
            (and (not possible-p)
                 (loop for var in (first (first (c1form-args lambda))) for i from 0 thereis (parameter-kind fun var i))))
    (note-cause (cond (possible-p :values)
                      ((not (plain-lambda-list-p fun)) :lambda-list)
                      ((policy-debug-ihs-frame (c1form-env lambda)) :debug)
                      ((note fun :method) :jump)
                      (t :next-method)))))

(defun add-causes (installer &aux (args (nth-value 1 (call-parts installer))) (model (fifth args)))
  (when (note installer :causes)
    (let ((key (make-node 'location model (symbol-loc :gfcache-boxes)))
          (bits (make-node 'deliver model (make-node 'constant model :fixnum (note installer :causes) nil) nil)))
      (setf (c1form-type key) t (c1form-type bits) t)
      (nconc args (list key bits)))))

(defun boxes (node &aux (args (c1form-args node)))
  (cond ((note node :installs)
         (let ((*installer* node))
           (add-causes (map-children #'boxes node))))
        (t (map-children #'boxes node)
           (when *installer*
             (case (c1form-name node)
               (return-from (when (boxed-p (third args)) (setf (note (first args) :new-box) t)))
               (lambda (when (eq *function* (note *installer* :installs)) (note-boundary *function*)))
               (t (note-arguments node))))))
  node)

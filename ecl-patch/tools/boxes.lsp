;;;; boxes.lsp - which methods' floats get boxes, and why
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defun noted-causes (method)
  "Those that the compiler saw."
  (loop with bits = (getf (clos::method-plist method) :boxes 0)
        for cause in clos::+causes-of-boxes+
        for bit from 0
        when (logbitp bit bits) collect cause))

(defun mentions-floats-p (method)
  "By its specializers, or by the constants of its bytecodes, which all functions of one form share."
  (let ((function (nth-value 1 (clos::method-function-kind (clos:method-function method)))))
    (some #'(lambda (object) (typep object '(or double-float (member double-float single-float))))
          (concatenate 'list (mapcar #'specializer-name (clos:method-specializers method))
                       (and function (nth-value 2 (si::bc-split function)))))))

(defun overlap-p (method other)
  "Whether both may apply to one call."
  (flet ((meet-p (a b)
           (cond ((not (classp a)) (accepts-p b (clos:eql-specializer-object a)))
                 ((not (classp b)) (accepts-p a (clos:eql-specializer-object b)))
                 (t (or (inherits-p b a) (some #'(lambda (class) (inherits-p class b)) (family a)))))))
    (every #'meet-p (clos:method-specializers method) (clos:method-specializers other))))

(defun float-findings (gf)
  (let* ((methods (clos:generic-function-methods gf))
         (unboxed (remove-if-not #'clos::unboxed-signature methods))
         (standard (eq (clos::method-combination-name (clos:generic-function-method-combination gf)) 'standard)))
    (loop for method in methods
          nconc (loop for cause in (noted-causes method) collect (list :boxed-float method cause))
          when (and (method-reason method) (or unboxed (mentions-floats-p method)))
            collect (list :boxed-float method :not-compiled)
          when (member method unboxed)
            nconc (if standard
                      (loop for other in methods
                            when (and (intersection (method-qualifiers other) '(:before :after))
                                      (or (eq other method) (overlap-p method other)))
                              return (list (list :boxed-float method :auxiliary other)))
                      (list (list :boxed-float method :combination))))))

;;;; stack.lsp - putting the objects that are contained on the C stack
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (let ((l (list a b))) (declare (dynamic-extent l)) (f l))   =>   (with-places (PLACE) (let ((l (stack-object list (a b) PLACE))) (f l)))
;;;;
;;;; ECL itself writes closures, their cells and &REST lists, and asks the pipeline's hooks where those lie.

(in-package "GFCACHE-COMPILER")

(defun put-on-stack (node)
  (map-children #'put-on-stack node)
  (let* ((place (on-stack-p (note node :place)))
         (places (and (note node :extent) (remove-if-not #'on-stack-p (extent-places (note node :extent))))))
    (cond (places (make-node 'with-places node places node))
          ((not place) node)
          ((eq (c1form-name node) 'exit-function) (make-node 'stack-object node 'exit-function place (second (c1form-args node))))
          (t (multiple-value-bind (name args) (call-parts node)
               (make-node 'stack-object node name place args))))))

(defun stack (node)
  (remembering (:file :stack) (settle-escapes) t)
  (put-on-stack node))

;;;; tree.lsp - walking, changing and printing the compiler's tree
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A NODE is one of ECL's C1FORMs: a name, and arguments that are nodes, variables or plain data. Ours have names
;;;; of this package, and emit/ says what each means. A NOTE is a fact about a node, a variable, a function or a name.

(in-package "GFCACHE-COMPILER")

(defvar *function* nil "The one that the walk is in, or NIL at top level.")
(defvar *in-loop* nil "Whether it is in a loop of that.")

;;; Notes

(defmacro note (object key &optional default)
  "It lasts until this file's C is written. What is known of the file itself is noted on :FILE."
  `(getf (gethash ,object c::*gfcache-notes*) ,key ,default))

(defmacro remembering ((object key) &body body)
  `(values-list (or (note ,object ,key)
                    (let ((values (multiple-value-list (progn ,@body))))
                      (setf (note ,object ,key) values)))))

(defun name-key (name)
  "One object for each function name, to note things on."
  (if (consp name) (values (remembering ((second name) :setf) name)) name))

;;; Nodes

(defun make-node (name old &rest args)
  "A node to stand in place of OLD, with its type and its environment. ECL finds where a variable is read or set by
chains of parents, so the new node joins the chain of OLD."
  (let ((new (copy-structure old))
        (parents (and (not (eq (c1form-name old) 'location)) (c1form-parents old))))
    (setf (c1form-name new) name
          (c1form-args new) args
          (c1form-parents new) (if parents (push new (rest parents)) (list new)))
    new))

(defun map-nodes (function list)
  (do ((place list (rest place)))
      ((atom place))
    (cond ((consp (first place)) (map-nodes function (first place)))
          ((c1form-p (first place)) (setf (first place) (funcall function (first place)))))))

(defun map-function (function fun)
  (let ((*function* fun) (*in-loop* nil))
    (setf (fun-lambda fun) (funcall function (fun-lambda fun)))
    (map-nodes function (list (c::fun-optional-type-check-forms fun) (c::fun-keyword-type-check-forms fun)))))

(defun map-children (function node &aux (args (c1form-args node)))
  "Replaces each child of NODE by what FUNCTION makes of it, and returns NODE. A function that it defines counts as a
child, of the name LAMBDA. Types and the user's own data, which may be circular, are left out."
  (case (c1form-name node)
    ((location c::var variable))
    (ffi:c-inline (map-nodes function (first args)))
    (ext:checked-value (map-nodes function (rest args)))
    (ext:compiler-let (map-nodes function (cddr args)))
    (ext:compiler-typecase (dolist (clause (second args)) (map-nodes function (rest clause))))
    (locals (dolist (fun (first args)) (map-function function fun))
            (map-nodes function (rest args)))
    (si:fset (if (fifth args) (map-nodes function (fifth args)) (map-function function (first args))))
    (tagbody (let ((*in-loop* (or *in-loop* (note (first args) :loop))))
               (map-nodes function (second args))))
    (t (map-nodes function args)))
  node)

(defun find-node (test node)
  "The first node that passes TEST, of NODE and all within it."
  (labels ((visit (node)
             (if (funcall test node) (return-from find-node node) (map-children #'visit node))))
    (visit node)
    nil))

(defun tail-places (node &aux (args (c1form-args node)))
  "The conses that hold each node whose value becomes that of NODE. No handler and no frame lies in between."
  (case (c1form-name node)
    (progn (list (last (first args))))
    ((let* multiple-value-bind) (list (cddr args)))
    ((locals with-doubles with-places) (list (cdr args)))
    (if (list (cdr args) (cddr args)))
    (block (and (zerop (var-ref (blk-var (first args)))) (list (cdr args))))
    (values (and (first args) (null (rest (first args))) (list (first args))))
    (ext:compiler-typecase (mapcar #'cdr (second args)))))

(defun tails (node)
  (mapcar #'first (tail-places node)))

(defun body-of (fun)
  (third (c1form-args (fun-lambda fun))))

;;; Dumps

(defun tree-as-list (part)
  "A node becomes a list that begins with its name as a keyword."
  (cond ((c1form-p part)
         (let ((name (intern (symbol-name (c1form-name part)) "KEYWORD"))
               (args (c1form-args part))
               (children '()))
           (cond ((variable-of part) (var-name (variable-of part)))
                 ((eq name :location) (list 'quote (or (constant-of part) (and (atom (first args)) (tree-as-list (first args))))))
                 ((member name '(:compiler-let :checked-value :compiler-typecase))
                  (map-children #'(lambda (child) (push (tree-as-list child) children) child) part)
                  (cons name (reverse children)))
                 ((eq name :locals)
                  (list name (loop for fun in (first args) collect (list (fun-name fun) (tree-as-list (fun-lambda fun))))
                        (tree-as-list (second args))))
                 (t (cons name (tree-as-list args))))))
        ((and (consp part) (si:proper-list-p part)) (mapcar #'tree-as-list part))
        ((typep part 'c::ref) (c::ref-name part))
        ((typep part 'c::vv) (c::vv-value part))
        (t part)))

(defun dump (pass tree)
  (let ((*print-pretty* t) (*print-circle* t) (*print-readably* nil))
    (format *trace-output* "~&;;; After ~A~%~S~%" pass (tree-as-list tree))))

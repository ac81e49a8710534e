;;;; sites.lsp - giving calls their inline caches
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (area shape)             =>   (site-call #S(site :kind :method :name area ...) (shape))
;;;;   (slot-value shape 'r)    =>   (site-call #S(site :kind :slot-value :name r ...) (shape))
;;;;   (helper shape)           =>   (plain-call helper :inline (shape))
;;;;
;;;; By now ECL has dealt with local functions, compiler macros and NOTINLINE. A site that misses makes the plain call,
;;;; and only a call that would go by its name gets one that does. Beyond the budget, a call is the one that stock makes.

(in-package "GFCACHE-COMPILER")

(defconstant +cost-of-a-site+ 2)        ; for each of its keys
(defconstant +cost-of-a-plain-call+ 1)

(defun name-of (node &aux (name (and node (constant-of node))))
  (and (symbolp name) name))

(defun question (node function args by-name)
  "If NODE asks one of ECL's own functions about a constant name, a node that asks a site."
  (flet ((ask (kind name-node &rest operands &aux (name (name-of name-node)))
           ;; The standard's own types that are classes have become calls of OF-CLASS-P.
           (and name (not (and (eq kind :typep) (standard-name-p name))) (afford-p +cost-of-a-site+)
                (make-node 'site-call node (make-site kind name :by-name by-name :setf (consp function)) operands))))
    (destructuring-bind (&optional first second third &rest more) args
      (cond (more (and (eq function 'si:structure-set) (not by-name) (null (rest more)) (name-of second)
                       (typep (constant-of third) '(and fixnum unsigned-byte)) (afford-p +cost-of-a-site+)
                       (make-node 'structure-write node (make-site :of-class-p (name-of second)) (constant-of third)
                                  (list first (first more)))))
            (third (and (equal function '(setf slot-value)) (ask :set-slot-value third first second)))
            ((eq function 'find-class) (and (not by-name) (apply #'ask :find-class first (rest args))))
            (second (case function
                      ((slot-value slot-boundp slot-exists-p typep si::of-class-p)
                       (ask (intern (symbol-name function) "KEYWORD") second first))))
            (t (and first (eq function 'class-of) (not by-name) (afford-p +cost-of-a-plain-call+)
                    (make-node 'class-of-call node args)))))))

(defun named-call (node name args &aux (by-name (called-by-name-p name node)))
  (or (and (not (core-p)) (not (file-function name)) (question node name args by-name))
      ;; ECL may make a loop of a function's call of itself.
      (and (or (not by-name) (and *function* (eq *function* (file-function name)))) node)
      (and (eq name 'make-instance) args (not (core-p)) (afford-p +cost-of-a-site+)
           (let ((class (name-of (first args))))
             (make-node 'construction node (and class (make-site :find-class class))
                        (and class (loop for key in (rest args) by #'cddr always (constant-symbol key))) args)))
      (let ((site (site-for-call name (length args))))
        (and site (afford-p (* +cost-of-a-site+ (max 1 (logcount (site-keys site))))) (make-node 'site-call node site args)))
      (make-node 'plain-call node name
                 (cond ((or (once-p) (note node :defines)) :once)
                       ((not (afford-p +cost-of-a-plain-call+)) :shared)
                       ((and *in-loop* (fixed-p name (length args)) (afford-p +cost-of-a-plain-call+)) :direct)
                       (t :inline))
                 args)))

(defun unnamed-call (node callee args &aux (var (variable-of callee)))
  "ECL's own tests inline what kind of function it has. A next method is always one that can be called as it is."
  (cond ((and var (eq (var-name var) 'clos::.next.)) (make-node 'plain-call node nil :inline (cons callee args)))
        ((afford-p +cost-of-a-plain-call+) node)
        (t (make-node 'plain-call node nil :shared (cons callee args)))))

(defun sites (node)
  (map-children #'sites node)
  (multiple-value-bind (callee args) (call-parts node)
    (cond ((c1form-p callee) (unnamed-call node callee args))
          (callee (named-call node callee args))
          ((eq (c1form-name node) 'pair-call)
           (destructuring-bind (&whole args kind callee inline-p inlined operands) (c1form-args node)
             (declare (ignore kind inlined))
             (when (and inline-p (not (c1form-p callee)))
               (setf (second args) (or (site-for-call callee (length operands)) callee))))
           node)
          (t node))))

;;;; fast-paths.lsp - the C of an expression: its leaves, its term and its fallback
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE-COMPILER")

(defun host-loc (text kind &optional (type t))
  (make-var :kind kind :loc text :type type))

(defun write-leaves (leaves nodes)
  "A variable stands for itself, unless a later leaf may assign it."
  (loop for leaf in leaves
        for (node . later) on nodes
        for kind = (leaf-kind leaf)
        for source = (or (c-variable-of node) (and (eq (c1form-name node) 'location) (first (c1form-args node))))
        do (setf (leaf-text leaf)
                 (if (and source (or (not (variable-of node)) (not (assigned-p source)) (every #'quiet-p later)))
                     (text `(c::coerce-loc ,kind ,source))
                     (let ((*destination* (host-loc (local (kind-c-type kind)) kind)))
                       (c2expr* node)
                       (c::var-loc *destination*))))
           (setf (c1form-args (leaf-placeholder leaf)) (list (host-loc (leaf-text leaf) kind)))))

(defun integer-loc (term to may-fail-p &aux (holds (kind-fact to)))
  "For a destination of the kind TO. ECL checks what may not fit there, if the code is safe. If MAY-FAIL-P, the fallback
makes any bignum."
  (cond ((not (range-p holds))
         (when (and may-fail-p (not (within-p (term-fact term) *fixnums*)))
           (line "if (ecl_unlikely(!~A)) goto ~A;" (bounds-text *fixnums* term) *failure*)
           (setf term (restated *fixnums* term)))
         (host-loc (as :object term) :object))
        ((or (word to) (subrange-p (term-fact term) holds) (policy-assume-no-errors)) (host-loc (term-c term) (term-kind term)))
        (t (let ((test (bounds-text holds term))
                 (box (host-loc (c "~A(~A)" (word-boxer (word (term-kind term))) (named term)) :object)))
             (host-loc (c "(~A ? ~A : ~A)" test (text `(c::coerce-loc ,to ,(host-loc (named term) (term-kind term))))
                          (text `(c::coerce-loc ,to ,box)))
                       to)))))

(defun result-loc (term type may-fail-p &aux (to (destination-kind)))
  (term-c term)
  (cond ((eq to :void) (host-loc "ECL_NIL" :object))
        ((and (eq (term-operation term) 'values) (not (one-value-p)))
         (destructuring-bind (first second) (mapcar #'object (term-operands term))
           (line "cl_env_copy->values[1] = ~A; cl_env_copy->nvalues = 2;" second)
           (call-loc first)))
        ((word (term-kind term)) (integer-loc term to may-fail-p))
        ((and (eq (term-kind term) :bool) (eq to :bool)) (host-loc (term-c term) :bool))
        (t (host-loc (c "(~A)" (as :object term)) :object
                     (if (and (eq (term-fact term) :character) (eq to :wchar)) 'character (or type t))))))

;;; NODES are those of the LEAVES. It has no FALLBACK if nothing can fail, and no TERM if all does.
(define-node expression (term leaves nodes fallback inline-p)
  (braced
   (write-leaves leaves nodes)
   (let ((*failure* (new-name)) (*inline-p* inline-p))
     (flet ((write-term ()
              (unwind-exit (result-loc term (c1form-primary-type node)
                                       (and fallback (not (last-only-p fallback)) (not (term-large-p term)))))))
       (cond ((not fallback) (write-term))
             (t (when term
                  (c::with-exit-label (label)
                    (braced (write-term)))
                  (line "~A:;" *failure*))
                (c2expr fallback)))))))

;;; Any that OPEN-CODE has not reached. NAME and DATA are as in PRIMITIVES.
(define-node primitive (name operands data)
  (declare (ignore name operands data))
  (c2expr (expression node)))

(define-node bad-access (name operands kind)
  (declare (ignore name))
  (call-with-arguments operands
                       #'(lambda (locs)
                           (line "ecl_gfcache_bad_access(_ecl_in_~A,~A,~D~{,~A~});" (substitute #\_ #\- (string-downcase kind))
                                 (text (first locs)) (length (rest locs)) (mapcar #'text (rest locs))))))

;;; Unless TEST holds, the value of VARIABLE is not of TYPE.
(define-node assertion (test type variable)
  (c::with-exit-label (label)
    (let ((*destination* `(c::jump-true ,label)))
      (c2expr* test))
    (call-with-arguments (list type variable) #'(lambda (locs) (line "FEwrong_type_argument(~{~A~^,~});" (mapcar #'text locs)))))
  (unwind-exit (value-loc "ECL_NIL")))

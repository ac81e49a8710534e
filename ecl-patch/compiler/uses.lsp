;;;; uses.lsp - what ECL's own functions do with their arguments
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; One that only READs an argument may walk it, call it, hand on its elements or name it in an error, but keeps nothing
;;;; of the object itself. A SHARED argument may also be part of the result. Any other is KEPT.

(in-package "GFCACHE-COMPILER")

;;; After &KEY, the function of :KEY, :TEST or :TEST-NOT is read. The use after &LAST is that of the last argument.
(defparameter *uses*
  '(((read) car caar cadr cdar caaar caadr cadar caddr cdaar cdadr cddar cadddr si:cons-car first second third fourth fifth sixth
     seventh eighth ninth tenth length list-length endp null not atom consp listp functionp values-list copy-list copy-seq
     copy-tree reverse si::dm-too-few-arguments si::dm-too-many-arguments)
    ((shared) cdr cddr cdddr cddddr rest si:cons-cdr si:coerce-to-function last si::make-seq-iterator ext:fill-array-with-elt)
    ((read read) eq eql si::seq-iterator-ref)
    ((read shared) si::seq-iterator-next)
    ((kept read) nth)
    ((kept shared) nthcdr)
    ((read) getf elt butlast subseq si::search-keyword si::check-keyword funcall maphash maplist mapl mapcon)
    ((&rest read) mapcar mapcan some every notany notevery)
    ((read shared &rest read) mapc)
    ((kept &rest read) map map-into concatenate)
    ((read &rest kept &last read) apply)
    ((&rest read &last shared) append)
    ((read read &key) find-if find-if-not position-if position-if-not count-if count-if-not assoc-if assoc-if-not rassoc-if
     rassoc-if-not reduce)
    ((kept read &key) find position count assoc rassoc sort stable-sort)
    ((read shared &key) member-if member-if-not remove-if remove-if-not)
    ((kept shared &key) member remove)
    ((read kept &key) delete-if delete-if-not)
    ((kept &key) remove-duplicates delete-duplicates)
    ((kept kept &key) delete adjoin union nunion intersection nintersection set-difference nset-difference set-exclusive-or
     nset-exclusive-or subsetp search mismatch tree-equal sublis nsublis)
    ((kept kept kept &key) subst nsubst substitute nsubstitute)
    ((kept read kept &key) subst-if subst-if-not nsubst-if nsubst-if-not substitute-if substitute-if-not nsubstitute-if
     nsubstitute-if-not)
    ((kept kept kept read &key) merge)))

(defparameter *uses-by-name*
  (let ((table (make-hash-table :test 'eq)))
    (loop for (uses . names) in *uses* do (dolist (name names) (setf (gethash name table) uses)))
    table))

(defun own-call-p (name node)
  "Whether NODE calls ECL's own function NAME, whatever that name is bound to."
  (and (symbolp name) (not (file-function name)) (not (called-by-name-p name node))))

(defun argument-uses (name node args &aux (uses (gethash name *uses-by-name*)))
  "One for each of ARGS, or NIL if nothing is known."
  (when (and uses (own-call-p name node))
    (loop with key = nil
          for (arg . more) on args
          collect (case (first uses)
                    ((nil) 'kept)
                    (&rest (if (and (null more) (third uses)) (fourth uses) (second uses)))
                    (&key (prog1 (if (and key (member (constant-symbol key) '(:key :test :test-not))) 'read 'kept)
                            (setf key (and (not key) arg))))
                    (t (pop uses))))))

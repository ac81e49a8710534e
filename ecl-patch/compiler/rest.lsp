;;;; rest.lsp - keeping a &REST list on the C stack, where it is only passed to APPLY
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; APPLY spreads the list and keeps none of it, so nothing can hold it after its function has returned.

(in-package "COMPILER")

(defun gfcache-spreads-p (call node)
  "Whether CALL is one of ECL's own APPLY, with NODE as the last of its arguments and not the function."
  (let ((arguments (find-if #'consp (c1form-args call))))
    (and (member (c1form-name call) '(fcall call-global))
         (member 'apply (c1form-args call))
         (inline-possible 'apply (c1form-env call))
         (eq node (car (last (rest arguments)))))))

(defun gfcache-fleeting-p (lambda-list body &aux (var (third lambda-list)))
  (and var
       ;; It has no keywords, or allows others, as every method does.
       (or (not (fourth lambda-list)) (sixth lambda-list))
       (gfcache-contract-p)
       (not (policy-debug-variable-bindings))
       (eq (var-kind var) :object)
       (null (var-set-nodes var))
       (var-read-nodes var)
       (loop for (node parent) in (var-read-nodes var)
             always (and parent (gfcache-spreads-p parent node)))
       (not (gfcache-some-node #'gfcache-users-c-p body))))

(let ((stock #'c2lambda-expr))
  (setf (fdefinition 'c2lambda-expr)
        #'(lambda (lambda-list &rest more)
            (let ((fleeting (gfcache-fleeting-p lambda-list (first more))))
              (when fleeting
                (wt #\Newline "#define cl_grab_rest_args _ECL_FLEETING_REST"
                    #\Newline "#define cl_parse_key _ECL_FLEETING_REST_AND_KEYS" #\Newline))
              (apply stock lambda-list more)
              (when fleeting
                (wt #\Newline "#undef cl_grab_rest_args" #\Newline "#undef cl_parse_key" #\Newline))))))

;;; With a spread argument, the local function that DEFMETHOD makes of CALL-NEXT-METHOD only passes them on.
(defun c1gfcache-apply (args)
  (let ((fun (and (equal (first args) '#'call-next-method) (cddr args) (cmp-env-search-function 'call-next-method))))
    (c1apply (if (and (fun-p fun)
                      (member (car (last (fun-lambda-expression fun)))
                              '((apply clos::.next. clos::arguments)
                                (apply clos::.next. (if clos::arguments clos::arguments clos::.arguments.)))
                              :test #'equal))
                 (cons 'clos::.next. (rest args))
                 args))))

(setf (gethash 'apply *c1-dispatch-table*) 'c1gfcache-apply)

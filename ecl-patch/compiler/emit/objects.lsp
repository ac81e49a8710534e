;;;; objects.lsp - the C of objects on the stack, of exits, and of functions that are made once
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE-COMPILER")

(defun place-name (place)
  (values (remembering (place :name) (new-name))))

(defun declare-places (places)
  (dolist (place places)
    (line "~A ~A[~D];" (place-type place) (place-name place) (place-count place))))

;;; A call that became a jump would use the places again while they are live.
(define-node with-places (places body)
  (braced (declare-places places)
          (let ((c::*tail-recursion-info* nil))
            (c2expr body))))

(defun write-value (nodes function)
  "FUNCTION makes C for one value from the texts of NODES."
  (call-with-arguments nodes #'(lambda (locs)
                                 (braced (unwind-exit (value-loc (local "cl_object" "~A" (funcall function (mapcar #'text locs)))))))))

(defun conses-text (name elements end)
  (format nil "~{_ecl_stack_cons(~A+~D,~A,~}~A~{)~*~}"
          (loop for element in elements for index from 0 append (list name index element)) end elements))

(define-node stack-object (function place nodes)
  (write-value nodes #'(lambda (args &aux (name (place-name place)))
                         (ecase function
                           (list (conses-text name args "ECL_NIL"))
                           ((cons list*) (conses-text name (butlast args) (first (last args))))
                           (vector (c "ecl_gfcache_stack_vector(~A,~D~{,~A~})" name (length args) args))
                           (si:make-vector (c "ecl_gfcache_stack_array(~A,sizeof ~:*~A,~A,~A,~A)" name (first args) (second args) (fourth args)))
                           (exit-function (c "_ecl_stack_closure(~A,(cl_objectfn)ecl_gfcache_exit,~A,ECL_NIL,0,1)" name (first args)))))))

(setf (get 'stack-object 'call) t)

;;; The next four are forms too. The operand is (tag . index).
(define-special-form exit-function (exit)
  (c::make-c1form* 'exit-function :type 'function :args nil (list (c::c1expr exit))))

(define-node exit-function (data nodes)
  (declare (ignore data))
  (write-value nodes #'(lambda (args) (c "ecl_make_cclosure_va((cl_objectfn)ecl_gfcache_exit,~A,ECL_NIL,0)" (first args)))))

(define-special-form new-frame-tag ()
  (c::make-c1form* 'new-frame-tag :type t :side-effects t :args nil '()))

(define-node new-frame-tag (data nodes)
  (declare (ignore data))
  (write-value nodes (constantly "ECL_NEW_FRAME_ID(cl_env_copy)")))

;;; Whatever NAME has there, also if it names no function.
(define-special-form function-cell (name)
  (c::make-c1form* 'function-cell :type t :side-effects t :args name '()))

(define-node function-cell (name nodes)
  (write-value nodes (constantly (c "_ECL_LOAD(ECL_SYM_FUN(~A))" (text (symbol-loc name))))))

;;; The value of FORM, of which ECL then knows nothing, and so warns of nothing.
(define-special-form any-value (form)
  (c::make-c1form* 'any-value :type t :side-effects t :args nil (list (c::c1expr form))))

(define-node any-value (data nodes)
  (declare (ignore data))
  (write-value nodes #'first))

;;; What ECL asks of the pipeline. Each returns true if it has written the C.

(defun stack-place (object key)
  (and (note :file :stack) (on-stack-p (note object key))))

(defun write-parameter-places (fun)
  (when (and (note :file :stack) (note fun :extent))
    (declare-places (remove-if-not #'on-stack-p (extent-places (note fun :extent))))))

(defun write-cell (var loc &aux (place (stack-place var :cell)))
  (when place
    (line "CLV~D = env~D = _ecl_stack_cons(~A,~A,~:[env~D~;ECL_NIL~]);" (c::var-loc var) c::*env-lvl* (place-name place)
          (object-text loc) (zerop (c::var-loc var)) c::*env-lvl*)
    (wt-comment (var-name var))
    t))

(defun write-function (fun &aux (place (stack-place (fun-var fun) :closure)))
  (cond (place
         (wt (c "_ecl_stack_closure(~A,(cl_objectfn)~A,~A,Cblock,~D,~:[0~;1~])" (place-name place) (fun-cfun fun)
                (c::environment-accessor fun) (min (fun-minarg fun) si:c-arguments-limit) (place-movable-p place)))
         t)
        ((shiftf (note fun :constant) nil)
         (wt "_ECL_ONE_FUNCTION(" (empty-loc) ",")
         (c::wt-make-closure fun)
         (wt ")")
         t)))

(defun write-rest-list (var place keys-p others-p keywords c-name &aux (count (floor (length keywords) 4)))
  "Gives PLACE the list, and KEYVARS the keyword arguments as ECL's own C would, which closes the brace."
  (when (stack-place var :list)
    (when keywords
      (wt-nl-open-brace)
      (line "cl_object keyvars[~D];" (* 2 count)))
    (line "~A = _ecl_stack_list(args,~A);" (text place) (place-name (note var :list)))
    (when keys-p
      (line "ecl_gfcache_~:[parse~;find~]_keys(~A,~D,~:[NULL,NULL~;~Akeys,keyvars~]);" others-p (text place) count keywords c-name))
    t))

;;;; defmethod.lsp - giving a method a direct entry
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun revise-lambda (method-lambda lambda-list)
  "METHOD-LAMBDA with another lambda list, which may read parameters that its body ignores."
  (multiple-value-bind (declarations body) (si::find-declarations (cddr method-lambda))
    `(lambda ,lambda-list
       ,@(loop for (nil . specifiers) in declarations
               collect `(declare ,@(loop for specifier in specifiers
                                         collect (if (eq (first specifier) 'ignore)
                                                     (cons 'ignorable (rest specifier))
                                                     specifier))))
       ,@body)))

(defun wrap-forms (wrap method-lambda)
  "METHOD-LAMBDA, with what WRAP makes of its body and of each form in its lambda list. It stays
one function, so that the debugger shows it as it was written."
  (let* ((named (maybe-remove-block method-lambda))
         (tail (nthcdr (if (eq (first named) 'lambda) 1 2) named)))
    (multiple-value-bind (declarations body) (si::find-declarations (rest tail))
      `(,@(ldiff named tail)
        ,(loop for parameter in (first tail)
               collect (if (and (consp parameter) (not (constantp (second parameter))))
                           (list* (first parameter) (funcall wrap (second parameter)) (cddr parameter))
                           parameter))
        ,@declarations
        ,(funcall wrap `(progn ,@body))))))

(defun direct-entry (method-lambda state uses)
  "Returns a function form that keeps STATE, and a form that passes its arguments to .NEXT."
  (let* ((lambda-list (second method-lambda))
         (aux (member '&aux lambda-list))
         (required (ldiff lambda-list aux))
         (framed `(lambda (.arguments. ,@lambda-list) ,@(cddr method-lambda))))
    (flet ((named (form) `#',(maybe-remove-block form))
           (bind-closure (call form)
             (if (member :closure state)
                 `(flet ((call-next-method (&rest arguments) ,call))
                    (declare (ignorable #'call-next-method))
                    ,form)
                 form)))
      (cond ((member :saved-arguments state)
             (let* ((copies (loop for nil in required collect (make-symbol ".SAVED.")))
                    (pass-on `(funcall .next. ,@copies))
                    (saving (revise-lambda method-lambda `(,@required &aux ,@(mapcar #'list copies required) ,@(rest aux)))))
               (values (if (member :closure state)
                           `#',(wrap-forms #'(lambda (form)
                                               (if (member form required)
                                                   form
                                                   (bind-closure `(if arguments (apply .next. arguments) ,pass-on) form)))
                                           saving)
                           (named saving))
                       pass-on)))
            ((member :frame state)
             (values (named framed) '(apply .next. .arguments.)))
            ((member :argument-list state)
             (values `#',(wrap-forms
                          #'(lambda (form)
                              `(let ((.arguments. (apply #'list .arguments.)))
                                 (declare (ignorable .arguments.))
                                 ,(bind-closure `(apply .next. (if arguments ,(other-arguments 'arguments uses) .arguments.))
                                                form)))
                          framed)
                     '(apply .next. .arguments.)))
            (t (values (bind-closure '(apply .next. arguments) (named method-lambda))
                       '(error "This use of CALL-NEXT-METHOD was not there when DEFMETHOD was expanded.")))))))

(defun other-arguments (list-form uses)
  (if (member :checked uses)
      `(gfcache-checked-arguments .next-p. .arguments. ,list-form)
      list-form))

(defun linked-function-form (method-lambda state uses)
  (multiple-value-bind (form pass-on) (direct-entry method-lambda state uses)
    (let ((next-p (if (member :checked uses) '(and .next-p. t) '.next-p.)))
      (when (and (member :call uses) (not (member :closure state)))
        (setf form `(macrolet ((call-next-method (&rest arguments)
                                 (cond ((null arguments) ',pass-on)
                                       (,(not (member :checked uses)) (list* 'funcall '.next. arguments))
                                       (t (list 'apply '.next. (other-arguments (cons 'list arguments) '(:checked)))))))
                      ,form)))
      (cond ((member :test-function uses)
             (setf form `(flet ((next-method-p () ,next-p))
                           (declare (ignorable #'next-method-p))
                           ,form)))
            ((member :test uses)
             (setf form `(macrolet ((next-method-p () ',next-p)) ,form)))))
    `#'(lambda (.next. .next-p.)
         (declare (ignorable .next. .next-p.))
         ,form)))

(defun method-function-parts (method-lambda env)
  "Returns a list of the two forms that GFCACHE-METHOD-FUNCTION takes: a kind and a function."
  (multiple-value-bind (state uses) (live-method-state method-lambda env)
    (cond ((null state)
           (list +plain-method+ (maybe-remove-block method-lambda)))
          ((member :specials state)
           (list +special-method+
                 (if uses
                     (add-call-next-method-closure method-lambda)
                     (maybe-remove-block method-lambda))))
          (t
           (list (cond ((member :checked uses) +checked-method+)
                       ((intersection '(:frame :argument-list) state) +framed-method+)
                       (t +linked-method+))
                 (linked-function-form method-lambda state uses))))))

;;; MAKE-METHOD-LAMBDA must return a lambda expression of two arguments. The standard one
;;; has a shape that DEFMETHOD takes apart again, if no user's method has changed it.

(defmacro run-method-lambda (method-lambda arguments next-methods &environment env)
  `(funcall (gfcache-method-function ,@(method-function-parts method-lambda env))
            ,arguments ,next-methods))

(defun standard-method-lambda (method-lambda)
  `(lambda (.arguments. .next-methods.)
     (run-method-lambda ,method-lambda .arguments. .next-methods.)))

(defun make-method-lambda (gf method method-lambda env)
  (declare (ignore gf method env))
  (values (standard-method-lambda method-lambda) nil))

(defun method-lambda-of (gf method method-lambda env)
  "During the boot there is no prototype GF to ask with."
  (declare (notinline make-method-lambda))
  (if gf (make-method-lambda gf method method-lambda env) (standard-method-lambda method-lambda)))

(defun installation-parts (form env)
  "Like METHOD-FUNCTION-PARTS, for a value of MAKE-METHOD-LAMBDA. The kind NIL is a user's function."
  (let ((body (third form)))
    (if (and (consp body)
             (eq (first body) 'run-method-lambda)
             (equal (second form) (cddr body))
             (null (cdddr form)))
        (method-function-parts (second body) env)
        (list nil form))))

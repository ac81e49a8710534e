;;;; gfcache-defmethod.lsp - giving a method a direct entry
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

(defun direct-entry (method-lambda state)
  "Returns a function form that keeps STATE, and a form that passes its arguments to .NEXT."
  (let* ((lambda-list (second method-lambda))
         (aux (member '&aux lambda-list))
         (required (ldiff lambda-list aux)))
    (flet ((named (form) `#',(maybe-remove-block form)))
      (cond ((member :saved-arguments state)
             (let ((copies (mapcar #'copy-symbol required)))
               (values (named (revise-lambda
                               method-lambda
                               `(,@required &aux ,@(mapcar #'list copies required) ,@(rest aux))))
                       `(funcall .next. ,@copies))))
            ((member :frame state)
             (values (named `(lambda (.arguments. ,@lambda-list) ,@(cddr method-lambda)))
                     '(apply .next. .arguments.)))
            ((member :argument-list state)
             (values `#'(lambda (&rest .arguments.)
                          ,(bind-closure state '(or arguments .arguments.)
                                         `(apply ,(named (revise-lambda method-lambda lambda-list))
                                                 ;; The method may destroy its &REST list.
                                                 ,(if (member '&rest lambda-list)
                                                      '(copy-list .arguments.)
                                                      '.arguments.))))
                     '(apply .next. .arguments.)))
            (t (bind-closure state 'arguments (named method-lambda)))))))

(defun bind-closure (state arguments form)
  (if (member :closure state)
      `(flet ((call-next-method (&rest arguments) (apply .next. ,arguments)))
         ,form)
      form))

(defun linked-function-form (method-lambda state uses)
  (multiple-value-bind (form pass-on) (direct-entry method-lambda state)
    (when (and (member :call uses) (not (member :closure state)))
      (setf form `(macrolet ((call-next-method (&rest arguments)
                               (if arguments (list* 'funcall '.next. arguments) ',pass-on)))
                    ,form)))
    (cond ((member :test-function uses)
           (setf form `(flet ((next-method-p () .next-p.)) ,form)))
          ((member :test uses)
           (setf form `(macrolet ((next-method-p () '.next-p.)) ,form))))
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
           (list (if (member :frame state) +framed-method+ +linked-method+)
                 (linked-function-form method-lambda state uses))))))

;;; MAKE-METHOD-LAMBDA must return a lambda expression of two arguments. The standard one
;;; has a shape that DEFMETHOD takes apart again, if no user's method has changed it.

(defmacro run-method-lambda (method-lambda arguments next-methods &environment env)
  `(funcall (gfcache-method-function ,@(method-function-parts method-lambda env))
            ,arguments ,next-methods))

(defun standard-method-lambda (method-lambda)
  `(lambda (.arguments. .next-methods.)
     (run-method-lambda ,method-lambda .arguments. .next-methods.)))

(defun installation-parts (form env)
  "Like METHOD-FUNCTION-PARTS, for a value of MAKE-METHOD-LAMBDA. The kind NIL is a user's function."
  (let ((body (third form)))
    (if (and (consp body)
             (eq (first body) 'run-method-lambda)
             (equal (second form) (cddr body))
             (null (cdddr form)))
        (method-function-parts (second body) env)
        (list nil form))))

;;;; gfcache-dead-state.lsp - what a method's direct entry must keep
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun next-method-uses (method-lambda env)
  "How the fully expanded METHOD-LAMBDA uses its next method, as a list of:
  :CALL           CALL-NEXT-METHOD is called
  :SAME           it may be called with no arguments
  :SAME-LATER     and that from a closure, which may outlive the method
  :FUNCTION       #'CALL-NEXT-METHOD is taken
  :TEST           NEXT-METHOD-P is called
  :TEST-FUNCTION  #'NEXT-METHOD-P is taken
  :SPECIALS       the special variables of stock ECL's methods are named"
  (let ((uses '())
        (given-arguments '())
        (outer-depth nil))
    (labels ((note (&rest more)
               (setf uses (union more uses)))
             (function-depth (env)
               (count 'si::function-boundary (car env)))
             (mentions-p (symbol tree)
               (if (consp tree)
                   (or (mentions-p symbol (car tree)) (mentions-p symbol (cdr tree)))
                   (eq tree symbol)))
             (note-function (form gets-arguments)
               (cond ((equal form '#'next-method-p) (note :test-function))
                     ((equal form '#'call-next-method)
                      (if gets-arguments (note :function) (note :function :same :same-later)))
                     ;; Stock ECL has these as global functions too.
                     ((member form '('call-next-method 'next-method-p) :test #'equal) (note :specials))))
             (walk (form env)
               ;; The first form is the method's own lambda expression.
               (unless outer-depth
                 (setf outer-depth (function-depth env)))
               (cond ((member form '(.combined-method-args. *next-methods*))
                      (note :specials))
                     ((or (atom form) (not (listp (rest form)))))
                     ((member (first form) '(setq psetq multiple-value-setq))
                      (when (intersection '(.combined-method-args. *next-methods*)
                                          (if (listp (second form)) (second form) (rest form)))
                        (note :specials)))
                     ((eq (first form) 'call-next-method)
                      (cond ((rest form) (note :call))
                            ((> (function-depth env) (1+ outer-depth)) (note :call :same :same-later))
                            (t (note :call :same))))
                     ((eq (first form) 'next-method-p)
                      (note :test))
                     ((eq (first form) 'function)
                      (note-function form (and (eq form (first given-arguments)) (pop given-arguments))))
                     ((eq (first form) 'apply)
                      ;; With a spread argument, CALL-NEXT-METHOD is sure to get some.
                      (if (and (equal (second form) '#'call-next-method) (consp (cddr form)) (cdddr form))
                          (push (second form) given-arguments)
                          (note-function (second form) nil)))
                     ;; The compiler calls the function that these name, without walking it.
                     ((member (first form) '(funcall multiple-value-call))
                      (note-function (second form) (and (eq (first form) 'funcall) (cddr form))))
                     ;; The walk is the bytecodes compiler's, which skips the other branches.
                     ((eq (first form) 'with-backend)
                      (when (mentions-p 'call-next-method form)
                        (note :function :same :same-later))
                      (when (mentions-p 'next-method-p form)
                        (note :test-function))))
               form))
      (let ((si::*code-walker* #'walk))
        ;; This mode expands and compiles the form, and runs none of it.
        (si::eval-with-env method-lambda env nil t :compile-toplevel)))
    uses))

(defun fixed-arguments-p (lambda-list)
  (let ((keyword (find-if #'(lambda (x) (member x lambda-list-keywords)) lambda-list)))
    (or (null keyword) (eq keyword '&aux))))

(defun live-method-state (method-lambda env)
  "The state that METHOD-LAMBDA or a closure in it reads. All else is dropped. A list of:
  :NEXT-METHODS     the next method
  :SAVED-ARGUMENTS  a copy of each argument
  :FRAME            the arguments in a stack frame
  :ARGUMENT-LIST    the arguments in a list
  :CLOSURE          CALL-NEXT-METHOD as a function
  :SPECIALS         everything, as on stock: the method gets no direct entry
The second value is what NEXT-METHOD-USES found."
  (let ((uses (next-method-uses method-lambda env)))
    (flet ((used (use) (member use uses)))
      (values (if (used :specials)
                  '(:specials)
                  (append (and uses '(:next-methods))
                          (cond ((not (used :same)) '())
                                ((used :function) '(:argument-list))
                                ((fixed-arguments-p (second method-lambda)) '(:saved-arguments))
                                ((used :same-later) '(:argument-list))
                                (t '(:frame)))
                          (and (used :function) '(:closure))))
              uses))))

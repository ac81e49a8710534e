;;;; dead-state.lsp - what a method's direct entry must keep
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun some-element (test list)
  "LIST may be dotted or circular, as the arguments of a macro may."
  (loop for tail on list
        for step from 0
        for slow = list then (if (oddp step) slow (cdr slow))
        thereis (funcall test (first tail))
        until (and (plusp step) (eq tail slow))))

(defun mentions-p (symbol tree depth)
  (or (eq tree symbol)
      (and (consp tree) (plusp depth) (some-element #'(lambda (part) (mentions-p symbol part (1- depth))) tree))))

(defun declared-in-p (name form &optional (depth 3))
  "Whether a declaration names NAME in FORM, or in a function that FORM binds or calls."
  (and (consp form)
       (case (first form)
         (declare (mentions-p name form 3))
         (quote nil)
         (t (and (plusp depth) (some-element #'(lambda (part) (declared-in-p name part (1- depth))) form))))))

(defun next-method-uses (method-lambda env)
  "How the fully expanded METHOD-LAMBDA uses its next method, as a list of:
  :CALL           CALL-NEXT-METHOD is called
  :SAME           the method's own arguments may be needed
  :SAME-LATER     and that in a closure, which may outlive the method
  :CHECKED        safe code may give it other arguments
  :FUNCTION       CALL-NEXT-METHOD must be a function
  :TEST           NEXT-METHOD-P is called
  :TEST-FUNCTION  NEXT-METHOD-P must be a function
  :SPECIALS       the special variables of stock ECL's methods are named"
  (let ((uses '())
        (given-arguments '())
        (outer-depth nil))
    (labels ((note (&rest more)
               (setf uses (union more uses)))
             (function-depth (env)
               (count 'si::function-boundary (car env)))
             (note-same (env)
               (if (> (function-depth env) (1+ outer-depth)) (note :same :same-later) (note :same)))
             (note-arguments (env)
               (when (safe-code-p env)
                 (note :checked)
                 (note-same env)))
             (note-function (form gets-arguments env)
               (cond ((equal form '#'next-method-p) (note :test-function))
                     ((equal form '#'call-next-method)
                      (note-arguments env)
                      (if gets-arguments (note :function) (note :function :same :same-later)))
                     ;; Stock ECL has these as global functions too.
                     ((member form '('call-next-method 'next-method-p) :test #'equal) (note :specials))))
             (note-declarations (form)
               (when (declared-in-p 'call-next-method form) (note :function))
               (when (declared-in-p 'next-method-p form) (note :test-function)))
             (visit (form env)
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
                      (note :call)
                      (if (rest form) (note-arguments env) (note-same env)))
                     ((eq (first form) 'next-method-p)
                      (note :test))
                     ((eq (first form) 'function)
                      (note-declarations form)
                      (note-function form (and (eq form (first given-arguments)) (pop given-arguments)) env))
                     ((eq (first form) 'apply)
                      ;; With a spread argument, CALL-NEXT-METHOD is sure to get some.
                      (if (and (equal (second form) '#'call-next-method) (consp (cddr form)) (cdddr form))
                          (push (second form) given-arguments)
                          (note-function (second form) nil env)))
                     ;; The compiler calls the function that these name, without walking it.
                     ((member (first form) '(funcall multiple-value-call))
                      (note-declarations form)
                      (note-function (second form) (and (eq (first form) 'funcall) (cddr form)) env))
                     ((or (consp (first form))
                          (member (first form) '(let let* locally multiple-value-bind flet labels
                                                 macrolet symbol-macrolet)))
                      (note-declarations form)))))
      (unless (visit-forms #'visit method-lambda env)
        (note :function :same :same-later :test-function)
        (when (safe-code-p env (cddr method-lambda))
          (note :checked))))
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
                                ((and (fixed-arguments-p (second method-lambda)) (not (used :checked)))
                                 '(:saved-arguments))
                                ((or (used :function) (used :same-later)) '(:argument-list))
                                (t '(:frame)))
                          (and (used :function) '(:closure))))
              uses))))

;;;; exits.lsp - establishing handlers and restarts without making them
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;;   (handler-case FORM (error () ...))   =>   (catch TAG (handler-bind ((error (exit-function TAG 0))) FORM)), and then the clause
;;;;   (restart-bind ((retry f)) ...)       =>   the same, with (list :name 'retry :function f) for its restart
;;;;
;;;; It goes by what ECL's macros expand into. Their closures would assign a variable and GO, so they would share cells
;;;; with each closure of FORM. Such a list is a PENDING restart: COMPUTE-RESTARTS makes a real one of it.

(in-package "GFCACHE-COMPILER")

(defun exit-parts (binding)
  "If BINDING is one of HANDLER-CASE's or RESTART-CASE's: its tag, its variable or NIL, and whether that gets a list."
  (let* ((lambda (and (typep binding '(cons t (cons (cons (eql function) (cons cons null))))) (cadadr binding)))
         (last (and (si:proper-list-p lambda) (last lambda 2))))
    (when (typep last '(cons t (cons (cons (eql go) (cons symbol null)))))
      (let ((tag (second (second last)))
            (var (and (typep (first last) '(cons (eql setq) (cons symbol))) (second (first last)))))
        (cond ((equal lambda `(lambda (si::temp) (declare (ignorable si::temp)) ,@(and var `((setq ,var si::temp))) (go ,tag)))
               (values tag var nil))
              ((equal lambda `(lambda (&rest si::temp) (setq ,var si::temp) (go ,tag)))
               (values tag var t)))))))

(defun direct-exits (binder bindings body &aux (tag (gensym)) (exit (gensym)))
  `(let* ((,tag (new-frame-tag))
          (,exit (catch ,tag
                   (,binder ,(loop for (name nil . options) in bindings
                                   for index from 0
                                   collect `(,name (exit-function (cons ,tag ,index)) ,@options))
                     ,body))))
     (declare (ignorable ,exit))
     ,@(loop for (binding . more) on bindings
             for index from 0
             collect (multiple-value-bind (label var list-p) (exit-parts binding)
                       `(when ,(or (null more) `(eq (si:cons-car ,exit) ,index))
                          ,@(and var `((setq ,var ,(if list-p `(si:cons-cdr ,exit) `(si:cons-car (si:cons-cdr ,exit))))))
                          (go ,label))))))

(defun case-p (form &aux (statement (second form)))
  (and (typep statement '(cons (member handler-bind restart-bind) (cons cons (cons (cons (eql return-from)) null))))
       (si:proper-list-p (second statement))
       (every #'exit-parts (second statement))))

(defun pending-p (binding)
  (and (si:proper-list-p binding) (rest binding) (evenp (length binding))
       (loop for key in (cddr binding) by #'cddr always (member key '(:report-function :interactive-function :test-function)))))

(defun exits (form)
  (cond ((not (and (member (first form) '(tagbody restart-bind)) (si:proper-list-p form) (rest form))) form)
        ((eq (first form) 'tagbody)
         ;; At debug 3 the debugger would list the new variables.
         (if (and (case-p form) (not (c::policy-debug-variable-bindings)))
             `(tagbody ,(apply #'direct-exits (second form)) ,@(cddr form))
             form))
        ((and (si:proper-list-p (second form)) (every #'pending-p (second form)) (not (c::cmp-env-search-macro 'restart-bind)))
         `(let ((si::*restart-clusters*
                  (cons (list ,@(loop for (name function . options) in (second form)
                                      collect `(list :name ',name :function ,function ,@options)))
                        si::*restart-clusters*)))
            ,@(cddr form)))
        (t form)))

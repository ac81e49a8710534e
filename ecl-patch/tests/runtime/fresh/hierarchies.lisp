;;;; Threads define one random hierarchy in a random order. It ends as some order of their forms would leave it.

(in-package #:traps)

(defvar *hierarchy-seed* 1)

(defun hierarchy-random (limit)
  (setq *hierarchy-seed* (mod (* *hierarchy-seed* 48271) 2147483647))
  (mod (floor *hierarchy-seed* 256) limit))

(defun shuffled (list)
  (mapcar #'cdr (sort (mapcar (lambda (x) (cons (hierarchy-random 1000) x)) list) #'< :key #'car)))

(defun class-and-method (name earlier function reader)
  "A form that defines NAME on some of the EARLIER classes, with a slot and accessor of that name."
  `(progn (defclass ,name ,(remove-if (lambda (name) name (zerop (hierarchy-random 2))) earlier)
            ((,name :initform ',name :accessor ,name :reader ,reader)))
          (defmethod ,function ((x ,name)) (cons ',name (and (next-method-p) (call-next-method))))))

(defun ancestor-names (class)
  (and (not (eq class (find-class 'standard-object)))
       (reduce #'union (mapcar #'ancestor-names (class-direct-superclasses class))
               :initial-value (list (class-name class)))))

(defun disagreement (name function reader)
  "What an instance of NAME shows, if its class's direct superclasses say otherwise."
  (let* ((object (make-instance name))
         (names (ancestor-names (find-class name)))
         (shown (list (funcall function object)
                      (mapcar #'slot-definition-name (class-slots (find-class name)))
                      (remove-if-not (lambda (name) (typep object name)) names)
                      (mapcar (lambda (name) (funcall name object)) names)
                      (cons (funcall reader object) (remove name names)))))
    (and (some (lambda (list) (set-exclusive-or list names)) shown)
         (list :class name :ancestors names :shown shown))))

(defun define-in-threads (forms)
  "The first error, if there is one."
  (find-if #'identity (in-threads 3 (lambda (thread)
                                      (handler-bind ((warning #'muffle-warning))
                                        (loop for form in forms for i from 0
                                              when (= (mod i 3) thread) do (eval form)))))))

(defun define-hierarchy-at-once (before at-once)
  "Defines each of six classes BEFORE times, and then AT-ONCE times in three threads. Returns what is wrong."
  (let ((names (loop repeat 6 collect (gensym))) (function (gensym)) (reader (gensym)))
    (flet ((forms (times)
             (loop repeat times
                   nconc (reverse (maplist (lambda (tail) (class-and-method (first tail) (rest tail) function reader))
                                           names)))))
      (mapc #'eval (forms before))
      (or (define-in-threads (shuffled (forms at-once)))
          (some (lambda (name) (disagreement name function reader)) names)
          (and (/= (length (generic-function-methods (fdefinition reader))) 6) :readers)))))

(defcase threads-define-a-hierarchy-in-any-order
  (once (loop repeat 200 thereis (define-hierarchy-at-once 0 1)) nil))

(defcase threads-redefine-a-hierarchy-in-any-order
  (once (loop repeat 200 thereis (define-hierarchy-at-once 1 2)) nil))

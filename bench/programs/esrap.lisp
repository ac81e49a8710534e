;;;; Parses formulas with a packrat grammar into objects, and evaluates them.
;;;;
;;;; Debian packages: cl-esrap

(eval-when (:execute)
  (load (merge-pathnames "loader.lisp" *load-truename*) :verbose nil)
  (time-this-program "esrap"))

(defpackage :esrap-workload (:use :cl))
(in-package :esrap-workload)

(defun mix (sum n)
  (logand (+ (* sum 31) n) #xffffff))

(defclass literal () ((value :initarg :value :reader value)))
(defclass operation () ((operator :initarg :operator :reader operator)
                        (left :initarg :left :reader left)
                        (right :initarg :right :reader right)))

(defgeneric evaluate (node))
(defmethod evaluate ((node literal)) (value node))
(defmethod evaluate ((node operation))
  (mod (funcall (operator node) (evaluate (left node)) (evaluate (right node))) 10007))

(defun fold (first rest)
  (loop with node = first
        for (sign operand) in rest
        do (setf node (make-instance 'operation :left node :right operand
                                                :operator (ecase (char sign 0) (#\+ #'+) (#\- #'-) (#\* #'*))))
        finally (return node)))

(esrap:defrule blanks (* #\Space) (:constant nil))
(esrap:defrule numeral (+ (esrap:character-ranges (#\0 #\9)))
  (:lambda (digits) (make-instance 'literal :value (parse-integer (esrap:text digits)))))
(esrap:defrule group (and #\( sum #\)) (:function second))
(esrap:defrule factor (and blanks (or numeral group) blanks) (:function second))
(esrap:defrule product (and factor (* (and "*" factor))) (:destructure (first rest) (fold first rest)))
(esrap:defrule sum (and product (* (and (or "+" "-") product))) (:destructure (first rest) (fold first rest)))

(defun run ()
  (let ((total 0))
    (dotimes (i 4000 total)
      (let ((text (format nil "(~D + 17) * (3 - ~D * (41 + ~D)) + 1234 * 56 - (7 * (8 + 9))" i (mod i 97) (mod i 13))))
        (setf total (mix total (evaluate (esrap:parse 'sum text))))))))

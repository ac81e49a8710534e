;;;; Allocation that has little or nothing to do with CLOS, from bytecodes, as a script does it.

(in-package #:bench)

(defclass plain-thing () ())

(defmacro defscript (name form)
  "FORM may use I and THING. It gives a sequence."
  `(defrow ,name (:warm 100)
     (eval '(let ((thing (make-instance 'plain-thing)))
              (declare (ignorable thing))
              (lambda ()
                (let ((*print-pretty* nil) (filled 0))
                  (dotimes (i 100 filled)
                    (when (typep ,form 'sequence)
                      (incf filled)))))))))

(defscript make-list (make-list 1000))
(defscript princ-to-string (princ-to-string thing))

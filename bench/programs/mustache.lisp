;;;; Renders invoices from a Mustache template.
;;;;
;;;; Debian packages: cl-mustache

(eval-when (:execute)
  (load (merge-pathnames "loader.lisp" *load-truename*) :verbose nil)
  (time-this-program "cl-mustache"))

(defpackage :mustache-workload (:use :cl))
(in-package :mustache-workload)

(defun mix (sum n)
  (logand (+ (* sum 31) n) #xffffff))

(defparameter *template*
  "<h1>Invoice {{number}} for {{customer}}</h1>
{{#lines}}<tr><td>{{item}}</td><td>{{count}}</td>{{#rebate}}<td>less {{rebate}}%</td>{{/rebate}}</tr>
{{/lines}}{{^paid}}<p>Please pay & keep this.</p>{{/paid}}")

(defun invoice (n)
  `((:number . ,n) (:customer . ,(format nil "Shop <~D> & Sons" (mod n 31))) (:paid . ,(evenp n))
    (:lines . ,(coerce (loop for i below 12
                             collect `((:item . ,(format nil "Part ~D" (* i n))) (:count . ,(1+ i))
                                       (:rebate . ,(and (zerop (mod i 4)) 5))))
                       'vector))))

(defun run ()
  (let ((sum 0))
    (dotimes (n 1200 sum)
      (loop for char across (mustache:render* *template* (invoice n))
            do (setf sum (mix sum (char-code char)))))))

;;;; The tools on an application, which must name each of its planted problems and blame nothing else.

(in-package #:traps)

(defparameter *application* (merge-pathnames "application/" *load-truename*))

(let ((directory (make-temporary-directory)) (*compile-verbose* nil))
  (flet ((source (name) (namestring (merge-pathnames (make-pathname :name name :type "lisp") *application*)))
         (fasl (name) (namestring (merge-pathnames (make-pathname :name name :type "fas") directory))))
    (load (compile-file (source "shop") :output-file (fasl "shop")))
    (output-of (getenv "STOCK_ECL") "--load" (source "shop") "-o" (fasl "legacy") "--compile" (source "legacy"))
    (load (fasl "legacy"))
    (load (source "rules"))
    (remove-temporary-directory directory)))

(defmacro printed (form)
  `(let ((*package* (find-package "SHOP")))
     (with-output-to-string (*standard-output*) ,form)))

(defparameter *problems*
  '((:interpreted "The method DISCOUNT (FOOD), in " "rules.lisp:5, runs as bytecodes")
    (:stock "The method TAX (BOOK), in " "legacy.lisp:5, binds stock ECL's")
    (:slots "The method (SETF SLOT-VALUE-USING-CLASS) :AFTER (T T STANDARD-OBJECT T), in " "shop.lisp:26, takes slots of ")
    (:redefined "The class COUPON, in " "shop.lisp:33, has been redefined or made obsolete 19 times")
    (:constructor "The method INITIALIZE-INSTANCE :AROUND (RECEIPT), in " "shop.lisp:30, keeps MAKE-INSTANCE")))

(defun named-in (text)
  "The problem that each finding in TEXT names, or else its line."
  (sort (loop for line in (lines-with "  The " text)
              ;; What samples happen to find in so short a run is no fault of a definition.
              unless (or (search "spends that on" line) (search "body of WITH-PROFILE" line))
              collect (or (first (find-if (lambda (parts) (every (lambda (part) (search part line)) parts)) *problems* :key #'rest))
                          line))
        #'string<))

(defcase profile-names-all-five
  (defparameter %text (printed (gfcache:with-profile (:count 100 :calls t) (note (shop::run)))))
  (once *notes* (13200000))
  (once (named-in %text) (:constructor :interpreted :redefined :slots :stock))
  (once (- (length (lines-with "Remedy: " %text)) (length (lines-with "%  The " %text))) 0)
  (once (loop for name in '("PRICE" "TAX  stock-method" "DISCOUNT  interpreted-method" "CENTS  slot-protocol"
                            "(MAKE-INSTANCE 'LABEL)" "(MAKE-INSTANCE 'RECEIPT)  initialization-protocol, slot-protocol"
                            "(MAKE-INSTANCE 'COUPON)  slot-protocol, redefined-class")
              collect (calls-in %text name))
        (20000 20000 20000 50000 10000 10000 20)))

(defcase samples-alone-name-each-that-costs
  (flet ((names-p (problem function)
           (and (member problem (named-in (printed (gfcache:with-profile () (loop with end = (+ (get-internal-run-time) (floor internal-time-units-per-second 2))
                                                                                    do (dotimes (i 1000) (funcall function))
                                                                                    while (< (get-internal-run-time) end))))))
                t)))
    (setf (fdefinition '%names-p) #'names-p))
  (defparameter %book (make-instance 'shop::book :cents 1000))
  (defparameter %food (make-instance 'shop::food :cents 200))
  (defparameter %account (make-instance 'shop::account))
  (once (list (%names-p :interpreted (lambda () (shop::discount %food)))
              (%names-p :stock (lambda () (shop::tax %book)))
              (%names-p :slots (lambda () (setf (shop::balance %account) 1)))
              (%names-p :constructor (lambda () (make-instance 'shop::receipt :total 1)))
              (%names-p :constructor (lambda () (shop::tax %book))))
        (t t t t nil)))

(defcase report-names-all-five
  (once (named-in (printed (gfcache:report))) (:constructor :interpreted :redefined :slots :stock)))

(defcase explain-names-each
  (once (loop for name in '(shop::discount shop::tax shop::cents shop::describe-coupon shop::receipt shop::price shop::label)
              collect (named-in (printed (gfcache:explain name))))
        ((:interpreted) (:stock) (:slots) (:redefined) (:constructor :slots) () ())))

(defcase what-asdf-does-itself-is-left-out
  (once (length (lines-with "Nothing is on a slow path, ASDF"
                            (output-of (ext:argv 0) "--eval" "(require :asdf)" "--eval" "(asdf:defsystem :a :perform (asdf:load-op (o c) 1))"
                                       "--eval" "(asdf:load-system :a)" "--eval" "(gfcache:report)" "--eval" "(ext:quit)")))
        1))

(defcase a-fresh-lisp-has-nothing-to-report
  (once (length (lines-with "Nothing is on a slow path."
                            (output-of (ext:argv 0) "--eval" "(progn (require :asdf) (require :cmp))" "--eval" "(describe 'car)"
                                       "--eval" "(gfcache:report)" "--eval" "(ext:quit)")))
        1))

;;; Each sample has 1,024 frames, so the log holds about a thousand.
(defcase a-long-profile-covers-its-whole-run-evenly
  (load-compiled '((defun %first () (dotimes (i 1000000) (setq *sink* i)))
                   (defun %second () (dotimes (i 1000000) (setq *sink* (- i))))
                   (defun %down (n function seconds)
                     (if (plusp n)
                         (%down (1- n) function seconds)
                         (loop with end = (+ (get-internal-run-time) (* seconds internal-time-units-per-second))
                               do (funcall function) while (< (get-internal-run-time) end)))
                     (setq *sink* n))))
  (defparameter %text (profile (lambda () (%down 3000 '%first 8) (%down 3000 '%second 16))))
  (defun %share (name) (let ((line (first (lines-with (format nil "  ~A" name) %text)))) (read-from-string line t nil :start 8 :end 15)))
  (once (list (< 30 (%share '%first) 37) (< 63 (%share '%second) 70)) (t t)))

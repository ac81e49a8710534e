;;;; subjects.lsp - finding the function or class that a user means, or saying why there is none
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defun genericp (object)
  (typep object 'standard-generic-function))

(defun method-reason (method)
  (multiple-value-bind (kind function) (clos::method-function-kind (clos:method-function method))
    (cond ((null kind) :custom-method-function)
          ((and (= kind clos::+special-method+)
                ;; DEFSTRUCT binds the variables for a printer, whoever compiled it.
                (not (getf (clos::method-plist method) :structure-printer-p)))
           :stock-method)
          ((nth-value 1 (si::bc-split function)) :interpreted-method))))

(defparameter *slot-protocol* '(clos:slot-value-using-class (setf clos:slot-value-using-class) clos:slot-boundp-using-class))

(defun slot-protocol-name (gf)
  (find gf *slot-protocol* :key #'clos::system-function))

(defun name-of (subject)
  "Of a generic function or a class. One that has no name stands for itself."
  (or (if (classp subject) (class-name subject) (clos:generic-function-name subject)) subject))

(defun trace-record-of (function)
  "A list of a name, its tracer and its own function, if FUNCTION is one of the two and that name is being traced."
  (find-if #'(lambda (record) (and (member function (rest record)) (si::traced-old-definition (first record))))
           si::*trace-list*))

(defun untraced (designator)
  "The function that DESIGNATOR is, names or traces, or else NIL."
  (let ((function (if (si::valid-function-name-p designator)
                      (and (fboundp designator) (fdefinition designator))
                      designator)))
    (and (functionp function) (or (third (trace-record-of function)) function))))

;;; Errors

(defun edit-distance (a b)
  (loop with row = (loop for j from 0 to (length b) collect j)
        for x across a
        do (setf row (loop with left = (1+ (first row))
                           for y across b
                           for (diagonal above) on row
                           collect left into new
                           do (setf left (min (1+ left) (1+ above) (if (char-equal x y) diagonal (1+ diagonal))))
                           finally (return (nconc new (list left)))))
        finally (return (first (last row)))))

(defun likely-names (name classes-p)
  "The names of generic functions, and perhaps of classes, that are spelt most nearly as NAME is, in any package."
  (let* ((text (symbol-name (si:function-block-name name)))
         (least (min 2 (floor (length text) 2)))
         (names '()))
    (do-all-symbols (symbol (subseq names 0 (min 3 (length names))))
      (when (<= (abs (- (length (symbol-name symbol)) (length text))) least)
        (let ((other (if (consp name) (list 'setf symbol) symbol)))
          (when (or (genericp (untraced other)) (and classes-p (symbolp other) (find-class other nil)))
            (let ((distance (edit-distance text (symbol-name symbol))))
              (cond ((< distance least) (setf least distance names (list other)))
                    ((= distance least) (pushnew other names :test #'equal))))))))))

(define-condition unknown-name (undefined-function)
  ((classes-p :initarg :classes-p :reader classes-p))
  (:report (lambda (condition stream &aux (name (cell-error-name condition)))
             (format stream "There is no generic function~:[~; or class~] named ~S.~@[ Did you mean ~{~S~^ or ~}?~]"
                     (classes-p condition) name (likely-names name (classes-p condition))))))

(defun refuse (designator classes-p)
  (let ((function (untraced designator))
        (named (si::valid-function-name-p designator)))
    (flet ((complain (control &rest arguments)
             (error 'simple-type-error :datum designator
                                       :expected-type (if classes-p '(or standard-generic-function class) 'standard-generic-function)
                                       :format-control control :format-arguments arguments)))
      (cond ((and (symbolp designator) (or (macro-function designator) (special-operator-p designator)))
             (complain "~S is a ~:[special operator~;macro~], not a generic function." designator (macro-function designator)))
            (function
             (complain "~S is a ~:[~;traced ~]plain function, not a generic function, so it has no cache. ~
                        GFCACHE:WITH-PROFILE shows where its time goes."
                       (or (first (trace-record-of function)) designator) (trace-record-of function)))
            (named (error 'unknown-name :name designator :classes-p classes-p))
            (t (complain "~S is not a generic function~:[~; or a class~], nor the name of one." designator classes-p))))))

(defun generic-function-of (designator)
  (let ((function (untraced designator)))
    (if (genericp function) function (refuse designator nil))))

(defun subjects-of (designator)
  "The generic function and the class that DESIGNATOR is or names. A built-in class counts only if no function has its name."
  (let ((function (untraced designator))
        (class (if (symbolp designator) (find-class designator nil) (and (classp designator) designator))))
    (or (append (and (genericp function) (list function))
                (and class (not (and function (typep class 'built-in-class))) (list class)))
        (refuse designator t))))

;;; Classes

(defun family (class)
  "CLASS and all its subclasses."
  (let ((seen (make-hash-table :test 'eq)))
    (loop with todo = (list class)
          while todo
          for next = (pop todo)
          unless (shiftf (gethash next seen) t)
            collect next and do (setf todo (append (clos:class-direct-subclasses next) todo)))))

(defun finalized-p (class)
  (and (typep class 'clos::std-class) (clos:class-finalized-p class)))

(defun inherits-p (class specializer)
  (or (eq class specializer)
      (and (clos:class-finalized-p class) (member specializer (clos:class-precedence-list class)) t)))

(defun accepts-p (specializer object)
  (if (classp specializer)
      (inherits-p (class-of object) specializer)
      (eql (clos:eql-specializer-object specializer) object)))

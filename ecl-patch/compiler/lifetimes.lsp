;;;; lifetimes.lsp - how long objects must last, and so which of them may lie on the C stack
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; An EXTENT is a node for which objects can get a PLACE on the stack. Its depth counts the extents around it. A HOLDER
;;;; stands for an object, or for all that a variable holds. Its REACH is the depth of the outermost extent in which
;;;; that can still be used. An object is CONTAINED if it reaches no further out than its own extent.

(in-package "GFCACHE-COMPILER")

(defconstant +escaped+ -1)              ; It may outlive every extent, unless a declaration says that it does not.
(defconstant +kept+ -2)                 ; It goes in the heap, whatever is declared.
(defconstant +innermost+ 1000000)
(defconstant +most-stack-bytes+ 8192)   ; for one function, well within the reserve beyond the stack's limit

(defstruct (holder (:constructor make-holder (depth &key object-p declared-p kind &aux (reach depth)))
                   (:print-object (lambda (self stream) (format stream "#<REACH ~D>" (holder-reach self)))))
  (depth 0 :type fixnum)
  (reach 0 :type fixnum)
  object-p                              ; If it is not contained it is in the heap, where anything may keep it.
  declared-p
  (kind nil :type symbol)               ; if objects that are made for it may lie on the stack: :DECLARED, :HANDLERS or :RESTARTS
  (sources '() :type list)              ; They reach as far as it does.
  (tied '() :type list))                ; They escape unless it is contained.

(defun contained-p (holder)
  (= (holder-reach holder) (holder-depth holder)))

(defun extend (holder reach &aux (work (list (cons holder reach))))
  (loop while work
        do (destructuring-bind (holder . reach) (pop work)
             (when (and (< reach (holder-reach holder)) (or (not (holder-declared-p holder)) (= reach +kept+)))
               (setf (holder-reach holder) (if (holder-object-p holder) (min reach +escaped+) reach))
               (dolist (source (holder-sources holder))
                 (push (cons source (holder-reach holder)) work))
               (dolist (other (holder-tied holder))
                 (push (cons other (min reach +escaped+)) work))))))

(defun flow (source destination)
  "A DESTINATION is a holder, the depth at which a value is used, :RETURN, or NIL if nothing looks into the value."
  (when (and source destination)
    (when (holder-p destination)
      (push source (holder-sources destination)))
    (extend source (typecase destination (holder (holder-reach destination)) (fixnum destination) (t +escaped+)))))

(defun tie (holder other)
  "HOLDER escapes unless OTHER is contained."
  (when holder
    (push holder (holder-tied other))
    (unless (contained-p other)
      (extend holder (min (holder-reach other) +escaped+)))))

(defstruct (extent (:constructor make-extent (depth)) (:print-object (lambda (self stream) (format stream "#<~D>" (extent-depth self)))))
  (depth 0 :type fixnum)
  (places '() :type list))

(defstruct (place (:constructor make-place (holder type count)) (:print-object (lambda (self stream) (princ (place-type self) stream))))
  holder
  (type "" :type string)                ; in C
  (count 1 :type fixnum)
  movable-p)                            ; for a closure: as gfcache-objects.h has it

(defun new-place (extent holder type count bytes)
  "For the object of HOLDER. Code that runs once gains nothing by it."
  (when (or (once-p) (> (incf (note (or *function* :file) :stack-bytes 0) bytes) +most-stack-bytes+))
    (extend holder +kept+))
  (first (push (make-place holder type count) (extent-places extent))))

(defun on-stack-p (place)
  (and place (contained-p (place-holder place)) place))

;;; A call in tail position may be a jump, and a loop of such calls would fill the stack if a place outlived each.

(defun note-tail-call (callee extents)
  "A function that has a list of its arguments never jumps."
  (unless (third (first (c1form-args (fun-lambda *function*))))
    (unless (note *function* :tail-calls)
      (push *function* (note :file :tail-callers)))
    (push (cons callee extents) (note *function* :tail-calls))))

(defun leads-to-p (start goal &aux (seen (make-hash-table :test 'eq :size 16)) (work (list start)))
  (loop for fun = (pop work)
        while fun
        thereis (eq fun goal)
        unless (shiftf (gethash fun seen) t)
          do (dolist (call (note fun :tail-calls)) (push (car call) work))))

(defun keep-loops-flat ()
  (dolist (fun (note :file :tail-callers))
    (loop for (callee . extents) in (note fun :tail-calls)
          for places = (loop for extent in extents append (remove-if-not #'on-stack-p (extent-places extent)))
          when (and places (leads-to-p callee fun))
            do (dolist (place places) (extend (place-holder place) +kept+)))))

;;; Declarations

(defun believes-extent-p (env)
  (and (< (c::cmp-env-optimization 'safety env) 3) (< (c::cmp-env-optimization 'debug env) 3)))

(defun declared-dynamic (body)
  "What the declarations of BODY give dynamic extent: names, and FUNCTION forms."
  (loop for form in body
        while (or (stringp form) (and (consp form) (eq (first form) 'declare) (si:proper-list-p form)))
        when (consp form)
          append (loop for specifier in (rest form)
                       when (and (consp specifier) (eq (first specifier) 'dynamic-extent) (si:proper-list-p specifier))
                         append (rest specifier))))

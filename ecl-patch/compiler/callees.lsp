;;;; callees.lsp - what is known of the global functions that a file calls
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; It goes by what a name is bound to now, and by the definitions in this file. All of it but CALLED-BY-NAME-P is
;;;; a guess, and a wrong one only costs time.

(in-package "GFCACHE-COMPILER")

(defun core-p ()
  "Whether this is a file of libecl. Those run before generic functions are whole, and get no sites."
  (equal si::*init-function-prefix* "ECL"))

(defun file-function (name)
  "The function that this file defines as NAME, or NIL."
  (remembering (:file :functions)
    (dolist (fun (reverse c::*global-funs*))
      (setf (note (name-key (fun-name fun)) :function) fun)))
  (note (name-key name) :function))

(defun called-by-name-p (name node &aux (env (c1form-env node)))
  "Whether ECL's own C for NODE would call whatever NAME is bound to. Or else it may inline that, or call its C."
  (multiple-value-bind (built-in has-c)
      (remembering ((name-key name) :linkage)
        (values (and (symbolp name)
                     (or (si:mangle-name name t) (gethash name c::*cinline-dispatch-table*)
                         (some #'(lambda (safety) (c::inline-information name safety))
                               '(:inline-always :inline-safe :inline-unsafe))))
                (or (file-function name) (and (symbolp name) (si:get-sysprop name 'c::lfun)))))
    (or (not (or built-in (and has-c (c::policy-use-direct-c-call env))))
        (not (inline-possible name env)))))

(defun fixed-p (name count &aux (fun (file-function name)))
  "Whether NAME is likely to be a compiled function of just COUNT parameters. Most are."
  (if fun (and (not (fun-needs-narg fun)) (= (fun-minarg fun) count)) (not (generic-p name))))

(defun bound-generic-function (name &aux (function (and (fboundp name) (fdefinition name))))
  (and (si:instancep function) (typep function 'standard-generic-function) (not (core-p)) function))

;;; Its methods are known as a set of bits. The low ones are their specialized arguments.

(defconstant +keys+ #b1111)
(defconstant +far-key+ #x10)
(defconstant +generic+ #x20)
(defconstant +method+ #x40)
(defconstant +built-in+ #x80)
(defconstant +eql+ #x100)
(defconstant +reader+ #x201)
(defconstant +writer+ #x402)

(defun method-bits (specializers)
  "Each of SPECIALIZERS is one, or its name."
  (loop with bits = +method+
        for specializer in specializers
        for class = (if (symbolp specializer) (find-class specializer nil) specializer)
        for bit = 1 then (min (* 2 bit) +far-key+)
        unless (eq class (find-class t))
          do (setf bits (logior bits bit (typecase class
                                           ((or cons clos:eql-specializer) +eql+)
                                           (built-in-class +built-in+)
                                           (t 0))))
        finally (return bits)))

(defun note-definition (name bits)
  (when (si:valid-function-name-p name)
    (setf (note (name-key name) :defined) (logior bits (note (name-key name) :defined 0)))))

(defun structure-role (name)
  "The index of the slot if NAME is a structure's reader, T if it is a predicate, or else NIL."
  (and (symbolp name) (not (core-p)) (not (file-function name)) (fboundp name) (clos::structure-function-role (fdefinition name))))

(defun bound-bits (name &aux (gf (bound-generic-function name)))
  (ecase (and gf (first (clos::cache-figures gf)))
    ((nil :custom) 0)
    (:reader +reader+)
    (:writer +writer+)
    ((:fixed :variadic :general)
     (reduce #'logior (clos:generic-function-methods gf)
             :key #'(lambda (method) (method-bits (clos:method-specializers method))) :initial-value +generic+))))

(defun known-bits (name &aux (key (name-key name)))
  (if (core-p) 0 (logior (note key :defined 0) (remembering (key :bound) (bound-bits name)))))

(defun generic-p (name)
  (logtest (known-bits name) (logior +generic+ +method+)))

(defstruct (site (:constructor make-site (kind name &key count keys built-in by-name setf)))
  (kind nil :type keyword)              ; as gfcache-sites.h has them
  (name nil :type symbol)               ; of its function, or of what it asks about
  (count 0 :type fixnum)                ; of its arguments
  (keys 0 :type fixnum)                 ; those that are specialized, as bits
  built-in                              ; whether they may be built-in objects
  by-name                               ; whether it stands for a call of one of ECL's functions that can be traced
  setf)                                 ; whether that function's name is (SETF name)

(defun site-for-call (name count)
  "For a call of NAME on COUNT arguments, or NIL."
  (let* ((bits (known-bits name))
         (keys (logand bits +keys+)))
    (flet ((site (kind &optional (keys 0))
             (make-site kind (si:function-block-name name) :setf (consp name) :count count :keys keys
                                                           :built-in (logtest bits +built-in+))))
      (cond ((and (zerop bits) (= count 1) (structure-role name)) (site (if (eq (structure-role name) t) :structure-p :structure-reader)))
            ((or (zerop bits) (logtest bits +far-key+) (> (logcount keys) 2)) nil)
            ((and (= count 1) (= (logandc2 bits +generic+) +reader+)) (site :reader))
            ((and (= count 2) (= (logandc2 bits +generic+) +writer+)) (site :writer))
            ((> (integer-length keys) count) nil)
            ((logtest bits +eql+) (and (= (logcount keys) 1) (site :eql-method keys)))
            ((plusp keys) (site :method keys))
            ((> count (if (consp name) 1 0)) (site :method (if (consp name) 2 1)))))))

;;; Floats

(defstruct (signature (:constructor make-signature ()))
  (result nil :type symbol)             ; the kind that some method returns unboxed
  (pairs 0 :type fixnum))               ; the arguments that some method takes as pairs, as bits

(defun widen-signature (signature result pairs)
  (setf (signature-result signature) (or (signature-result signature) (float-kind-p result))
        (signature-pairs signature) (logior (signature-pairs signature) (or pairs 0))))

(defun signature (name)
  "That of the known methods of NAME, together."
  (values (remembering ((name-key name) :signature)
            (let ((signature (make-signature))
                  (gf (bound-generic-function name)))
              (dolist (method (and gf (clos:generic-function-methods gf)) signature)
                (multiple-value-call #'widen-signature signature (clos::unboxed-signature method)))))))

(defun reader-types (name &aux (place (si:get-sysprop name 'si::structure-access)) (gf (bound-generic-function name)))
  "Those of the slots that NAME reads."
  (append (note name :reader-types)
          (and place (symbolp (car place))
               (list (third (find name (si:get-sysprop (car place) 'si::structure-slot-descriptions) :key #'sixth))))
          (loop for method in (and gf (clos:generic-function-methods gf))
                when (typep method 'clos:standard-reader-method)
                  collect (clos:slot-definition-type (clos:accessor-method-slot-definition method)))))

(defun slot-types (name specializers)
  "Those of the slots of that NAME, in this file and in the classes that SPECIALIZERS name."
  (labels ((types (class)
             (and (typep class 'standard-class)
                  (append (loop for slot in (clos:class-direct-slots class)
                                when (eq (clos:slot-definition-name slot) name) collect (clos:slot-definition-type slot))
                          (loop for super in (clos:class-direct-superclasses class) append (types super))))))
    (append (note name :slot-types)
            (loop for specializer in specializers when (symbolp specializer) append (types (find-class specializer nil))))))

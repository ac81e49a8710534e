;;;; places.lsp - which Lisp function a frame of a sample belongs to
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; A PLACE is a function or a method of the user's, or of a library. All other code, ECL's own Lisp too, is RUNTIME.
;;;; Definitions tell which code they have now. The linker's names tell the rest: the C compiler's copies of a function
;;;; share its number, and the pass C-NAMES says where a local one was written.

(in-package "GFCACHE")

(defstruct (place (:type vector) (:copier nil))
  label
  owner                                 ; the method, the function's name, or (:DISCRIMINATOR gf) or (:TRACER name)
  file position
  bytecodes-p)

(defstruct (frame (:type vector) (:copier nil))
  place                                 ; or NIL for runtime
  name                                  ; the linker's, or empty
  unit object                           ; the names of its C file and of its library
  lisp-name                             ; if it is a function of ECL's own
  foreign-p                             ; whether it is C that is neither ECL's nor of a library that ECL uses
  (work :unknown))

(defvar *frames*)                       ; by their code
(defvar *definitions*)                  ; for each code a list of a function, its owner and its other values of CODE-OF
(defvar *outers*)                       ; for the code of local bytecodes, that of the definition which they lie in
(defvar *symbols*)                      ; for each address its name and unit, and for each unit its functions
(defvar *places*)                       ; by their labels, owners and locations

(defmacro with-places ((forms) &body body)
  `(let* ((*frames* (make-hash-table)) (*definitions* (definitions ,forms)) (*outers* (outers *definitions*))
          (*symbols* (make-hash-table)) (*places* (make-hash-table :test 'equal)))
     ,@body))

(defun place (label &optional owner file position bytecodes-p &aux (key (list label owner (and file (namestring file)) position bytecodes-p)))
  (or (gethash key *places*)
      (setf (gethash key *places*) (make-place :label label :owner owner :file file :position position :bytecodes-p bytecodes-p))))

(defun place-phrase-p (place)
  "Whether its label is no name."
  (starts-with-p "the " (place-label place)))

;;; Definitions

(defun body-of (method)
  "A method that has a next one is a closure, which is made when it is linked."
  (multiple-value-bind (kind function) (clos::method-function-kind (clos:method-function method))
    (cond ((null kind) (clos:method-function method))
          ((member kind (list clos::+linked-method+ clos::+framed-method+ clos::+checked-method+)) (funcall function #'values nil))
          (t function))))

(defun definitions (forms &aux (table (make-hash-table)))
  (labels ((note (function owner)
             (multiple-value-bind (code detail bytecodes-p) (clos::code-of function)
               ;; Of two names for one function, its own counts.
               (when (and code (or (not (gethash code table)) (equal owner (ext:compiled-function-name function))))
                 (setf (gethash code table) (list function owner detail bytecodes-p)))))
           (note-generic (gf)
             (note (clos::own-discriminator gf) (list :discriminator gf))
             (dolist (method (clos:generic-function-methods gf))
               (note (body-of method) method)))
           (note-name (name)
             (when (and (fboundp name) (not (and (symbolp name) (special-operator-p name))))
               (let ((function (or (and (symbolp name) (macro-function name)) (untraced name))))
                 (if (genericp function) (note-generic function) (note function name))))))
    (note forms :forms)
    (do-all-symbols (symbol)
      (note-name symbol)
      (note-name (list 'setf symbol)))
    (mapc #'note-generic (remove-if-not #'genericp (used-subjects)))
    (loop for (name tracer) in si::*trace-list* do (note tracer (list :tracer name)))
    table))

(defun ecls-own-p (source)
  (starts-with-p "SRC:" source))

(defun defined-place (code)
  (destructuring-bind (&optional function owner detail bytecodes-p) (gethash code *definitions*)
    (when (or bytecodes-p (and detail (not (ecls-own-p detail))))
      (multiple-value-bind (file position) (ext:compiled-function-file function)
        (place (cond ((typep owner 'method) (method-label owner))
                     ((eq owner :forms) "the body of WITH-PROFILE")
                     ((si::valid-function-name-p owner) (prin1-to-string owner))
                     ((eq (first owner) :tracer) (format nil "the tracer of ~S" (second owner)))
                     (t (format nil "the discriminating function of ~S" (name-of (second owner)))))
               owner file position bytecodes-p)))))

(defun inner-place (name outer bytecodes-p)
  (place (format nil "~:[lambda~;~:*~A~] in ~A" name (place-label outer)) (and (typep (place-owner outer) 'method) (place-owner outer))
         (place-file outer) (place-position outer) bytecodes-p))

(defun lone-place (name file position bytecodes-p)
  (place (format nil "~:[lambda~;~:*~A~]~@[ in ~A~@[:~D~]~]" name (and file (file-namestring file)) (and file position (line-of file position)))
         nil nil nil bytecodes-p))

;;; Bytecodes

(defun outers (definitions &aux (sharers (make-hash-table :test 'eq)) (table (make-hash-table)))
  "All the functions of one top-level form share their constants, and are among them."
  (loop for code being the hash-keys of definitions using (hash-value definition)
        for (nil nil constants bytecodes-p) = definition
        when (and bytecodes-p (vectorp constants))
          do (push code (gethash constants sharers)))
  (loop for constants being the hash-keys of sharers using (hash-value codes)
        unless (rest codes)
          do (loop for constant across constants
                   do (multiple-value-bind (inner its-constants) (clos::code-of constant)
                        (when (eq its-constants constants)
                          (setf (gethash inner table) (first codes))))))
  table)

(defun bytecodes-frame (description)
  (destructuring-bind (pointer symbol file . position) description
    (let ((code (si:foreign-data-address pointer))
          (name (and (not (member symbol '(nil lambda))) (prin1-to-string symbol))))
      (if (eq symbol 'clos::interpreted-combination)
          (make-frame :name "interpreted_combination")
          (make-frame :place (cond ((eq symbol 'si:bytecodes) (place "the form that EVAL or LOAD was given" nil nil nil t))
                                   ((defined-place code))
                                   ((gethash code *outers*) (inner-place name (defined-place (gethash code *outers*)) t))
                                   (t (lone-place name file position t))))))))

;;; Native code

(defun parse-c-name (text)
  "Of L8foo.part.0, LC6bar_in_8 or LC7__lambda9_at_241: the number, the name or NIL, the outer function's number, and the position."
  (multiple-value-bind (number start)
      (and (starts-with-p "L" text) (parse-integer text :start (if (starts-with-p "LC" text) 2 1) :junk-allowed t))
    (when number
      (let ((end (or (position #\. text) (length text))))
        (flet ((suffix (word &aux (at (search word text :from-end t :start2 start :end2 end)))
                 (when (and at (< (+ at 4) end) (not (find-if-not #'digit-char-p text :start (+ at 4) :end end)))
                   (parse-integer text :start (+ at 4) :end (shiftf end at)))))
          (let* ((outer (suffix "_in_"))
                 (position (and (not outer) (suffix "_at_")))
                 (name (subseq text start end)))
            (values number (and (not (starts-with-p "__lambda" name)) (string-upcase (substitute #\- #\_ name))) outer position)))))))

(defun numbered-place (unit number)
  (let* ((source (clos::source-of-unit (rest unit)))
         (copies (gethash number (gethash unit *symbols*))))
    (unless (and source (ecls-own-p source))
      (or (some #'defined-place (mapcar #'first copies))
          (multiple-value-bind (number name outer position) (and copies (parse-c-name (second (first copies))))
            (let ((outer (and outer (> outer number) (numbered-place unit outer))))
              (if outer (inner-place name outer nil) (lone-place name source position nil))))))))

(defun read-symbols (address)
  (loop for symbol in (clos::functions-around address)
        for (start name . unit) = symbol
        for number = (and (rest unit) (parse-c-name name))
        do (setf (gethash start *symbols*) (rest symbol))
        when number
          do (push symbol (gethash number (or (gethash unit *symbols*) (setf (gethash unit *symbols*) (make-hash-table)))))))

(defun runtime-object-p (object)
  (or (equal object (nth-value 1 (clos::object-around (clos::code-of #'car))))
      (some #'(lambda (start) (starts-with-p start object))
            '("libgc." "libgmp." "libgfcache." "libc." "libm." "libffi." "ld-linux" "linux-vdso." "cmp.fas"))))

(defun top-level-p (name)
  "A file that is linked with others has a name of _ecl and a hash."
  (or (starts-with-p "init_fas_" name) (and (starts-with-p "_ecl" name) (not (starts-with-p "_ecl_" name)))))

(defun native-frame (address)
  (multiple-value-bind (start object) (clos::object-around address)
    (when (and start (not (shiftf (gethash (- start) *symbols*) t)))
      (read-symbols address))
    (destructuring-bind (&optional name . unit) (gethash address *symbols*)
      (make-frame :name (or name "") :unit (first unit) :object object
                  :lisp-name (let ((owner (second (gethash address *definitions*)))) (and (symbolp owner) owner))
                  :foreign-p (not (or (equal name "plt") (starts-with-p "_ecl_" name) (runtime-object-p object)))
                  :place (cond ((defined-place address))
                               ((and (rest unit) (parse-c-name name)) (numbered-place unit (parse-c-name name)))
                               ((top-level-p name) (place (format nil "the top level of ~A" object))))))))

(defun frame (code)
  (or (gethash code *frames*)
      (setf (gethash code *frames*)
            (cond ((integerp code) (native-frame code))
                  ((null code) (make-frame :place (place "the rest of the bytecodes" nil nil nil t)))
                  (t (bytecodes-frame code))))))

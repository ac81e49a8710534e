;;;; origins.lsp - how a method, class or function is named to the user, with its place in the source
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defmacro with-plain-printing (&body body)
  `(let ((*print-readably* nil) (*print-pretty* nil) (*print-circle* nil) (*print-base* 10) (*print-radix* nil)
         (*print-length* 70) (*print-level* 4))
     ,@body))

(defun starts-with-p (start text)
  (and (stringp text) (string= start text :end2 (min (length start) (length text)))))

(defun specializer-name (specializer)
  (if (classp specializer) (name-of specializer) (list 'eql (clos:eql-specializer-object specializer))))

(defun written-as-p (method parameters)
  "Whether PARAMETERS, of a DEFMETHOD, may be those of METHOD. The form of an EQL specializer may have any value."
  (loop for specializer in (clos:method-specializers method)
        for variable in (clos:method-lambda-list method)
        for parameter = (pop parameters)
        for (name . types) = (if (consp parameter) parameter (list parameter))
        for type = (if types (first types) t)
        always (and (symbolp name) (string= name variable)
                    (if (classp specializer)
                        (member type (list specializer (class-name specializer)))
                        (and (consp type)
                             (or (not (constantp (second type)))
                                 (eql (ext:constant-form-value (second type)) (clos:eql-specializer-object specializer))))))))

(defun recorded-location (name test)
  "A file and a position, for the only definition of NAME that ECL has recorded and that passes TEST."
  (let ((records (remove-if-not test (ext:get-annotation name 'ext:location :all) :key #'first)))
    (and (null (rest records)) (rest (first records)))))

(defun method-location (method)
  (multiple-value-bind (file position) (ext:compiled-function-file (clos:method-function method))
    (cond ((typep method 'clos:standard-accessor-method) (location (first (last (clos:method-specializers method)))))
          (file (cons file position))
          ;; Bytecodes know their own file, so a record is of an earlier method.
          ((member (method-reason method) '(:interpreted-method :custom-method-function)) nil)
          (t (let ((gf (clos:method-generic-function method))
                   (qualifiers (method-qualifiers method)))
               (and gf (recorded-location
                        (name-of gf)
                        #'(lambda (spec &aux (parameters (nthcdr (length qualifiers) (cddr spec))))
                            (and (eq (first spec) 'defmethod) (equal (ldiff (cddr spec) parameters) qualifiers)
                                 (written-as-p method parameters))))))))))

(defun location (object)
  (if (typep object 'method)
      (method-location object)
      (let ((kinds (if (classp object) '(defclass defstruct define-condition) '(defgeneric))))
        (recorded-location (name-of object) #'(lambda (spec) (member (first spec) kinds))))))

(defun line-of (file position)
  "That of the first form from POSITION on, or NIL if FILE has none or cannot be read."
  (ignore-errors
   (with-open-file (in file :element-type '(unsigned-byte 8))
     (loop with line = 1 with in-comment = nil
           for i from 0
           for char = (code-char (read-byte in))
           do (cond ((char= char #\Newline) (incf line) (setf in-comment nil))
                    ((or (< i position) in-comment))
                    ((char= char #\;) (setf in-comment t))
                    ((char= char #\() (return line)))))))

(defun method-label (method &aux (gf (clos:method-generic-function method)))
  (format nil "~S~{ ~S~} ~:S"
          (and gf (name-of gf)) (method-qualifiers method) (mapcar #'specializer-name (clos:method-specializers method))))

(defun with-location (words &optional file position)
  (format nil "~A~@[, in ~A~@[:~D~],~]" words file (and file position (line-of file position))))

(defun introduce (culprit)
  "Words to begin a sentence with. A string has them already."
  (cond ((stringp culprit) culprit)
        ((si::valid-function-name-p culprit) (format nil "The function ~S" culprit))
        (t (destructuring-bind (&optional file . position) (location culprit)
             (with-location (if (typep culprit 'method)
                                (format nil "The method ~A" (method-label culprit))
                                (format nil "The ~:[function~;class~] ~S" (classp culprit) (name-of culprit)))
                            file position)))))

(defun some-names (subjects &aux (most 4))
  (format nil "~{~S~^, ~}~@[ and ~D more~]" (loop for subject in subjects repeat most collect (name-of subject))
          (and (nthcdr most subjects) (- (length subjects) most))))

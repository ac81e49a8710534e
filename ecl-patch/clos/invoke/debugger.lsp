;;;; debugger.lsp - what the debugger and TRACE show
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun hidden-record-p (record)
  "Whether a record of an environment is a macro, or a variable that DEFMETHOD added.
Compiled code names its variables by strings."
  (let ((name (and (consp record) (car record))))
    (and (or (symbolp name) (stringp name))
         (or (member name '(si::macro si::symbol-macro))
             (let ((name (string name)))
               (member (subseq name (1+ (or (position #\: name :from-end t) -1)))
                       '(".NEXT." ".NEXT-P." ".ARGUMENTS." ".SAVED.") :test #'string=))))))

;;; Whoever asks may keep the values, so those on the stack are copied.
(flet ((filter (name function)
         ;; From now on, the values of ECL's function NAME pass through FUNCTION.
         (let ((stock (fdefinition name)))
           (setf (fdefinition name) #'(lambda (x) (multiple-value-call function (funcall stock x)))))))
  (filter 'si::decode-ihs-env #'(lambda (records) (mapcar #'lasting (remove-if #'hidden-record-p records))))
  (filter 'si::ihs-environment
          #'(lambda (locals specials functions blocks restarts)
              (values (mapcar #'lasting (remove-if #'hidden-record-p locals))
                      (mapcar #'lasting (remove-if #'(lambda (binding) (member (car binding) '(*handled* *suspension*))) specials))
                      functions blocks (copy-list (make-pending-restarts restarts 'si::make-restart)))))
  (filter 'ext:function-lambda-list
          #'(lambda (&optional list &rest others)
              (apply #'values (if (and (consp list) (eq (first list) '.arguments.)) (rest list) list) others))))

;;; The functions of the protocols get objects that are not yet whole, and printing one may fail.
;;; That must not end the traced call. TRACE-PRINT writes nothing until it has the whole line.
(let ((print #'si::trace-print))
  (flet ((printable (object)
           (handler-case (let ((*print-circle* t)) (prin1-to-string object) object)
             (error () (format nil "#<unprintable ~S>" (type-of object))))))
    (setf (fdefinition 'si::trace-print)
          #'(lambda (direction name values &rest extras)
              (handler-case (apply print direction name values extras)
                (error () (apply print direction name (mapcar #'printable values) (mapcar #'printable extras))))))))

;;; These are written in C, in clos/object/access.c. This records their lambda lists, as DEFUN would.
(macrolet ((annotate-function (name lambda-list)
             (ext:register-with-pde `(defun ,name ,lambda-list))))
  (annotate-function slot-value (self slot-name))
  (annotate-function slot-boundp (self slot-name))
  (annotate-function slot-value-set (value self slot-name)))

;;;; explain.lsp - the figures and the faults of one function or class
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defun statistics (function)
  "Returns a property list about the cache of a generic function, given as itself or by name."
  (let ((gf (generic-function-of function)))
    (multiple-value-bind (figures reason) (figures gf)
      (append figures (list :slow-reasons (reasons (cache-findings gf figures reason)))))))

(defun class-properties (class)
  (let ((slow (mapcar #'clos:slot-definition-name (slow-slots class))))
    (cond ((typep class 'structure-class) '(:construction "by the structure's own constructor" :slot-access "fast"))
          ((typep class 'built-in-class) '(:construction "none: it is built in" :slot-access "none"))
          ((not (clos:class-finalized-p class))
           '(:construction "unknown: it is not finalized, as when a superclass is yet to be defined"))
          ((not (finalized-p class)) '(:construction "slow: left to its metaclass" :slot-access "slow: left to its metaclass"))
          (t (list :construction (cond ((not (constructor-p class))
                                        (format nil "slow: through the initialization protocol~:[, for ECL's own methods~;~]"
                                                (constructor-culprits class)))
                                       (slow "by a constructor, which asks the slot protocol")
                                       (t "fast: by a constructor"))
                   :slot-access (format nil "~:[fast~;slow: through the slot protocol, for ~:*~{~S~^, ~}~]" slow)
                   :redefinitions (clos::redefinitions class))))))

(defun fast-p (subject)
  "As far as no finding says otherwise."
  (or (genericp subject) (typep subject 'structure-class) (and (finalized-p subject) (constructor-p subject))))

(defun explain (subject &optional (stream *standard-output*))
  "Prints the figures of a generic function or a class, given as itself or by name. Then it names each method or
class that keeps it from its fastest path, with the remedy."
  (dolist (subject (subjects-of subject) (values))
    (with-plain-printing
      (format stream "~&~:[~;Class ~]~S~%" (classp subject) (name-of subject))
      (loop for (key value) on (if (classp subject) (class-properties subject) (statistics subject)) by #'cddr
            unless (eq key :slow-reasons)
              do (format stream "  ~(~17A~) ~:[~(~A~)~;~A~]~%" (substitute #\Space #\- (symbol-name key)) (stringp value) value))
      (let ((findings (findings subject (redefinitions))))
        (dolist (finding findings)
          (print-finding finding stream))
        (when (and (null findings) (fast-p subject))
          (format stream "  It is on the fast path.~%"))))))

;;;; safety.lsp - which methods are safe code, and the two checks that they get
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun safety-among (specifiers)
  (loop for specifier in (reverse specifiers) thereis (declared-safety specifier)))

(defun environment-safety (env)
  ;; The bytecodes compiler leaves records of the first kind, and the C compiler of the second.
  (or (loop for record in (and (consp env) (car env))
            for kind = (and (consp record) (eq (first record) :declare) (second record))
            when (eq kind 'safety) return (third record)
            until (eq kind 'c::optimization))
      (if #+ecl-min nil #-ecl-min (fboundp 'c::cmp-env-optimization)
          (funcall 'c::cmp-env-optimization 'safety env)
          si::*proclaimed-safety*)))

(defun safe-code-p (env &optional body)
  "Whether the safety is 3 in ENV, or in BODY there."
  (eql 3 (or (safety-among (si::process-declarations body t)) (environment-safety env))))

;;; CALL-NEXT-METHOD with arguments. Compiled files call this.

(defun gfcache-checked-arguments (gf old new)
  "Returns NEW, the arguments for a next method, if the same methods apply to them as to OLD."
  (when (and (si:instancep gf) (not (same-keys-p gf old new)))
    (let ((old (apply #'list old))
          (required (generic-function-argument-precedence-order gf)))
      (unless (or (< (length new) (length required))
                  (loop for nil in required for a in old for b in new always (eql a b))
                  (equal (compute-applicable-methods gf old) (compute-applicable-methods gf new)))
        (error "CALL-NEXT-METHOD in a method of ~S was given the arguments~%  ~S~%~
                to which other methods apply than to the method's own,~%  ~S"
               (generic-function-name gf) new old))))
  new)

;;; Keyword arguments, by section 7.6.5

(defun safety-options (method-lambda env)
  "What DEFMETHOD passes on, for a safe method that may get keywords."
  (when (and (intersection '(&key &rest) (second method-lambda))
             (safe-code-p env (cddr method-lambda)))
    '(:gfcache-safe-p t)))

(defun note-safe-method (method)
  (setf (getf (method-plist method) :safe-p) t))

(defun keyword-check (gf lambda-list methods)
  "If a call that METHODS apply to must have its keywords checked, (start :ALLOW-OTHER-KEYS . keywords)."
  (let ((declared (safety-among (generic-function-declarations gf))))
    (when (and (member declared '(nil 3))
               (loop for method in methods
                     for plist = (method-plist method)
                     always (or (getf plist :safe-p) (and declared (getf plist :method-from-defgeneric-p)))))
      (let ((all (cons lambda-list (mapcar #'method-lambda-list methods))))
        (when (and (find '&key all :test #'member) (not (find '&allow-other-keys all :test #'member)))
          (multiple-value-bind (required optional) (si::process-lambda-list lambda-list t)
            (list* (+ (first required) (first optional))
                   :allow-other-keys
                   (remove-duplicates (mapcan #'lambda-list-keyword-names all)))))))))

(defun check-keywords (arguments keywords)
  (when (oddp (length arguments))
    (simple-program-error "A generic function got an odd number of keyword arguments: ~S" arguments))
  (unless (getf arguments :allow-other-keys)
    (loop for name in arguments by #'cddr
          unless (member name keywords)
            do (simple-program-error "No applicable method accepts the keyword ~S. They accept ~{~S~^, ~}."
                                     name keywords))))

;;;; methods.lsp - changing a generic function's methods, beside other definitions
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "CLOS")

(defun check-methods-fit (gf lambda-list methods)
  (dolist (method methods)
    (unless (congruent-lambda-p lambda-list (method-lambda-list method))
      (simple-program-error "The lambda list ~A of ~A is not congruent with that of the method ~A."
                            lambda-list gf method))))

(defun check-kept-methods (gf initargs)
  "Before DEFGENERIC removes its old methods: the others must fit its lambda list."
  (let ((lambda-list (getf initargs :lambda-list :none)))
    (when (listp lambda-list)
      (check-methods-fit gf lambda-list
                         (remove-if #'(lambda (method) (getf (method-plist method) :method-from-defgeneric-p))
                                    (generic-function-methods gf))))))

(defun methods-agree-p (a b)
  (and (loop for x in (method-specializers a) for y in (method-specializers b) always (eq x y))
       (equal (method-qualifiers a) (method-qualifiers b))))

(defun put-method (gf method)
  "Puts METHOD among the methods of GF, in place of one that agrees with it. No jump leaves neither."
  (declare (notinline method-qualifiers remove-method))
  ;; Another definition may have changed the lambda list while this one waited for GF.
  (check-methods-fit gf (generic-function-lambda-list gf) (list method))
  (let* ((seen (generic-function-methods gf))
         (old (and seen (find-method gf (method-qualifiers method) (method-specializers method) nil)))
         (done nil))
    (labels ((rival-p (other)
               ;; From a definition that overlaps this one.
               (or (eq other method) (and (methods-agree-p other method) (not (member other seen :test #'eq)))))
             (put ()
               (setf (method-generic-function method) gf)
               (compute-g-f-spec-list gf #'(lambda (methods)
                                             (cons method (if (eq methods seen) methods (remove-if #'rival-p methods)))))
               (setq done t)))
      (if old
          (unwind-protect (progn (remove-method gf old) (put))
            (unless (or done (member old (generic-function-methods gf) :test #'eq))
              (put)))
          (put)))))

(defmethod shared-initialize ((gf standard-generic-function) slot-names &rest initargs)
  (declare (ignore slot-names))
  (with-definition ((mark-function gf))
    ;; DEFGENERIC gives one, and DEFMETHOD none.
    (when (get-properties initargs '(:lambda-list))
      (note-writer gf))
    (call-next-method)
    (when (generic-function-methods gf)
      (compute-g-f-spec-list gf)))
  (update-dependents gf initargs)
  gf)

(defmethod add-direct-method ((specializer specializer) (method method))
  (link-direct-method (specializer-method-holder specializer) method)
  (values))

(defmethod remove-direct-method ((specializer specializer) (method method))
  (unlink-direct-method (specializer-method-holder specializer) method)
  (values))

(defun drop-method (gf method)
  (compute-g-f-spec-list gf #'(lambda (methods) (remove method methods)))
  (setf (method-generic-function method) nil))

(defun change-methods (operation gf method change tell-specializer)
  (with-definition ((mark-function gf))
    (funcall change gf method)
    (dolist (specializer (method-specializers method))
      (funcall tell-specializer specializer method))
    (set-generic-function-dispatch gf))
  (update-dependents gf (list operation method))
  gf)

(defun add-fitting-method (gf method)
  "What ADD-METHOD does after its checks."
  (change-methods 'add-method gf method #'put-method 'add-direct-method))

(defun remove-method (gf method)
  (change-methods 'remove-method gf method #'drop-method 'remove-direct-method))

(defun create-generic-function (name traced initargs)
  "Inside a definition that found NAME unbound. Definitions that overlap end with one function."
  (let ((first (claim-function-name name)))
    (unless first
      (let ((new (apply #'ensure-generic-function-using-class traced name initargs)))
        (setq first (first-function name new))
        (setf (fdefinition name) first)
        (when (eq first new)
          (return-from create-generic-function new))))
    (apply #'ensure-generic-function-using-class first name initargs)))

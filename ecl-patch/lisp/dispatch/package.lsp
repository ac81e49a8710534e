;;;; package.lsp - the GFCACHE package: all that Lisp programs may use
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(defpackage "GFCACHE"
  (:use "CL")
  (:export "STATISTICS" "EXPLAIN" "REPORT" "CLEAR" "COLLECTION-SPACING-P"))

(in-package "GFCACHE")

(defun generic-function-of (designator)
  (let ((function (if (si::valid-function-name-p designator)
                      (or (si::traced-old-definition designator) (fdefinition designator))
                      designator)))
    (unless (typep function 'standard-generic-function)
      (error 'simple-type-error :datum designator :expected-type 'standard-generic-function
                                :format-control "~S is not a generic function."
                                :format-arguments (list designator)))
    function))

(defparameter *reasons*
  '((:custom-discriminator . "It has its own discriminating function.")
    (:methods-not-by-class . "COMPUTE-APPLICABLE-METHODS-USING-CLASSES forbids caching some calls.")
    (:too-many-keys . "It has more than 64 specialized arguments, so no call is cached.")
    (:slot-protocol . "A method of the SLOT-VALUE-USING-CLASS protocol applies to its slot.")
    (:evictions . "It sees more combinations of classes than its table holds.")
    (:stock-method . "A method binds stock ECL's special variables: recompile it if stock compiled it.")
    (:custom-method-function . "A method has its own method function, which takes a list of arguments.")
    (:interpreted-method . "A method runs as bytecodes: compile it.")))

(defun method-reason (method)
  (multiple-value-bind (kind function) (clos::method-function-kind (clos:method-function method))
    (cond ((null kind) :custom-method-function)
          ((and (= kind clos::+special-method+)
                ;; DEFSTRUCT binds the variables for a printer, whoever compiled it.
                (not (getf (clos::method-plist method) :structure-printer-p)))
           :stock-method)
          ((nth-value 1 (si::bc-split function)) :interpreted-method))))

(defun statistics (function)
  "Returns a property list about the cache of a generic function, given as itself or by name."
  (let ((gf (generic-function-of function)))
    (destructuring-bind (entry reason keys entries capacity max-capacity bytes
                         max-depth total-depth misses invalidations evictions)
        (clos::cache-figures gf)
      (list :entry-point entry :keys keys :entries entries :capacity capacity
            :max-capacity max-capacity :bytes bytes :misses misses :invalidations invalidations
            :evictions evictions :max-probe-depth max-depth
            :mean-probe-depth (/ total-depth (max entries 1) 1.0)
            :slow-reasons (remove-duplicates
                           (remove nil (list* (and (eq entry :custom) :custom-discriminator)
                                              reason
                                              (and (plusp evictions) :evictions)
                                              (mapcar #'method-reason
                                                      (clos:generic-function-methods gf)))))))))

(defun explain (function &optional (stream *standard-output*))
  "Prints the STATISTICS of a generic function, and in words what keeps it from its fastest path."
  (let ((statistics (statistics function)))
    (format stream "~&~S~%" (clos:generic-function-name (generic-function-of function)))
    (loop for (key value) on statistics by #'cddr
          unless (eq key :slow-reasons)
            do (format stream "  ~(~17A ~A~)~%" (substitute #\Space #\- (symbol-name key)) value))
    (format stream "~:[  It is on the fast path.~%~;~:*~{  ~A~%~}~]"
            (loop for reason in (getf statistics :slow-reasons)
                  collect (cdr (assoc reason *reasons*))))
    (values)))

(defun report (&key (count 10) (stream *standard-output*))
  "Prints the COUNT generic functions that have missed most, and returns them."
  (check-type count (integer 0))
  (let* ((all (sort (loop for owner in (clos::cache-owners)
                          when (typep owner 'standard-generic-function)
                            collect (cons owner (statistics owner)))
                    #'> :key #'(lambda (row) (getf (rest row) :misses))))
         (worst (subseq all 0 (min count (length all)))))
    (format stream "~&    misses  invalidations   entries  function~%")
    (loop for (gf . statistics) in worst
          do (format stream "~10D ~14D ~9D  ~S~@[  ~(~{~A~^, ~}~)~]~%"
                     (getf statistics :misses) (getf statistics :invalidations)
                     (getf statistics :entries) (clos:generic-function-name gf)
                     (getf statistics :slow-reasons))
          collect gf)))

(defun clear (&optional (function t))
  "Empties the cache of a generic function, or by default every cache. No answer changes."
  (si:clear-gfun-hash (or (eq function t) (generic-function-of function)))
  (values))

(defun collection-spacing-p ()
  "Whether collections are spaced further apart while they take much of the time. SETF changes that."
  (clos::spacing-p))

(defun (setf collection-spacing-p) (value)
  (clos::set-spacing value))

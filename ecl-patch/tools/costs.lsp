;;;; costs.lsp - charging each sample to a function, a kind of work and the findings that explain it
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defstruct (charge (:type vector) (:copier nil))
  nanoseconds
  places                                ; innermost first. The first is charged.
  work                                  ; as KIND-OF-WORK gives it
  subject)                              ; the address of what last took a slow path

(defun charge-kind (charge)
  (work-kind (charge-work charge)))

(defun charge (sample)
  (let* ((frames (mapcar #'frame (sample-frames sample)))
         (lisp (member-if #'frame-place frames))
         (work (kind-of-work (ldiff frames lisp)))
         (places (loop for frame in lisp when (frame-place frame) collect it)))
    (make-charge :nanoseconds (sample-nanoseconds sample) :work work :subject (sample-subject sample)
                 :places (cond ((eq (work-kind work) :counting) (list (place "the profiler")))
                               ((not (sample-whole-p sample)) (append places (list (place "the callers that were not read"))))
                               (t (or places (list (place "the code outside any Lisp function"))))))))

(defun total-of (charges)
  (reduce #'+ charges :key #'charge-nanoseconds))

(defun spread (nanoseconds charges &aux (total (total-of charges)))
  (dolist (charge charges)
    (incf (charge-nanoseconds charge) (round (* nanoseconds (charge-nanoseconds charge)) (max total 1)))))

(defun charges (run &aux (charges (mapcar #'charge (run-samples run))))
  (spread (run-tails run) charges)
  (spread (run-marking run) (remove :allocation charges :key #'charge-kind :test-not #'eq))
  charges)

(defun sums (charges keys &aux (sums (make-hash-table :test 'equal)))
  "A table of the nanoseconds of each key. KEYS gives a charge's, each once."
  (dolist (charge charges sums)
    (dolist (key (funcall keys charge))
      (incf (gethash key sums 0) (charge-nanoseconds charge)))))

(defun ranking (sums)
  (sort (loop for key being the hash-keys of sums using (hash-value sum) collect (cons key sum)) #'> :key #'rest))

;;; Findings

(defparameter *reasons-for-work*
  '((:construction :initialization-protocol)
    (:miss :evictions :methods-not-by-class :too-many-keys :emptied-cache :redefined-class)
    (:definition :redefined-class :emptied-cache)
    (:slots :slot-protocol)
    (:adapter :stock-method :custom-method-function))
  "The findings that can be the cause of each kind of work.")

(defun findings-by-address (rows &aux (table (make-hash-table)))
  "Each of ROWS is a subject and its findings. A slow path notes a subject, or a method's function."
  (loop for (subject . findings) in rows
        do (setf (gethash (si:pointer subject) table) findings)
           (loop for finding in findings
                 when (member (first finding) (rest (assoc :adapter *reasons-for-work*)))
                   do (pushnew finding (gethash (si:pointer (clos:method-function (second finding))) table) :test #'equal)))
  table)

(defun culprit-of (place &aux (owner (place-owner place)) (label (place-label place)))
  (cond ((not (typep owner 'method))
         (with-location (if (place-phrase-p place) (string-upcase label :end 1) (format nil "The function ~A" label))
                        (place-file place) (place-position place)))
        ((string= label (method-label owner)) owner)
        (t (with-location (format nil "The function ~A" label) (car (location owner)) (cdr (location owner))))))

(defun causes (place work noted all)
  "The findings that explain WORK for PLACE. NOTED are those of the slow subject, and ALL those of the whole program."
  (let ((kind (work-kind work)))
    (flet ((among (findings reasons &optional (test #'identity))
             (remove-if-not #'(lambda (finding) (and (member (first finding) reasons) (funcall test finding))) findings))
           (own-p (finding) (eq (second finding) (place-owner place))))
      (let ((owner (place-owner place))
            (reasons (rest (assoc kind *reasons-for-work*))))
        (or (and (not (eq kind :slots)) (among noted reasons))
            ;; Slots note no subject, and a definition's may have been followed by another. A finding that is alone of its kind counts.
            (let ((suspects (and (member kind '(:slots :definition)) (among all reasons))))
              (and (null (rest suspects)) suspects))
            (and (eq kind :boxing) (among all '(:boxed-float) #'own-p))
            (and (consp owner) (eq (first owner) :tracer) (list (list :traced (second owner))))
            (and (member kind '(:own :calls :arithmetic :exits))
                 (or (and (consp owner) (eq (first owner) :discriminator)
                          (among (findings (second owner) '()) '(:custom-discriminator)))
                     (and (place-bytecodes-p place)
                          (list (if (typep owner 'method) (list :interpreted-method owner) (list :interpreted-function (culprit-of place)))))))
            (among all '(:slot-protocol) #'own-p)
            (and (work-remedy work) (list (list :work (culprit-of place) (work-words work) (work-remedy work)))))))))

(defun finding-costs (charges rows all)
  (let* ((noted (findings-by-address rows))
         (ran (sums charges #'(lambda (charge) (unique (mapcar #'place-owner (charge-places charge))))))
         ;; Slots are read by name for other reasons too, so a method of their protocol must have been seen to run.
         (all (remove-if #'(lambda (finding) (and (eq (first finding) :slot-protocol) (not (gethash (second finding) ran)))) all))
         (costs (make-hash-table :test 'equal)))
    (loop for ((place work findings) . nanoseconds)
            in (ranking (sums charges #'(lambda (charge)
                                          (list (list (first (charge-places charge)) (charge-work charge)
                                                      (and (assoc (charge-kind charge) *reasons-for-work*)
                                                           (gethash (charge-subject charge) noted)))))))
          do (dolist (finding (causes place work findings all))
               (incf (gethash finding costs 0) nanoseconds)))
    costs))

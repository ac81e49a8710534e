;;;; profile.lsp - WITH-PROFILE, and what it prints
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defconstant +least-share+ 1/100)
(defconstant +few-samples+ 100)

(defun percent (part whole)
  (/ (* 100d0 part) (max whole 1)))

(defun print-functions (charges whole count stream)
  (let ((totals (sums charges #'(lambda (charge) (unique (charge-places charge)))))
        (parts (ranking (sums charges #'(lambda (charge) (list (list (first (charge-places charge)) (work-words (charge-work charge)))))))))
    (format stream "~%By function~%      ms     own   total~%")
    (loop for (place . own) in (ranking (sums charges #'(lambda (charge) (list (first (charge-places charge))))))
          repeat count
          do (format stream "~8,1F ~6,1F% ~6,1F%  ~A~@[  [~{~{~A ~D%~}~^, ~}]~]~%"
                     (/ own 1d6) (percent own whole) (percent (gethash place totals) whole) (place-label place)
                     (loop for ((other words) . part) in parts
                           when (and (eq other place) (>= part (* whole +least-share+)) (not (eq words (work-words *own-code*))))
                             collect (list words (round (percent part whole))))))))

(defun print-kinds (charges whole count stream)
  (format stream "~%By kind of work~%")
  (loop for (words . sum) in (ranking (sums charges #'(lambda (charge) (list (work-words (charge-work charge))))))
        repeat count
        while (>= sum (* whole +least-share+))
        do (format stream "~8,1F ~6,1F%  ~A~%" (/ sum 1d6) (percent sum whole) words)))

(defun print-calls (calls rows count stream)
  (format stream "~%~:[No generic function or constructor was called.~;By calls~]~%" calls)
  (loop for (subject . times) in calls
        repeat count
        do (format stream "~12D  ~:[~S~;(MAKE-INSTANCE '~S)~]~@[  ~(~{~A~^, ~}~)~]~%"
                   times (classp subject) (name-of subject) (reasons (rest (assoc subject rows))))))

(defun print-costly-findings (charges whole rows redefinitions all-p count stream)
  "With ALL-P, those of ROWS are listed however little they cost."
  (multiple-value-bind (all slowed) (gather-findings rows redefinitions)
    (let* ((costs (finding-costs charges rows all))
           (findings (unique (append (loop for (finding . cost) in (ranking costs)
                                           when (or (>= cost (* whole +least-share+)) (and all-p (member finding all :test #'equal)))
                                             collect finding)
                                     (and all-p (remove-if #'workbench-p all :key #'second))))))
      (format stream "~%~:[Nothing that has a remedy takes 1% of the time.~;On a slow path, costliest first:~]~%" findings)
      (print-findings findings slowed count stream #'(lambda (finding) (/ (gethash finding costs 0) (max whole 1)))))))

(defun write-folded (charges stream)
  "A line for each stack: its frames from the outermost on, with semicolons between, and then its microseconds."
  (flet ((names (charge)
           (revappend (mapcar #'place-label (charge-places charge))
                      (and (not (eq (charge-kind charge) :own)) (list (format nil "[~A]" (work-words (charge-work charge)))))))
         (plain (name)
           (substitute-if #\Space (complement #'graphic-char-p) (substitute #\, #\; name))))
    (loop for (line . sum) in (ranking (sums charges #'(lambda (charge) (list (format nil "~{~A~^;~}" (mapcar #'plain (names charge)))))))
          do (format stream "~A ~D~%" line (ceiling sum 1000)))))

(defun findings-since (subject redefinitions invalidations)
  "INVALIDATIONS has each function's count from before the profile. Losses that redefined classes explain are theirs."
  (let ((findings (findings subject redefinitions))
        (lost (if (classp subject) 0 (- (getf (figures subject) :invalidations) (gethash subject invalidations 0)))))
    (if (>= lost (+ +often+ (reduce #'+ (redefinition-findings redefinitions) :key #'third)))
        (append findings (list (list :emptied-cache subject lost)))
        findings)))

(defun print-profile (run charges calls-p redefinitions invalidations count stream)
  (let* ((whole (max (run-cpu run) (total-of charges)))
         (unseen (- whole (total-of charges)))
         (calls (sort (copy-list (run-calls run)) #'> :key #'rest))
         (rows (loop for subject in (if calls-p (mapcar #'first calls) (and charges (used-subjects)))
                     collect (cons subject (findings-since subject redefinitions invalidations)))))
    (format stream "~&~,1F ms of CPU time, in ~D sample~:P.~:[~; That is few: run it for longer to trust the shares.~]~%"
            (/ (run-cpu run) 1d6) (length charges) (< (length charges) +few-samples+))
    (when (and charges (>= unseen (* whole +least-share+)))
      (format stream "No sample covers ~,1F ms of it, as in threads that are very short, are not Lisp's or block SIGPROF.~%" (/ unseen 1d6)))
    (when charges
      (print-functions charges whole count stream)
      (print-kinds charges whole count stream))
    (when calls-p
      (print-calls calls rows count stream))
    (when (or charges calls)
      (print-costly-findings charges whole rows redefinitions calls-p count stream))))

(defun call-with-profile (function &key (count 10) (stream *standard-output*) calls folded)
  (check-type count (integer 0))
  (check-type stream (or stream boolean))
  (check-type folded (or null stream string pathname))
  (when (and folded (not (streamp folded)))
    ;; A bad path is found now, and an earlier file stays until there is a new one.
    (close (open folded :direction :output :if-exists :append :if-does-not-exist :create)))
  (let ((earlier (redefinitions))
        (invalidations (make-hash-table :test 'eq))
        (folded (if (typep folded '(or string pathname)) (truename folded) folded)))
    (dolist (gf (remove-if-not #'genericp (used-subjects)))
      (setf (gethash gf invalidations) (getf (figures gf) :invalidations)))
    (call-sampling function calls
                   #'(lambda (run)
                       (with-plain-printing
                         (with-places (function)
                           (let ((charges (charges run)))
                             (print-profile run charges calls (redefinitions earlier) invalidations count stream)
                             (typecase folded
                               (stream (write-folded charges folded))
                               (pathname (with-open-file (out folded :direction :output :if-exists :supersede)
                                           (write-folded charges out)))))))))))

(defmacro with-profile ((&rest options &key count stream calls folded) &body forms)
  "Evaluates FORMS and returns their values. Then, also after a jump out, prints to STREAM the COUNT functions that took
most CPU time, and the findings that cost 1% or more. CALLS also counts generic calls, and lists each finding.
FOLDED is a file or a stream that gets the stacks, for a flame graph."
  (declare (ignore count stream calls folded))
  `(call-with-profile #'(lambda () ,@forms) ,@options))

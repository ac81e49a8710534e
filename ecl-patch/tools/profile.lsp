;;;; profile.lsp - counting and timing the calls that some forms make
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defun call-counting (function finish)
  "Returns the values of FUNCTION. However that ends, FINISH gets a list for each function and class: of it, its
calls, their own nanoseconds, their inner calls and their float results. Then it gets the nanoseconds of the whole."
  (let ((started nil) (totals '()) (start (clos::nanoseconds)))
    (flet ((count-calls ()
             (unless started
               (error "A profile is being taken already. It counts the calls of all threads, so there is one at a time."))
             (clos::observe-calls)
             (setf start (clos::nanoseconds))
             (funcall function)))
      ;; No interrupt may come between the start and its cleanup, or into that.
      (unwind-protect
           (mp::without-interrupts
             (unwind-protect
                  (progn (setf started (clos::start-counting))
                         (mp::allow-with-interrupts (mp::with-restored-interrupts (count-calls))))
               (when started
                 (setf totals (clos::stop-counting)))))
        (when started
          (funcall finish totals (- (clos::nanoseconds) start)))))))

(defun overheads (&aux (calls 500) (rounds 9))
  "The nanoseconds that counting adds to a call's own time, and to its caller's."
  (declare (notinline calibration))
  (let ((whole '()) inside)
    (call-counting #'(lambda ()
                       (dotimes (round rounds)
                         (let ((start (clos::nanoseconds)))
                           (dotimes (i calls) (calibration i))
                           (push (- (clos::nanoseconds) start) whole))))
                   #'(lambda (totals nanoseconds)
                       (declare (ignore nanoseconds))
                       (setf inside (third (assoc #'calibration totals)))))
    ;; The median round has no pause in it, and all rounds together tell the two shares.
    (let ((each (/ (nth (floor rounds 2) (sort (copy-list whole) #'<)) calls))
          (share (min 1 (/ inside (max 1 (reduce #'+ whole))))))
      (values (* each share) (* each (- 1 share))))))

(defstruct (row (:type list) (:copier nil))
  calls nanoseconds subject findings)

(defun print-rows (title rows key count stream)
  (format stream "~%~A~%       calls     own ms~%" title)
  (loop for row in (stable-sort (copy-list rows) #'> :key key)
        for subject = (row-subject row)
        repeat count
        do (format stream "~12D ~10,1F  ~:[~S~;(MAKE-INSTANCE '~S)~]~@[  ~(~{~A~^, ~}~)~]~%"
                   (row-calls row) (/ (row-nanoseconds row) 1d6) (classp subject) (name-of subject) (reasons (row-findings row)))))

(defun findings-since (subject redefinitions invalidations)
  "INVALIDATIONS has each function's count from before the profile. Losses that redefined classes explain are theirs."
  (let ((findings (findings subject redefinitions))
        (lost (if (classp subject) 0 (- (getf (figures subject) :invalidations) (gethash subject invalidations 0)))))
    (if (>= lost (+ +often+ (reduce #'+ (redefinition-findings redefinitions) :key #'third)))
        (append findings (list (list :emptied-cache subject lost)))
        findings)))

(defun call-with-profile (function &key (count 10) (stream *standard-output*))
  (check-type count (integer 0))
  (check-type stream (or stream boolean))
  (let ((earlier (redefinitions))
        (invalidations (make-hash-table :test 'eq)))
    (dolist (gf (remove-if-not #'genericp (used-subjects)))
      (setf (gethash gf invalidations) (getf (figures gf) :invalidations)))
    (multiple-value-bind (inside outside) (overheads)
      (call-counting
       function
       #'(lambda (totals whole)
           (let* ((redefinitions (redefinitions earlier))
                  (rows (sort (loop for (subject calls nanoseconds inner-calls floats) in totals
                                    collect (make-row :subject subject :calls calls
                                                      :nanoseconds (max 0 (round (- nanoseconds (* calls inside) (* inner-calls outside))))
                                                      :findings (append (findings-since subject redefinitions invalidations)
                                                                        (and (plusp floats) (undeclared-float-findings subject)))))
                              #'> :key #'row-nanoseconds))
                  (calls (reduce #'+ rows :key #'row-calls)))
             (with-plain-printing
               (cond (rows
                      (format stream "~&~D call~:P in ~,1F ms. Counting took about ~D ns of each, which the times below leave out.~%"
                              calls (/ whole 1d6) (round (+ inside outside)))
                      (print-rows "By time" rows #'row-nanoseconds count stream)
                      (print-rows "By calls" rows #'row-calls count stream)
                      (format stream "~%")
                      (print-slow-paths (loop for row in rows collect (cons (row-subject row) (row-findings row)))
                                        redefinitions count stream))
                     (t (format stream "~&No generic function or constructor was called.~%"))))))))))

(defmacro with-profile ((&rest options &key count stream) &body forms)
  "Evaluates FORMS and returns their values. Then, also after a jump out, prints to STREAM the COUNT generic functions
and constructors that took most time, those that had most calls, and all that kept them from their fast paths."
  (declare (ignore count stream))
  `(call-with-profile #'(lambda () ,@forms) ,@options))

;;;; Judges GFCACHE:WITH-PROFILE on one piece of work, and prints a line of a table. profiler.sh runs it.

(load (merge-pathnames "lisp/program.lisp" *load-truename*) :verbose nil)

(in-package #:cl-user)

(defun slowdown (run &aux (plain '()) (sampled '()))
  "The best of each, taken by turns."
  (dotimes (i (if (> (repeat-for 1/2 run) 1) 3 12) (/ (reduce #'min sampled) (reduce #'min plain)))
    (push (repeat-for 1/4 run) plain)
    (push (gfcache:with-profile (:stream nil) (repeat-for 1/4 run)) sampled)))

(defun sum-over-cpu-time (run &aux seconds)
  (with-input-from-string (in (with-output-to-string (folded)
                                (gfcache:with-profile (:stream nil :folded folded)
                                  (setf seconds (cpu-seconds))
                                  (repeat-for 1/2 run)
                                  (setf seconds (- (cpu-seconds) seconds)))))
    (loop for line = (read-line in nil) while line
          sum (/ (parse-integer line :start (position #\Space line :from-end t)) 1d6 seconds))))

;;; Beside perf. It knows the interpreter but not what that runs, so all bytecodes count as one function. So does the
;;; native compiler, since perf finds no caller of code in a FASL. Both look at the Lisp thread alone.

(defun label-of (place)
  (if (gfcache::place-bytecodes-p place) "bytecodes" (gfcache::place-label place)))

(defun sample-label (sample)
  (if (loop for frame in (mapcar #'gfcache::frame (gfcache::sample-frames sample))
            until (gfcache::frame-place frame)
              thereis (equal (gfcache::frame-object frame) "cmp.fas"))
      "the compiler"
      (label-of (first (gfcache::charge-places (gfcache::charge sample))))))

(defun perf-label (symbol library labels)
  "NIL for runtime. Which frames are Lisp's is decided here, and LABELS only give them the profile's names."
  (cond ((eql 0 (search "ecl_interpret" symbol)) "bytecodes")
        ((equal library "cmp.fas") "the compiler")
        ((search "libecl" library) nil)
        ((or (gfcache::parse-c-name symbol) (gfcache::top-level-p symbol)) (gethash (list symbol library) labels symbol))))

(defun perf-shares (data labels &aux (counts (make-hash-table :test 'equal)) label)
  (loop with in = (ext:run-program "perf" (list "script" "--no-inline" "-F" "ip,sym,dso" "-i" data) :input nil :error nil :wait nil)
        for line = (read-line in nil) while line
        for open = (search " (" line :from-end t)
        do (cond ((null open) (when label (incf (gethash (shiftf label nil) counts 0))))
                 ((null label)
                  (setf label (perf-label (subseq line (1+ (position #\Space line :end open :from-end t)) open)
                                          (subseq line (1+ (or (position #\/ line :from-end t) open)) (1- (length line)))
                                          labels)))))
  (shares counts))

(defun shares (sums &aux (ranking (gfcache::ranking sums)) (total (reduce #'+ ranking :key #'rest)))
  (loop for (label . sum) in ranking collect (cons label (/ sum total))))

(defun both-profiles (run data &aux ours count (labels (make-hash-table :test 'equal)))
  "Of the same seconds. Returns each one's shares, and the count of our samples."
  (let* ((tid (princ-to-string (ext:getpid)))
         (perf (nth-value 2 (ext:run-program "perf" (list "record" "-q" "-e" "cpu-clock" "-F" "997" "--call-graph" "dwarf,16384" "--no-inherit"
                                                          "--no-buildid-cache" "-t" tid "-o" data)
                                             :input nil :output nil :error t :wait nil)))
         (work (lambda () (repeat-for 6 run))))
    (sleep 1)
    (gfcache::call-sampling
     work nil
     (lambda (run)
       (ext:terminate-process perf)
       (ext:external-process-wait perf t)
       (gfcache::with-places (work)
         (loop with sums = (make-hash-table :test 'equal)
               for sample in (gfcache::run-samples run)
               do (incf (gethash (sample-label sample) sums 0) (gfcache::sample-nanoseconds sample))
               finally (setf count (length (gfcache::run-samples run)) ours (shares sums)))
         (loop for frame being the hash-values of gfcache::*frames*
               when (gfcache::frame-place frame)
                 do (setf (gethash (list (gfcache::frame-name frame) (gfcache::frame-object frame)) labels)
                          (label-of (gfcache::frame-place frame)))))))
    (values ours (perf-shares data labels) count)))

(defun agreement (ours perfs count)
  "Two functions are tied if perf has them within two standard errors of a difference in COUNT samples."
  (flet ((top (shares) (mapcar #'first (subseq shares 0 (min 3 (length shares)))))
         (share (label) (or (rest (assoc label perfs :test #'equal)) 0)))
    (let ((third (share (first (last (top perfs)))))
          (strays (set-difference (top ours) (top perfs) :test #'equal)))
      (cond ((null strays) "The same")
            ((every (lambda (label) (< (- third (share label)) (* 2 (sqrt (/ (+ third (share label)) count))))) strays) "A tie for the last")
            (t "**Others**")))))

(defun judge-profiler (run &aux (data (ext:getenv "PERF_DATA")) (*print-pretty* nil))
  (let ((slowdown (slowdown run)) (sum (sum-over-cpu-time run)))
    (multiple-value-bind (ours perfs count) (both-profiles run data)
      (format t "~&| ~A | ~,3F~:[, **missed**~;~] | ~,3F~:[, **missed**~;~] | ~A | ~{~{~,1F~^ and ~}~^, ~} |~%"
              (ext:getenv "NAME") slowdown (<= slowdown 1.05) sum (<= 0.9 sum 1.1) (agreement ours perfs count)
              (loop for (label . share) in perfs repeat 3
                    collect (list (* 100.0 (or (rest (assoc label ours :test #'equal)) 0)) (* 100.0 share))))
      (format t "~&Ours: ~S~%perf's: ~S~%" (subseq ours 0 (min 5 (length ours))) (subseq perfs 0 (min 5 (length perfs)))))))

(setf *measure* 'judge-profiler)

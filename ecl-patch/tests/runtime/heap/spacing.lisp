;;;; How far apart collections are. Each case runs in a new ECL, whose rule is given its times.

(in-package #:traps)

(defun in-new-ecl (forms &rest environment)
  "The value of the last of FORMS, or else all the output. They may use CHURN, COST, PEAK, SPACING and SWITCH."
  (call-with-file
   `((defun collector (name) (si:call-cfun (si:find-foreign-symbol name :default :pointer-void 0) :long '() '()))
     (defmacro switch () (list (intern "COLLECTION-SPACING-P" "GFCACHE")))
     (defun spacing (&aux (told (/ (collector "GC_get_min_bytes_allocd") 1048576)))
       "The collector is told half of it, but no less than where it starts."
       (if (> told 2) (* 2 told) told))
     (defun cost (microseconds)
       "What a collection takes from now on, while the program takes 1,000 for each megabyte."
       (clos::give-spacing-times microseconds 1000))
     (cost 5000)
     (defun peak ()
       (with-open-file (in "/proc/self/status")
         (loop for line = (read-line in) when (eql (search "VmHWM:" line) 0) return (floor (parse-integer line :start 6 :junk-allowed t) 1024))))
     (defun churn (megabytes)
       "The megabytes between collections, on average."
       (let ((before (collector "GC_get_gc_no")))
         (dotimes (i megabytes)
           (dotimes (j 64) (make-list 1024)))
         (/ megabytes (max 1 (- (collector "GC_get_gc_no") before)))))
     ,@(butlast forms)
     (format t "~&RESULT ~S~%" ,@(last forms)))
   (lambda (file)
     (let* ((stream (ext:run-program "env" `(,@environment ,(ext:argv 0) "--norc" "--eval" "(defpackage #:traps (:use #:cl))"
                                                           "--eval" "(in-package #:traps)" "--shell" ,(namestring file))
                                     :input nil :error :output :wait nil))
            (output (format nil "~{~A~%~}" (loop for line = (read-line stream nil) while line collect line)))
            (start (search "RESULT " output)))
       (if start (values (read-from-string output t nil :start (+ start 7))) output)))))

(defcase spacing-grows-within-its-bound-and-falls-again
  (once (in-new-ecl '((list (progn (churn 10) (< (spacing) 8))
                            (progn (churn 300) (< 12 (churn 600) 36))
                            (<= (spacing) 32)
                            (progn (cost 50) (churn 100) (< (spacing) 8))
                            (< (churn 100) 13))))
        (t t t t t)))

(defcase spacing-is-what-gives-the-program-nineteen-parts
  ;; 500 microseconds need 9.5 megabytes, and 800 need 15.2.
  (once (in-new-ecl '((loop for microseconds in '(50 500 800 5000 500 50)
                            do (cost microseconds) (churn 300)
                            collect (floor (spacing)))))
        (2 9 15 26 9 2)))

;; Each of these strings leaves a third of a page unused, so the heap is full long before the spacing is spent.
(defcase unused-parts-of-pages-do-not-grow-the-heap
  (once (in-new-ecl '((churn 300)
                      (let ((before (collector "GC_get_heap_size")))
                        (dotimes (i 100000) (make-string 2700 :element-type 'base-char))
                        (floor (- (collector "GC_get_heap_size") before) (* 4 1048576)))))
        0))

(defcase asking-for-collections-earns-no-spacing
  (once (in-new-ecl '((ext:gc t)
                      (let ((before (collector "GC_get_gc_no")))
                        (loop repeat 30 do (make-list 20000) (ext:gc t))
                        (list (- (collector "GC_get_gc_no") before) (< (spacing) 8)))))
        (30 t)))

(defcase switch-stops-the-growth
  (once (in-new-ecl '((list (shiftf (switch) nil) (switch) (< (churn 300) 12)
                            (setf (switch) t) (progn (churn 300) (> (spacing) 14))
                            (progn (setf (switch) nil) (ext:gc t) (< (spacing) 8)))))
        (t nil t t t t)))

(defcase spacing-stays-clear-of-the-heap-limit
  ;; A full heap would empty the cache.
  (once (in-new-ecl '((ext:set-limit 'ext:heap-size (* 24 1048576))
                      (defmethod f (x) x)
                      (f 1)
                      (churn 600)
                      (list (< (spacing) 4) (getf (gfcache:statistics 'f) :entries))))
        (t 1)))

(defcase variables-of-the-collector-leave-it-in-charge
  (once (loop for setting in '("GC_FREE_SPACE_DIVISOR=3" "GC_FREE_SPACE_DIVISOR=8" "GC_MAXIMUM_HEAP_SIZE=900M")
              collect (in-new-ecl '((churn 200) (collector "GC_get_min_bytes_allocd")) setting))
        (1 1 1))
  (once (in-new-ecl '((> (churn 600) 60)) "GC_INITIAL_HEAP_SIZE=200M") t))

(defcase heap-that-a-host-expands-is-filled-first
  (once (in-new-ecl '((churn 300)
                      (cost 50)
                      (churn 100)
                      (si:call-cfun (si:find-foreign-symbol "GC_expand_hp" :default :pointer-void 0) :int '(:long) (list (* 300 1048576)))
                      (churn 200)))
        200))

;; A sanitizer cannot start within such limits, so the new ECL has the plain library.
(defcase spacing-leaves-room-under-the-limits-of-the-process
  ;; The collector's threads take most of that address space. Without them, an eighth of what is left of it would be 12.
  (once (loop for limit in '(#+threads "--as=130000000" #-threads "--as=100000000" "--data=100000000")
              collect (in-new-ecl '((churn 300) (< (spacing) 12)) "-u" "LD_PRELOAD" "-u" "LD_LIBRARY_PATH" "prlimit" limit))
        (t t)))

(defcase unclosed-streams-stay-within-1024-descriptors
  (once (in-new-ecl '((churn 300)
                      (loop repeat 10000
                            maximize (ext:file-stream-fd (open "/dev/null")) into most
                            do (loop repeat 10 do (make-string 200))
                            finally (return (or (< most 1024) most)))))
        t))

(defcase streams-that-are-closed-cost-no-spacing
  (once (in-new-ecl '((loop repeat 300 do (churn 1) (loop repeat 20 do (close (open "/dev/null")))) (> (spacing) 14))) t))

(defcase finalizers-free-foreign-memory-in-time
  (once (in-new-ecl '((churn 300)
                      (loop with before = (peak)
                            repeat 5000
                            do (let ((data (si:allocate-foreign-data :void 100000)))
                                 (loop for i below 100000 by 4096 do (si:foreign-data-set-elt data i :byte 1))
                                 (ext:set-finalizer (make-list 100) (lambda (owner) owner (si:free-foreign-data data))))
                            finally (return (or (< (- (peak) before) 8) (- (peak) before))))))
        t))

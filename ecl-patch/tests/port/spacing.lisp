;;;; How far apart collections are. Each case runs in a new ECL, where allocating is all that costs time.

(in-package #:traps)

(defun in-new-ecl (forms &rest environment)
  "The value of the last of FORMS, or else all the output. They may use CHURN, SPACING and SWITCH."
  (call-with-file
   `((defun collector (name) (si:call-cfun (si:find-foreign-symbol name :default :pointer-void 0) :long '() '()))
     (defmacro switch () (list (intern "COLLECTION-SPACING-P" "GFCACHE")))
     (defun spacing () (/ (collector "GC_get_min_bytes_allocd") 1048576))
     (defun churn (megabytes &optional pause)
       "The megabytes between collections, on average."
       (let ((before (collector "GC_get_gc_no")))
         (dotimes (i megabytes)
           (dotimes (j 64) (make-list 1024))
           (when pause (sleep pause)))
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
                            (progn (loop repeat 5 do (sleep 0.2) (ext:gc t)) (< (spacing) 8))
                            (< (churn 48 0.3) 13))))
        (t t t t t)))

(defcase asking-for-collections-earns-no-spacing
  (once (in-new-ecl '((ext:gc t)
                      (let ((before (collector "GC_get_gc_no")))
                        (loop repeat 30 do (make-list 20000) (ext:gc t))
                        (list (- (collector "GC_get_gc_no") before) (< (spacing) 8)))))
        (30 t)))

(defcase switch-stops-the-growth
  (once (in-new-ecl '((list (shiftf (switch) nil) (switch) (< (churn 300) 12)
                            (setf (switch) t) (progn (churn 300) (> (spacing) 12))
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

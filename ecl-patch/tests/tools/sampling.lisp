;;;; GFCACHE:WITH-PROFILE, as it samples. Each workload runs for a length of CPU time, so a busy machine changes no share.

(in-package #:traps)

(defun for-seconds (seconds function)
  (loop with end = (+ (get-internal-run-time) (* seconds internal-time-units-per-second))
        do (funcall function)
        while (< (get-internal-run-time) end)))

(defun sampled (function &rest options)
  "A first call fills caches, and one sample of that would be a finding."
  (funcall function)
  (apply #'profile (lambda () (for-seconds 3/5 function)) options))

(defun numbers-in (line)
  (with-input-from-string (in (substitute #\Space #\% line))
    (let ((*read-suppress* nil))
      (loop for x = (ignore-errors (read in nil)) while (realp x) collect x))))

(defun section (title text)
  (loop for line in (rest (member title (lines-with "" text) :test (lambda (title line) (eql 0 (search title line)))))
        until (string= line "") collect line))

(defun first-function (text &aux (line (second (section "By function" text))))
  (subseq line 26 (search "  [" line)))

(defun first-kind (text)
  (subseq (first (section "By kind" text)) 18))

(defun label (control &rest names)
  (let ((*package* (find-package '#:traps)))
    (apply #'format nil control names)))

(defun share-of (words text)
  "That of the finding that has WORDS, or NIL if there is none."
  (let ((line (find words (lines-with "%  The " text) :test #'search)))
    (and line (first (numbers-in line)))))

(defun ms-in (text &aux (cpu (first (numbers-in text))))
  "The milliseconds of all functions, and those of the run."
  (values (loop for line in (rest (section "By function" text)) sum (first (numbers-in line))) cpu))

(defun sums-up-p (text)
  (multiple-value-bind (sum cpu) (ms-in text)
    (< (* 0.9 cpu) sum (* 1.1 cpu))))

(defvar *burns* 0)

(defun burn ()
  "A form that takes time. No two are alike, since the C compiler would keep one function for both."
  `(let ((x ,(incf *burns*))) (declare (fixnum x)) (dotimes (i 20000 (setq *sink* x)) (setq x (logand (+ (* x 3) i) #xffff)))))

(defun kinds-of-function ()
  `((defun %plain () ,(burn))
    (defun (setf %plain) (x) x ,(burn))
    (defmethod %method ((x integer)) ,(burn))
    (defmethod %method ((x (eql :a))) ,(burn))
    (defmethod %method ((x string)) x)
    (defmethod %method :around ((x string)) ,(burn) (call-next-method))
    (defmethod %method ((x double-float)) (declare (double-float x)) ,(burn) (* x 2d0))
    (defmethod %keyed ((x t) &key) x)
    (defmethod %keyed ((x cons) &key a) a ,(burn) (call-next-method))
    (defun %outer (n) (labels ((deeper (n) ,(burn) (if (plusp n) (1+ (deeper (1- n))) 0))) (+ (deeper n) (deeper 1))))
    (defun %maker (n) (lambda () ,(burn) n))))

;;; The file is deleted once it is loaded, as an editor's is.
(defcase each-kind-of-function-has-its-name
  (defun %name (name) (find-symbol (string name) '#:traps))
  (defun %check (load)
    (funcall load (kinds-of-function))
    (flet ((is (label name &rest arguments)
             (let ((got (first-function (sampled (lambda () (apply (if (functionp name) name (fdefinition name)) arguments))))))
               (or (string= got label) got))))
      (destructuring-bind (plain method keyed outer maker) (mapcar #'%name '("%PLAIN" "%METHOD" "%KEYED" "%OUTER" "%MAKER"))
        (list (is "%PLAIN" plain) (is "(SETF %PLAIN)" (list 'setf plain) 1)
              (is "%METHOD (INTEGER)" method 1) (is "%METHOD ((EQL :A))" method :a) (is "%METHOD :AROUND (STRING)" method "s")
              (is "%METHOD (DOUBLE-FLOAT)" method 1d0) (is "%KEYED (CONS)" keyed '(1))
              (is "DEEPER in %OUTER" outer 3) (is "lambda in %MAKER" (funcall maker 1))))))
  (once (%check #'load-compiled) (t t t t t t t t t))
  (once (%check (lambda (forms) (mapc #'eval forms))) (t t t t t t t t t)))

(defcase a-function-that-has-lost-its-name-and-a-top-level-lambda-have-their-file
  (load-compiled `((defun %old () ,(burn)) (defparameter %table (list (lambda () ,(burn))))))
  (defparameter %function #'%old)
  (fmakunbound '%old)
  (once (loop for function in (list %function (first (symbol-value '%table)))
              for name in '("OLD" "lambda")
              collect (let ((label (first-function (sampled function)))) (and (search name label) (search ".lisp" label) t)))
        (t t)))

(defcase the-runtime-is-charged-to-its-caller-in-the-users-words
  (load-compiled '((defparameter %table (make-hash-table :test 'equal))
                   (defparameter %key (make-string 200 :initial-element #\a))
                   (defparameter %big (expt 7 20000))
                   (defparameter %list (make-list 1000))
                   (defun %hashes () (dotimes (i 1000) (setq *sink* (gethash %key %table))))
                   (defun %conses () (dotimes (i 1000) (setq *sink* (make-string 4000))))
                   (defun %prints () (dotimes (i 100) (format (make-broadcast-stream) "~S ~R" %list 12345)))
                   (defun %multiplies () (dotimes (i 10) (setq *sink* (* %big %big))))
                   (defun %searches () (dotimes (i 100) (setq *sink* (position 1 %list :test #'equalp))))))
  (once (loop for name in '(%hashes %prints %multiplies %searches)
              for text = (sampled name)
              collect (list (string= (first-function text) (label "~S" name)) (first-kind text) (sums-up-p text)))
        ((t "hash tables" t) (t "printing and FORMAT" t) (t "bignums and ratios" t) (t "lists, arrays and strings" t)))
  (once (let ((text (sampled '%conses))) (list (> (share-of "spends that on allocation" text) 10) (sums-up-p text))) (t t)))

;;; A declared array whose element type is a DEFTYPE, and its twin, whose type the compiler cannot see.
(defcase only-a-type-check-that-costs-is-a-finding
  (load-compiled '((deftype %coord () 'real)
                   (deftype %corners () '(simple-array %coord (4)))
                   (defparameter %type '%corners)
                   (defclass %box () ((v :initform (make-array 4 :initial-element 0))))
                   (defmethod %declared ((b %box)) (let ((v (slot-value b 'v))) (declare (type %corners v)) (aref v 0)))
                   (defmethod %late ((b %box)) (let ((v (slot-value b 'v))) (assert (typep v %type)) (aref v 0)))
                   (defun %run (f) (let ((b (make-instance '%box))) (dotimes (i 100000) (funcall f b))))))
  (once (share-of "type checks" (sampled (lambda () (%run #'%declared)))) nil)
  (defparameter %text (sampled (lambda () (%run #'%late))))
  (once (list (first-kind %text) (string= (first-function %text) (label "~S (~S)" '%late '%box)) (> (share-of "on type checks" %text) 30))
        ("type checks" t t))
  (once (and (search "Remedy: Write the type as a constant" (second (section "On a slow path" %text))) t) t))

(defcase only-floats-that-get-boxes-are-a-finding
  (load-compiled '((defclass %a () ((w :initform 2d0 :reader %w)))
                   (defmethod %untyped ((a %a)) (* (%w a) (%w a)))
                   (defmethod %item ((v vector) i) (aref v i))
                   (defparameter %v (let ((v (make-array 1000 :initial-element 'a))) (setf (aref v 500) 1.5d0) v))
                   (defun %walk () (dotimes (k 100) (dotimes (i 1000) (%item %v i))))
                   (defun %compute (&aux (a (make-instance '%a))) (dotimes (i 100000) (setq *sink* (%untyped a))))))
  (once (loop for calls in '(nil t) collect (lines-with "float" (sampled '%walk :calls calls))) (() ()))
  (once (> (share-of "boxes for floats" (sampled '%compute)) 10) t))

(defcase small-methods-take-no-more-than-the-run
  (load-compiled '((defclass %node () ((a :initform 0 :accessor %a) (b :initform 0 :accessor %b)))
                   (defmethod %bump ((n %node)) (incf (%a n)) (incf (%b n)))
                   (defmethod %bump :before ((n %node)) (decf (%a n)) (decf (%b n)))
                   (defun %run () (let ((n (make-instance '%node))) (dotimes (i 100000) (%bump n))))))
  (once (let ((text (sampled '%run))) (list (sums-up-p text) (< 599 (nth-value 1 (ms-in text)) 900) (lines-with "%  The " text))) (t t ()))
  (once (> (second (numbers-in (first (lines-with "%  the profiler" (sampled '%run :calls t))))) 5) t))

(defcase findings-come-costliest-first-and-cheap-ones-only-on-request
  (load-compiled '((defclass %rare () ())
                   (defmethod initialize-instance :around ((x %rare) &key) (call-next-method))))
  (eval `(defmethod %costly (x) (dotimes (k 3) ,(burn))))
  (eval `(defun %cheaper () ,(burn)))
  ;; In no order, since a fixed round can fall in step with the kernel's tick.
  (defun %run () (if (zerop (random 2)) (%costly 1) (%cheaper)))
  (make-instance '%rare)
  (defun %text (&rest options) (apply #'profile (lambda () (make-instance '%rare) (for-seconds 1/2 '%run)) options))
  (once (let* ((text (%text)) (shares (mapcar (lambda (line) (first (numbers-in line))) (lines-with "%  The " text))))
          (list (> (share-of "COSTLY" text) (share-of "CHEAPER" text) 5) (apply #'>= (append shares '(1))) (share-of "RARE" text)))
        (t t nil))
  (once (< (share-of "RARE" (%text :calls t)) 5) t))

(defcase each-slow-path-gets-its-own-share
  (load-compiled '((defclass %a () ()) (defclass %b () ())
                   (defmethod initialize-instance :around ((x %a) &key) (call-next-method))
                   (defmethod initialize-instance :around ((x %b) &key) (call-next-method))
                   (defun %make () (dotimes (i 10000) (make-instance '%a)))))
  (make-instance '%b)
  (once (let ((text (sampled '%make))) (list (> (share-of (label "(~S)" '%a) text) 10) (share-of (label "(~S)" '%b) text))) (t nil))
  (once (> (share-of "has been redefined" (sampled (lambda () (ensure-class '%b)))) 20) t)
  (once (first-kind (sampled (lambda () (defmethod %again ((x %a)) x)))) "defining classes and methods")
  (defgeneric %own (x))
  (set-funcallable-instance-function #'%own (eval `(lambda (x) x ,(burn))))
  (once (> (share-of "its own discriminating function" (sampled (lambda () (%own 1)))) 50) t))

(defcase other-work-has-the-name-of-its-function
  (load-compiled '((defun %clock () (dotimes (i 1000) (setq *sink* (get-internal-run-time))))))
  (once (first-kind (sampled '%clock)) "GET-INTERNAL-RUN-TIME"))

(defcase a-method-that-never-runs-is-not-blamed
  (load-compiled '((defclass %watched () ((x :initform 1)))
                   (defclass %plain () ((x :initform 1)))
                   (defmethod slot-value-using-class :before (class (object %watched) slot) (setq *sink* slot))
                   (defun %read (object name) (dotimes (i 100000) (setq *sink* (slot-value object name))))))
  (%read (make-instance '%watched) 'x)
  (once (let ((text (sampled (lambda () (%read (make-instance '%plain) 'x)))))
          (list (> (share-of "on slots by name" text) 10) (share-of "WATCHED" text)))
        (t nil))
  (drop-method #'slot-value-using-class '(:before) t '%watched t))

(defcase foreign-code-has-its-library
  (load-compiled '((ffi:clines "static __attribute__((noinline)) int read_table(int n) { volatile int x = 0; while (n--) x++; return x; }")
                   (defun %calls-c () (setq *sink* (ffi:c-inline () () :int "read_table(100000)" :one-liner t :side-effects t)))))
  (once (let ((text (sampled '%calls-c))) (list (string= (first-function text) (label "~S" '%calls-c)) (search "C code in " (first-kind text))))
        (t 0)))

(defcase waiting-takes-no-time-and-is-not-cut-short
  (load-compiled '((ffi:clines "#include <poll.h>")
                   (defun %poll () (ffi:c-inline () () :int "poll(0, 0, 2)" :one-liner t :side-effects t))))
  (once (noting (< (nth-value 1 (ms-in (profile (lambda ()
                                                  (sleep 0.5)
                                                  (note (loop repeat 300 do (dotimes (i 2000) (opaque i)) sum (%poll)))))))
                   400))
        (t 0)))

(defcase threads-old-new-and-short-are-sampled
  (load-compiled `((defun %old () ,(burn)) (defun %new () ,(burn)) (defun %short () (dotimes (k 150) ,(burn)))))
  (defparameter %go (cell))
  (defparameter %thread (spawn (lambda () (wait-until (lambda () (peek %go))) (for-seconds 3/10 '%old))))
  (defparameter %text (profile (lambda ()
                                 (poke %go t)
                                 (join %thread)
                                 (join (spawn (lambda () (for-seconds 3/10 '%new))))
                                 (for-seconds 3/10 (lambda () (join (spawn '%short)))))))
  (once (loop for name in '(%old %new %short)
              collect (< 8 (second (numbers-in (first (lines-with (label "  ~S" name) %text)))) 50))
        (t t t)))

(defcase folded-stacks-run-from-the-body-to-the-kind-of-work
  (load-compiled '((defparameter %table (make-hash-table :test 'equal))
                   (defmethod %inner ((x (eql '|a;b|))) (dotimes (i 1000) (setq *sink* (gethash "a key of some length" %table))))
                   (defun %outer () (%inner '|a;b|) (setq *sink* nil))))
  (defparameter %directory (make-temporary-directory))
  (defparameter %file (merge-pathnames "stacks é.txt" %directory))
  (defun %folded () (with-open-file (in %file) (loop for line = (read-line in nil) while line collect line)))
  (defparameter %text (sampled '%outer :folded %file))
  (once (let ((line (first (%folded))))
          (list (search "the body of WITH-PROFILE;" (concatenate 'string line "the body of WITH-PROFILE;") :end2 (min 25 (length line)))
                (and (search (label ";~S;~S ((EQL |a,b|));[hash tables] " '%outer '%inner) line) t)))
        (0 t))
  (once (< 0.9 (/ (loop for line in (%folded) sum (parse-integer line :start (position #\Space line :from-end t))) 1000 (ms-in %text)) 1.1) t)
  (once (noting (signals file-error (profile (lambda () (note 1)) :folded (merge-pathnames "no/such/file" %directory)))) (t))
  (remove-temporary-directory %directory))

(defcase sampled-bytecodes-keep-none-of-their-data-alive
  (load-compiled `((defun %consume (data) (dotimes (k 500) ,(burn)) (length data))))
  (defun %survivors (run)
    "Of 60 lists, each a constant of bytecodes that run for several ticks."
    (with-profile-of (:stream nil)
      (let ((pointers (loop repeat 60 collect (let ((data (list 1))) (funcall run data) (ext:make-weak-pointer data)))))
        (dotimes (i 4) (collect-garbage))
        (count-if #'ext:weak-pointer-value pointers))))
  (once (< (%survivors (lambda (data) (eval `(1+ (%consume ',data))))) 15) t)
  (once (< (%survivors (lambda (data) (funcall (eval `(lambda () (1+ (%consume ',data))))))) 15) t))

(defcase bytecodes-that-have-died-keep-their-name-and-lend-it-to-no-other
  (defun %define (name) (eval `(defun ,name () (dotimes (k 5) ,(burn)))))
  (defparameter %text (profile (lambda ()
                                 (for-seconds 1/2 (lambda () (funcall (%define '%dies))))
                                 (fmakunbound '%dies)
                                 (dotimes (i 4) (collect-garbage))
                                 (dotimes (i 300) (%define (intern (format nil "%IDLE-~D" i) '#:traps))))))
  (once (list (search (label "~S" '%dies) (first-function %text)) (lines-with "%IDLE-" %text)) (0 ())))

(defcase a-deep-stack-keeps-its-innermost-function
  (load-compiled `((defun %bottom () (dotimes (k 50) ,(burn)))
                   (defun %down (n) (if (zerop n) (%bottom) (%down (1- n))) (setq *sink* n))))
  (once (let ((text (profile (lambda () (for-seconds 1 (lambda () (%down 5000)))))))
          (list (string= (first-function text) (label "~S" '%bottom)) (sums-up-p text)))
        (t t)))

(defcase a-jump-or-a-kill-ends-it
  (defun %timers () (with-open-file (in "/proc/self/timers" :if-does-not-exist nil) (and in (read-line in nil))))
  (once (let ((out (make-string-output-stream)))
          (list (catch 'out (with-profile-of (:stream out) (for-seconds 1/10 #'list) (throw 'out 1)))
                (length (lines-with "ms of CPU time" (get-output-stream-string out))) (%timers)))
        (1 1 nil))
  (once (multiple-value-list (with-profile-of (:stream nil) (values 1 2 3))) (1 2 3))
  (once (let* ((inside (cell)) (thread (spawn (lambda () (with-profile-of (:stream nil) (poke inside t) (loop (opaque 1)))))))
          (wait-until (lambda () (peek inside)))
          (funcall (find-symbol "PROCESS-KILL" "MP") thread)
          (join thread)
          (list (%timers) (with-profile-of (:stream nil) :again)))
        (nil :again)))

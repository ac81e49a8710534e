;;;; What cases do outside their own file: temporary files, the compiler, and other processes.

(in-package #:traps)

(defun make-temporary-directory ()
  (loop with state = (make-random-state t)
        for name = (format nil "~A/traps-~36R/"
                           (string-right-trim "/" (or (getenv "TMPDIR") "/tmp"))
                           (random (expt 36 10) state))
        when (nth-value 1 (ensure-directories-exist name))
          return (truename name)))

(defun remove-temporary-directory (directory)
  (mapc #'delete-file (directory (merge-pathnames "*.*" directory)))
  #+ecl (si:rmdir directory)
  #+sbcl (sb-ext:delete-directory directory))

(defun call-with-file (forms function)
  "Calls FUNCTION with a file that holds FORMS, in a directory of its own."
  (let* ((directory (make-temporary-directory))
         (file (merge-pathnames "forms.lisp" directory))
         (*package* (find-package '#:traps)))
    (unwind-protect
         (progn (with-open-file (out file :direction :output)
                  (let ((*print-circle* t)) (format out "~{~S~%~}" forms)))
                (funcall function file))
      (remove-temporary-directory directory))))

(defun load-compiled (forms &optional (compiler #'compile-file))
  "Compiles FORMS as a file, and loads that. Returns the warnings that were no style warnings."
  (call-with-file forms (lambda (file &aux (warnings '()))
                          (let ((*standard-output* (make-broadcast-stream))
                                (*error-output* (make-broadcast-stream)))
                            (handler-bind (((and warning (not style-warning))
                                             (lambda (w) (push (summarize w) warnings))))
                              (load (or (funcall compiler file) (error "The file did not compile.")))))
                          warnings)))

#+ecl
(defun load-for-c (forms &aux text)
  "Compiles and loads FORMS, and returns their C."
  (let ((warnings (load-compiled forms (lambda (file)
                                         (prog1 (compile-file file :c-file t)
                                           (with-open-file (in (compile-file-pathname file :type :c))
                                             (read-sequence (setf text (make-string (file-length in))) in)))))))
    (assert (null warnings) () "~S" warnings)
    text))

#+ecl
(defun boxes-per-call (function &rest arguments)
  "How many 16 bytes a warm FUNCTION allocates, when its first argument is a count of calls to make."
  (unless (fboundp 'bytes-allocated)
    (load-compiled '((defun bytes-allocated ()
                       (ffi:c-inline () () :unsigned-long "GC_get_total_bytes()" :one-liner t :side-effects t)))))
  (apply function 10 arguments)
  (let ((before (funcall 'bytes-allocated)))
    (apply function 50000 arguments)
    (values (round (- (funcall 'bytes-allocated) before) (* 16 50000)))))

#+ecl
(defun call-with-cc-flags (flags function)
  (require :cmp)
  (progv (list (find-symbol "*USER-CC-FLAGS*" "C")) (list flags)
    (funcall function)))

#+ecl
(defun call-with-passes (variable passes function)
  "VARIABLE is the name of one of the pipeline's switches."
  (require :cmp)
  (progv (list (find-symbol (string variable) "GFCACHE-COMPILER")) (list passes)
    (funcall function)))

#+ecl
(defun load-with-sites (counter forms)
  "Compiles and loads FORMS with a function COUNTER, which says how many of their sites have a table to read."
  (let ((warnings (load-compiled
                   `(,@forms
                     (defun ,counter ()
                       (ffi:c-inline () () :int "{ unsigned i; @(return) = 0;
                          for (i = 0; i < sizeof _ecl_sites / sizeof *_ecl_sites; i++)
                            @(return) += _ECL_TABLE(_ecl_sites + i)[1] != 0; }"))))))
    (assert (null warnings) () "~S" warnings)))

#+ecl
(defun output-of (ecl &rest arguments)
  "What another ECL prints, and its exit status. That is NIL if a signal ended it."
  (multiple-value-bind (stream status process)
      (ext:run-program ecl (list* "--norc" arguments) :input nil :error :output :wait nil)
    (declare (ignore status))
    (values (format nil "~{~A~%~}" (loop for line = (read-line stream nil) while line collect line))
            (multiple-value-bind (how code) (ext:external-process-wait process t)
              (and (eq how :exited) code)))))

(defparameter *stepper*
  "#include <signal.h>
static volatile int steps;
static struct sigaction before;
static void after_steps(void);

static void on_step(int number, siginfo_t *info, void *context) {
  if (steps-- > 0) return;
  ((greg_t *)&((ucontext_t *)context)->uc_mcontext)[17] &= ~0x100;
  after_steps();
}

static inline void start_stepping(int count) {
  static struct sigaction action;
  action.sa_sigaction = on_step, action.sa_flags = SA_SIGINFO;
  sigaddset(&action.sa_mask, SIGUSR2);
  steps = count;
  sigaction(SIGTRAP, &action, &before);
  __asm__ volatile(\"lea -128(%%rsp), %%rsp; pushf; orq $0x100, (%%rsp); popf; lea 128(%%rsp), %%rsp\" ::: \"memory\");
}

/* Whether the count had run out. */
static inline int stop_stepping(void) {
  const int came = steps < 0;
  while (steps >= 0);
  sigaction(SIGTRAP, &before, NULL);
  return came;
}"
  "C that counts instructions by x86-64's trap flag, and then calls the case's after_steps, with SIGUSR2 blocked.")

#+ecl
(defun define-stack-probes ()
  "Defines REACHES-STACK-P and OVERWRITE-STACK."
  (load-compiled
   '((ffi:clines "#include <string.h>
/* Whether X, or a cons or closure that it reaches in so many steps, lies outside the heap. */
static int reaches_stack(cl_object x, int steps) {
  if (steps == 0 || !(ECL_CONSP(x) || ecl_t_of(x) == t_vector || ecl_t_of(x) == t_cclosure)) return 0;
  if (!GC_base(x)) return 1;
  if (ECL_CONSP(x)) return reaches_stack(ECL_CONS_CAR(x), steps - 1) || reaches_stack(ECL_CONS_CDR(x), steps - 1);
  return ecl_t_of(x) == t_cclosure && reaches_stack(x->cclosure.env, steps - 1);
}")
     (defun reaches-stack-p (object)
       (ffi:c-inline (object) (:object) :bool "reaches_stack(#0, 12)" :one-liner t :side-effects t))
     (defun overwrite-stack ()
       (ffi:c-inline () () :void "{ char junk[60000]; memset(junk, 0xA5, sizeof junk); __asm__ volatile(\"\" : : \"r\"(junk) : \"memory\"); }")))))

(defun later (value)
  "VALUE, after the stack that made it has been overwritten."
  (funcall 'overwrite-stack)
  value)

;;; What the tools print

(defun lines-with (part text)
  (with-input-from-string (in text)
    (loop for line = (read-line in nil) while line
          when (search part line) collect line)))

(defun profile (function &rest options)
  "What a profile of FUNCTION prints."
  (let ((*package* (find-package '#:traps)))
    (with-output-to-string (stream)
      (apply (find-symbol "CALL-WITH-PROFILE" "GFCACHE") function (append options (list :count 1000 :stream stream))))))

(defun calls-in (text name)
  "The calls that a profile's TEXT gives for NAME, which ends its line."
  (loop for line in (lines-with name text)
        thereis (and (> (length line) 14) (string= name line :start2 14) (parse-integer line :end 14 :junk-allowed t))))

;;;; Variables, conditions, streams, packages and deep data.

(in-package #:traps)

;; PROGV
(defcase variable-bound-without-a-value
  (defparameter %a 1)
  (defun %read () (declare (optimize (safety 3))) (handler-case %a (unbound-variable (c) (list :unbound (eq (cell-error-name c) '%a)))))
  (always (list (%read) (progv '(%a) '() (list (boundp '%a) (%read) (setq %a 3) (%read))) (%read)) (1 (nil (:unbound t) 3 3) 1))
  (always (list (let ((%a 2)) (makunbound '%a) (%read)) (%read)) ((:unbound t) 1)))

;; INVOKE-RESTART, RESTART-CASE
(defcase restart-found-for-a-condition-can-be-invoked
  (define-condition %trouble (error) ())
  (defun %try ()
    (handler-bind ((%trouble (lambda (c) (invoke-restart (find-restart '%mend c) 7))))
      (restart-case (error '%trouble)
        (%mend (x) :test (lambda (c) (typep c '%trouble)) (list :mended x)))))
  (always (%try) (:mended 7)))

(defcase trees-go-as-deep-as-the-stack
  (defun %nest (depth) (let ((tree nil)) (dotimes (i depth tree) (setq tree (list tree)))))
  (once (list (consp (copy-tree (%nest 250000))) (equal (%nest 230000) (%nest 230000))) (t t))
  (once (length (copy-tree (make-list 3000000))) 3000000))

(defcase nil-may-name-a-setf-function
  (once (list (fboundp (opaque '(setf nil))) (signals error (fdefinition (opaque '(setf nil))))
              (signals error (eval '#'(setf nil))))
        (nil t t)))

(defcase closure-of-bytecodes-prints-its-name
  (once (and (search "%NAMED" (prin1-to-string (eval '(let ((x 1)) (flet ((%named () x)) #'%named))))) t) t))

(defcase packages-keep-their-lists-clean
  (defparameter %nicknames (list (cons "SHORT" "CL")))
  (defparameter %package (make-package (symbol-name '%package) :local-nicknames %nicknames))
  (once (progn (shadow "X" %package) (shadow "X" %package) (list (length (package-shadowing-symbols %package)) %nicknames))
        (1 (("SHORT" . "CL")))))

(defcase copied-syntax-has-its-own-dispatch-table
  (once (let ((*readtable* (copy-readtable nil)))
          (set-syntax-from-char #\! #\# *readtable* *readtable*)
          (set-dispatch-macro-character #\! #\! #'list)
          (get-dispatch-macro-character #\# #\?)
          (eq (get-dispatch-macro-character #\# #\!) #'list))
        nil))

;; LOAD
#+ecl
(defcase bytecodes-file-runs-in-the-users-syntax
  (require :bytecmp)
  (defvar %seen)
  (defun %load-twice-over (forms)
    "Loads a file that is two bytecodes files joined, as a bundle is."
    (call-with-file forms (lambda (file &aux (joined (make-pathname :name "joined" :type "fasc" :defaults file)))
                            (with-open-file (in (funcall (find-symbol "BC-COMPILE-FILE" "EXT") file :verbose nil :output-file (make-pathname :type "fasc" :defaults file)))
                              (with-open-file (out joined :direction :output)
                                (let ((lines (loop for line = (read-line in nil) while line collect line)))
                                  (format out "~{~A~%~}~:*~{~A~%~}" lines))))
                            (let ((%seen '()) (*package* (find-package :keyword)) (*read-base* 16) (*print-case* :upcase))
                              (load joined :verbose nil)
                              (reverse %seen)))))
  (once (%load-twice-over '((push (list (package-name *package*) *read-base* *print-case* 10 'car) %seen) (setq *print-case* :downcase)))
        (("KEYWORD" 16 :upcase 10 car) ("KEYWORD" 16 :downcase 10 car))))

(defcase radix-reads-its-whole-token
  (once (let ((*read-suppress* t)) (nth-value 1 (read-from-string "#x#1" t nil :preserve-whitespace t))) 4))

(defcase each-character-is-read-back-from-its-name
  (once (loop for code below char-code-limit
              for name = (char-name (code-char code))
              when (and name (not (eql (name-char name) (code-char code)))) collect code)
        ())
  (once (mapcar #'char-code (read-from-string (prin1-to-string (mapcar #'code-char '(7 #x1F514 12 #x1F5CF))))) (7 #x1F514 12 #x1F5CF))
  (always (mapcar #'char-code '(#\Bell #\U1F514 #\Page #\U1F5CF)) (7 #x1F514 12 #x1F5CF)))

(defcase name-of-a-code-has-nothing-after-its-digits
  (once (mapcar (lambda (name) (char-code (name-char name))) '("U41" "u0041" "U+0041" "Ua" "U10FFFF")) (65 65 65 10 #x10FFFF))
  (once (remove nil '("U41z" "U41zz" "Uface-it" "U-1" "U-0" "U+" "U110000" "UFFFFFFFFFFFFFFFFFF" "Uz") :key #'name-char) ())
  (once (signals reader-error (read-from-string "#\\Ufoobar")) t))

(defcase streams-at-their-edges
  (defclass %gray (fundamental-character-output-stream) ())
  (defmethod gray:stream-finish-output ((stream %gray)) (note :finished))
  (once (with-input-from-string (in (string (code-char 0))) (unread-char (read-char in) in) (char-code (read-char in))) 0)
  (once (noting (progn (finish-output (make-broadcast-stream (make-instance '%gray))) (interactive-stream-p (make-instance '%gray))))
        (nil :finished))
  (once (call-with-file '() (lambda (file)
                              (with-open-file (out file :direction :output :if-exists :supersede :external-format :ucs-4)
                                (write-char #\a out))
                              (with-open-file (in file :external-format :ucs-4) (read-line in))))
        "a"))

(defcase foreign-data-of-odd-shapes
  (once (values (ffi:size-of-foreign-type '(:struct))) 0)
  (once (ffi:convert-from-foreign-string (ffi:convert-to-foreign-string (coerce "text" '(vector character)))) "text"))

(defcase classes-as-types
  (once (values (subtypep 'base-string (find-class 'string))) t))

(defcase threads-make-one-directory
  (defparameter %top (make-temporary-directory))
  (defparameter %paths (loop for i below 200 collect (merge-pathnames (format nil "~D/" i) %top)))
  (once (in-threads 3 (lambda (i) i (dolist (path %paths :made) (ensure-directories-exist path)))) (:made :made :made))
  (dolist (path (append %paths (list %top))) (when (probe-file path) (si:rmdir path))))

(defcase wildcards-carry-their-text
  (defun %moved (path from to) (namestring (translate-pathname path from to)))
  (once (%moved "/a/one/b/two/c.d" "/a/*/b/*/*.*" "/x/*/y/*/z/*.*") "/x/one/y/two/z/c.d")
  (once (%moved "/a/one/two/b/c.d" "/a/**/b/*.*" "/x/**/*.*") "/x/one/two/c.d")
  (once (%moved "/a/one/c.d" "/a/*/*.*" "/x/**/*.*") "/x/one/c.d")
  (once (%moved "/a/v-1-2/c.d" "/a/v-*-*/*.*" "/x/*/*/*.*") "/x/1/2/c.d")
  (once (%moved "/one-two-end.d" "/*-*-end.d" "/<*><*>.e") "/<one><two>.e")
  (once (%moved "/a-b-c.d" "/*-c.d" "/*-z.d") "/a-b-z.d")
  (once (%moved "/name.d" "/name*.d" "/other*.d") "/other.d"))

(defcase foreign-variable-of-a-compiled-file
  (defparameter %read nil)
  (load-compiled '((ffi:clines "static int seven = 7;")
                   (ffi:def-foreign-var ("seven" %seven) :int nil)
                   (setf %read %seven)))
  (once %read 7))

(defcase bytecode-compiler-takes-forms-in-order
  (defparameter %steps '())
  (require :bytecmp)
  (call-with-file '((eval-when (:compile-toplevel :load-toplevel)
                      (eval-when (:compile-toplevel) (push 1 %steps))
                      (defun %helper () '(push 2 %steps))
                      (defmacro %second-step () (%helper))
                      (%second-step)))
                  (lambda (file) (funcall (find-symbol "BC-COMPILE-FILE" "EXT") file :verbose nil :print nil)))
  (once %steps (2 1)))

;; In a new ECL, since it depends on which types have been asked about.
(defcase one-subtypep-leaves-nothing-for-the-next
  (once (values (read-from-string
                 (output-of (si:argv 0)
                            "--eval" "(print (loop for type in '(real integer float complex rational) collect (subtypep 'symbol `(not ,type))))"
                            "--eval" "(ext:quit)")))
        (t t t t t)))

(defcase unwind-protect-of-no-values-gives-nil
  (once (list (unwind-protect (values-list (opaque '())) (opaque 1))
              (catch :out (unwind-protect (throw :out (values)) (opaque 2)))
              (loop for count below 5
                    collect (multiple-value-list (unwind-protect (values-list (make-list count :initial-element count)) (floor (opaque 7) 2)))))
        (nil nil (() (1) (2 2) (3 3 3) (4 4 4 4)))))

(defcase tag-of-a-block-is-no-programs
  (defun %leave (function) (funcall function) :stayed)
  (once (let ((thread (spawn (lambda ()
                               (loop for tag below 200
                                     always (eq :left (block nil (catch tag (%leave (lambda () (return :left)))) :caught))
                                     always (eq :left (block nil (catch (+ 3 (* 2 tag)) (%leave (lambda () (return :left)))) :caught)))))))
          (join thread))
        t)
  (once (let ((exits (join (spawn (lambda () (loop repeat 50 collect (block nil (lambda () (return :reached)))))))))
          (join (spawn (lambda () (loop for exit in exits always (eq t (block nil (%leave (lambda () (return (signals control-error (funcall exit))))))))))))
        t))

(defcase string-streams-are-closed-one-by-one
  (once (let ((first (make-string-output-stream)) (second (make-string-output-stream)))
          (close first)
          (list (signals error (write-char #\a first))
                (loop for length in '(0 31 32 33 128 129 1000) for text = (make-string length :initial-element #\b)
                      always (progn (write-string text second) (equal text (get-output-stream-string second))))))
        (t t)))

(defcase instance-is-no-function
  (in-compiled-file
    (defstruct (%part (:constructor %make-part)))
    (defclass %thing () ())
    (defun %callers (x)
      (list (lambda () (funcall x)) (lambda () (funcall x 1 2)) (lambda () (mapcar x '(1))) (lambda () (apply x '(1))))))
  (once (loop for x in (list (funcall '%make-part) (make-instance '%thing) (find-class '%thing) (make-condition 'error))
              always (loop for caller in (list* (lambda () (every x '(1))) (lambda () (some x #(1))) (%callers x))
                           always (handler-case (progn (funcall caller) nil) (type-error (c) (eq (type-error-datum c) x)))))
        t))

#+(and ecl unicode)
(defcase arguments-and-the-environment-are-text
  (defparameter %text (map 'string #'code-char '(233 26085 128512 120)))
  (defun %first-line (program arguments &rest options)
    (with-open-stream (in (apply #'ext:run-program program arguments :input nil options))
      (read-line in)))
  (defun %length-of-argument (word)
    (%first-line "sh" (list "-c" (format nil "\"$0\" --norc --eval '(progn (princ (length (sixth ext:*command-args*))) (ext:quit))' -- ~A" word)
                            (ext:argv 0))))
  (once (list (%length-of-argument %text) (%length-of-argument "$(printf 'a\\351b')")) ("4" "3"))
  (once (let* ((directory (make-temporary-directory)) (inner (format nil "~A~A/" (namestring directory) %text)))
          (ensure-directories-exist inner)
          (prog1 (equal (%first-line "env" (list (format nil "TMPDIR=~A" (string-right-trim "/" inner)) (ext:argv 0) "--norc" "--eval"
                                                 "(progn (princ (translate-logical-pathname \"TMP:\")) (ext:quit))"))
                        inner)
            (si::rmdir inner)
            (remove-temporary-directory directory)))
        t)
  (once (loop for odd in '("*" "?" "\\")
              collect (%first-line "env" (list (format nil "TMPDIR=/tmp/a~Ab" odd) "TEMP=/var/tmp" (ext:argv 0) "--norc" "--eval"
                                               "(progn (princ (translate-logical-pathname \"TMP:\")) (ext:quit))")))
        ("/var/tmp/" "/var/tmp/" "/var/tmp/"))
  (once (progn (ext:setenv "TRAPS_TEXT" %text)
               (list (equal (ext:getenv "TRAPS_TEXT") %text) (equal (%first-line "sh" '("-c" "echo $TRAPS_TEXT")) %text)
                     (count (format nil "TRAPS_TEXT=~A" %text) (ext:environ) :test #'equal)))
        (t t 1))
  (once (loop for count from 1 to 40
              for long = (make-string count :initial-element (char %text 1))
              always (equal (%first-line "/bin/sh" '("-c" "echo $A$B") :environ (list (format nil "A=~A" long) "B=end"))
                            (format nil "~Aend" long)))
        t))

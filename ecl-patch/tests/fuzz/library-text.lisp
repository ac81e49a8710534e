;;;; The families of the printer, FORMAT and streams.

(in-package #:library)

(defclass recorder (gray:fundamental-character-output-stream) ())
(defmethod gray:stream-write-char ((stream recorder) character) (push character *calls*) character)
(defmethod gray:stream-line-column ((stream recorder)) 3)

(defclass thing () ())
(defmethod print-object ((x thing) stream) (format stream "<~A ~A ~D>" *print-escape* *print-radix* *print-base*))

(defun some-integer () (pick 0 1 (- (below 2000) 1000) (below 100000) most-positive-fixnum most-negative-fixnum (1+ most-positive-fixnum)))

(defun printable ()
  (pick (some-integer) (some-integer) (some-character) (sequence-of (pick 'character 'base-char) (below 50)) nil
        (any '(foo :key |Mixed Case| |a| || |12| foo-bar #:fresh)) (any '(1.5 2/3 #c(1 2))) (make-instance 'thing)
        (let ((shared (copy-seq "s"))) (list 1 shared 'a shared (vector #\a)))))

(defun with-some-printer (function)
  (let ((*print-base* (pick 10 10 10 2 16 36)) (*print-radix* (chance 15)) (*print-case* (pick :upcase :upcase :downcase :capitalize))
        (*print-circle* (chance 20)) (*print-pretty* (chance 60)) (*print-escape* (chance 50)) (*print-readably* nil)
        (*package* (find-package '#:library)) (*readtable* (copy-readtable nil)) (*print-pprint-dispatch* (copy-pprint-dispatch nil)))
    (setf (readtable-case *readtable*) (pick :upcase :upcase :downcase :preserve :invert))
    (when (chance 20)
      (set-pprint-dispatch (any '(integer string symbol character)) (lambda (stream x) (declare (ignore x)) (write-string "[mine]" stream))))
    (funcall function)))

(defun with-some-output (function)
  "What FUNCTION writes to some kind of stream, and then that stream's column."
  (flet ((write-to (stream) (list (outcome (lambda () (funcall function stream))) (si:file-column stream))))
    (let ((*calls* '()))
      (pick (let ((stream (make-string-output-stream))) (list (write-to stream) (portrait (get-output-stream-string stream))))
            (let ((stream (make-string-output-stream :element-type (if (> *widest* 255) 'character 'base-char))))
              (list (write-to stream) (portrait (get-output-stream-string stream))))
            (let ((string (make-array (any '(0 3 33)) :element-type 'character :adjustable (chance 80) :fill-pointer 0)))
              (list (with-output-to-string (stream string) (write-to stream)) (portrait string)))
            (list (write-to (make-instance 'recorder)) (portrait *calls*))
            (let ((stream (make-string-output-stream))) (close stream) (close stream) (list (open-stream-p stream) (write-to stream)))))))

(deffamily printer
  (let ((objects (loop repeat (1+ (below 4)) collect (printable))) (print (any (list #'princ #'princ #'prin1 #'print))))
    (with-some-printer (lambda ()
                         (pick (with-some-output (lambda (stream) (dolist (x objects) (funcall print x stream))))
                               (call (any '(princ-to-string prin1-to-string write-to-string)) (first objects)))))))

(defun some-directive ()
  "Its text, and then its arguments."
  (pick (list "text ") (list (string (some-character))) (list "~%") (list "~&") (list "~~") (list "~10T")
        (list (any '("~A" "~A" "~S" "~:A" "~8A" "~8@S")) (printable))
        (list (any '("~D" "~D" "~B" "~O" "~X" "~5D" "~:D" "~@D" "~8,'0X" "~7R")) (pick (some-integer) (some-integer) (printable)))
        (list "~D item~:P" (below 3)) (list "~vD" (below 9) (some-integer)) (list "~C" (some-character))
        (list "~{~A~^, ~}" (loop repeat (below 4) collect (printable))) (list "~:[no~;yes~]" (chance 50)) (list "~[a~;b~:;c~]" (below 4))
        (list "~(~A~)" (printable)) (list "~?" "<~A>" (list (printable))) (list "~@<~A~_~A~:>" (printable) (some-integer))
        (if (chance 30) (list (any '("~" "~Q" "~::A" "~A" "~}"))) (list "-"))))

;; The second call finds the string parsed. Before the third, the string has changed in place.
(deffamily format
  (let* ((directives (loop repeat (below 6) collect (some-directive)))
         (text (format nil "~{~A~}." (mapcar #'first directives)))
         (control (pick text (make-array (length text) :element-type 'character :fill-pointer t :initial-contents text)
                        (if (every (lambda (c) (typep c 'base-char)) text) (coerce text 'simple-base-string) text)))
         (arguments (loop for directive in directives append (rest directive))))
    (with-some-printer (lambda ()
                         (list (apply #'call 'format nil control arguments)
                               (with-some-output (lambda (stream) (apply #'format stream control arguments)))
                               (progn (setf (char control (1- (length control))) #\!) (apply #'call 'format nil control arguments)))))))

(deffamily output
  (let ((steps (loop repeat (below 8)
                     collect (let ((string (sequence-of (pick 'character 'base-char))))
                               (pick (list 'write-char (some-character)) (list* 'write-string string (bounds string)) (list 'write-line string)
                                     (list* 'write-sequence string (bounds string)) (list 'write-sequence (list #\a #\Tab))
                                     (list 'write-sequence (vector #\b)) (list 'fresh-line) (list 'terpri))))))
    (with-some-output (lambda (stream)
                        (loop for (name . arguments) in steps
                              collect (apply name (append (subseq arguments 0 (min 1 (length arguments))) (list stream) (rest arguments))))))))

(defun read-some (stream)
  (loop repeat (below 12)
        collect (outcome (lambda ()
                           (pick (read-char stream nil :end) (peek-char nil stream nil :end) (peek-char t stream nil :end) (read-line stream nil :end)
                                 (read-line stream nil :end) (read-line stream) (file-position stream) (listen stream)
                                 (let ((c (read-char stream nil))) (and c (unread-char c stream)))
                                 (if (chance 15) (close stream) (read-char stream)))))))

(deffamily input
  (let* ((string (sequence-of (pick 'character 'base-char))) (start (below (1+ (length string)))))
    (read-some (make-string-input-stream string (pick 0 start) (pick nil (+ start (below (- (1+ (length string)) start))))))))

;; Some lines are longer than the file's buffer, and than READ-LINE's.
(deffamily files
  (let ((file (ext:mkstemp (format nil "~A/lines" (or (ext:getenv "TMPDIR") "/tmp"))))
        (format (any '(:utf-8 :utf-8 :latin-1 (:utf-8 :crlf) (:latin-1 :cr) :ucs-2be :ucs-4le))))
    (unwind-protect
         (progn (with-open-file (out file :direction :output :if-exists :supersede :external-format format)
                  (dotimes (i (below 8))
                    (write-string (make-string (pick 0 (below 9) (below 90) (below 9000)) :initial-element (any (list #\x #\x #\Nul))) out)
                    (map nil (lambda (c) (write-char c out)) (sequence-of 'base-char (below 9)))
                    (princ (si:file-column out) out)))
                (with-open-file (in file :external-format format :direction (pick :input :input :io) :if-exists :overwrite)
                  (loop for characters = (loop repeat (below 4)
                                               collect (pick (peek-char nil in nil) (read-char in nil)
                                                             (let ((c (read-char in nil))) (when c (unread-char c in) (read-char in)))))
                        for line = (multiple-value-list (read-line in nil))
                        while (first line)
                        collect (list (portrait characters) (length (first line)) (sxhash (first line)) (type-of (first line)) (second line) (file-position in)))))
      (delete-file file))))

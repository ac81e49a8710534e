;;;; Sequences, types, text and tables give what the standard says.

(in-package #:traps)

;; SEARCH
(defcase an-empty-sequence-is-found-where-the-search-begins
  (always (list (search "" (opaque "abc") :start2 1) (search '() (opaque '(a b c)) :start2 2) (search "" (opaque "abc") :start2 1 :from-end t)) (1 2 3)))

;; REPLACE
(defcase a-list-is-replaced-by-an-earlier-part-of-itself
  (always (let ((list (list 1 2 3 4 5))) (replace list list :start1 2 :start2 1)) (1 2 2 3 4))
  (always (let ((list (list 1 2 3 4 5))) (replace list list :start1 1 :start2 2)) (1 3 4 5 5)))

;; COERCE
(defcase an-object-is-coerced-to-an-intersection
  (always (list (coerce (list #\a) (opaque '(and string (vector character)))) (coerce 1 (opaque '(and float (real 0 2))))) ("a" 1.0)))

;; 22.3.4.3
(defcase tilde-w-obeys-the-limits-of-the-printer
  (always (let ((*print-level* 1) (*print-length* 2)) (list (format nil (opaque "~W") '(1 (2) 3)) (format nil (opaque "~@W") '(1 (2) 3))))
          ("(1 # ...)" "(1 (2) 3)")))

(defcase a-lone-return-is-read-from-a-file-of-crlf-lines
  (defun %read (codes peeks &aux (directory (make-temporary-directory)) (file (merge-pathnames "lines" directory)))
    (with-open-file (out file :direction :output :element-type '(unsigned-byte 8)) (write-sequence codes out))
    (prog1 (with-open-file (in file :external-format '(:utf-8 :crlf))
             (loop for c = (progn (when peeks (peek-char nil in nil)) (read-char in nil)) while c collect (char-code c)))
      (remove-temporary-directory directory)))
  (once (loop for peeks in '(nil t) collect (%read '(97 13 98 13 13 10 99 13) peeks)) ((97 13 98 13 10 99 13) (97 13 98 13 10 99 13))))

#+ecl
(defcase a-lone-return-in-a-pipe-loses-no-character
  (defun %read (size &aux (buffer (make-string size)))
    (with-open-stream (in (ext:run-program "printf" '("a\\rb\\r\\nc\\r\\rd\\r") :input nil :external-format '(:utf-8 :crlf) :wait nil))
      (loop for end = (read-sequence buffer in) while (plusp end) append (map 'list #'char-code (subseq buffer 0 end)))))
  (once (remove-duplicates (mapcar #'%read '(1 2 3 4 100)) :test #'equal) ((97 13 98 10 99 13 13 100 13))))

#+(and ecl unicode)
(defcase the-end-of-a-file-loses-no-text
  (defun %by-characters (in) (loop for c = (read-char in nil) while c collect (char-code c)))
  (defun %at-once (in &aux (buffer (make-string 40))) (map 'list #'char-code (subseq buffer 0 (read-sequence buffer in))))
  (defun %decoded (reader octets format restart &aux bad (directory (make-temporary-directory)) (file (merge-pathnames "text" directory)))
    (with-open-file (out file :direction :output :element-type '(unsigned-byte 8)) (write-sequence octets out))
    (prog1 (with-open-file (in file :external-format format)
             (handler-bind ((ext:character-decoding-error
                              (lambda (error)
                                (incf (getf bad :bad 0) (length (ext:character-decoding-error-octets error)))
                                (apply #'invoke-restart restart))))
               (append (funcall reader in) bad (and (not (listen in)) (list :end)))))
      (remove-temporary-directory directory)))
  (defun %both (octets format &rest restart)
    (remove-duplicates (loop for reader in '(%by-characters %at-once) collect (%decoded reader octets format restart)) :test #'equal))
  (once (%both '(97 226 130) :utf-8 'use-value #\?) ((97 63 :bad 2 :end)))
  (once (%both '(97 195) :utf-8 'continue) ((97 :bad 1 :end)))
  (once (%both '(97 0 98) :ucs-2le 'use-value #\?) ((97 63 :bad 1 :end)))
  (once (%both '(255 254) :ucs-2) ((:end)))
  (once (%both `(97 ,@(make-list 20 :initial-element 128) 98) :utf-8 'continue) ((97 98 :bad 20 :end)))
  (once (%both '(97 13) '(:utf-8 :crlf)) ((97 13 :end)))
  (once (%decoded (lambda (in) (list (%at-once in) (file-position in))) '(97 98) :utf-8 '()) ((97 98) 2 :end))
  (once (signals ext:character-decoding-error (ext:octets-to-string (coerce '(97 195) '(vector (unsigned-byte 8))) :external-format :utf-8)) t)
  (once (with-open-stream (in (ext:run-program "sh" '("-c" "printf a; sleep 0.1; printf '\\0b\\0'") :input nil :external-format :ucs-2le))
          (%by-characters in))
        (97 98)))

(defcase only-a-synchronized-table-says-so
  (once (mapcar #'ext:hash-table-synchronized-p (list (make-hash-table) (make-hash-table :size 99) (make-hash-table :synchronized t))) (nil nil t)))

(defcase equal-foreign-pointers-are-one-key
  (once (let ((table (make-hash-table :test 'equal)))
          (setf (gethash (ffi:make-pointer 4096 :void) table) t)
          (values (gethash (ffi:make-pointer 4096 :void) table)))
        t))

(defcase a-logical-function-of-one-integer-gives-it-back
  (defparameter %functions (at-each-policy (x) (list (logior x) (logand x) (logxor x))))
  (once (list (agreed %functions -5) (agreed %functions (expt 2 70))) ((-5 -5 -5) (#.(expt 2 70) #.(expt 2 70) #.(expt 2 70))))
  (once (signals type-error (funcall (third %functions) 1.5)) t))
